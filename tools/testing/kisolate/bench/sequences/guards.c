// SPDX-License-Identifier: GPL-2.0
/*
 * Times the guard sequences on the host's CPU. For each it prints a name, and the nanoseconds
 * of a call without and with it. The range guards are as built: arming changes a condition,
 * which would refuse user addresses.
 *
 * checkpatch: ignore COMPLEX_MACRO,MACRO_ARG_REUSE (assembly in strings)
 * checkpatch: ignore AVOID_EXTERNS (this file defines those functions, in assembly)
 */
#include <err.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include <kisolate/stores.h>

#define PAGE_SIZE	4096
#define CALLS		2000000
#define ATTEMPTS	25
#define PRINCIPAL	0x0001ffff

struct block {
	void *page;
	char unused[KISOLATE_BLOCK_ENTRIES - sizeof(void *)];
	uint32_t entries[PAGE_SIZE / KISOLATE_GRANULE];
};

long kisolate_shadow[1 << KISOLATE_BUCKET_BITS];
struct block kisolate_no_block, owned_block;
uint32_t kisolate_writer = PRINCIPAL, kisolate_store_masks[][16] = KISOLATE_STORE_MASKS;
unsigned long __kisolate_key = 0x5a5a5a5a5a5a5a5a;
/* The first page is the principal's, and the second has no shadow. */
alignas(PAGE_SIZE) char pages[2][PAGE_SIZE];

/* The words that the plugins fill in. A slow path ends the program. */
asm("REG64 = %r11; REG32 = %r11d; BASE = %rsi; OFFSET = 8; VALUE = %r11\n"
	"SPARE64 = %rax; SPARE32 = %eax; FIRST64 = %rax; FIRST32 = %eax\n"
	"SECOND64 = %rcx; SECOND32 = %ecx; REQUEST = 8; MASKS = 3 * 64; NEGATED_TAG = -1234\n"
	".text\n"
	"__kisolate_return: __kisolate_check_origin: __kisolate_check_store: ud2\n");

/* @name(count, memory) runs @before and @call in a loop. The callee ends with @end. */
#define LOOP(name, before, call, end)						\
	void name(unsigned long count, void *memory);				\
	asm(".text; .balign 64; .skip 1; .long 1234; .skip 11\n"		\
	    #name "_callee: .altmacro\n"					\
	    ".irp SELF, " #name "_callee-0x100000000\n" end "\n.endr\n"		\
	    ".noaltmacro; .balign 64\n"					\
	    #name ": movq $" #name "_callee, %r11\n" before "\n" call "\n"	\
	    "decq %rdi; jnz " #name "; ret\n")

#define DIRECT(name, before, end)	LOOP(name, before, "call " #name "_callee", end)
#define INDIRECT(name, before)		LOOP(name, before, "call *%r11", "ret")
#define STORE				"movq %rdi, 8(%rsi)"

DIRECT(direct, "", "ret");
DIRECT(return_range, "", KISOLATE_RETURN_CHECK "ret\n" KISOLATE_RETURN_TRAP);
DIRECT(caller, "", KISOLATE_CALLER_LOAD KISOLATE_CALLER_CHECK "\nret");
DIRECT(both, "", KISOLATE_CALLER_LOAD KISOLATE_CALLER_RANGE KISOLATE_CALLER_CHECK "\nret");
DIRECT(encrypted, "", KISOLATE_TOGGLE_RETURN KISOLATE_TOGGLE_RETURN "ret");
DIRECT(store, STORE, "ret");
DIRECT(store_check, KISOLATE_STORE_CHECK STORE, "ret");
INDIRECT(indirect, "");
INDIRECT(call_range, KISOLATE_LOAD_GUARD KISOLATE_CALL_GUARD);
INDIRECT(tag, KISOLATE_TAG_CHECK);
INDIRECT(origin, KISOLATE_ORIGIN_GUARD);

static const struct {
	const char *name;
	void (*guarded)(unsigned long count, void *memory);
	void (*bare)(unsigned long count, void *memory);
	void *memory;
} sequences[] = {
	{ "ret2usr: a return", return_range, direct, NULL },
	{ "ret2usr: a load and its call", call_range, indirect, NULL },
	{ "cfi: a call", tag, indirect, NULL },
	{ "cfi-returns: a return", caller, direct, NULL },
	{ "cfi-returns and ret2usr: a return", both, direct, NULL },
	{ "caps: a store", store_check, store, pages[0] },
	{ "caps: a code pointer's origin", origin, indirect, pages[1] },
	{ "rerand-retaddr: an entry and a return", encrypted, direct, NULL },
};

static double nanoseconds(void)
{
	struct timespec now;

	if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now))
		err(1, "clock_gettime");
	return now.tv_sec * 1e9 + now.tv_nsec;
}

/* Whatever disturbs a run makes it longer, so the shortest is the truest. */
static double shortest(void (*loop)(unsigned long count, void *memory), void *memory)
{
	double least = 1e18;

	for (int i = 0; i < ATTEMPTS; i++) {
		double taken = -nanoseconds();

		loop(CALLS, memory);
		taken += nanoseconds();
		if (taken < least)
			least = taken;
	}
	return least / CALLS;
}

int main(void)
{
	owned_block.page = pages[0];
	owned_block.entries[0] = PRINCIPAL;
	kisolate_shadow[(uintptr_t)pages[0] / PAGE_SIZE % (1 << KISOLATE_BUCKET_BITS)] =
		(char *)&owned_block - (char *)&kisolate_no_block;

	for (unsigned int i = 0; i < sizeof(sequences) / sizeof(*sequences); i++)
		printf("%s\t%.3f\t%.3f\n", sequences[i].name,
		       shortest(sequences[i].bare, sequences[i].memory),
		       shortest(sequences[i].guarded, sequences[i].memory));
	return 0;
}
