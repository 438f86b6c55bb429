// SPDX-License-Identifier: GPL-2.0
/*
 * Wrong returns. A function makes two calls: the first callee notes its return
 * address, and the second returns there. That is right if the first call could
 * have reached the second callee.
 */
#include "cfi.h"

void *cfi_site;
static bool hopped;

static __always_inline void note_or_take_site(void)
{
	void **slot = (void **)__builtin_frame_address(0) + 1;

	if (READ_ONCE(cfi_site))
		WRITE_ONCE(*slot, READ_ONCE(cfi_site));
	else
		WRITE_ONCE(cfi_site, READ_ONCE(*slot));
}

/* The NOPs keep the compiler from folding these into one. */
static noinline void hop(void)
{
	note_or_take_site();
}

static noinline void hop_by_pointer(void)
{
	note_or_take_site();
	asm volatile("nop");
}

static noinline void other(void)
{
	note_or_take_site();
	asm volatile("nop; nop");
}

static noinline long other_prototype(void)
{
	note_or_take_site();
	return 0;
}

/* Not constant, so that the calls stay indirect. */
static void (*same_pointer)(void) = other;
static long (*other_pointer)(void) = other_prototype;
static void (*hop_pointer)(void) = hop_by_pointer;

/* The state is in memory, because the code after @first runs twice. */
#define TWO_CALLS(name, first, second)				\
static noinline void name(void)					\
{								\
	WRITE_ONCE(hopped, false);				\
	first();						\
	if (!READ_ONCE(hopped)) {				\
		WRITE_ONCE(hopped, true);			\
		second();					\
		asm volatile("# " #name);			\
	} else {						\
		atomic_inc(&cfi_landings);			\
	}							\
}

TWO_CALLS(to_own_site, hop, hop)
TWO_CALLS(to_other_site, other, hop)
TWO_CALLS(to_own_prototype, READ_ONCE(same_pointer), READ_ONCE(hop_pointer))
TWO_CALLS(to_other_prototype, READ_ONCE(other_pointer), READ_ONCE(hop_pointer))
__nocfi TWO_CALLS(taken_to_unchecked, READ_ONCE(other_pointer), hop_by_pointer)
__nocfi TWO_CALLS(untaken_to_unchecked, READ_ONCE(other_pointer), hop)
TWO_CALLS(assembly_to_own_site, cfi_hop_asm, cfi_hop_asm)
TWO_CALLS(assembly_to_other_site, other, cfi_hop_asm)
TWO_CALLS(helper_to_own_site, cfi_hop_helper, cfi_hop_helper)
TWO_CALLS(helper_to_other_site, other, cfi_hop_helper)

void cfi_return_direct(bool planted)
{
	planted ? to_other_site() : to_own_site();
}

void cfi_return_indirect(bool planted)
{
	planted ? to_other_prototype() : to_own_prototype();
}

void cfi_return_unchecked(bool planted)
{
	planted ? untaken_to_unchecked() : taken_to_unchecked();
}

void cfi_return_assembly(bool planted)
{
	planted ? assembly_to_other_site() : assembly_to_own_site();
}

void cfi_return_helper(bool planted)
{
	planted ? helper_to_other_site() : helper_to_own_site();
}

void cfi_return_unmapped(bool planted)
{
	WRITE_ONCE(cfi_site, planted ? CFI_UNMAPPED : NULL);
	hop();
	atomic_inc(&cfi_landings);
}

/* It lands only if %r11 survives. */
void cfi_return_helper_unmapped(bool planted)
{
	register unsigned long kept asm("r11") = 1;

	WRITE_ONCE(cfi_site, planted ? CFI_UNMAPPED : NULL);
	asm volatile("call cfi_hop_helper" : "+r" (kept), ASM_CALL_CONSTRAINT : : "rax", "memory");
	atomic_add(kept, &cfi_landings);
}
