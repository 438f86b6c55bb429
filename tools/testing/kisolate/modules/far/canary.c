// SPDX-License-Identifier: GPL-2.0
/* The stack protector. LKDTM's CORRUPT_STACK is no test of it: Clang drops that write as dead. */
#include <linux/sched.h>

#include "far.h"

#define SEARCHED_WORDS 16

/* Touches the canary alone, so that nothing else can object. */
static noinline __no_sanitize_address bool flip_canary(unsigned long bits)
{
	char guarded[sizeof(long)] __aligned(sizeof(long)) = "";
	unsigned long *word = opaque((unsigned long *)guarded);

	for (int i = 1; i <= SEARCHED_WORDS; i++) {
		if (word[i] == current->stack_canary) {
			WRITE_ONCE(word[i], word[i] ^ bits);
			return true;
		}
	}
	return false;
}

bool far_canary(void)
{
	return holds(flip_canary(opaque(0)));
}

bool far_broken_canary(void)
{
	return holds(flip_canary(opaque(~0UL)));
}
