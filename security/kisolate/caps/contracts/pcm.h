/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PCM streams. The core owns the buffers of samples, and the module writes none of them.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

DATA(snd_pcm_std_chmaps, snd_pcm_alt_chmaps);
HARMLESS(snd_pcm_format_width);

/* Setting up */

static __always_inline bool give_pcm(struct snd_pcm *pcm)
{
	struct snd_pcm_substream *substream;

	for (int stream = 0; stream < ARRAY_SIZE(pcm->streams); stream++) {
		for (substream = pcm->streams[stream].substream; substream;
		     substream = substream->next) {
			if (!give_ref(snd_pcm_substream, substream))
				return false;
		}
	}
	return give_ref(snd_pcm, pcm) && give_card_part(FIELD(pcm->private_data)) &&
	       give_card_part(FIELD(pcm->info_flags)) && give_card_string(pcm->name);
}

static __always_inline void seal_pcm(struct snd_pcm *pcm)
{
	revoke_field(pcm->private_data);
	revoke_field(pcm->info_flags);
	revoke_field(pcm->name);
}

IMPORT(snd_pcm_new,
       (struct snd_card *, card, const char *, id, int, device, int, playbacks, int, captures,
	struct snd_pcm **, result),
       before(struct snd_pcm *pcm = NULL;

	      check_card(card);
	      require(device >= 0 && device < SNDRV_PCM_DEVICES, card, "there is no such device");
	      ret = snd_pcm_new(card, id, device, playbacks, captures, &pcm);
	      if (!ret && !give_pcm(pcm))
		      ret = -ENOMEM;
	      hand_back(result, ret ? NULL : pcm);
	      answer(ret)));

static __always_inline void check_pcm_stream(struct snd_pcm *pcm, int stream)
{
	check_ref(snd_pcm, pcm);
	require(stream >= 0 && stream <= SNDRV_PCM_STREAM_LAST, pcm, "there is no such stream");
}

IMPORT(snd_pcm_set_ops, (struct snd_pcm *, pcm, int, stream, const struct snd_pcm_ops *, ops),
       before(check_pcm_stream(pcm, stream);
	      require(is_constant_table(ops), ops, "its operations are a constant table")));

static __always_inline void check_sound_buffer(struct device *dev, int type)
{
	check_ref(device, dev);
	require(type == SNDRV_DMA_TYPE_DEV || type == SNDRV_DMA_TYPE_DEV_WC, dev,
		"a buffer is coherent memory for the device");
}

IMPORT(snd_pcm_set_managed_buffer_all,
       (struct snd_pcm *, pcm, int, type, struct device *, dev, size_t, size, size_t, most),
       before(check_ref(snd_pcm, pcm); check_sound_buffer(dev, type)));

/* These are for the driver's own use, such as descriptors. */
IMPORT(snd_devm_alloc_dir_pages,
       (struct device *, dev, int, type, enum dma_data_direction, direction, size_t, size),
       before(check_sound_buffer(dev, type))
       after(if (ret && !give_card_part(ret->area, min(size, ret->bytes))) ret = NULL));

static __always_inline void check_channel_maps(const struct snd_pcm_chmap_elem *maps, int channels)
{
	require(is_constant(maps) || maps == snd_pcm_std_chmaps || maps == snd_pcm_alt_chmaps, maps,
		"channel maps are constant");
	require(channels >= 0 && channels <= ARRAY_SIZE(maps->map), maps, "too many channels");
}

IMPORT(snd_pcm_add_chmap_ctls,
       (struct snd_pcm *, pcm, int, stream, const struct snd_pcm_chmap_elem *, maps, int, channels,
	unsigned long, value, struct snd_pcm_chmap **, result),
       before(struct snd_pcm_chmap *chmap = NULL;

	      check_pcm_stream(pcm, stream); check_channel_maps(maps, channels);
	      ret = snd_pcm_add_chmap_ctls(pcm, stream, maps, channels, value, &chmap);
	      if (!ret && result &&
		  !(give_ref(snd_pcm_chmap, chmap) && give_card_part(FIELD(chmap->channel_mask))))
		      ret = -ENOMEM;
	      hand_back(result, ret ? NULL : chmap);
	      answer(ret)));

/* Opening */

