/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_SELFTEST_HARNESS_H
#define KISOLATE_SELFTEST_HARNESS_H

#include "../kselftest_harness.h"
#include "guest.h"

/* An emulated guest on a busy host is slow; this only catches hangs. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 900

static inline void expect_lines(struct __test_metadata *_metadata, int line,
				int wanted, const char *text, const char *pattern)
{
	EXPECT_EQ(wanted, count_matches(text, pattern))
		TH_LOG("line %d looks for: %s", line, pattern);
}

/* Expects that exactly @wanted lines of @text match a printf-style pattern. */
#define EXPECT_LINES(wanted, text, ...) \
	expect_lines(_metadata, __LINE__, wanted, text, format(__VA_ARGS__))

#endif /* KISOLATE_SELFTEST_HARNESS_H */
