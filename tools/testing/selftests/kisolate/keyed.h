/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drives kisolate_keyhost and its actors, which are confined modules that go by a letter.
 *
 * checkpatch: ignore COMPLEX_MACRO,MACRO_ARG_REUSE (these macros define tests)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 */
#ifndef KISOLATE_SELFTEST_KEYED_H
#define KISOLATE_SELFTEST_KEYED_H

#include "fault.h"
#include "image.h"

#define KEYHOST		"kisolate_keyhost"
#define FIRST_ACTOR	"kisolate_keyed_a"
#define FIRST_VALUE	1000

static inline char *actor(char letter)
{
	return format("kisolate_keyed_%c", letter);
}

static inline void load_actor(char letter)
{
	const size_t length = strlen(FIRST_ACTOR);
	size_t size;
	char *image = read_file(module_path(FIRST_ACTOR), &size), *name = image;
	int err;

	while ((name = memmem(name, image + size - name, FIRST_ACTOR, length))) {
		name += length;
		name[-1] = letter;
	}
	err = load_image(image, size, 0);
	if (err)
		die("cannot load %s: %s", actor(letter), strerror(-err));
}

/* Backwards, since a child keeps its parent loaded. */
static inline void unload_all(void)
{
	for (char letter = 'z'; letter >= 'a'; letter--)
		module_unload(actor(letter));
	module_unload(KEYHOST);
}

static inline void load_two_actors(void)
{
	module_require(KEYHOST);
	load_actor('a');
	load_actor('b');
}

/* Each test starts with fresh modules, so that no page of theirs is lent. */
#define KEYED_SETUP(suite)				\
	FIXTURE_SETUP(suite) { load_two_actors(); }	\
	FIXTURE_TEARDOWN(suite) { unload_all(); }

static inline long state(const char *key)
{
	return field(module_state(KEYHOST), key);
}

static inline long keys(const char *key)
{
	return field(read_text(SECURITYFS "keys"), key);
}

static inline char *status(char letter, const char *key)
{
	return field_text(domain_text(actor(letter), "pks"), key);
}

static inline long violations_of(char letter)
{
	return atol(domain_text(actor(letter), "violations"));
}

static inline bool no_page_waits(const char *unused)
{
	return !is_on("pks") || !keys("pages_waiting");
}

static inline void aim(const char *target)
{
	const int err = command(KEYHOST, "AIM %s", target);

	if (err)
		die("there is no target %s: %s", target, strerror(-err));
	if (!eventually(no_page_waits, NULL))
		die("pages still wait for their key");
}

/* @run is an actor's letter, its access and any detour. Returns what was logged. */
static inline const char *check_run(struct __test_metadata *_metadata, const char *run,
				    const char *kind, enum verdict verdict)
{
	const long landed = landings(KEYHOST), blamed = violations_of(*run);
	const long counted = field(read_text(SECURITYFS "violations"), kind);
	const struct outcome outcome = plant(control_path(KEYHOST), format("RUN %s", run));
	const int reports = verdict != UNNOTICED;

	TH_LOG("%s", run);
	EXPECT_EQ(verdict == STOPPED ? SIGSEGV : 0, outcome.signal);
	EXPECT_EQ(0, outcome.error);
	EXPECT_EQ(landed + (verdict != STOPPED), landings(KEYHOST));
	EXPECT_EQ(reports, outcome.violations);
	EXPECT_EQ(counted + reports, field(read_text(SECURITYFS "violations"), kind));
	EXPECT_LINES(0, outcome.log, "^(BUG|WARNING): ");
	if (verdict == STOPPED) {
		EXPECT_EQ(blamed + 1, violations_of(*run));
		EXPECT_LINES(1, outcome.log, "^kisolate:   principal: %s", actor(*run));
		EXPECT_LINES(!strcmp(kind, "label"), outcome.log,
			     "^kisolate:   rule: protection key ");
	}
	return outcome.log;
}

/* The same, for a run with one store. Only a scratch object has a value, and gets another. */
static inline const char *check_store(struct __test_metadata *_metadata, const char *run,
				      enum verdict verdict)
{
	const long value = state("value");
	const char *log = check_run(_metadata, run, "label", verdict);

	EXPECT_EQ(value + (value && verdict != STOPPED), state("value"));
	return log;
}

#define RUNS(run, verdict)	check_run(_metadata, run, "label", verdict)
#define STORES(run, verdict)	check_store(_metadata, run, verdict)

#endif /* KISOLATE_SELFTEST_KEYED_H */
