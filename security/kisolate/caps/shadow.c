// SPDX-License-Identifier: GPL-2.0
/* Makes and frees the shadow's blocks. */

#include <kisolate/pks.h>
#include <linux/export.h>
#include <linux/mempool.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "entry.h"
#include "shadow.h"
#include "sweep.h"

static_assert(offsetof(struct kisolate_block, page) == 0);
static_assert(offsetof(struct kisolate_block, spills) == KISOLATE_BLOCK_SPILLS);
static_assert(offsetof(struct kisolate_block, entries) == KISOLATE_BLOCK_ENTRIES);
static_assert(offsetof(struct kisolate_block, next) == KISOLATE_BLOCK_NEXT);
static_assert(offsetof(struct kisolate_block, doomed) == KISOLATE_BLOCK_DOOMED);
static_assert(offsetof(struct kisolate_spill, next) == 0);
static_assert(offsetof(struct kisolate_spill, granule) == KISOLATE_SPILL_GRANULE);
static_assert(KISOLATE_OWNER_MASK == (KISOLATE_ENTRY_ID | BIT(31)));

/* For grants in interrupts, whose failure would end in a refused write. */
#define RESERVED_BLOCKS	64
#define RESERVED_SPILLS	256

/* Empty blocks are kept for the next owner of their page, until there are this many more. */
#define SLACK_BLOCKS	512

/* Modules read these in their checks, whatever their licence. */
unsigned long kisolate_shadow[KISOLATE_BUCKETS] __kisolate_keyed_bss;
EXPORT_SYMBOL(kisolate_shadow);
/* It is read-only, so no gate may take it for a block to change. */
const struct kisolate_block kisolate_no_block = { .doomed = (void *)&kisolate_no_block };
EXPORT_SYMBOL(kisolate_no_block);
const u32 kisolate_store_masks[][KISOLATE_GRANULE] = KISOLATE_STORE_MASKS;
EXPORT_SYMBOL(kisolate_store_masks);

static struct kmem_cache *block_cache __ro_after_init;
static mempool_t block_reserve, spill_reserve;

/* Guards the chains and the counts of blocks. */
static DEFINE_RAW_SPINLOCK(chains_lock);
static unsigned long nr_blocks, nr_blocks_kept;
static atomic_long_t nr_spills;

/* No block is unlinked while this is held, so its holder may sleep. */
static DEFINE_MUTEX(trim_lock);

static void set_first_block(unsigned long *bucket, struct kisolate_block *block)
{
	/* Readers take no lock, and must see the block filled in. */
	smp_store_release(bucket, block ? (void *)block - (void *)&kisolate_no_block : 0);
}

/*
 * Checks in line see only a bucket's first block. That stays the oldest, so that no packet
 * buffer that passes through can take the place of a driver's rings.
 */
static void append_block(unsigned long *bucket, struct kisolate_block *block)
{
	struct kisolate_block *last = kisolate_first_block(bucket);

	if (!last)
		return set_first_block(bucket, block);

	while (last->next)
		last = last->next;
	/* As in set_first_block(). */
	smp_store_release(&last->next, block);
}

/* Returns the page's block, which is @fresh if it had none. The caller holds chains_lock. */
static struct kisolate_block *install(unsigned long address, struct kisolate_block *fresh)
{
	struct kisolate_block *block = kisolate_find_block(address);

	if (block) {
		WRITE_ONCE(block->doomed, NULL);
		return block;
	}
	if (!fresh)
		return NULL;

	fresh->page = address & PAGE_MASK;
	append_block(kisolate_bucket(address), fresh);
	if (++nr_blocks == nr_blocks_kept + nr_blocks_kept / 8 + SLACK_BLOCKS)
		kisolate_request_sweep();
	return fresh;
}

static void *alloc_with_reserve(mempool_t *reserve)
{
	void *object = mempool_alloc(reserve, GFP_ATOMIC);

	if (!mempool_is_saturated(reserve))
		kisolate_request_refill();
	return object;
}

struct kisolate_block *__kisolate_make_block(unsigned long address, gfp_t flags)
{
	struct kisolate_block *fresh = NULL, *block;
	unsigned long irq_flags;

	if (gfpflags_allow_blocking(flags))
		fresh = kmem_cache_alloc(block_cache, (flags & GFP_KERNEL) | __GFP_NOWARN);
	if (!fresh)
		fresh = alloc_with_reserve(&block_reserve);
	if (fresh)
		memset(fresh, 0, sizeof(*fresh));

	raw_spin_lock_irqsave(&chains_lock, irq_flags);
	block = install(address, fresh);
	raw_spin_unlock_irqrestore(&chains_lock, irq_flags);
	if (block != fresh)
		mempool_free(fresh, &block_reserve);
	return block;
}

bool kisolate_add_entry(struct kisolate_block *block, unsigned int granule, u32 entry)
{
	struct kisolate_spill *spill;

	kisolate_for_each_slot(slot, block, granule) {
		if (!READ_ONCE(*slot) && !cmpxchg(slot, 0, entry))
			return true;
	}

	spill = alloc_with_reserve(&spill_reserve);
	if (!spill)
		return false;

	spill->entry = entry;
	spill->granule = granule;
	spill->next = READ_ONCE(block->spills);
	while (!try_cmpxchg(&block->spills, &spill->next, spill))
		cpu_relax();
	atomic_long_inc(&nr_spills);
	return true;
}

