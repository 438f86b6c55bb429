/* SPDX-License-Identifier: GPL-2.0 */
/* The way into a moving module, and what it keeps while the call lasts. */
#ifndef _KISOLATE_RERAND_GATE_H
#define _KISOLATE_RERAND_GATE_H

/* For gate.S, which has no asm-offsets of its own. calls.c checks them. */
#define GATE_FUNCTION	0
#define GATE_MOVEMENT	8
#define GATE_CHECKED_AS	16
#define GATE_WORDS	24
#define GATE_DETOURS	28
#define MOVEMENT_USE	0
#define USE_ENTERED	0
#define USE_LEFT	8
#define USE_SHIFT	16
#define POOLED_TOP	0
#define POOLED_CALLER	8
#define POOLED_EPOCH	16

#ifdef CONFIG_KISOLATE_RERAND_STACK
#define CALL_GATE	16
#else
#define CALL_GATE	8
#endif
#define CALL_USE	(CALL_GATE + 8)

/* What is copied for a function that does not say how many arguments it has on the stack. */
#define KISOLATE_UNKNOWN_WORDS	32

/* The copy has to leave most of a stack to the function. */
#define KISOLATE_MAX_WORDS	512

/* The values of kisolate_activity. */
#define KISOLATE_QUIET		0
#define KISOLATE_ENTERED	1
#define KISOLATE_RESTING	2

#ifndef __ASSEMBLY__

#include <linux/types.h>

struct kisolate_mapping;
struct kisolate_movement;
struct kisolate_stack;

/**
 * struct kisolate_gate - One function, as the gate sees it. These are read-only.
 * @function: its home address
 * @movement: its module's
 * @checked_as: its entry, if the gate has to check its own return in the function's name
 * @words: of arguments on the stack
 * @detours: the function has no ENDBR, and the CPU would ask for one
 */
struct kisolate_gate {
	unsigned long function;
	struct kisolate_movement *movement;
	const void *checked_as;
	u32 words;
	bool detours;
};

/**
 * struct kisolate_use - One CPU's part of a mapping.
 * @entered: calls that began on this CPU
 * @left: calls that ended on it. One count for both could read as 0 during a migration
 * @shift: the home less the mapping's address
 * @mapping: the mapping
 */
struct kisolate_use {
	unsigned long entered;
	unsigned long left;
	long shift;
	struct kisolate_mapping *mapping;
};

/**
 * struct kisolate_call - The gate's frame, on its caller's stack.
 * @outer: the task's call before this one. Interrupts nest on their task's
 * @stack: the pooled stack that it switched to, or NULL
 * @gate: the function; only return checks need it
 * @use: of the mapping that it runs in
 */
struct kisolate_call {
	struct kisolate_call *outer;
#ifdef CONFIG_KISOLATE_RERAND_STACK
	struct kisolate_stack *stack;
#endif
#ifdef CONFIG_KISOLATE_RETURN_CHECKS
	const struct kisolate_gate *gate;
#endif
	struct kisolate_use __percpu *use;
};

/* Entries jump to these, with their struct kisolate_gate in %r11. The second does everything. */
void kisolate_gate(void);
void kisolate_wide_gate(void);

/* Their calls of the function, and where those return to once the kernel has patched them. */
extern const u8 kisolate_gate_call[], kisolate_wide_gate_call[];
extern unsigned long kisolate_gate_returns[2];

static __always_inline bool kisolate_returns_to_gate(unsigned long address)
{
	return address == kisolate_gate_returns[0] || address == kisolate_gate_returns[1];
}

/* Whether a gate was entered since the last move, and if not, whether the mover rests. */
extern int kisolate_activity;

/* Makes that KISOLATE_ENTERED, in any context. */
void kisolate_note_entry(void);

void kisolate_calls_init(void);

#endif /* __ASSEMBLY__ */

#endif /* _KISOLATE_RERAND_GATE_H */