static __always_inline bool is_opening(struct snd_pcm_substream *substream, const void *gate)
{
	return gate == substream->ops->open && !substream->hw_opened;
}

static __always_inline bool lend_runtime(struct snd_pcm_runtime *runtime)
{
	lend_field(runtime->hw);
	lend_field(runtime->private_data);
	lend_field(runtime->std_sync_id);
	return give_ref(snd_pcm_runtime, runtime);
}

/* Also close, hw_free and prepare, which get nothing. */
CALLBACK(snd_pcm_ops, open, (struct snd_pcm_substream *, substream),
	 principal(snd_pcm_substream, substream)
	 before(if (is_opening(substream, gate) && !lend_runtime(substream->runtime))
			answer(-ENOMEM))
	 after(if (is_opening(substream, gate)) drop_ref(snd_pcm_runtime, substream->runtime)));

/* The core indexes its intervals with the parameter. */
static __always_inline void check_interval(struct snd_pcm_runtime *runtime, int parameter)
{
	check_ref(snd_pcm_runtime, runtime);
	require(parameter >= SNDRV_PCM_HW_PARAM_FIRST_INTERVAL &&
		parameter <= SNDRV_PCM_HW_PARAM_LAST_INTERVAL, runtime, "it is no interval");
}

IMPORT(snd_pcm_hw_limit_rates, (struct snd_pcm_hardware *, hardware),
       before(check_object(hardware)));
IMPORT(snd_pcm_hw_constraint_integer,
       (struct snd_pcm_runtime *, runtime, snd_pcm_hw_param_t, parameter),
       before(check_interval(runtime, parameter)));
IMPORT(snd_pcm_hw_constraint_msbits,
       (struct snd_pcm_runtime *, runtime, unsigned int, condition, unsigned int, width,
	unsigned int, bits),
       before(check_ref(snd_pcm_runtime, runtime)));
IMPORT(snd_pcm_hw_constraint_list,
       (struct snd_pcm_runtime *, runtime, unsigned int, condition, snd_pcm_hw_param_t, parameter,
	const struct snd_pcm_hw_constraint_list *, values),
       before(check_interval(runtime, parameter);
	      require(is_constant_table(values), values, "a constraint is constant")));
IMPORT(snd_pcm_hw_constraint_ratnums,
       (struct snd_pcm_runtime *, runtime, unsigned int, condition, snd_pcm_hw_param_t, parameter,
	const struct snd_pcm_hw_constraint_ratnums *, ratios),
       before(check_interval(runtime, parameter);
	      require(is_constant_table(ratios), ratios, "a constraint is constant")));

/* Running */

CALLBACK(snd_pcm_ops, hw_params,
	 (struct snd_pcm_substream *, substream, struct snd_pcm_hw_params *, parameters),
	 principal(snd_pcm_substream, substream));
CALLBACK(snd_pcm_ops, pointer, (struct snd_pcm_substream *, substream),
	 principal(snd_pcm_substream, substream));

/* A card that starts its linked streams together marks each with the one that it was asked for. */
static __always_inline void lend_trigger_masters(struct snd_pcm_substream *substream)
{
	struct snd_pcm_substream *linked;

	if (!(substream->runtime->hw.info & SNDRV_PCM_INFO_SYNC_START))
		return;

	snd_pcm_group_for_each_entry(linked, substream) {
		if (has_ref(snd_pcm_substream, linked))
			lend_field(linked->runtime->trigger_master);
	}
}

/* The core writes a time stamp through these. */
static __always_inline void check_trigger_masters(void)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	for (unsigned int i = 0; i < frame->nr_loans; i++) {
		struct snd_pcm_substream **place = (void *)frame->loans[i].start;
		struct snd_pcm_substream *master = READ_ONCE(*place);

		if (master && !has_ref(snd_pcm_substream, master)) {
			WRITE_ONCE(*place, NULL);
			check_ref(snd_pcm_substream, master);
		}
	}
}

CALLBACK(snd_pcm_ops, trigger, (struct snd_pcm_substream *, substream, int, command),
	 principal(snd_pcm_substream, substream)
	 before(lend_trigger_masters(substream))
	 after(check_trigger_masters()));

IMPORT(snd_pcm_period_elapsed, (struct snd_pcm_substream *, substream),
       before(check_ref(snd_pcm_substream, substream)));
