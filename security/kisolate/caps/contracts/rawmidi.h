/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sound card's MIDI ports.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

static __always_inline bool give_rawmidi(struct snd_rawmidi *midi)
{
	struct snd_rawmidi_substream *substream;

	for (int stream = 0; stream < ARRAY_SIZE(midi->streams); stream++) {
		list_for_each_entry(substream, &midi->streams[stream].substreams, list) {
			if (!give_ref(snd_rawmidi_substream, substream))
				return false;
		}
	}
	return give_ref(snd_rawmidi, midi) && give_card_part(FIELD(midi->private_data)) &&
	       give_card_part(FIELD(midi->info_flags)) && give_card_string(midi->name);
}

/* With the flag for UMP, the core would take it for the start of a larger structure. */
static __always_inline void seal_rawmidi(struct snd_rawmidi *midi)
{
	revoke_field(midi->private_data);
	revoke_field(midi->info_flags);
	revoke_field(midi->name);
	require(!(midi->info_flags & SNDRV_RAWMIDI_INFO_UMP), midi, "it is no UMP endpoint");
}

IMPORT(snd_rawmidi_new,
       (struct snd_card *, card, char *, id, int, device, int, outputs, int, inputs,
	struct snd_rawmidi **, result),
       before(struct snd_rawmidi *midi = NULL;

	      check_card(card);
	      require(device >= 0 && device < SNDRV_RAWMIDI_DEVICES, card,
		      "there is no such device");
	      ret = snd_rawmidi_new(card, id, device, outputs, inputs, &midi);
	      if (!ret && !give_rawmidi(midi))
		      ret = -ENOMEM;
	      hand_back(result, ret ? NULL : midi);
	      answer(ret)));

IMPORT(snd_rawmidi_set_ops,
       (struct snd_rawmidi *, midi, int, stream, const struct snd_rawmidi_ops *, ops),
       before(check_ref(snd_rawmidi, midi);
	      require(stream >= 0 && stream <= SNDRV_RAWMIDI_STREAM_LAST, midi,
		      "there is no such stream");
	      require(is_constant_table(ops), ops, "its operations are a constant table")));

static __always_inline void check_midi_transfer(struct snd_rawmidi_substream *substream,
						int stream, int count)
{
	if (check_ref(snd_rawmidi_substream, substream))
		require(substream->stream == stream, substream, "it runs the other way");
	require(count >= 0, substream, "a size is not negative");
}

IMPORT(snd_rawmidi_receive,
       (struct snd_rawmidi_substream *, substream, const unsigned char *, bytes, int, count),
       before(check_midi_transfer(substream, SNDRV_RAWMIDI_STREAM_INPUT, count)));
IMPORT(snd_rawmidi_transmit,
       (struct snd_rawmidi_substream *, substream, unsigned char *, bytes, int, count),
       before(check_midi_transfer(substream, SNDRV_RAWMIDI_STREAM_OUTPUT, count);
	      check_write(bytes, count)));

/* Also close. */
CALLBACK(snd_rawmidi_ops, open, (struct snd_rawmidi_substream *, substream),
	 principal(snd_rawmidi_substream, substream));
CALLBACK(snd_rawmidi_ops, trigger, (struct snd_rawmidi_substream *, substream, int, up),
	 principal(snd_rawmidi_substream, substream));
