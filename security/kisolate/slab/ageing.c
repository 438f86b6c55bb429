// SPDX-License-Identifier: GPL-2.0
/* Pages that an owner has freed go back after a second or two, or when memory is short. */

#include <kisolate/revoke.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/shrinker.h>
#include <linux/workqueue.h>

#include "pool.h"

#define MAX_HELD_BACK	(SZ_8M / PAGE_SIZE)

/* An owner keeps spares of this share of what it uses, since trimming multiplies guards. */
#define SPARE_SHARE	4

/* Large objects, the oldest first. */
static LIST_HEAD(held_back);
static DEFINE_RAW_SPINLOCK(held_back_lock);
static unsigned long nr_held_back, nr_old;

static void age(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(ageing, age);
static atomic_t is_ageing;

static void queue_ageing(struct irq_work *unused)
{
	queue_delayed_work(system_unbound_wq, &ageing, HZ);
}

/* A slab can be freed under the timers' and the workqueues' own locks. */
static DEFINE_IRQ_WORK(kick, queue_ageing);

void kisolate_start_ageing(void)
{
	if (!atomic_xchg(&is_ageing, true))
		irq_work_queue(&kick);
}

/* Returns how many pages that has freed. */
static unsigned long let_oldest_go(void)
{
	struct folio *folio;
	unsigned long pages;

	scoped_guard(raw_spinlock_irqsave, &held_back_lock) {
		folio = list_first_entry_or_null(&held_back, struct folio, lru);
		if (!folio)
			return 0;

		pages = folio_nr_pages(folio);
		list_del(&folio->lru);
		nr_held_back -= pages;
		nr_old -= min(nr_old, pages);
	}
	folio_put(folio);
	return pages;
}

void kisolate_hold_back(struct folio *folio)
{
	/* The page allocator would do these, but too late. */
	kisolate_memory_freed(folio_address(folio), folio_size(folio));
	for (long i = 0; want_init_on_free() && i < folio_nr_pages(folio); i++)
		clear_page(page_address(folio_page(folio, i)));

	folio_get(folio);
	scoped_guard(raw_spinlock_irqsave, &held_back_lock) {
		list_add_tail(&folio->lru, &held_back);
		nr_held_back += folio_nr_pages(folio);
	}
	while (READ_ONCE(nr_held_back) > MAX_HELD_BACK)
		let_oldest_go();
	kisolate_start_ageing();
}

static unsigned long surplus(const struct kisolate_pool *pool)
{
	const unsigned long spare = READ_ONCE(pool->nr_spare);

	return spare - min(spare, READ_ONCE(pool->nr_used) / SPARE_SHARE);
}

static void age(struct work_struct *work)
{
	struct kisolate_pool *pool;
	bool again;

	atomic_xchg(&is_ageing, false);

	while (READ_ONCE(nr_old))
		let_oldest_go();
	scoped_guard(raw_spinlock_irqsave, &held_back_lock) {
		nr_old = nr_held_back;
		again = nr_old;
	}

	guard(mutex)(&kisolate_pools_lock);
	list_for_each_entry(pool, &kisolate_pools, node) {
		kisolate_pool_trim(pool, surplus(pool), true);
		again |= surplus(pool);
	}
	if (again)
		kisolate_start_ageing();
}

static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	unsigned long pages = READ_ONCE(nr_held_back);
	struct kisolate_pool *pool;

	/* Its holder may be the one who is reclaiming. */
	if (!mutex_trylock(&kisolate_pools_lock))
		return pages;
	list_for_each_entry(pool, &kisolate_pools, node)
		pages += READ_ONCE(pool->nr_spare);
	mutex_unlock(&kisolate_pools_lock);

	/* The caller scans half of this. */
	return 2 * pages;
}

static unsigned long free_some(struct shrinker *shrinker, struct shrink_control *control)
{
	struct kisolate_pool *pool;
	unsigned long freed = 0, pages;

	while (freed < control->nr_to_scan && (pages = let_oldest_go()))
		freed += pages;

	if (mutex_trylock(&kisolate_pools_lock)) {
		list_for_each_entry(pool, &kisolate_pools, node) {
			if (freed < control->nr_to_scan && READ_ONCE(pool->nr_spare))
				freed += kisolate_pool_trim(pool, control->nr_to_scan - freed,
							    false);
		}
		mutex_unlock(&kisolate_pools_lock);
	}
	return freed ?: SHRINK_STOP;
}

static int __init ageing_init(void)
{
	struct shrinker *shrinker = shrinker_alloc(0, "kisolate-pools");

	if (!shrinker)
		return -ENOMEM;

	shrinker->count_objects = count_pages;
	shrinker->scan_objects = free_some;
	/* Nothing has to be read again for these. */
	shrinker->seeks = 0;
	shrinker_register(shrinker);
	return 0;
}
core_initcall(ageing_init);
