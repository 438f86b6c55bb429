/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks for the slab allocator.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the argument names a variable)
 */
#ifndef _KISOLATE_SLUB_H
#define _KISOLATE_SLUB_H

#include <linux/gfp_types.h>
#include <linux/mm_types.h>

#ifdef CONFIG_KISOLATE_SLAB

/*
 * Marks the allocation that a helper makes for its caller, as opposed to those
 * that a page fault or reclaim makes on the way.
 */
#define __GFP_KISOLATE_CALLER	((__force gfp_t)BIT(___GFP_UNUSED_BIT))

/**
 * kisolate_kmalloc_for_caller() - Allocate for the module that called a helper.
 * @size: bytes wanted
 * @flags: allocation flags, with __GFP_KISOLATE_CALLER
 * @node: NUMA node, or NUMA_NO_NODE
 *
 * Return: as kmalloc().
 */
void *kisolate_kmalloc_for_caller(size_t size, gfp_t flags, int node);

void __kisolate_kfree_large(struct folio *folio);

/**
 * kisolate_kfree_large() - Take a page-sized object off its owner's account.
 * @folio: the object's memory, about to be freed
 */
static inline void kisolate_kfree_large(struct folio *folio)
{
	if (folio->private)
		__kisolate_kfree_large(folio);
}

struct kisolate_pool;
struct kmem_cache;
struct kmem_cache_order_objects;

#define kisolate_has_pool(cache) ((cache)->kisolate_pool)

/**
 * kisolate_take_slab() - Get the pages of a slab from its cache's pool.
 * @cache: one that kisolate_has_pool()
 * @flags: allocation flags
 * @node: NUMA node, or NUMA_NO_NODE
 * @oo: the size that is wanted, and afterwards the one that it has
 *
 * Return: the slab, or NULL.
 */
struct slab *kisolate_take_slab(struct kmem_cache *cache, gfp_t flags, int node,
				struct kmem_cache_order_objects *oo);

bool __kisolate_keep_slab(struct kmem_cache *cache, struct folio *folio);

/* Whether a freed slab's pages have gone back to a pool. */
#define kisolate_keep_slab(cache, folio) \
	(kisolate_has_pool(cache) && __kisolate_keep_slab(cache, folio))

#else

#define kisolate_has_pool(...)	false
#define kisolate_take_slab(...)	NULL
#define kisolate_keep_slab(...)	false

#define __GFP_KISOLATE_CALLER	((__force gfp_t)0)

static inline void *kisolate_kmalloc_for_caller(size_t size, gfp_t flags, int node)
{
	return NULL;
}

static inline void kisolate_kfree_large(struct folio *folio) { }

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_SLUB_H */
