// SPDX-License-Identifier: GPL-2.0
/* Allocating for an owner, off the fast path. No route leads to another owner's slab. */

#include <kisolate/slab.h>
#include <kisolate/slub.h>
#include <linux/export.h>

#include "owner.h"

/* ksize() takes anything smaller for a bad pointer, and krealloc() would then copy nothing. */
#define MIN_PAGES_SIZE (2 * KMALLOC_MAX_CACHE_SIZE)

/* Drivers use a page's private field too, so the index has to confirm the label. */
static void label_folio(struct folio *folio, struct kisolate_owner *owner)
{
	folio->private = owner;
	folio->index = ~(unsigned long)owner;
}

struct kisolate_owner *kisolate_large_kmalloc_owner(const struct folio *folio)
{
	return folio->index == ~(unsigned long)folio->private ? folio->private : NULL;
}

void *kisolate_alloc_pages(struct kisolate_owner *owner, size_t size, gfp_t flags, int node)
{
	void *object = __kmalloc_large_node_noprof(size, flags, node);
	struct folio *folio;

	if (!object)
		return NULL;

	folio = virt_to_folio(object);
	label_folio(folio, owner);
	atomic_long_add(folio_size(folio), &owner->page_bytes);
	return object;
}

void __kisolate_kfree_large(struct folio *folio)
{
	struct kisolate_owner *owner = kisolate_large_kmalloc_owner(folio);

	if (!owner)
		return;

	folio->private = NULL;
	folio->index = 0;
	kisolate_hold_back(folio);
	/* The reaper may free the owner from here on. */
	atomic_long_sub(folio_size(folio), &owner->page_bytes);
}

/* Only the powers of two are aligned well enough for every smaller size. */
static struct kmem_cache *larger_cache(struct kisolate_owner *owner, unsigned int row, size_t size)
{
	for (size = roundup_pow_of_two(size); size <= KMALLOC_MAX_CACHE_SIZE; size *= 2) {
		struct kmem_cache *cache = READ_ONCE(*kisolate_slot(owner, row, size));

		if (!kisolate_is_placeholder(cache))
			return cache;
	}
	return NULL;
}

/* Another of the owner's caches that can serve while the one in @slot is missing. */
static struct kmem_cache *stand_in(struct kmem_cache **slot, size_t size, gfp_t flags)
{
	struct kisolate_owner *owner = kisolate_slot_owner(slot);
	const unsigned int row = (slot - owner->slots) / KISOLATE_SLAB_COLUMNS;
	struct kmem_cache *cache = larger_cache(owner, row, size);

	/* A normal cache charges the cgroup too if the flags ask, but it is in no DMA zone. */
	if (!cache && row != KISOLATE_SLAB_USER_ROW && !(flags & __GFP_DMA))
		cache = larger_cache(owner, KMALLOC_NORMAL, size);
	return cache;
}

void *kisolate_alloc_slot(struct kmem_cache **slot, size_t size, gfp_t flags, int node,
			  unsigned long caller)
{
	struct kmem_cache *cache = READ_ONCE(*slot);

	if (kisolate_is_placeholder(cache)) {
		kisolate_cache_request(slot, kisolate_may_wait(flags));
		cache = READ_ONCE(*slot);
	}
	if (kisolate_is_placeholder(cache)) {
		cache = stand_in(slot, size, flags);
		/* Reclaimable objects must not make a normal slab look reclaimable. */
		flags &= ~__GFP_RECLAIMABLE;
	}

	if (cache)
		return kisolate_slub_alloc(cache, size, flags, node, caller);
	return kisolate_alloc_pages(kisolate_slot_owner(slot), MIN_PAGES_SIZE, flags, node);
}

void *kisolate_alloc_in_row(struct kisolate_owner *owner, unsigned int row, size_t size,
			    gfp_t flags, int node, unsigned long caller)
{
	if (!size)
		return ZERO_SIZE_PTR;
	if (size > KMALLOC_MAX_CACHE_SIZE)
		return kisolate_alloc_pages(owner, size, flags, node);
	return kisolate_alloc_slot(kisolate_slot(owner, row, size), size, flags, node, caller);
}

const char *kisolate_slab_owner(const void *object)
{
	const struct kisolate_owner *owner;
	struct folio *folio;

	if (!virt_addr_valid(object))
		return NULL;

	folio = virt_to_folio(object);
	if (folio_test_slab(folio)) {
		const struct kmem_cache *cache = folio_slab(folio)->slab_cache;

		return cache && cache->kisolate_owner[0] ? cache->kisolate_owner : NULL;
	}

	owner = kisolate_large_kmalloc_owner(folio);
	return owner ? owner->name : NULL;
}
EXPORT_SYMBOL_GPL(kisolate_slab_owner);
