// SPDX-License-Identifier: GPL-2.0
/* The object registry, validation, and what securityfs shows. Choose a variant with -v. */

#include <limits.h>
#include <time.h>

#include "agents.h"

#define MOST_LINES	10000
/* No address is hashed until the random number generator is ready. */
#define OBJECT_LINE	"^object ([0-9a-f]{16}|.____ptrval____.) "

static long now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* A regular expression would take too long over ten thousand lines. */
static long object_lines(const char *text)
{
	long count = 0;

	for (; (text = strstr(text, "object ")); text++)
		count++;
	return count;
}

AGENTS_FIXTURE(registry) {}

TEST_F(registry, domains)
{
	EXPECT_EQ(KERNEL_DOMAIN, DO(A, FIND, name("kernel")));
	EXPECT_EQ(B.domain, DO(A, FIND, name(B.module)));
	EXPECT_EQ(-ENOENT, DO(A, FIND, name("kisolate_absent")));
	EXPECT_LT(SHARED_DOMAIN, A.domain);
	EXPECT_NE(A.domain, B.domain);
}

TEST_F(registry, interior_pointers)
{
	static const long sizes[] = { 1, 24, 100, 2048, 2049, 3 * PAGE, MAX_SIZE };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		const long size = sizes[i], offsets[] = { 0, size / 2, size - 1 };
		const long first = must_be_object(DO(B, ALLOC, size, HIGH));
		const long object = must_be_object(DO(B, ALLOC, size, HIGH));

		for (int j = 0; j < ARRAY_SIZE(offsets); j++) {
			const char *facts = look_up(object + offsets[j]);

			EXPECT_EQ(object, field(facts, "base"));
			EXPECT_EQ(size, field(facts, "size"));
			EXPECT_EQ(B.domain, field(facts, "owner"));
		}
		if (size % 16)
			EXPECT_EQ(-ENOENT, DO(C, LOOKUP, object + size));

		DO(B, FREE, object);
		for (int j = 0; j < ARRAY_SIZE(offsets); j++)
			EXPECT_EQ(-ENOENT, DO(C, LOOKUP, object + offsets[j]));
		DO(B, FREE, first);
	}
}

TEST_F(registry, pages)
{
	for (int order = 0; order <= 4; order++) {
		const long pages = must_be_object(DO(B, PAGES, order));
		const char *facts = look_up(pages + (PAGE << order) - 1);

		EXPECT_EQ(pages, field(facts, "base"));
		EXPECT_EQ(PAGE << order, field(facts, "size"));
		EXPECT_LABEL(pages, B.domain, HIGH);
		DO(B, FREE, pages);
	}
}

TEST_F(registry, kmalloc_objects)
{
	const bool labelled = count_matches(domain_text(B.module, "features"), "^slab$");
	const long owner = labelled ? B.domain : KERNEL_DOMAIN;
	const long small = must_be_object(DO(B, KMALLOC, 200));
	const long large = must_be_object(DO(B, KMALLOC, 4 * PAGE));
	const char *facts = look_up(small + 199);

	EXPECT_EQ(small, field(facts, "base"));
	EXPECT_EQ(256, field(facts, "size"));
	EXPECT_EQ(owner, field(facts, "owner"));
	EXPECT_EQ(owner, field(facts, "allocator"));
	EXPECT_EQ(HIGH, field(facts, "integrity"));
	EXPECT_EQ(NO_AGE, field(facts, "age_ms"));
	EXPECT_LINES(1, facts, "^type kmalloc-.*256%s$", labelled ? format("@%s", B.module) : "");

	/* Nothing tells the core's large objects from any other pages. */
	EXPECT_EQ(labelled, is_live(large));
	if (labelled) {
		facts = look_up(large + 4 * PAGE - 1);
		EXPECT_EQ(large, field(facts, "base"));
		EXPECT_EQ(4 * PAGE, field(facts, "size"));
		EXPECT_EQ(owner, field(facts, "owner"));
	}
	DO(B, KFREE, small);
	DO(B, KFREE, large);
}

