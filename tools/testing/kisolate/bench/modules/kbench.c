// SPDX-License-Identifier: GPL-2.0
/* The kernel side of the benchmarks: loops of allocations and of calls. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>
#ifdef CONFIG_KISOLATE_SLAB
#include <kisolate/pd.h>
#include <kisolate/slab.h>
#endif

#include "crossing.h"
#include "kbench.h"

#define OBJECT_SIZE 64

static const char original[OBJECT_SIZE];
static const struct kbench_callee *callee;
static struct dentry *control, *aliases;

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

static long pd_loop(unsigned long count)
{
#ifdef CONFIG_KISOLATE_SLAB
	while (count--) {
		void *object = kisolate_pd_alloc(OBJECT_SIZE, GFP_KERNEL);

		if (!object)
			return -ENOMEM;
		kisolate_pd_free(object);
	}
	return 0;
#else
	return allocation_loop(KBENCH_KMALLOC_CONSTANT, count);
#endif
}

void kbench_set_callee(const struct kbench_callee *new)
{
	callee = new;
}
EXPORT_SYMBOL_GPL(kbench_set_callee);

void kbench_nothing(void)
{
}
EXPORT_SYMBOL_GPL(kbench_nothing);

static long crossing_loop(unsigned long calls_in, unsigned long calls_out)
{
	if (!callee)
		return -ENODEV;
	while (calls_in--)
		callee->call_out(calls_out);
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
	case KBENCH_PD_ALLOC:
		return pd_loop(arg);
	case KBENCH_CALL_IN:
		return crossing_loop(arg, 0);
	case KBENCH_CALL_OUT:
		return crossing_loop(1, arg);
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

/* For profiles: the start and end of each slot with an alias, and the way from there to home. */
static int aliases_show(struct seq_file *seq, void *unused)
{
#ifdef CONFIG_KISOLATE_RERAND
	const unsigned long size = BIT(kisolate_areas.slot_bits);

	for (unsigned int slot = 0; slot * size < kisolate_areas.code_size; slot++) {
		const unsigned long start = kisolate_areas.code_start + slot * size;

		if (kisolate_shift(start))
			seq_printf(seq, "%lu %lu %ld\n", start, start + size,
				   kisolate_shift(start));
	}
#endif
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(aliases);

static int __init kbench_init(void)
{
	aliases = debugfs_create_file("kbench_aliases", 0400, NULL, NULL, &aliases_fops);
	control = debugfs_create_file("kbench", 0600, NULL, NULL, &kbench_fops);
	return PTR_ERR_OR_ZERO(control);
}
module_init(kbench_init);

static void __exit kbench_exit(void)
{
	debugfs_remove(control);
	debugfs_remove(aliases);
}
module_exit(kbench_exit);

MODULE_DESCRIPTION("Loops for the kisolate benchmarks");
MODULE_LICENSE("GPL");