/* The caller holds trim_lock. */
static void visit_blocks(void (*visit)(struct kisolate_block *block, void *context),
			 void *context)
{
	for (unsigned int bucket = 0; bucket < KISOLATE_BUCKETS; bucket++) {
		struct kisolate_block *block = kisolate_first_block(&kisolate_shadow[bucket]);

		for (; block; block = READ_ONCE(block->next)) {
			visit(block, context);
			cond_resched();
		}
	}
}

struct scan {
	void (*visit)(u32 *slot, void *context);
	void *context;
};

static void scan_block(struct kisolate_block *block, void *context)
{
	const struct scan *scan = context;

	for (unsigned int granule = 0; granule < KISOLATE_GRANULES; granule++) {
		if (READ_ONCE(block->entries[granule]))
			scan->visit(&block->entries[granule], scan->context);
	}
	for (struct kisolate_spill *spill = READ_ONCE(block->spills); spill; spill = spill->next) {
		if (READ_ONCE(spill->entry))
			scan->visit(&spill->entry, scan->context);
	}
}

void kisolate_scan(void (*visit)(u32 *slot, void *context), void *context)
{
	guard(mutex)(&trim_lock);
	visit_blocks(scan_block, &(struct scan){ visit, context });
}

static bool is_empty(const struct kisolate_block *block)
{
	for (struct kisolate_spill *spill = READ_ONCE(block->spills); spill; spill = spill->next) {
		if (READ_ONCE(spill->entry))
			return false;
	}
	return !memchr_inv(block->entries, 0, sizeof(block->entries));
}

static void doom_if_empty(struct kisolate_block *block, void *unused)
{
	if (is_empty(block))
		WRITE_ONCE(block->doomed, block);
}

static void unlink_block(struct kisolate_block *block, struct kisolate_block **unlinked)
{
	unsigned long *bucket = kisolate_bucket(block->page);
	struct kisolate_block *before = kisolate_first_block(bucket);

	if (before == block) {
		set_first_block(bucket, block->next);
	} else {
		while (before->next != block)
			before = before->next;
		WRITE_ONCE(before->next, block->next);
	}
	WRITE_ONCE(block->doomed, *unlinked ?: block);
	*unlinked = block;
	nr_blocks--;
}

static void unlink_if_doomed(struct kisolate_block *block, void *unlinked)
{
	raw_spin_lock_irq(&chains_lock);
	if (block->doomed && is_empty(block))
		unlink_block(block, unlinked);
	else
		WRITE_ONCE(block->doomed, NULL);
	raw_spin_unlock_irq(&chains_lock);
}

static void free_block(struct kisolate_block *block)
{
	for (struct kisolate_spill *spill = block->spills, *next; spill; spill = next) {
		next = spill->next;
		mempool_free(spill, &spill_reserve);
		atomic_long_dec(&nr_spills);
	}
	mempool_free(block, &block_reserve);
}

static void nothing(struct work_struct *unused)
{
}

/* A check can be preempted, or run in the idle task, where RCU is not watching. */
static void wait_for_users(void)
{
	synchronize_rcu_tasks();
	while (schedule_on_each_cpu(nothing))
		cond_resched();
}

static void refill(mempool_t *reserve)
{
	void *object;

	while (!mempool_is_saturated(reserve) &&
	       (object = mempool_alloc_noreserve(reserve, GFP_KERNEL)))
		mempool_free(object, reserve);
}

void kisolate_shadow_refill(void)
{
	refill(&block_reserve);
	refill(&spill_reserve);
}

void kisolate_shadow_trim(void)
{
	struct kisolate_block *unlinked = NULL;

	scoped_guard(mutex, &trim_lock)
		visit_blocks(doom_if_empty, NULL);

	/* After this, one who adds an entry has either done so, or takes the doom back. */
	wait_for_users();

	scoped_guard(mutex, &trim_lock)
		visit_blocks(unlink_if_doomed, &unlinked);
	raw_spin_lock_irq(&chains_lock);
	nr_blocks_kept = nr_blocks;
	raw_spin_unlock_irq(&chains_lock);

	wait_for_users();
	while (unlinked) {
		struct kisolate_block *block = unlinked;

		unlinked = block->doomed == block ? NULL : block->doomed;
		free_block(block);
	}
}

unsigned long kisolate_shadow_bytes(void)
{
	return READ_ONCE(nr_blocks) * kmem_cache_size(block_cache) +
	       atomic_long_read(&nr_spills) * sizeof(struct kisolate_spill);
}

int __init kisolate_shadow_init(void)
{
	struct kmem_cache *spill_cache = KMEM_CACHE(kisolate_spill, KISOLATE_KEYED_CACHE);

	block_cache = KMEM_CACHE(kisolate_block, SLAB_NO_MERGE);
	if (!block_cache || !spill_cache)
		return -ENOMEM;

	kisolate_key_cache(block_cache);
	kisolate_key_cache(spill_cache);
	return mempool_init_slab_pool(&block_reserve, RESERVED_BLOCKS, block_cache) ?:
	       mempool_init_slab_pool(&spill_reserve, RESERVED_SPILLS, spill_cache);
}
