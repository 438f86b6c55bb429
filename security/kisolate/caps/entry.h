/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An entry of the shadow: one principal's capability within one granule.
 *
 *	31-30	29-16		15-0
 *	0	principal	a bit for each byte that it may write
 *	1, 2	principal	the same, and a REF of that type for the first byte
 *	3	principal	a REF: its type, and its byte in the low four bits;
 *				or, with bit 15, an extent: its kind and its size
 *
 * The second form lets an allocation do with one entry for each granule.
 */
#ifndef _KISOLATE_CAPS_ENTRY_H
#define _KISOLATE_CAPS_ENTRY_H

#define KISOLATE_ENTRY_BYTES		0x0000ffff
#define KISOLATE_ENTRY_ID		0x3fff0000
#define KISOLATE_ENTRY_FORM		0xc0000000
#define KISOLATE_ENTRY_ID_SHIFT		16
#define KISOLATE_ENTRY_FORM_SHIFT	30

/* The form of a lone REF. Smaller types have forms of their own. */
#define KISOLATE_FORM_REF		3

#define KISOLATE_EXTENT			0x8000
#define KISOLATE_EXTENT_KIND		0x4000
#define KISOLATE_EXTENT_SIZE		0x1fff

/* The kinds: a page fragment, which its holder may free, and the data of an skb. */
#define KISOLATE_EXTENT_FRAGMENT	0
#define KISOLATE_EXTENT_SKB		KISOLATE_EXTENT_KIND

/* No principal has the number 0. */
#define KISOLATE_NR_IDS			0x4000

#ifndef __ASSEMBLY__

#include <kisolate/stores.h>
#include <linux/types.h>

static __always_inline unsigned int kisolate_entry_id(u32 entry)
{
	return (entry & KISOLATE_ENTRY_ID) >> KISOLATE_ENTRY_ID_SHIFT;
}

static __always_inline bool kisolate_entry_is_ref(u32 entry)
{
	return entry >> KISOLATE_ENTRY_FORM_SHIFT == KISOLATE_FORM_REF;
}

static __always_inline bool kisolate_entry_is_extent(u32 entry)
{
	return kisolate_entry_is_ref(entry) && entry & KISOLATE_EXTENT;
}

static __always_inline u16 kisolate_entry_bytes(u32 entry)
{
	return kisolate_entry_is_ref(entry) ? 0 : entry;
}

/* The type of the entry's REF, or 0. */
static __always_inline unsigned int kisolate_entry_type(u32 entry)
{
	return kisolate_entry_is_ref(entry) ? (u16)entry / KISOLATE_GRANULE :
					      entry >> KISOLATE_ENTRY_FORM_SHIFT;
}

/* Which byte of the granule that REF is for. */
static __always_inline unsigned int kisolate_entry_offset(u32 entry)
{
	return kisolate_entry_is_ref(entry) && !(entry & KISOLATE_EXTENT) ?
	       entry % KISOLATE_GRANULE : 0;
}

/* A lone REF, less its principal. */
static __always_inline u32 kisolate_ref_entry(unsigned int type, unsigned long key)
{
	return KISOLATE_ENTRY_FORM | type * KISOLATE_GRANULE | key % KISOLATE_GRANULE;
}

/* An extent, less its principal. */
static __always_inline u32 kisolate_extent_entry(u32 kind, size_t size)
{
	return KISOLATE_ENTRY_FORM | KISOLATE_EXTENT | kind | size;
}

#endif /* __ASSEMBLY__ */

#endif /* _KISOLATE_CAPS_ENTRY_H */
