/* SPDX-License-Identifier: GPL-2.0 */
/* Pools: the pages of one owner, with a guard page between them and anyone else's. */
#ifndef _KISOLATE_SLAB_POOL_H
#define _KISOLATE_SLAB_POOL_H

#include <linux/gfp.h>
#include <linux/rbtree.h>
#include <linux/sched/mm.h>
#include <linux/spinlock.h>

struct kisolate_owner;

#define KISOLATE_WINDOW_ORDER	6

/* A window has room for this, aligned and with its guards. */
#define KISOLATE_POOL_MAX_ORDER	(KISOLATE_WINDOW_ORDER - 2)

/**
 * struct kisolate_window - What a pool has of 64 aligned pages. Each mask has a bit for each.
 * @node: in the pool's tree
 * @open: in the pool's list for the largest order that still fits
 * @pfn: the first page
 * @held: the pool's pages
 * @used: those that are handed out
 * @idle: those that were not at the last ageing, nor since
 * @stuck: the first pages of freed folios to which someone still had a reference
 * @unkeyed: those that may not have the pool's key yet
 * @reclaimable: they were allocated as such
 */
struct kisolate_window {
	struct rb_node node;
	struct list_head open;
	unsigned long pfn;
	u64 held;
	u64 used;
	u64 idle;
	u64 stuck;
	u64 unkeyed;
	bool reclaimable;
};

/**
 * struct kisolate_pool - The pages of one owner that have one protection key.
 * @lock: covers @windows, @open, the windows' masks and the counts
 * @windows: by address. One is removed only under kisolate_pools_lock as well
 * @open: for each order, the windows that have room for no larger one
 * @nr_held: its pages
 * @nr_used: those that are handed out
 * @nr_spare: those that are neither that nor guards
 * @key: the protection key
 * @owner: whose they are, or NULL for the kernel's own caches
 * @node: in kisolate_pools
 */
struct kisolate_pool {
	raw_spinlock_t lock;
	struct rb_root windows;
	struct list_head open[KISOLATE_POOL_MAX_ORDER + 1];
	unsigned long nr_held;
	unsigned long nr_used;
	unsigned long nr_spare;
	unsigned int key;
	struct kisolate_owner *owner;
	struct list_head node;
};

extern struct list_head kisolate_pools;
extern struct mutex kisolate_pools_lock;

/* Creating a cache or splitting a mapping can wait for any reclaim, so reclaim must not. */
static inline bool kisolate_may_wait(gfp_t flags)
{
	return (current_gfp_context(flags) & GFP_KERNEL) == GFP_KERNEL &&
	       !(current->flags & PF_MEMALLOC);
}

/* pool.c */

void kisolate_pool_init(struct kisolate_pool *pool, struct kisolate_owner *owner, unsigned int key);

/**
 * kisolate_pool_take() - Get pages whose neighbours are the pool's too.
 * @pool: the pool
 * @order: how many, as a power of two; at most KISOLATE_POOL_MAX_ORDER
 * @flags: for the page allocator, if the pool has no room
 * @node: a NUMA node, or NUMA_NO_NODE
 * @may_wait: from kisolate_may_wait(). If not, fresh pages may get their key only later
 *
 * Return: a folio with one reference, or NULL.
 */
struct folio *kisolate_pool_take(struct kisolate_pool *pool, unsigned int order, gfp_t flags,
				 int node, bool may_wait);

/**
 * kisolate_pool_put() - Give pages back to their pool.
 * @pool: the pool
 * @folio: the pages
 *
 * Context: Any but NMI.
 * Return: false if they did not come from there.
 */
bool kisolate_pool_put(struct kisolate_pool *pool, struct folio *folio);

/**
 * kisolate_pool_trim() - Give pages that are neither used nor guards to the page allocator.
 * @pool: the pool. The caller holds kisolate_pools_lock
 * @wanted: it stops once it has freed this many
 * @only_idle: keep the pages that were in use since the last such call
 *
 * Return: how many it has freed.
 */
unsigned long kisolate_pool_trim(struct kisolate_pool *pool, unsigned long wanted, bool only_idle);

/**
 * kisolate_pool_remove() - Free a pool's pages, and forget it.
 * @pool: one that has handed out none, and that nothing takes from any more
 */
void kisolate_pool_remove(struct kisolate_pool *pool);

/**
 * kisolate_pool_next() - Go through a pool's windows. The caller holds kisolate_pools_lock.
 * @pool: the pool
 * @window: the last one, or NULL
 *
 * Return: the one after it, or NULL.
 */
struct kisolate_window *kisolate_pool_next(struct kisolate_pool *pool,
					   struct kisolate_window *window);

/* checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_PRECEDENCE (the arguments name variables) */
#define kisolate_for_each_window(window, pool)						\
	for (struct kisolate_window *window = kisolate_pool_next(pool, NULL); window;	\
	     window = kisolate_pool_next(pool, window))

/* ageing.c */

/**
 * kisolate_start_ageing() - Have spare pages go back, if they stay so for a while.
 *
 * Context: Any.
 */
void kisolate_start_ageing(void);

/**
 * kisolate_hold_back() - Keep a large object's pages from everyone for a while.
 * @folio: they, about to lose their last reference
 */
void kisolate_hold_back(struct folio *folio);

#endif /* _KISOLATE_SLAB_POOL_H */
