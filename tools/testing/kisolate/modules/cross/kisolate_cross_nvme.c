// SPDX-License-Identifier: GPL-2.0
/*
 * CROSS planted: the first disk's hardware queues lead to the second controller's.
 * CROSS clean: they are as they were.
 * POLL: reads both disks through their polled queues with one batch, as a stacked device does.
 * BATCH planted: a batch that has a request has lost its function when the driver returns.
 * BATCH clean: it has kept it. END: ends the request of either.
 */

#include <linux/blk-mq.h>
#include <linux/delay.h>
#include <linux/file.h>

#include "../command.h"

#define NR_DISKS	2
#define MOST_QUEUES	8

static struct file *disks[NR_DISKS];
static void *own_queues[MOST_QUEUES];
static unsigned int nr_batches;

static struct blk_mq_hw_ctx *queue_of(int disk, unsigned int index)
{
	return xa_load(&bdev_get_queue(file_bdev(disks[disk]))->hctx_table, index);
}

static int cross(bool planted)
{
	for (unsigned int i = 0; i < MOST_QUEUES && queue_of(0, i) && queue_of(1, i); i++) {
		own_queues[i] = own_queues[i] ?: queue_of(0, i)->driver_data;
		queue_of(0, i)->driver_data = planted ? queue_of(1, i)->driver_data : own_queues[i];
	}
	return 0;
}

struct read {
	struct bio bio;
	struct bio_vec vector;
	bool is_done;
};

static void end_read(struct bio *bio)
{
	WRITE_ONCE(container_of(bio, struct read, bio)->is_done, true);
}

static void prepare_read(struct read *read, int disk, struct page *page, blk_opf_t flags)
{
	bio_init(&read->bio, file_bdev(disks[disk]), &read->vector, 1, REQ_OP_READ | flags);
	__bio_add_page(&read->bio, page, PAGE_SIZE, 0);
	read->bio.bi_end_io = end_read;
	read->is_done = false;
}

static void poll_reads(struct read *reads)
{
	while (!READ_ONCE(reads[0].is_done) || !READ_ONCE(reads[1].is_done)) {
		DEFINE_IO_COMP_BATCH(batch);

		/* So that both controllers have an answer in the same round. */
		msleep(50);
		for (int disk = 0; disk < NR_DISKS; disk++)
			bio_poll(&reads[disk].bio, &batch, BLK_POLL_ONESHOT);
		if (!rq_list_empty(&batch.req_list)) {
			batch.complete(&batch);
			nr_batches++;
		}
	}
}

static int poll_disks(void)
{
	struct page *pages = alloc_pages(GFP_KERNEL | __GFP_ZERO, 2);
	struct read reads[NR_DISKS];
	int err = 0;

	if (!pages)
		return -ENOMEM;

	for (int disk = 0; disk < NR_DISKS; disk++) {
		prepare_read(&reads[disk], disk, pages + disk, REQ_POLLED);
		submit_bio(&reads[disk].bio);
	}
	poll_reads(reads);

	for (int disk = 0; disk < NR_DISKS; disk++) {
		struct page *expected = pages + NR_DISKS + disk;

		bio_uninit(&reads[disk].bio);
		prepare_read(&reads[disk], disk, expected, 0);
		if (submit_bio_wait(&reads[disk].bio) ||
		    memcmp(page_address(pages + disk), page_address(expected), PAGE_SIZE))
			err = -EIO;
		bio_uninit(&reads[disk].bio);
	}
	__free_pages(pages, 2);
	return err;
}

static struct {
	struct read read;
	struct page *page;
	struct io_comp_batch batch;
	void (*complete)(struct io_comp_batch *batch);
	bool is_polling;
} kept;

static int poll_with_batch(bool planted)
{
	if (kept.page)
		return -EBUSY;

	kept.page = alloc_page(GFP_KERNEL | __GFP_NOFAIL);
	prepare_read(&kept.read, 0, kept.page, REQ_POLLED);
	submit_bio(&kept.read.bio);
	while (rq_list_empty(&kept.batch.req_list)) {
		if (READ_ONCE(kept.read.is_done))
			return -EIO;
		msleep(20);
		bio_poll(&kept.read.bio, &kept.batch, BLK_POLL_ONESHOT);
	}

	kept.complete = kept.batch.complete;
	if (planted)
		kept.batch.complete = NULL;
	kept.is_polling = true;
	bio_poll(&kept.read.bio, &kept.batch, BLK_POLL_ONESHOT);
	kept.is_polling = false;
	return 0;
}

static int end_batch(void)
{
	if (!kept.complete)
		return -EINVAL;

	/* The poll that was stopped still counts as a user of the queue. */
	if (kept.is_polling)
		percpu_ref_put(&bdev_get_queue(file_bdev(disks[0]))->q_usage_counter);
	kept.complete(&kept.batch);
	bio_uninit(&kept.read.bio);
	__free_page(kept.page);
	memset(&kept, 0, sizeof(kept));
	return 0;
}

static int run_command(const char *name, const char *args)
{
	if (!strcmp(name, "BATCH"))
		return poll_with_batch(!strcmp(args, "planted"));
	if (!strcmp(name, "END"))
		return end_batch();
	if (!strcmp(name, "CROSS"))
		return cross(!strcmp(args, "planted"));
	return strcmp(name, "POLL") ? -EINVAL : poll_disks();
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "batches %u\n", nr_batches);
	return 0;
}

static void close_disks(void)
{
	for (int disk = 0; disk < NR_DISKS && !IS_ERR_OR_NULL(disks[disk]); disk++)
		fput(disks[disk]);
}

static int __init cross_init(void)
{
	static const char *const paths[NR_DISKS] = { "/dev/nvme0n1", "/dev/nvme1n1" };
	int err = 0;

	for (int disk = 0; disk < NR_DISKS && !err; disk++) {
		disks[disk] = bdev_file_open_by_path(paths[disk], BLK_OPEN_READ, NULL, NULL);
		err = PTR_ERR_OR_ZERO(disks[disk]);
	}
	err = err ?: command_file_create();
	if (err)
		close_disks();
	return err;
}
module_init(cross_init);

static void __exit cross_exit(void)
{
	command_file_remove();
	cross(false);
	close_disks();
}
module_exit(cross_exit);

MODULE_DESCRIPTION("Leads one NVMe controller to another's queues");
MODULE_LICENSE("GPL");
