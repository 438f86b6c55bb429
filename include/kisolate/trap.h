/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the exception handlers. */
#ifndef _KISOLATE_TRAP_H
#define _KISOLATE_TRAP_H

#include <linux/types.h>

struct pt_regs;

#ifdef CONFIG_KISOLATE

/**
 * kisolate_handle_trap() - Report an invalid opcode that is a failed guard.
 * @regs: the registers at the trap
 *
 * Context: Any, NMI and noinstr code included.
 * Return: true to resume at @regs. False if this is no guard, or if the
 * policy is to oops.
 */
bool kisolate_handle_trap(struct pt_regs *regs);

/**
 * kisolate_handle_fault() - Send a CFI check that cannot read its operand to its trap.
 * @regs: the registers at a fault that would otherwise be an oops
 *
 * Return: true to resume at @regs.
 */
bool kisolate_handle_fault(struct pt_regs *regs);

#else

/* A constant, since even an inline function changes how GCC lays out the caller. */
#define kisolate_handle_fault(...) false

static __always_inline bool kisolate_handle_trap(struct pt_regs *regs)
{
	return false;
}

#endif /* CONFIG_KISOLATE */

#endif /* _KISOLATE_TRAP_H */
