// SPDX-License-Identifier: GPL-2.0
/*
 * References to code.
 *
 * checkpatch: ignore AVOID_EXTERNS,WEAK_DECLARATION (weak imports are what is tested)
 * checkpatch: ignore COMPLEX_MACRO (an asm statement)
 */
#include <linux/bitops.h>
#include <linux/irqflags.h>
#include <linux/slab.h>
#include <linux/string.h>

#include <asm/msr.h>
#include <asm/nospec-branch.h>

#include "far.h"
#include "peer.h"

__weak int far_missing(void);
__weak int peer_double(int value);

static int (*in_data)(int value) = far_triple;

noinline int far_triple(int value)
{
	return 3 * opaque(value);
}

bool far_pointers(void)
{
	void (*release)(const void *object) = opaque(kfree);

	release(kmalloc(8, GFP_KERNEL));
	return holds(READ_ONCE(in_data) == far_triple) && holds(opaque(far_triple)(2) == 6) &&
	       holds(peer_double(2) == 4) && holds(opaque(peer_double)(3) == 6) &&
	       holds(peer_is_double(peer_double)) && holds(!peer_is_double(far_triple));
}

bool far_weak_symbols(void)
{
	if (opaque(far_missing))
		return far_missing();
	return holds(opaque(peer_double)) && holds(peer_double(4) == 8);
}

static int run_row(int row)
{
	int result;

	asm volatile(CALL_NOSPEC : "=a" (result), ASM_CALL_CONSTRAINT
		     : [thunk_target] "r" (far_table_of_code + 16 * opaque(row)));
	return result;
}

bool far_labels(void)
{
	return holds(run_row(0) == 0) && holds(run_row(1) == 1) && holds(run_row(2) == 2) &&
	       holds(far_read_constant() == 2 * FAR_CONSTANT);
}

static int replacements;

bool far_alternatives(void)
{
	const int before = READ_ONCE(replacements);

	asm volatile(ALTERNATIVE("", "incl %0", X86_FEATURE_ALWAYS) : "+m" (replacements));
#ifdef CONFIG_PARAVIRT
	/* A paravirt call. */
	slow_down_io();
#endif
	return holds(READ_ONCE(replacements) == before + 1) &&
	       holds(static_cpu_has(X86_FEATURE_FPU));
}

bool far_fixups(void)
{
	return holds(faults(0xdead000000000000)) && holds(!faults((unsigned long)&replacements));
}

bool far_warn(void)
{
	return WARN_ON(opaque(1));
}

/* Inline assembly calls the kernel's helpers, and expects all other registers to be kept. */
bool far_helpers(void)
{
	unsigned long r10, r11, weight;

	asm volatile("movl $10, %%r10d; movl $11, %%r11d; call __sw_hweight64\n\t"
		     "movq %%r10, %1; movq %%r11, %2"
		     : "=a" (weight), "=S" (r10), "=d" (r11), ASM_CALL_CONSTRAINT : "D" (0xffUL)
		     : "r10", "r11");
	return holds(weight == 8) && holds(r10 == 10) && holds(r11 == 11);
}

/* @function returns to behind a call of another function, which is never made. */
#define return_elsewhere(function)						\
	asm volatile("leaq 1f(%%rip), %%rax; pushq %%rax; jmp " #function "\n\t"\
		     "call __sw_hweight32\n1:"					\
		     : ASM_CALL_CONSTRAINT : : "rax", "rcx", "rdx", "r11", "memory")

bool far_helper_returns_elsewhere(void)
{
	return_elsewhere(__sw_hweight64);
	return true;
}

STACK_FRAME_NON_STANDARD(far_helper_returns_elsewhere);

bool far_kernel_returns_elsewhere(void)
{
	return_elsewhere(ktime_get_real_seconds);
	return true;
}

STACK_FRAME_NON_STANDARD(far_kernel_returns_elsewhere);
