/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_FAULT_H
#define KISOLATE_TEST_FAULT_H

#include <linux/atomic.h>

struct fault_ops {
	/* Long enough for a small negative base to wrap past zero. */
	unsigned long padding[8];
	void (*run)(void);
};

/* How often a branch arrived, at the user stub or at fault_land(). */
extern atomic_t fault_landings;
/* Where a diverted return should have gone. */
extern void *fault_resume;
extern void (*fault_table[2])(void);

void fault_land(void);

/* These branch to @target; with 0, to a valid place in the kernel. */
void fault_call(unsigned long target);
void fault_call_nocfi(unsigned long target);
void fault_call_builtin(unsigned long target);
void fault_call_in_irq(unsigned long target);
void fault_tail_jump(unsigned long target);
void fault_computed_goto(unsigned long target);
void fault_return(unsigned long target);
void fault_return_asm(unsigned long target);

/* These call the pointer at @slot; with 0, one in a table in the kernel. */
void fault_ops_call(unsigned long slot);
void fault_ops_jump(unsigned long slot);
void fault_table_index(unsigned long slot);

#endif /* KISOLATE_TEST_FAULT_H */
