/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sound card's controls. The module writes no part of one.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

static __always_inline void check_control_template(const struct snd_kcontrol_new *template)
{
	check_call(template->info);
	check_call(template->get);
	check_call(template->put);
	if (template->access & SNDRV_CTL_ELEM_ACCESS_TLV_CALLBACK)
		check_call(template->tlv.c);
	else
		require(is_constant(template->tlv.p), template->tlv.p, "a scale is constant");
}

static __always_inline struct snd_kcontrol *give_new_control(struct snd_kcontrol *control)
{
	if (!control || give_ref(unadded_kcontrol, control))
		return control;
	snd_ctl_free_one(control);
	return NULL;
}

IMPORT(snd_ctl_new1, (const struct snd_kcontrol_new *, template, void *, data),
       before(const struct snd_kcontrol_new copy = *template;

	      barrier();
	      check_control_template(&copy);
	      answer(give_new_control(snd_ctl_new1(&copy, data)))));

/* The core frees a control that it cannot add, and takes NULL for a failed allocation. */
IMPORT(snd_ctl_add, (struct snd_card *, card, struct snd_kcontrol *, control),
       before(check_card(card);
	      if (control && take_ref(unadded_kcontrol, control) &&
		  !give_ref(snd_kcontrol, control)) {
		      snd_ctl_free_one(control);
		      answer(-ENOMEM);
	      }));

/* The core copies that many values, and checks the count only when it is built to debug. */
static __always_inline bool values_fit(const struct snd_ctl_elem_info *info)
{
	const struct snd_ctl_elem_value *room;

	switch (info->type) {
	case SNDRV_CTL_ELEM_TYPE_BOOLEAN:
	case SNDRV_CTL_ELEM_TYPE_INTEGER:
	case SNDRV_CTL_ELEM_TYPE_ENUMERATED:
		return info->count <= ARRAY_SIZE(room->value.integer.value);
	case SNDRV_CTL_ELEM_TYPE_INTEGER64:
		return info->count <= ARRAY_SIZE(room->value.integer64.value);
	case SNDRV_CTL_ELEM_TYPE_BYTES:
		return info->count <= ARRAY_SIZE(room->value.bytes.data);
	case SNDRV_CTL_ELEM_TYPE_IEC958:
		return info->count <= 1;
	}
	return false;
}

CALLBACK(snd_kcontrol, info, (struct snd_kcontrol *, control, struct snd_ctl_elem_info *, info),
	 principal(snd_kcontrol, control)
	 before(lend_field(info->type); lend_field(info->count); lend_field(info->value))
	 after(require(ret < 0 || values_fit(info), control, "it has too many values")));

IMPORT(snd_ctl_boolean_mono_info,
       (struct snd_kcontrol *, control, struct snd_ctl_elem_info *, info),
       before(check_object(&info->type); check_object(&info->count); check_object(&info->value)));

/* Also put. */
CALLBACK(snd_kcontrol, get, (struct snd_kcontrol *, control, struct snd_ctl_elem_value *, element),
	 principal(snd_kcontrol, control)
	 before(lend_field(element->value)));
