/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites of the return rules share. */
#ifndef _KISOLATE_TESTS_CFI_RETURNS_H
#define _KISOLATE_TESTS_CFI_RETURNS_H

#include "attempt.h"
#include "cfi/returns.h"
#include "core/report.h"

/* Where kisolate_test_callee() last returned to. */
extern unsigned long kisolate_test_last_site;

void kisolate_test_callee(void);
void kisolate_test_stranger(void);
void kisolate_test_default(void);
void kisolate_test_overridden(void);
int kisolate_test_returns_init(struct kunit *test);

/* Asks the rules about a return that is not on record with any tracer. */
static inline bool rules_allow(unsigned long site, const void *function)
{
	return kisolate_return_allowed(&site, (unsigned long)function, (unsigned long)function);
}

#endif /* _KISOLATE_TESTS_CFI_RETURNS_H */
