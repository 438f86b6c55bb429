/* SPDX-License-Identifier: GPL-2.0 */
/* Each command uses something that assumes fixed addresses, and returns whether it worked. */
#ifndef KISOLATE_TEST_MOVING_H
#define KISOLATE_TEST_MOVING_H

#include <linux/uaccess.h>

#include "../checks.h"

/* What an information leak would give away, and _THIS_IP_ does not. */
static __always_inline unsigned long leak_code_address(void)
{
	unsigned long here;

	asm volatile("leaq 0(%%rip), %0" : "=r" (here));
	return here;
}

static inline bool is_mapped(unsigned long address)
{
	char byte;

	return !copy_from_kernel_nofault(&byte, (void *)address, 1);
}

/* arguments.c */
bool moving_arguments(void);

/* returns.c */
extern unsigned int moving_landings;
bool moving_returns_rightly(void);
bool moving_returns_elsewhere(void);
bool moving_returns_to_gate(void);
bool moving_gate_returns_elsewhere(void);
unsigned long moving_key(void);

/* scan.c */
bool moving_scan(void);
bool moving_scan_finds_a_leak(void);

/* stacks.c */
bool moving_stacks(void);
bool moving_thread_exits(void);

/* tracers.c */
bool moving_fixups(void);
bool moving_warn(void);
bool moving_static_keys(void);
bool moving_spin(void);
bool moving_kprobes(void);
bool moving_ftrace(void);

/* words.S */
long moving_last_of_nine(long a, long b, long c, long d, long e, long f, long g, long h, long i);

/* sleeper.h. It sleeps until it is woken, and returns the sum of its numbers. */
long sleeper_wait(long a, long b, long c, long d, long e, long f, long g, long h);

#endif /* KISOLATE_TEST_MOVING_H */
