/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AC'97 codecs. Their driver is not confined, and reaches the card through its callbacks.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

HARMLESS(snd_ac97_get_short_name);

/* The bus */

/* Three bit-fields lie between these two members. */
static __always_inline void *ac97_bus_flags(struct snd_ac97_bus *bus)
{
	return &bus->num + 1;
}

#define AC97_BUS_FLAGS_SIZE \
	(offsetof(struct snd_ac97_bus, clock) - offsetofend(struct snd_ac97_bus, num))

static __always_inline bool give_ac97_bus(struct snd_ac97_bus *bus)
{
	return give_ref(snd_ac97_bus, bus) && give_card_part(FIELD(bus->private_free)) &&
	       give_card_part(ac97_bus_flags(bus), AC97_BUS_FLAGS_SIZE) &&
	       give_card_part(FIELD(bus->clock));
}

static __always_inline void seal_ac97_bus(struct snd_ac97_bus *bus)
{
	revoke_field(bus->private_free);
	kisolate_revoke_write(ac97_bus_flags(bus), AC97_BUS_FLAGS_SIZE);
	revoke_field(bus->clock);
	check_call(bus->private_free);
	for (int i = 0; i < bus->pcms_count; i++)
		revoke_field(bus->pcms[i].rates);
}

IMPORT(snd_ac97_bus,
       (struct snd_card *, card, int, number, const struct snd_ac97_bus_ops *, ops, void *, data,
	struct snd_ac97_bus **, result),
       before(struct snd_ac97_bus *bus = NULL;

	      check_card(card);
	      require(is_constant_table(ops), ops, "its operations are a constant table");
	      ret = snd_ac97_bus(card, number, ops, data, &bus);
	      if (!ret && !give_ac97_bus(bus))
		      ret = -ENOMEM;
	      hand_back(result, ret ? NULL : bus);
	      answer(ret)));

CALLBACK(snd_ac97_bus, private_free, (struct snd_ac97_bus *, bus), principal(snd_ac97_bus, bus));

/* Codecs */

static __always_inline void check_ac97_template(const struct snd_ac97_template *template)
{
	check_call(template->private_free);
	if (template->pci)
		check_ref(pci_dev, template->pci);
	require(is_constant(template->res_table), template->res_table, "its table is constant");
}

/* Some codecs' controls write through these, once the card is registered. */
static __always_inline void seal_ac97(struct snd_ac97 *codec)
{
	revoke_field(codec->chmaps);
	for (int stream = 0; stream < ARRAY_SIZE(codec->chmaps); stream++) {
		if (codec->chmaps[stream])
			check_ref(snd_pcm_chmap, codec->chmaps[stream]);
	}
}

IMPORT(snd_ac97_mixer,
       (struct snd_ac97_bus *, bus, struct snd_ac97_template *, template,
	struct snd_ac97 **, result),
       before(struct snd_ac97_template copy = *template;
	      struct snd_ac97 *codec = NULL;

	      barrier();
	      check_ref(snd_ac97_bus, bus); check_ac97_template(&copy);
	      ret = snd_ac97_mixer(bus, &copy, &codec);
	      if (!ret && !(give_ref(snd_ac97, codec) && give_card_part(FIELD(codec->chmaps))))
		      ret = -ENOMEM;
	      hand_back(result, ret ? NULL : codec);
	      answer(ret)));

/* These run before snd_ac97_mixer() has returned, so the bus names the principal. */
CALLBACK(snd_ac97_bus_ops, read, (struct snd_ac97 *, codec, unsigned short, reg),
	 principal(snd_ac97_bus, codec->bus));
CALLBACK(snd_ac97_bus_ops, write,
	 (struct snd_ac97 *, codec, unsigned short, reg, unsigned short, value),
	 principal(snd_ac97_bus, codec->bus));
CALLBACK(snd_ac97, private_free, (struct snd_ac97 *, codec), principal(snd_ac97_bus, codec->bus));

IMPORT(snd_ac97_tune_hardware,
       (struct snd_ac97 *, codec, const struct ac97_quirk *, quirks, const char *, override),
       before(check_ref(snd_ac97, codec);
	      require(is_constant(quirks), quirks, "its table is constant")));
IMPORT(snd_ac97_update_bits,
       (struct snd_ac97 *, codec, unsigned short, reg, unsigned short, mask, unsigned short, value),
       before(check_ref(snd_ac97, codec);
	      require(reg < ARRAY_SIZE(codec->regs), codec, "there is no such register")));
IMPORT(snd_ac97_set_rate, (struct snd_ac97 *, codec, int, reg, unsigned int, rate),
       before(check_ref(snd_ac97, codec)));

/* These take NULL for a codec that did not answer. */
#ifdef CONFIG_SND_AC97_POWER_SAVE
IMPORT(snd_ac97_update_power, (struct snd_ac97 *, codec, int, reg, int, up),
       before(if (codec) check_ref(snd_ac97, codec)));
#endif

#ifdef CONFIG_PM
IMPORT(snd_ac97_suspend, (struct snd_ac97 *, codec), before(if (codec) check_ref(snd_ac97, codec)));
IMPORT(snd_ac97_resume, (struct snd_ac97 *, codec), before(if (codec) check_ref(snd_ac97, codec)));
#endif

/* Slots */

/* With copy_flag the core would take the driver's pointers to a bus and to codecs. */
static __always_inline bool are_slot_requests(const struct ac97_pcm *requests, unsigned int count)
{
	for (const struct ac97_pcm *request = requests; request < requests + count; request++) {
		if (!is_constant_table(request) || request->copy_flag)
			return false;
	}
	return true;
}

static __always_inline bool give_ac97_slots(struct snd_ac97_bus *bus)
{
	for (struct ac97_pcm *slots = bus->pcms; slots < bus->pcms + bus->pcms_count; slots++) {
		if (!give_ref(ac97_pcm, slots) || !give_card_part(FIELD(slots->rates)))
			return false;
	}
	return true;
}

IMPORT(snd_ac97_pcm_assign,
       (struct snd_ac97_bus *, bus, unsigned short, count, const struct ac97_pcm *, requests),
       before(if (check_ref(snd_ac97_bus, bus))
		      require(!bus->pcms, bus, "its slots are assigned once");
	      require(are_slot_requests(requests, count), requests,
		      "requests are constant, and the core fills them in"))
       after(if (!ret && !give_ac97_slots(bus)) ret = -ENOMEM));

IMPORT(snd_ac97_pcm_open,
       (struct ac97_pcm *, pcm, unsigned int, rate, enum ac97_pcm_cfg, layout,
	unsigned short, slots),
       before(check_ref(ac97_pcm, pcm)));
IMPORT(snd_ac97_pcm_close, (struct ac97_pcm *, pcm), before(check_ref(ac97_pcm, pcm)));
IMPORT(snd_ac97_pcm_double_rate_rules, (struct snd_pcm_runtime *, runtime),
       before(check_ref(snd_pcm_runtime, runtime)));
