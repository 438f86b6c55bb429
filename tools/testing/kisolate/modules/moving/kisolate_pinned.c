// SPDX-License-Identifier: GPL-2.0
#include "sleeper.h"

/* Such an address could be in any register while a task sleeps. */
static __used unsigned long load_a_label(void)
{
	unsigned long label;

	asm volatile("leaq 1f(%%rip), %0\n1: " ASM_ENDBR : "=r" (label));
	return label;
}

MODULE_DESCRIPTION("kisolate test module whose sleepers pin their mappings");
