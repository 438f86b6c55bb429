// SPDX-License-Identifier: GPL-2.0
/*
 * Leads one device-mapper target to what is another's. Devices are given as major:minor.
 *
 *	POINT A B	A's private pointer leads to B's state
 *	RESTORE		undoes that
 *	PARK B		dm-zero's target B keeps a read of a page that is not zeros
 *	SWAP A		the next call of A's map() finds that bio in place of its own
 *	END		ends the read
 */

#include <linux/blkdev.h>
#include <linux/kprobes.h>
#include <linux/module.h>

#if IS_ENABLED(CONFIG_BLK_DEV_DM) && defined(CONFIG_KPROBES)

#include <../drivers/md/dm-core.h>

#include "../command.h"

#define PATTERN 0x5a

static struct dm_target *misled, *keeper, *taker;
static void *own_state;

static struct file *device;
static struct page *page;
static struct bio *request, *parked;

/* The test keeps its tables as they are. */
static struct dm_target *first_target(dev_t number)
{
	struct mapped_device *md = dm_get_md(number);
	struct dm_table *table;

	if (!md)
		return NULL;
	table = rcu_dereference_protected(md->map, true);
	dm_put(md);
	return table ? table->targets : NULL;
}

static int point(struct dm_target *from, const struct dm_target *to)
{
	if (misled || !from || !to)
		return -EINVAL;
	misled = from;
	own_state = from->private;
	from->private = to->private;
	return 0;
}

static int restore(void)
{
	if (misled)
		misled->private = own_state;
	misled = NULL;
	return 0;
}

static int keep_bio(struct dm_target *target, struct bio *bio)
{
	parked = bio;
	return DM_MAPIO_SUBMITTED;
}

/* dm-zero keeps no pointer in memory, so the fault is in an argument, behind the gate. */
static int enter_map(struct kprobe *probe, struct pt_regs *regs)
{
	const struct dm_target *target = (void *)regs->di;

	if (target == keeper) {
		keeper = NULL;
		regs->ip = (unsigned long)keep_bio;
		return 1;
	}
	if (target == taker) {
		taker = NULL;
		regs->si = (unsigned long)parked;
	}
	return 0;
}

/* Only a probe that has one of these may change the instruction pointer. */
static void leave_probe(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static struct kprobe map_probe;

static int park(dev_t number)
{
	int err;

	if (device)
		return -EBUSY;

	map_probe = (struct kprobe){
		.symbol_name = "dm_zero:zero_map",
		.pre_handler = enter_map,
		.post_handler = leave_probe,
	};
	err = register_kprobe(&map_probe);
	if (err)
		return err;

	device = bdev_file_open_by_dev(number, BLK_OPEN_READ, NULL, NULL);
	if (IS_ERR(device)) {
		unregister_kprobe(&map_probe);
		return PTR_ERR(xchg(&device, NULL));
	}

	page = alloc_page(GFP_KERNEL | __GFP_NOFAIL);
	memset(page_address(page), PATTERN, PAGE_SIZE);
	request = bio_alloc(file_bdev(device), 1, REQ_OP_READ, GFP_KERNEL);
	__bio_add_page(request, page, PAGE_SIZE, 0);
	request->bi_end_io = bio_put;
	keeper = first_target(number);
	submit_bio(request);
	return parked ? 0 : -EIO;
}

static int end_read(void)
{
	if (!device)
		return 0;

	unregister_kprobe(&map_probe);
	if (parked)
		bio_io_error(xchg(&parked, NULL));
	__free_page(xchg(&page, NULL));
	fput(xchg(&device, NULL));
	return 0;
}

static int run_command(const char *name, const char *args)
{
	unsigned int major[2] = {}, minor[2] = {};
	dev_t first;

	if (!strcmp(name, "RESTORE"))
		return restore();
	if (!strcmp(name, "END"))
		return end_read();

	if (sscanf(args, "%u:%u %u:%u", &major[0], &minor[0], &major[1], &minor[1]) < 2)
		return -EINVAL;
	first = MKDEV(major[0], minor[0]);

	if (!strcmp(name, "POINT"))
		return point(first_target(first), first_target(MKDEV(major[1], minor[1])));
	if (!strcmp(name, "PARK"))
		return park(first);
	if (strcmp(name, "SWAP") || !parked)
		return -EINVAL;
	taker = first_target(first);
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	if (page && !memchr_inv(page_address(page), PATTERN, PAGE_SIZE))
		seq_puts(out, "page intact\n");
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
	end_read();
}
module_exit(cross_exit);

#endif

MODULE_DESCRIPTION("Faults that cross between device-mapper targets");
MODULE_LICENSE("GPL");
