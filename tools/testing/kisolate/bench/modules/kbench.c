// SPDX-License-Identifier: GPL-2.0
/* The kernel side of the benchmarks: allocation loops. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#ifdef CONFIG_KISOLATE_SLAB
#include <kisolate/slab.h>
#endif

#include "kbench.h"

#define OBJECT_SIZE 64

static const char original[OBJECT_SIZE];
static struct dentry *control;

static __always_inline void *allocate(unsigned int kind)
{
	size_t size = OBJECT_SIZE;

	if (kind == KBENCH_KMALLOC_CONSTANT)
		return kmalloc(OBJECT_SIZE, GFP_KERNEL);

	OPTIMIZER_HIDE_VAR(size);
	if (kind == KBENCH_KMALLOC_VARIABLE)
		return kmalloc(size, GFP_KERNEL);
	return kmemdup(original, size, GFP_KERNEL);
}

/* Inlined with a constant @kind, so that each loop holds one allocator. */
static __always_inline long allocation_loop(unsigned int kind, unsigned long count)
{
	while (count--) {
		void *object = allocate(kind);

		if (!object)
			return -ENOMEM;
		kfree(object);
	}
	return 0;
}

static long empty_loop(unsigned long count)
{
	while (count--)
		barrier();
	return 0;
}

static bool is_labelled(unsigned int kind)
{
	void *object __free(kfree) = allocate(kind);
	const char *owner = NULL;

#ifdef CONFIG_KISOLATE_SLAB
	if (object)
		owner = kisolate_slab_owner(object);
#endif
	return owner && !strcmp(owner, KBUILD_MODNAME);
}

static long kbench_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	switch (cmd) {
	case KBENCH_EMPTY_LOOP:
		return empty_loop(arg);
	case KBENCH_KMALLOC_CONSTANT:
		return allocation_loop(KBENCH_KMALLOC_CONSTANT, arg);
	case KBENCH_KMALLOC_VARIABLE:
		return allocation_loop(KBENCH_KMALLOC_VARIABLE, arg);
	case KBENCH_KMEMDUP:
		return allocation_loop(KBENCH_KMEMDUP, arg);
	case KBENCH_COUNT_LABELLED:
		return is_labelled(KBENCH_KMALLOC_CONSTANT) +
		       is_labelled(KBENCH_KMALLOC_VARIABLE) +
		       is_labelled(KBENCH_KMEMDUP);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations kbench_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = kbench_ioctl,
};

static int __init kbench_init(void)
{
	control = debugfs_create_file("kbench", 0600, NULL, NULL, &kbench_fops);
	return PTR_ERR_OR_ZERO(control);
}
module_init(kbench_init);

static void __exit kbench_exit(void)
{
	debugfs_remove(control);
}
module_exit(kbench_exit);

MODULE_DESCRIPTION("Allocation loops for the kisolate benchmarks");
MODULE_LICENSE("GPL");