TEST_F(registry, wild_pointers)
{
	const long object = make(B, HIGH);
	const long wild[] = {
		0, 16, (long)&object, -1, -ENOMEM, LONG_MIN, LONG_MAX, 0xdead000000000100,
		0xffff800000000000, 0xffffffff81000000, note(B, "notes"), text_of(B.module),
		/* Beyond the end of memory, and what the object's address becomes if it is cut. */
		object + (1L << 36), object & 0xffffffffffff, object & 0xffffffff,
	};

	for (int i = 0; i < ARRAY_SIZE(wild); i++) {
		EXPECT_EQ(-ENOENT, DO(B, LOOKUP, wild[i])) TH_LOG("at %lx", wild[i]);
		EXPECT_EQ(0, DO(B, VALIDATE, wild[i], SIZE, B.domain));
	}
}

TEST_F(registry, types)
{
	const long typed = must_be_object(DO(A, NEW));
	const char *high = field_text(look_up(make(A, HIGH)), "type");

	EXPECT_LINES(1, high, "^%s:[0-9]+$", A.module);
	EXPECT_STRNE(high, field_text(look_up(make(A, LOW)), "type"));
	EXPECT_STREQ("struct agent_record", field_text(look_up(typed), "type"));
	EXPECT_EQ(PD_RECORD_SIZE, field(look_up(typed), "size"));
}

/* The age lies between two readings of the clock, however slow the guest is. */
TEST_F(registry, history_survives_moves)
{
	const long slack = 50, before = now_ms();
	long object = must_be_object(DO(A, NEW));
	const long after = now_ms();
	const char *facts = look_up(object);
	long least;

	EXPECT_EQ(A.domain, field(facts, "allocator"));
	EXPECT_EQ(A.domain, field(facts, "sender"));
	usleep(300000);

	object = must_be_object(DO(A, TRANSFER, object, B.domain));
	EXPECT_EQ(A.domain, field(look_up(object), "sender"));
	object = must_be_object(DO(B, ENDORSE, object, 0));
	object = must_be_object(DO(B, TRANSFER, object, C.domain));

	least = now_ms() - after;
	facts = look_up(object);
	EXPECT_LE(least / 2, field(facts, "age_ms"));
	EXPECT_GE(2 * (now_ms() - before) + slack, field(facts, "age_ms"));
	EXPECT_EQ(C.domain, field(facts, "owner"));
	EXPECT_EQ(B.domain, field(facts, "sender"));
	EXPECT_EQ(A.domain, field(facts, "allocator"));
	EXPECT_STREQ("struct agent_record", field_text(facts, "type"));
}

TEST_F(registry, validation)
{
	const long sent = must_be_object(DO(A, TRANSFER, make(A, HIGH), B.domain));
	long high;

	EXPECT_EQ(1, DO(B, VALIDATE, sent, SIZE, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, sent, SIZE, C.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, sent, SIZE - 1, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, sent, SIZE + 1, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, sent + 16, SIZE, A.domain));
	EXPECT_EQ(0, DO(C, VALIDATE, sent, SIZE, A.domain));

	high = must_be_object(DO(B, ENDORSE, sent, GOOD));
	EXPECT_EQ(0, DO(B, VALIDATE, sent, SIZE, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, high, SIZE, field(look_up(high), "sender")));

	/* What a sender might pass off as its message. */
	EXPECT_EQ(0, DO(B, VALIDATE, make(A, LOW), SIZE, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, make(B, LOW), SIZE, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, DO(B, KMALLOC, SIZE), SIZE, B.domain));

	EXPECT_EQ(1, DO(B, VALIDATE, make(A, SHARED), SIZE, A.domain));
	EXPECT_EQ(0, DO(B, VALIDATE, make(C, SHARED), SIZE, A.domain));
}

