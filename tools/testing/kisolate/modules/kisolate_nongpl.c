// SPDX-License-Identifier: GPL-2.0
/*
 * Declares a licence that bars it from GPL-only symbols, to show that kisolate
 * makes no module depend on one.
 */
#include <linux/module.h>
#include <linux/slab.h>

static void *object;

static int allocate(void)
{
	object = kmalloc(64, GFP_KERNEL);
	return object ? 0 : -ENOMEM;
}

static int __init nongpl_init(void)
{
	int (*function)(void) = allocate;

	OPTIMIZER_HIDE_VAR(function);
	return function();
}
module_init(nongpl_init);

static void __exit nongpl_exit(void)
{
	kfree(object);
}
module_exit(nongpl_exit);

MODULE_DESCRIPTION("kisolate test module without access to GPL-only symbols");
MODULE_LICENSE("Proprietary");
