/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tests of moving modules share.
 *
 * checkpatch: ignore COMPLEX_MACRO,MACRO_ARG_REUSE (these macros define tests)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 */
#ifndef KISOLATE_SELFTEST_MOVING_H
#define KISOLATE_SELFTEST_MOVING_H

#include "fault.h"

#define MOVING	"kisolate_moving"
#define SLEEPER	"kisolate_sleeper"
#define PINNED	"kisolate_pinned"
#define PERIOD	SECURITYFS "period_ms"

static inline void require_moving(void)
{
	module_require(SLEEPER);
	module_require(MOVING);
	if (exists(PERIOD) && write_text(PERIOD, "1"))
		die("cannot set the period");
}

#define MOVING_FIXTURE(suite)				\
	FIXTURE(suite) {};				\
	FIXTURE_SETUP(suite) { require_moving(); }	\
	FIXTURE_TEARDOWN(suite) {}

#define TEST_COMMAND(suite, name, text)			\
	TEST_F(suite, name)				\
	{						\
		EXPECT_EQ(0, command(MOVING, text));	\
	}

static inline unsigned long leaked(const char *key)
{
	return address_in(module_state(MOVING), key);
}

static inline bool is_mapped(unsigned long address)
{
	return !command(MOVING, "READ %#lx", address);
}

static inline long status(const char *module, const char *key)
{
	return field(domain_text(module, "rerand"), key);
}

static inline long mover(const char *key)
{
	return field(read_text(SECURITYFS "mover"), key);
}

/* Rounds stand for periods, since an emulated guest does not keep time. */
static inline void wait_rounds(long count)
{
	const long end = mover("rounds") + count;

	while (mover("rounds") < end)
		usleep(500);
}

/* Returns once the child has gone into @holder. */
static inline pid_t start_sleeper(const char *module, const char *holder)
{
	const long before = field(module_state(holder), "sleepers");
	const pid_t child = fork();

	if (!child)
		_exit(-command(module, "SLEEP"));
	if (child < 0)
		die("cannot run a child: %m");
	while (field(module_state(holder), "sleepers") == before)
		usleep(500);
	return child;
}

/* Returns how many there were, or -1 if one failed. */
static inline int wake_sleepers(const char *holder)
{
	int count = 0, result;

	command(holder, "WAKE");
	while (wait(&result) > 0)
		count = result || count < 0 ? -1 : count + 1;
	return count;
}

static inline bool is_secret(unsigned long value, const char *state)
{
	const unsigned long size = address_in(state, "area_size");

	return value - address_in(state, "code_start") < size ||
	       value - address_in(state, "stacks_start") < size;
}

/* The addresses of moving code and of pooled stacks in @text. */
static inline int count_secrets(const char *text)
{
	const char *state = module_state(MOVING);
	int count = 0;

	while ((text = strstr(text, "ff")))
		count += is_secret(strtoul(text, (char **)&text, 16), state);
	return count;
}

#endif /* KISOLATE_SELFTEST_MOVING_H */
