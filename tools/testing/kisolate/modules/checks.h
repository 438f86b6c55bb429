/* SPDX-License-Identifier: GPL-2.0 */
/* For the test modules whose commands check something themselves. */
#ifndef KISOLATE_TEST_CHECKS_H
#define KISOLATE_TEST_CHECKS_H

#include <linux/module.h>
#include <linux/printk.h>

#include <asm/asm.h>

/* As a condition, but it says what failed. */
#define holds(condition) ({								\
	const bool __holds = (condition);						\
											\
	if (!__holds)									\
		pr_info(KBUILD_MODNAME ": %s: not so: %s\n", __func__, #condition);	\
	__holds;									\
})

/* Keeps the compiler from knowing a value. */
#define opaque(value) ({			\
	typeof((value) + 0) __value = (value);	\
						\
	OPTIMIZER_HIDE_VAR(__value);		\
	__value;				\
})

/* Whether reading @address takes an exception, which a fix-up then handles. */
static inline bool faults(unsigned long address)
{
	int faulted = 1;

	asm volatile("1: cmpb $0, (%1); xorl %0, %0; 2:" _ASM_EXTABLE(1b, 2b)
		     : "+r" (faulted) : "r" (address));
	return faulted;
}

#endif /* KISOLATE_TEST_CHECKS_H */
