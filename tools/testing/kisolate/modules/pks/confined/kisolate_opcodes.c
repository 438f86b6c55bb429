// SPDX-License-Identifier: GPL-2.0
/* A confined module with room for an instruction in each sort of text. None of those runs. */

#include <asm/alternative.h>
#include <linux/module.h>

/* pks_loader_test looks for this immediate, which spells "markmark". */
#define PLACE "movabsq $0x6b72616d6b72616d, %%rax"

/* Nothing sets it, which the compiler cannot know. */
static bool never;

static noinline void in_text(void)
{
	asm volatile(PLACE ::: "rax");
	asm volatile(ALTERNATIVE("", PLACE, X86_FEATURE_ALWAYS) ::: "rax");
}

static int __init opcodes_init(void)
{
	if (READ_ONCE(never)) {
		asm volatile(PLACE ::: "rax");
		in_text();
	}
	return 0;
}
module_init(opcodes_init);

static void __exit opcodes_exit(void)
{
	if (READ_ONCE(never)) {
		asm volatile(PLACE ::: "rax");
		in_text();
	}
}
module_exit(opcodes_exit);

MODULE_DESCRIPTION("Room for instructions that a confined module may not have");
MODULE_LICENSE("GPL");
