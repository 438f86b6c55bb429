// SPDX-License-Identifier: GPL-2.0
/* The benchmark driver loads many copies, with other digits in the name. */
#include <linux/module.h>

static int __init bare_init(void)
{
	return 0;
}
module_init(bare_init);

MODULE_DESCRIPTION("A module that imports no allocator");
MODULE_LICENSE("GPL");
