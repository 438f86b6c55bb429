/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random cases that can be had again. FUZZ_SEED, FUZZ_CASES and FUZZ_FIRST in the environment
 * choose them, and each case depends on the seed and its number alone.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the argument is an array)
 */
#ifndef KISOLATE_SELFTEST_RANDOM_H
#define KISOLATE_SELFTEST_RANDOM_H

#include <stdint.h>
#include <sys/prctl.h>

#include "harness.h"

#define PICK(array) ((array)[below(ARRAY_SIZE(array))])

struct cases {
	unsigned int seed;
	unsigned int number;
	unsigned int end;
};

static uint64_t random_state;

/* SplitMix64 */
static inline uint64_t random_word(void)
{
	uint64_t word = random_state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

static inline size_t below(size_t limit)
{
	return random_word() % limit;
}

static inline unsigned int from_environment(const char *name, unsigned int otherwise)
{
	return getenv(name) ? strtoul(getenv(name), NULL, 0) : otherwise;
}

static inline struct cases chosen_cases(unsigned int usual_count)
{
	const unsigned int first = from_environment("FUZZ_FIRST", 0);

	return (struct cases){ from_environment("FUZZ_SEED", 1), first,
			       first + from_environment("FUZZ_CASES", usual_count) };
}

/* An oops, a warning or a hung task then shows the case, as the task's name. */
static inline bool begin_case(const struct cases *cases)
{
	char name[32];

	snprintf(name, sizeof(name), "fuzz-%u-%u", cases->seed, cases->number);
	prctl(PR_SET_NAME, name);
	random_state = (uint64_t)cases->seed << 32 | cases->number;
	return cases->number < cases->end;
}

#define for_each_case(cases) for (; begin_case(cases); (cases)->number++)

/* For a FIXTURE_TEARDOWN_PARENT(), which runs however the test ends. */
static inline void name_failed_case(struct __test_metadata *_metadata, const struct cases *cases)
{
	EXPECT_EQ(cases->end, cases->number)
		TH_LOG("again: FUZZ_SEED=%u FUZZ_FIRST=%u FUZZ_CASES=1", cases->seed,
		       cases->number);
}

#endif /* KISOLATE_SELFTEST_RANDOM_H */
