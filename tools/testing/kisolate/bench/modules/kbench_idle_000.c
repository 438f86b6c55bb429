// SPDX-License-Identifier: GPL-2.0
/* The benchmark driver loads many copies, with other digits in the name. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

static unsigned int size;
module_param(size, uint, 0);
MODULE_PARM_DESC(size, "Left at 0; keeps the allocations in the compiled code");

static int __init idle_init(void)
{
	if (size) {
		kfree(kmalloc(64, GFP_KERNEL));
		kfree(kmalloc(size, GFP_KERNEL));
		kfree(kstrndup("idle", size, GFP_KERNEL));
	}
	return 0;
}
module_init(idle_init);

static void __exit idle_exit(void)
{
}
module_exit(idle_exit);

MODULE_DESCRIPTION("A module that imports kmalloc but never calls it");
MODULE_LICENSE("GPL");
