/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compiled as part of mm/slub.c, to have the allocator's fast paths inlined: a small high or
 * low object of the caller's own. A confined module's gates do not come here.
 *
 * checkpatch: ignore SPACING (it takes __low for a variable)
 */
#ifndef _KISOLATE_LABELS_SLUB_H
#define _KISOLATE_LABELS_SLUB_H

#ifdef CONFIG_KISOLATE_SLAB

#include <linux/memblock.h>

#include "object.h"

static_assert(__KISOLATE_PD_COLUMNS == KISOLATE_SLAB_COLUMNS);

static __always_inline void *kisolate_pd_take(struct kmem_cache *cache, size_t size, gfp_t flags,
					      const char *type)
{
	void *object =
		slab_alloc_node(cache, NULL, flags, NUMA_NO_NODE, _RET_IP_, cache->object_size);

	if (likely(object)) {
		struct kisolate_record *record = kisolate_record_in(cache, object);

		*record = kisolate_first_record(cache->kisolate_pd, type);
		record->end = kisolate_low_half(object + size);
	}
	return object;
}

void *__kisolate_pd_alloc_small(struct module *self, size_t size, gfp_t flags, unsigned long slot,
				const char *type)
{
	struct kmem_cache **slots = kisolate_owner_of(self)->slots;
	struct kmem_cache *cache =
		READ_ONCE(slots[KISOLATE_SLAB_PD_ROW * KISOLATE_SLAB_COLUMNS + slot]);

	if (unlikely(kisolate_is_placeholder(cache)))
		return kisolate_pd_alloc_checked(self, size, flags, slot / KISOLATE_SLAB_COLUMNS,
						 type);
	return kisolate_pd_take(cache, size, flags, type);
}
EXPORT_SYMBOL_GPL(__kisolate_pd_alloc_small);

void *__kisolate_pd_alloc(struct module *self, size_t size, gfp_t flags,
			  enum kisolate_integrity integrity, const char *type)
{
	if (likely(size - 1 < __KISOLATE_PD_MAX_SMALL && integrity <= KISOLATE_LOW &&
		   __kisolate_pd_takes(flags))) {
		const unsigned int row = KISOLATE_SLAB_PD_ROW + integrity;
		struct kmem_cache *cache =
			READ_ONCE(*kisolate_slot(kisolate_owner_of(self), row, size));

		if (likely(!kisolate_is_placeholder(cache)))
			return kisolate_pd_take(cache, size, flags, type);
	}
	return kisolate_pd_alloc_checked(self, size, flags, integrity, type);
}
EXPORT_SYMBOL_GPL(__kisolate_pd_alloc);

void __kisolate_pd_free(struct module *self, const void __low *pointer)
{
	void *object = (void __force *)pointer;
	const unsigned long pfn = PHYS_PFN((unsigned long)object - PAGE_OFFSET);
	struct kisolate_record *record;
	struct kmem_cache *cache;
	struct folio *folio;

	if (unlikely(pfn >= max_pfn))
		goto slowly;
	folio = pfn_folio(pfn);
	if (unlikely(!folio_test_slab(folio)))
		goto slowly;
	cache = folio_slab(folio)->slab_cache;
	if (unlikely(cache->kisolate_pd != kisolate_owner_of(self) ||
		     cache->kisolate_integrity > KISOLATE_LOW))
		goto slowly;

	record = kisolate_record_in(cache, object);
	if (unlikely(kisolate_read_word(&record->end) - kisolate_low_half(object) - 1 >=
		     __KISOLATE_PD_MAX_SMALL))
		goto slowly;

	record->end = kisolate_low_half(object);
	slab_free(cache, folio_slab(folio), object, _RET_IP_);
	return;
slowly:
	kisolate_pd_free_checked(self, pointer, _RET_IP_);
}
EXPORT_SYMBOL_GPL(__kisolate_pd_free);

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_LABELS_SLUB_H */
