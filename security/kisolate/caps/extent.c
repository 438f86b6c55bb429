// SPDX-License-Identifier: GPL-2.0
/* Extents: WRITE for a whole buffer in one entry. */

#include <linux/export.h>

#include "extent.h"
#include "frame.h"
#include "span.h"

bool kisolate_give_extent(const struct kisolate_principal *to, const void *start, u32 extent)
{
	struct kisolate_block *block = kisolate_make_block((unsigned long)start, GFP_ATOMIC);

	if (!block)
		return false;

	/* A search looks at no spill, so this takes the granule's own slot. */
	WRITE_ONCE(block->entries[kisolate_granule((unsigned long)start)],
		   extent | (to->writer & KISOLATE_ENTRY_ID));
	return true;
}
EXPORT_SYMBOL(kisolate_give_extent);

struct extent {
	u32 *slot;
	u32 entry;
	unsigned long start;
};

/* Extents do not overlap, so only the nearest one in front of @address can have it. */
static __always_inline struct extent nearest_extent(unsigned long address)
{
	unsigned long page = address & PAGE_MASK;
	long granule = kisolate_granule(address);

	for (int pages = 2; pages; pages--, page -= PAGE_SIZE, granule = KISOLATE_GRANULES - 1) {
		struct kisolate_block *block = kisolate_find_block(page);

		for (; block && granule >= 0; granule--) {
			const u32 entry = READ_ONCE(block->entries[granule]);

			if (entry && kisolate_entry_is_extent(entry))
				return (struct extent){ &block->entries[granule], entry,
							page + granule * KISOLATE_GRANULE };
		}
	}
	return (struct extent){};
}

static __always_inline bool covers(const struct kisolate_principal *principal,
				   const struct extent *extent, unsigned long address, size_t size)
{
	return extent->slot &&
	       lies_within(address, size, extent->start, extent->entry & KISOLATE_EXTENT_SIZE) &&
	       kisolate_may_use(principal, extent->entry);
}

size_t kisolate_take_extent(const struct kisolate_principal *from, u32 kind, void **address)
{
	struct extent extent = nearest_extent((unsigned long)*address);

	if (!covers(from, &extent, (unsigned long)*address, 1) ||
	    (extent.entry & KISOLATE_EXTENT_KIND) != kind ||
	    !try_cmpxchg(extent.slot, &extent.entry, 0))
		return 0;

	*address = (void *)extent.start;
	return extent.entry & KISOLATE_EXTENT_SIZE;
}
EXPORT_SYMBOL(kisolate_take_extent);

bool kisolate_in_extent(const struct kisolate_principal *principal, const void *start,
			size_t size)
{
	const struct extent extent = nearest_extent((unsigned long)start);

	return covers(principal, &extent, (unsigned long)start, size);
}

/* Usually the nearest entry of any sort is the extent, in the same page. */
static __always_inline bool is_plainly_in_extent(u32 writer, unsigned long address, size_t size)
{
	const struct kisolate_block *block = kisolate_likely_block(address);
	const unsigned long offset = address - block->page;
	const u32 *slot;
	u32 entry;

	if (offset >= PAGE_SIZE)
		return false;

	slot = &block->entries[offset / KISOLATE_GRANULE];
	while (!(entry = READ_ONCE(*slot)) && slot != block->entries)
		slot--;
	return (entry & ~(KISOLATE_EXTENT_KIND | KISOLATE_EXTENT_SIZE)) ==
	       (kisolate_extent_entry(0, 0) | (writer & KISOLATE_ENTRY_ID)) &&
	       lies_within(offset, size, (slot - block->entries) * KISOLATE_GRANULE,
			   entry & KISOLATE_EXTENT_SIZE);
}

static noinline bool owns_slowly(const struct kisolate_principal *principal, const void *start,
				 size_t size)
{
	return kisolate_has_write(principal, start, size) ||
	       kisolate_in_extent(principal, start, size);
}

bool kisolate_owns(const struct kisolate_principal *principal, const void *start, size_t size)
{
	return is_plainly_in_extent(principal->writer, (unsigned long)start, size) ||
	       owns_slowly(principal, start, size);
}
EXPORT_SYMBOL(kisolate_owns);
