// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps another module's objects alive after that module is unloaded.
 *
 * "FREE core" has core code free them, and "FREE rcu" does so after a grace
 * period. Reading the control file lists each as "owner intact|damaged".
 */
#include <linux/bitmap.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "command.h"
#include "keeper.h"
#include "owner.h"

static struct {
	void *object;
	size_t size;
} kept[64];
static unsigned int kept_count;

/**
 * kisolate_keeper_adopt() - take over an object
 * @object: from kmalloc(), filled with HELD_BYTE
 * @size: its size
 *
 * Return: 0, or -ENOSPC if the caller still owns it.
 */
int kisolate_keeper_adopt(void *object, size_t size)
{
	if (kept_count == ARRAY_SIZE(kept))
		return -ENOSPC;
	kept[kept_count].object = object;
	kept[kept_count++].size = size;
	return 0;
}
EXPORT_SYMBOL_GPL(kisolate_keeper_adopt);

static void free_kept(bool after_grace_period)
{
	while (kept_count) {
		void *object = kept[--kept_count].object;

		if (after_grace_period)
			kfree_rcu_mightsleep(object);
		else
			bitmap_free(object);
	}
}

static int run_command(const char *name, const char *args)
{
	if (strcmp(name, "FREE") || (strcmp(args, "core") && strcmp(args, "rcu")))
		return -EINVAL;
	free_kept(!strcmp(args, "rcu"));
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	for (int i = 0; i < kept_count; i++) {
		bool damaged = memchr_inv(kept[i].object, HELD_BYTE, kept[i].size);

		seq_printf(out, "%s %s\n", owner_name(kept[i].object),
			   damaged ? "damaged" : "intact");
	}
	return 0;
}

static int __init keeper_init(void)
{
	return command_file_create();
}
module_init(keeper_init);

static void __exit keeper_exit(void)
{
	command_file_remove();
	free_kept(false);
}
module_exit(keeper_exit);

MODULE_DESCRIPTION("Holds objects that outlive their module, for the kisolate tests");
MODULE_LICENSE("GPL");
