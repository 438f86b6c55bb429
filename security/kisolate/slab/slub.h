/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compiled as part of mm/slub.c, so that a module's kmalloc() has the
 * allocator's fast path inlined, just as the core's has.
 */
#ifndef _KISOLATE_SLAB_SLUB_H
#define _KISOLATE_SLAB_SLUB_H

#ifdef CONFIG_KISOLATE_SLAB

#include "owner.h"

static __always_inline void *kisolate_slub_take(struct kmem_cache *cache, size_t size, gfp_t flags,
						int node, unsigned long caller)
{
	void *object = slab_alloc_node(cache, NULL, flags, node, caller, size);

	object = kasan_kmalloc(cache, object, size, flags);
	trace_kmalloc(caller, object, size, cache->size, flags, node);
	return object;
}

noinline void *kisolate_slub_alloc(struct kmem_cache *cache, size_t size, gfp_t flags, int node,
				   unsigned long caller)
{
	return kisolate_slub_take(cache, size, flags, node, caller);
}

/* A module's __kmalloc_cache_noprof(): the size is a constant. */
void *kisolate_kmalloc_cache(struct kmem_cache *cache, gfp_t flags, size_t size)
{
	if (unlikely(kisolate_is_placeholder(cache)))
		return kisolate_alloc_slot(kisolate_placeholder_slot(cache), size, flags,
					   NUMA_NO_NODE, _RET_IP_);
	return kisolate_slub_take(cache, size, flags, NUMA_NO_NODE, _RET_IP_);
}

static __always_inline void *kisolate_slub_take_from_row(struct kisolate_owner *owner,
							 unsigned int row, size_t size,
							 gfp_t flags, int node,
							 unsigned long caller)
{
	if (likely(size - 1 < KMALLOC_MAX_CACHE_SIZE)) {
		struct kmem_cache *cache = READ_ONCE(*kisolate_slot(owner, row, size));

		if (likely(!kisolate_is_placeholder(cache)))
			return kisolate_slub_take(cache, size, flags, node, caller);
	}
	return kisolate_alloc_in_row(owner, row, size, flags, node, caller);
}

/* A module's __kmalloc_noprof(). */
void *kisolate_kmalloc(size_t size, gfp_t flags, struct kisolate_owner *owner)
{
	return kisolate_slub_take_from_row(owner, kmalloc_type(flags, _RET_IP_), size, flags,
					   NUMA_NO_NODE, _RET_IP_);
}

void *kisolate_alloc(struct kisolate_owner *owner, size_t size, gfp_t flags, int node,
		     unsigned long caller)
{
	return kisolate_slub_take_from_row(owner, kmalloc_type(flags, caller), size, flags, node,
					   caller);
}

noinline void *kisolate_kmalloc_for_caller(size_t size, gfp_t flags, int node)
{
	const struct kisolate_lender *lender = current->kisolate_lender;
	unsigned int row;

	flags &= ~__GFP_KISOLATE_CALLER;

	/* A helper that kept the flags for later is allocating for itself by now. */
	if (unlikely(!lender))
		return kmalloc_node_noprof(size, flags, node);

	if (IS_ENABLED(CONFIG_SLAB_BUCKETS) && lender->user_data)
		row = KISOLATE_SLAB_USER_ROW;
	else
		row = kmalloc_type(flags, lender->caller);
	return kisolate_slub_take_from_row(lender->owner, row, size, flags, node, lender->caller);
}

/* A slab that is too large for a pool comes from the page allocator, and has no guards. */
struct slab *kisolate_take_slab(struct kmem_cache *cache, gfp_t flags, int node,
				struct kmem_cache_order_objects *oo)
{
	const bool may_wait = kisolate_may_wait(flags);
	const gfp_t hopeful = (flags | __GFP_NOWARN | __GFP_NOMEMALLOC) &
			      ~(__GFP_RECLAIM | __GFP_NOFAIL);
	struct folio *folio = NULL;

	/* As for any cache, the larger size is worth no reclaim. */
	if (oo_order(*oo) > oo_order(cache->min) && oo_order(*oo) <= KISOLATE_POOL_MAX_ORDER)
		folio = kisolate_pool_take(cache->kisolate_pool, oo_order(*oo), hopeful, node,
					   may_wait);
	if (!folio) {
		*oo = cache->min;
		if (oo_order(*oo) > KISOLATE_POOL_MAX_ORDER)
			return alloc_slab_page(flags, node, *oo);
		folio = kisolate_pool_take(cache->kisolate_pool, oo_order(*oo), flags, node,
					   may_wait);
	}
	if (!folio)
		return NULL;

	__folio_set_slab(folio);
	/* As in alloc_slab_page(). */
	smp_wmb();
	if (folio_is_pfmemalloc(folio))
		slab_set_pfmemalloc(folio_slab(folio));
	return folio_slab(folio);
}

bool __kisolate_keep_slab(struct kmem_cache *cache, struct folio *folio)
{
	return kisolate_pool_put(cache->kisolate_pool, folio);
}

/* Gives back the slabs that CPUs hold, which get_slabinfo() would count as full. */
void kisolate_slub_flush(struct kmem_cache *cache)
{
	flush_all_cpus_locked(cache);
}

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_SLAB_SLUB_H */
