/* SPDX-License-Identifier: GPL-2.0 */
/* ALSA drivers for PCI cards. Whatever is made for a card is its PCI device's principal's. */

#if IS_ENABLED(CONFIG_SND) && defined(CONFIG_PCI)
enum {
	KISOLATE_REF_snd_card = KISOLATE_SOUND_REFS,
	KISOLATE_REF_snd_info_entry,
	KISOLATE_REF_snd_kcontrol,
	KISOLATE_REF_unadded_kcontrol,
	KISOLATE_REF_snd_pcm,
	KISOLATE_REF_snd_pcm_substream,
	KISOLATE_REF_snd_pcm_runtime,
	KISOLATE_REF_snd_pcm_chmap,
	KISOLATE_REF_snd_rawmidi,
	KISOLATE_REF_snd_rawmidi_substream,
	KISOLATE_REF_snd_ac97_bus,
	KISOLATE_REF_snd_ac97,
	KISOLATE_REF_ac97_pcm,
	KISOLATE_REF_gameport,
};

/* The core frees a card's parts with the card, so a failed grant needs no undoing. */
static __always_inline bool give_card_part(const void *start, size_t size)
{
	return kisolate_give_write(__me(), start, size, GFP_KERNEL);
}

/* The last byte stays the core's, so the string always ends. */
#define give_card_string(array) give_card_part(array, sizeof(array) - 1)

/* The core puts a new object in the gate's frame, where the module cannot swap it. */
#define hand_back(result, object)				\
	do {							\
		typeof(result) place = (result);		\
								\
		if (place) {					\
			check_object(place);			\
			*place = (object);			\
		}						\
	} while (0)

/* A card that snd_card_free_on_error() has emptied is still in memory. */
static __always_inline bool check_card(struct snd_card *card)
{
	return check_ref(snd_card, card) && require(!card->releasing, card, "it has been freed");
}

static __always_inline bool is_constant_table(const void *table)
{
	return table && is_constant(table);
}

#include "managed.h"
#include "mixer.h"
#include "pcm.h"
#include "rawmidi.h"
#include "ac97.h"
#include "gameport.h"
#include "card.h"
#endif
