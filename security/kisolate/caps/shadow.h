/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The shadow: for each 16 bytes of address space, the entries that say who has
 * which capability there. Nothing that reads or changes an entry takes a lock.
 * A block stays valid until its user sleeps.
 *
 * checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_PRECEDENCE (the arguments name variables)
 */
#ifndef _KISOLATE_CAPS_SHADOW_H
#define _KISOLATE_CAPS_SHADOW_H

#include <kisolate/stores.h>
#include <linux/gfp_types.h>
#include <linux/mm.h>

#define KISOLATE_BUCKETS	BIT(KISOLATE_BUCKET_BITS)
#define KISOLATE_GRANULES	(PAGE_SIZE / KISOLATE_GRANULE)

/**
 * struct kisolate_spill - One more entry, for a granule that needs several.
 * @next: the block's other spills
 * @entry: the entry, or 0
 * @granule: its number in the block, which never changes
 */
struct kisolate_spill {
	struct kisolate_spill *next;
	u32 entry;
	unsigned int granule;
};

/**
 * struct kisolate_block - The entries of one page.
 * @page: its address
 * @next: the bucket's other blocks
 * @spills: entries that found their place in @entries taken
 * @doomed: once a sweep has found it empty, the sweep's next block or itself
 * @entries: one for each granule, or 0
 */
struct kisolate_block {
	unsigned long page;
	struct kisolate_block *next;
	struct kisolate_spill *spills;
	struct kisolate_block *doomed;
	u32 entries[KISOLATE_GRANULES];
};

/* See <kisolate/stores.h>. */
extern unsigned long kisolate_shadow[KISOLATE_BUCKETS];
extern const struct kisolate_block kisolate_no_block;
extern const u32 kisolate_store_masks[][KISOLATE_GRANULE];

static __always_inline unsigned long *kisolate_bucket(unsigned long address)
{
	return &kisolate_shadow[(address >> PAGE_SHIFT) % KISOLATE_BUCKETS];
}

static __always_inline struct kisolate_block *kisolate_first_block(const unsigned long *bucket)
{
	const unsigned long distance = READ_ONCE(*bucket);

	return distance ? (void *)RELOC_HIDE(&kisolate_no_block, distance) : NULL;
}

/* The first block in the bucket of @address, or kisolate_no_block, whose page is 0. */
static __always_inline struct kisolate_block *kisolate_head_block(unsigned long address)
{
	struct kisolate_block *block;

	/* Two instructions fewer than compilers make of it. */
	asm volatile(__KISOLATE_BUCKET("%k1", "%k0")
		     "movq kisolate_shadow(, %0, 8), %0\n\t"
		     "addq $kisolate_no_block, %0"
		     : "=r"(block) : "r"(address));
	return block;
}

/* For reading alone: the block of @address, or else another, which may be kisolate_no_block. */
static __always_inline const struct kisolate_block *kisolate_likely_block(unsigned long address)
{
	const struct kisolate_block *block = kisolate_head_block(address), *next;

	while (unlikely(address - block->page >= PAGE_SIZE) && (next = READ_ONCE(block->next)))
		block = next;
	return block;
}

static __always_inline struct kisolate_block *kisolate_find_block(unsigned long address)
{
	struct kisolate_block *block = kisolate_first_block(kisolate_bucket(address));

	while (block && unlikely(block->page != (address & PAGE_MASK)))
		block = READ_ONCE(block->next);
	return block;
}

static __always_inline unsigned int kisolate_granule(unsigned long address)
{
	return offset_in_page(address) / KISOLATE_GRANULE;
}

struct kisolate_block *__kisolate_make_block(unsigned long address, gfp_t flags);

/**
 * kisolate_make_block() - Find or make a block that entries can be added to.
 * @address: any in its page
 * @flags: for the allocation
 *
 * Return: the block, or NULL if there is no memory.
 */
static __always_inline struct kisolate_block *kisolate_make_block(unsigned long address,
								  gfp_t flags)
{
	struct kisolate_block *block = kisolate_find_block(address);

	if (likely(block && !READ_ONCE(block->doomed)))
		return block;
	return __kisolate_make_block(address, flags);
}

/**
 * kisolate_add_entry() - Put an entry into a free slot of a granule.
 * @block: from kisolate_make_block()
 * @granule: the granule's number
 * @entry: the entry
 *
 * Return: false if there is no memory.
 */
bool kisolate_add_entry(struct kisolate_block *block, unsigned int granule, u32 entry);

/* The slot of @granule that follows @slot. */
static __always_inline u32 *kisolate_next_slot(struct kisolate_block *block, unsigned int granule,
					       u32 *slot)
{
	struct kisolate_spill *spill = slot == &block->entries[granule] ?
		READ_ONCE(block->spills) : container_of(slot, struct kisolate_spill, entry)->next;

	while (spill && spill->granule != granule)
		spill = spill->next;
	return spill ? &spill->entry : NULL;
}

#define kisolate_for_each_slot(slot, block, granule)			\
	for (u32 *slot = &(block)->entries[granule]; slot;		\
	     slot = kisolate_next_slot(block, granule, slot))

/**
 * kisolate_scan() - Call a function on every slot that holds an entry.
 * @visit: the function, which must not sleep
 * @context: passed to it
 *
 * Context: May sleep.
 */
void kisolate_scan(void (*visit)(u32 *slot, void *context), void *context);

/**
 * kisolate_shadow_trim() - Free the blocks that hold no entry.
 *
 * Context: Sleeps for grace periods. Only the sweep calls it, so never twice at once.
 */
void kisolate_shadow_trim(void);

/**
 * kisolate_shadow_refill() - Make up the reserves that grants fall back on.
 *
 * Context: May sleep.
 */
void kisolate_shadow_refill(void);

/**
 * kisolate_shadow_bytes() - Tell what the blocks and spills take.
 *
 * Return: their size.
 */
unsigned long kisolate_shadow_bytes(void);

int kisolate_shadow_init(void);

#endif /* _KISOLATE_CAPS_SHADOW_H */
