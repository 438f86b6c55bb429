// SPDX-License-Identifier: GPL-2.0
/*
 * "CONFUSE MAJOR A B" makes the target of minor A lead to the state of minor B, as a stray
 * write might. "RESTORE" undoes that.
 */

#include <linux/module.h>

#if IS_ENABLED(CONFIG_DM_CRYPT)

#include <linux/blkdev.h>
#include <linux/device-mapper.h>

#include "../command.h"
#include "../drivers/md/dm-core.h"

static struct dm_target *confused;
static void *own_state;

/* The test keeps the device and its table until it has undone the fault. */
static struct dm_target *first_target(dev_t number)
{
	struct mapped_device *device = dm_get_md(number);
	struct dm_table *table;

	if (!device)
		return NULL;
	table = rcu_dereference_raw(device->map);
	dm_put(device);
	return table ? dm_table_get_target(table, 0) : NULL;
}

static int confuse(const char *args)
{
	unsigned int major, minor, other_minor;
	struct dm_target *target, *victim;

	if (confused || sscanf(args, "%u %u %u", &major, &minor, &other_minor) != 3)
		return -EINVAL;

	target = first_target(MKDEV(major, minor));
	victim = first_target(MKDEV(major, other_minor));
	if (!target || !victim)
		return -ENODEV;

	confused = target;
	own_state = target->private;
	target->private = victim->private;
	return 0;
}

static void restore(void)
{
	if (confused)
		confused->private = own_state;
	confused = NULL;
}

static int run_command(const char *name, const char *args)
{
	if (!strcmp(name, "CONFUSE"))
		return confuse(args);
	if (strcmp(name, "RESTORE"))
		return -EINVAL;
	restore();
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "confused %d\n", !!confused);
	return 0;
}

static int __init cross_init(void)
{
	return command_file_create();
}
module_init(cross_init);

static void __exit cross_exit(void)
{
	command_file_remove();
	restore();
}
module_exit(cross_exit);

#endif

MODULE_DESCRIPTION("kisolate test: leads one dm-crypt target to another's state");
MODULE_LICENSE("GPL");
