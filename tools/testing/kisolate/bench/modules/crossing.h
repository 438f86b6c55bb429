/* SPDX-License-Identifier: GPL-2.0 */
/* The calls between kbench and kbench_confined, which do nothing but pass the gates. */
#ifndef KBENCH_CROSSING_H
#define KBENCH_CROSSING_H

struct kbench_callee {
	/* Calls kbench_nothing() that many times. */
	void (*call_out)(unsigned long count);
};

void kbench_set_callee(const struct kbench_callee *new);
void kbench_nothing(void);

#endif /* KBENCH_CROSSING_H */
