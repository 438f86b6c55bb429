// SPDX-License-Identifier: GPL-2.0
/* Wrong indirect calls. A fault and its twin run the same instruction. */
#include "cfi.h"

static void land(void)
{
	atomic_inc(&cfi_landings);
}

static void land_with_argument(int unused)
{
	atomic_inc(&cfi_landings);
}

void cfi_sealed(void)
{
	atomic_inc(&cfi_landings);
}

static __always_inline void call(void *pointer)
{
	OPTIMIZER_HIDE_VAR(pointer);
	((void (*)(void))pointer)();
	barrier();	/* Not a tail call. */
}

void cfi_call_prototype(bool planted)
{
	call(planted ? (void *)land_with_argument : (void *)land);
}

void cfi_call_middle(bool planted)
{
	call(planted ? cfi_middle_address() : (void *)cfi_two_entries);
}

void cfi_call_sealed(bool planted)
{
	call(planted ? cfi_sealed_address() : (void *)land);
}

void cfi_call_null(bool planted)
{
	call(planted ? NULL : (void *)land);
}

void cfi_call_unmapped(bool planted)
{
	call(planted ? CFI_UNMAPPED : (void *)land);
}

/* No violation: the kernel calls firmware like this. */
__nocfi void cfi_call_unchecked(bool planted)
{
	void (*function)(void);

	function = planted ? (void *)land_with_argument : (void *)land;
	OPTIMIZER_HIDE_VAR(function);
	function();
	barrier();
}
