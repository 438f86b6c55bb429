// SPDX-License-Identifier: GPL-2.0
/* The parser for the notes that say what a module was built with. */

#include <kisolate/note.h>
#include <kunit/test.h>
#include <linux/elf.h>

#include "core/domain.h"

#define BOTH (KISOLATE_NOTE_RET2USR | KISOLATE_NOTE_SLAB)

struct test_note {
	struct elf64_note header;
	char name[12];
	u32 features;
};

static const struct test_note good_note = {
	.header = { sizeof(KISOLATE_NOTE_NAME), sizeof(u32), KISOLATE_NOTE_VERSION },
	.name = KISOLATE_NOTE_NAME,
	.features = BOTH,
};

static void expect_refused(struct kunit *test, const void *notes, size_t size)
{
	unsigned long features = BOTH;

	KUNIT_EXPECT_NOT_NULL_MSG(test, kisolate_parse_notes(notes, size, &features),
				  "%zu bytes", size);
	/* An exempt module loads all the same, and must claim nothing. */
	KUNIT_EXPECT_EQ(test, features, 0);
}

static void a_module_has_what_all_its_objects_have(struct kunit *test)
{
	struct test_note notes[] = { good_note, good_note, good_note };
	unsigned long features;

	KUNIT_EXPECT_NULL(test, kisolate_parse_notes(notes, sizeof(notes), &features));
	KUNIT_EXPECT_EQ(test, features, BOTH);

	notes[1].features = KISOLATE_NOTE_SLAB;
	KUNIT_EXPECT_NULL(test, kisolate_parse_notes(notes, sizeof(notes), &features));
	KUNIT_EXPECT_EQ(test, features, KISOLATE_NOTE_SLAB);

	notes[2].features = KISOLATE_NOTE_RET2USR;
	KUNIT_EXPECT_NULL(test, kisolate_parse_notes(notes, sizeof(notes), &features));
	KUNIT_EXPECT_EQ(test, features, 0);
}

static void every_truncation_is_refused(struct kunit *test)
{
	const struct test_note notes[] = { good_note, good_note };

	expect_refused(test, NULL, 0);
	for (size_t size = 1; size < sizeof(notes); size++) {
		if (size != sizeof(good_note))
			expect_refused(test, notes, size);
	}
}

static void a_change_to_any_header_byte_is_refused(struct kunit *test)
{
	const size_t checked = sizeof(good_note.header) + sizeof(KISOLATE_NOTE_NAME);

	for (size_t i = 0; i < checked; i++) {
		struct test_note notes[] = { good_note, good_note };

		((u8 *)&notes[1])[i] ^= 0x40;
		expect_refused(test, notes, sizeof(notes));
	}
}

static struct kunit_case note_cases[] = {
	KUNIT_CASE(a_module_has_what_all_its_objects_have),
	KUNIT_CASE(every_truncation_is_refused),
	KUNIT_CASE(a_change_to_any_header_byte_is_refused),
	{}
};

static struct kunit_suite note_suite = {
	.name = "kisolate_note",
	.test_cases = note_cases,
};

kunit_test_suite(note_suite);
