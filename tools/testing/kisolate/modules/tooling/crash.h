/* SPDX-License-Identifier: GPL-2.0 */
/* The body of a module that reads through NULL when it is unloaded, and first logs the line. */
#include "../checks.h"

#define announced(value) ({					\
	pr_info("%s: crashing at line %d\n", KBUILD_MODNAME, __LINE__);	\
	opaque(value);						\
})

static noinline int read_through(const int *pointer)
{
	return *announced(pointer);
}

/* faddr2line and kallsyms disagree on the size of a section's last function, on stock too. */
static noinline void crash(void)
{
	const int *nowhere = NULL;

	pr_info("%s: survived with %d\n", KBUILD_MODNAME, read_through(opaque(nowhere)));
}

static int __init crash_init(void)
{
	return 0;
}
module_init(crash_init);

static void __exit crash_exit(void)
{
	crash();
}
module_exit(crash_exit);

MODULE_LICENSE("GPL");
