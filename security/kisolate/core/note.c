// SPDX-License-Identifier: GPL-2.0
/* Reads the notes that say what a module was built with. */

#include <kisolate/note.h>
#include <linux/elf.h>
#include <linux/string.h>

#include "domain.h"
#include "features.h"

static_assert(BIT(KISOLATE_FEATURE_RET2USR) == KISOLATE_NOTE_RET2USR);
static_assert(BIT(KISOLATE_FEATURE_CFI) == KISOLATE_NOTE_CFI);
static_assert(BIT(KISOLATE_FEATURE_CFI_RETURNS) == KISOLATE_NOTE_CFI_RETURNS);
static_assert(BIT(KISOLATE_FEATURE_SLAB) == KISOLATE_NOTE_SLAB);
static_assert(BIT(KISOLATE_FEATURE_PIC) == KISOLATE_NOTE_PIC);
static_assert(BIT(KISOLATE_FEATURE_RERAND) == KISOLATE_NOTE_RERAND);
static_assert(BIT(KISOLATE_FEATURE_RERAND_STACK) == KISOLATE_NOTE_RERAND_STACK);
static_assert(BIT(KISOLATE_FEATURE_RERAND_RETADDR) == KISOLATE_NOTE_RERAND_RETADDR);

struct note {
	struct elf64_note header;
	char name[ALIGN(sizeof(KISOLATE_NOTE_NAME), 4)];
	u32 features;
} __packed;

const char *kisolate_parse_notes(const void *notes, size_t size, unsigned long *features)
{
	unsigned long common = ULONG_MAX;

	*features = 0;
	if (!size)
		return "it was not built for a kisolate kernel";

	for (const struct note *note = notes; size; note++, size -= sizeof(*note)) {
		if (size < sizeof(*note) || note->header.n_namesz != sizeof(KISOLATE_NOTE_NAME) ||
		    memcmp(note->name, KISOLATE_NOTE_NAME, sizeof(KISOLATE_NOTE_NAME)))
			return "its kisolate note is damaged";
		if (note->header.n_type != KISOLATE_NOTE_VERSION)
			return "it was built with another version of kisolate";
		if (note->header.n_descsz != sizeof(note->features))
			return "its kisolate note is damaged";
		common &= note->features;
	}

	*features = common;
	return NULL;
}