/* No other test leaves objects of these sizes. */
TEST_F(registry, objects_file)
{
	const bool labelled = count_matches(domain_text(B.module, "features"), "^slab$");
	const long before = object_lines(domain_text(B.module, "objects"));
	const long high = must_be_object(DO(B, ALLOC, 301, HIGH));
	const char *text;

	DO(B, ALLOC, 302, SECRET);
	DO(B, ALLOC, 5003, HIGH);
	DO(C, TRANSFER, DO(C, NEW), B.domain);
	for (int i = 0; i < 3; i++)
		DO(B, KMALLOC, 1000);

	text = domain_text(B.module, "objects");
	EXPECT_EQ(before + 4, object_lines(text));
	EXPECT_LINES(1, text, OBJECT_LINE "301 high %s [0-9]+ %s:[0-9]+$", B.module, B.module);
	EXPECT_LINES(1, text, OBJECT_LINE "302 secret %s ", B.module);
	EXPECT_LINES(1, text, OBJECT_LINE "5003 high %s ", B.module);
	EXPECT_LINES(1, text, OBJECT_LINE "40 low %s [0-9]+ struct agent_record$", C.module);
	EXPECT_LINES(labelled, text, "^cache kmalloc-.*1k@%s 3 1024$", B.module);
	EXPECT_LINES(0, text, "%lx", high);

	DO(B, FREE, high);
	EXPECT_LINES(0, domain_text(B.module, "objects"), OBJECT_LINE "301 ");
}

TEST_F(registry, objects_file_is_bounded)
{
	const long before = object_lines(domain_text(B.module, "objects"));
	const long head = must_be_object(DO(B, HOARD, 16, MOST_LINES + 7));
	const char *text = domain_text(B.module, "objects");

	EXPECT_EQ(MOST_LINES, object_lines(text));
	EXPECT_EQ(before + 7, field(strstr(text, "\nmore ") ?: "", "more"));

	EXPECT_EQ(MOST_LINES + 7, DO(B, FREE_HOARD, head));
	text = domain_text(B.module, "objects");
	EXPECT_EQ(before, object_lines(text));
	EXPECT_LINES(0, text, "^more ");
}

TEST_F(registry, allocator_was_unloaded)
{
	const long object = must_be_object(DO(A, TRANSFER, DO(A, ALLOC, 304, HIGH, PD_ZEROED),
					      B.domain));
	const long gone = A.domain;
	const char *facts;

	stop_agent(A);
	EXPECT_EQ(-ENOENT, DO(B, FIND, name(A.module)));
	EXPECT_EQ(-ENOENT, DO(B, TRANSFER, object, gone));
	facts = look_up(object);
	EXPECT_EQ(B.domain, field(facts, "owner"));
	EXPECT_STREQ("unknown", field_text(facts, "type"));
	EXPECT_LINES(1, domain_text(B.module, "objects"),
		     OBJECT_LINE "304 low \\(unloaded\\) [0-9]+ unknown$");

	/* A module that comes later is not taken for the sender. */
	start_agent(&A, A.module);
	EXPECT_EQ(0, DO(B, VALIDATE, object, 304, A.domain));
	DO(B, FREE, must_be_object(DO(B, ENDORSE, object, 0)));
}

TEST_F(registry, unload_with_objects_left)
{
	const long left[] = {
		make(B, HIGH), make(B, LOW), make(B, SECRET), must_be_object(DO(B, PAGES, 2)),
	};

	stop_agent(B);
	EXPECT_LINES(1, read_text(SECURITYFS "retired"), "^%s [1-9]", B.module);
	REFUSED(NOT_ITS_OWN, A, FREE, left[0]);
	CANNOT_WRITE(A, left[0]);

	/* It gets them back, but no capability for them. */
	start_agent(&B, B.module);
	CANNOT_WRITE(B, left[0]);
	for (int i = 0; i < ARRAY_SIZE(left); i++) {
		EXPECT_EQ(B.domain, field(look_up(left[i]), "owner"));
		DO(B, FREE, left[i]);
		EXPECT_FALSE(is_live(left[i]));
	}
}

TEST_HARNESS_MAIN
