/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the slab allocator. */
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

#else

#define __GFP_KISOLATE_CALLER	((__force gfp_t)0)

static inline void *kisolate_kmalloc_for_caller(size_t size, gfp_t flags, int node)
{
	return NULL;
}

static inline void kisolate_kfree_large(struct folio *folio) { }

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_SLUB_H */
