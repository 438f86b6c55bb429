/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sound cards, their own devices and their files in /proc.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(snd_pci_quirk_lookup);

static __always_inline bool give_card_power(struct snd_card *card)
{
#ifdef CONFIG_PM
	return give_card_part(FIELD(card->power_state)) && give_wait_queue(&card->power_sleep);
#else
	return true;
#endif
}

static __always_inline bool give_card(struct snd_card *card, size_t private)
{
	return give_card_part(card->private_data, private) && give_card_string(card->driver) &&
	       give_card_string(card->shortname) && give_card_part(FIELD(card->longname)) &&
	       give_card_string(card->mixername) && give_card_part(FIELD(card->private_free)) &&
	       give_card_part(FIELD(card->sync_irq)) && give_card_power(card) &&
	       (!card->proc_root || give_ref(snd_info_entry, card->proc_root)) &&
	       give_ref(snd_card, card);
}

IMPORT(snd_devm_card_new,
       (struct device *, parent, int, index, const char *, id, struct module *, owner,
	size_t, private, struct snd_card **, result),
       before(struct snd_card *card;

	      check_ref(device, parent);
	      require(owner == THIS_MODULE, owner, "a module makes its own cards");
	      require(private <= INT_MAX, NULL, "the private area is too large");
	      ret = snd_devm_card_new(parent, index, id, owner, private, &card);
	      if (!ret && !give_card(card, private))
		      ret = -ENOMEM;
	      hand_back(result, ret ? NULL : card);
	      answer(ret)));

/* From here on user space can reach the card, and the core acts on what the driver has set. */
static __always_inline void seal_card(struct snd_card *card)
{
	struct snd_device *part;

	revoke_field(card->driver);
	revoke_field(card->shortname);
	revoke_field(card->longname);
	revoke_field(card->mixername);
	revoke_field(card->private_free);
	require(memchr(card->longname, 0, sizeof(card->longname)), card, "its name has no end");
	check_call(card->private_free);

	list_for_each_entry(part, &card->devices, list) {
		if (has_ref(snd_pcm, part->device_data))
			seal_pcm(part->device_data);
		else if (has_ref(snd_rawmidi, part->device_data))
			seal_rawmidi(part->device_data);
		else if (has_ref(snd_ac97_bus, part->device_data))
			seal_ac97_bus(part->device_data);
		else if (has_ref(snd_ac97, part->device_data))
			seal_ac97(part->device_data);
	}
}

IMPORT(snd_card_register, (struct snd_card *, card), before(if (check_card(card)) seal_card(card)));
IMPORT(snd_card_disconnect, (struct snd_card *, card), before(check_card(card)));
IMPORT(snd_card_free_on_error, (struct device *, dev, int, error), before(check_ref(device, dev)));

CALLBACK(snd_card, private_free, (struct snd_card *, card), principal(snd_card, card));

/* The core measures the string before it copies it. */
IMPORT(snd_component_add, (struct snd_card *, card, const char *, component),
       before(check_card(card);
	      require(is_constant_table(component), component, "a component's name is constant")));

IMPORT(snd_device_new,
       (struct snd_card *, card, enum snd_device_type, type, void *, data,
	const struct snd_device_ops *, ops),
       before(check_card(card); check_lasting_write(data, 1);
	      require(type == SNDRV_DEV_LOWLEVEL || type == SNDRV_DEV_CODEC, data,
		      "the other types of device are the core's");
	      require(is_constant_table(ops), ops, "its operations are a constant table")));

CALLBACK(snd_device_ops, dev_free, (struct snd_device *, device),
	 principal(snd_card, device->card));

#ifdef CONFIG_SND_PROC_FS
typedef void (*kisolate_proc_function)(struct snd_info_entry *, struct snd_info_buffer *);

IMPORT(snd_card_rw_proc_new,
       (struct snd_card *, card, const char *, name, void *, data, kisolate_proc_function, read,
	kisolate_proc_function, write),
       before(check_card(card); check_call(read);
	      require(is_constant_table(name), name, "a file's name is constant");
	      require(!write, card, "its files in /proc are read-only")));

/* A file that looks full is read again, so a failed grant does not show as an empty one. */
static __always_inline bool give_proc_file(struct seq_file *file)
{
	if (give_ref(seq_file, file))
		return true;
	file->count = file->size;
	return false;
}

CALLBACK(snd_info_entry_text, read, (struct snd_info_entry *, entry, struct snd_info_buffer *, out),
	 principal(snd_info_entry, entry->parent)
	 before(if (!give_proc_file((struct seq_file *)out->buffer)) answer(0))
	 after(drop_ref(seq_file, out->buffer)));
#endif
