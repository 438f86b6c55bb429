// SPDX-License-Identifier: GPL-2.0
/* Keeps the pages of each pool under its key, and has a pool for the kernel's own records. */

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "core/params.h"
#include "core/features.h"
#include "core/tables.h"
#include "pks.h"
#include "slab/owner.h"

#define SMALLEST_TABLE_SHIFT	4
#define NR_TABLE_SIZES		(const_ilog2(KISOLATE_MAX_TABLE_SIZE) - SMALLEST_TABLE_SHIFT + 1)

static struct kisolate_pool core_pool;
static struct kmem_cache *table_caches[NR_TABLE_SIZES] __ro_after_init;

static int key_window(struct kisolate_pool *pool, struct kisolate_window *window)
{
	const unsigned long pages = READ_ONCE(window->unkeyed);
	unsigned int first, end;

	for_each_set_bitrange(first, end, &pages, BITS_PER_LONG) {
		if (kisolate_key_pages(pfn_to_kaddr(window->pfn + first), end - first, pool->key))
			return -ENOMEM;
	}

	raw_spin_lock_irq(&pool->lock);
	window->unkeyed &= ~pages;
	raw_spin_unlock_irq(&pool->lock);
	return 0;
}

static int key_unkeyed(struct kisolate_pool *pool)
{
	kisolate_for_each_window(window, pool) {
		if (READ_ONCE(window->unkeyed) && key_window(pool, window))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

static void key_waiting_pages(struct work_struct *work);
static DECLARE_DELAYED_WORK(keying, key_waiting_pages);

static void key_waiting_pages(struct work_struct *work)
{
	struct kisolate_pool *pool;

	guard(mutex)(&kisolate_pools_lock);
	list_for_each_entry(pool, &kisolate_pools, node) {
		if (key_unkeyed(pool))
			queue_delayed_work(system_highpri_wq, &keying, HZ / 10);
	}
}

static void queue_keying(struct irq_work *unused)
{
	mod_delayed_work(system_highpri_wq, &keying, 0);
}

static DEFINE_IRQ_WORK(kick, queue_keying);

void kisolate_request_keying(void)
{
	if (kisolate_has_keys())
		irq_work_queue(&kick);
}

static int rekey(struct kisolate_pool *pool, unsigned int key)
{
	/* Whoever adds pages after this sees the new key. */
	scoped_guard(raw_spinlock_irqsave, &pool->lock)
		pool->key = key;

	kisolate_for_each_window(window, pool) {
		raw_spin_lock_irq(&pool->lock);
		window->unkeyed = window->held;
		raw_spin_unlock_irq(&pool->lock);
	}
	if (!key_unkeyed(pool))
		return 0;
	kisolate_request_keying();
	return -ENOMEM;
}

int kisolate_key_pool(struct kisolate_pool *pool, unsigned int key)
{
	guard(mutex)(&kisolate_pools_lock);
	return rekey(pool, key);
}

int __init kisolate_key_all_pools(void)
{
	struct kisolate_pool *pool;
	int err = 0;

	guard(mutex)(&kisolate_pools_lock);
	list_for_each_entry(pool, &kisolate_pools, node)
		err = rekey(pool, pool->key) ?: err;
	return err;
}

unsigned long kisolate_unkeyed_pages(void)
{
	struct kisolate_pool *pool;
	unsigned long pages = 0;

	guard(mutex)(&kisolate_pools_lock);
	list_for_each_entry(pool, &kisolate_pools, node) {
		kisolate_for_each_window(window, pool)
			pages += hweight64(READ_ONCE(window->unkeyed));
	}
	return pages;
}

static bool __init keys_are_due(void)
{
	return kisolate_cpu_has_keys() && !(kisolate_params.off & BIT(KISOLATE_FEATURE_PKS));
}

/* KFENCE would move an object from its pool, and so from its key. */
static void __init move_to_core_pool(struct kmem_cache *cache)
{
	cache->flags |= SLAB_SKIP_KFENCE;
	cache->kisolate_pool = &core_pool;
}

static void __init make_table_caches(void)
{
	static const char *const names[NR_TABLE_SIZES] = {
		"kisolate-16", "kisolate-32", "kisolate-64", "kisolate-128", "kisolate-256",
		"kisolate-512",
	};

	for (int i = 0; i < NR_TABLE_SIZES; i++) {
		table_caches[i] = kmem_cache_create(names[i], BIT(SMALLEST_TABLE_SHIFT + i), 0,
						    KISOLATE_KEYED_CACHE | SLAB_PANIC, NULL);
		move_to_core_pool(table_caches[i]);
	}
}

/* Credentials come first, long before pks starts. That then keys the pages in use. */
void __init kisolate_key_cache(struct kmem_cache *cache)
{
	if (!keys_are_due())
		return;

	if (!table_caches[0]) {
		kisolate_pool_init(&core_pool, NULL, KISOLATE_KEY_CORE);
		make_table_caches();
	}
	move_to_core_pool(cache);
}

void *kisolate_alloc_table(size_t size, gfp_t flags)
{
	if (!table_caches[0])
		return kzalloc(size, flags);
	return kmem_cache_zalloc(table_caches[fls((size - 1) >> SMALLEST_TABLE_SHIFT)], flags);
}
