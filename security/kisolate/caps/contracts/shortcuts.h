/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store's usual cases, for gates to do in line: the entry is the current principal's
 * own, and alone in its granule, in the first block of its bucket.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the argument is a constant)
 * checkpatch: ignore CAMELCASE,OPEN_BRACE (the pragma, and the loops behind it)
 */
#ifndef _KISOLATE_CONTRACTS_SHORTCUTS_H
#define _KISOLATE_CONTRACTS_SHORTCUTS_H

#include "aside.h"
#include "extent.h"
#include "frame.h"
#include "span.h"

#define __me() kisolate_current_principal()

#define __unrolled _Pragma("GCC unroll 32")

/* @entry, for the current principal. */
static __always_inline u32 __mine(u32 entry)
{
	return raw_cpu_read(kisolate_writer) + (entry - KISOLATE_ENTRY_BYTES);
}

/*
 * Turns the address in "at" into its offset in the page. Leaves for the label 1, with the
 * zero flag clear, if the page has no block first in its bucket or an "unaligned" bit is set.
 */
#define __LOOK_UP									\
	__KISOLATE_BUCKET("%k[at]", "%k[block]")					\
	"movq kisolate_shadow(, %[block], 8), %[block]\n\t"				\
	"subq kisolate_no_block(%[block]), %[at]\n\t"					\
	"testq %[unaligned] - 4096, %[at]\n\t"						\
	"jne 1f\n\t"

#define __IN_BLOCK(offset)	"kisolate_no_block + " __stringify(offset)
#define __ENTRY_OF(granule)	__IN_BLOCK(KISOLATE_BLOCK_ENTRIES) "(%[block], " granule ", 4)"
#define __WRITER		"%%gs:kisolate_writer(%%rip)"

/* The first entry of the granule, or 0. */
static __always_inline u32 __entry_at(unsigned long at)
{
	unsigned long block;
	u32 entry = 0;

	asm volatile(__LOOK_UP
		     "shrl $4, %k[at]\n\t"
		     "movl " __ENTRY_OF("%[at]") ", %[entry]\n1:"
		     : [at] "+r"(at), [block] "=&r"(block), [entry] "+r"(entry)
		     : [unaligned] "i"(0));
	return entry;
}

/* Whether @entry has the REF that comes with an allocation, whoever holds it. */
static __always_inline bool __is_allocation(u32 entry, enum kisolate_ref type, unsigned long key)
{
	return type < KISOLATE_FORM_REF && entry >> KISOLATE_ENTRY_FORM_SHIFT == type &&
	       key % KISOLATE_GRANULE == 0;
}

static __always_inline bool __is_my_allocation(u32 entry, enum kisolate_ref type,
					       unsigned long key)
{
	return __is_allocation(entry, type, key) && !((entry ^ __mine(0)) & KISOLATE_ENTRY_ID);
}

static __always_inline bool __finds_ref(enum kisolate_ref type, unsigned long at)
{
	unsigned long block, granule;
	bool found;

	if (type < KISOLATE_FORM_REF)
		return likely(__is_my_allocation(__entry_at(at), type, at));

	asm volatile(__LOOK_UP
		     "movl %k[at], %k[granule]\n\t"
		     "shrl $4, %k[granule]\n\t"
		     "andl $15, %k[at]\n\t"
		     "xorl " __WRITER ", %k[at]\n\t"
		     "xorl %[rest], %k[at]\n\t"
		     "cmpl %k[at], " __ENTRY_OF("%[granule]") "\n1:"
		     : "=@ccz"(found), [at] "+&r"(at), [block] "=&r"(block),
		       [granule] "=&r"(granule)
		     : [unaligned] "i"(0),
		       [rest] "ri"(kisolate_ref_entry(type, 0) ^ KISOLATE_ENTRY_BYTES));
	return likely(found);
}

/* For a lock or the like: what KISOLATE_STORE_CHECK passes. Its size is 1 << @order. */
#define __finds_aligned(start, order)							\
	({										\
		unsigned long __address = (start), __at = __address, __block;		\
		bool __found;								\
											\
		asm volatile(__LOOK_UP							\
			     "shrl $4, %k[at]\n\t"					\
			     "movl " __ENTRY_OF("%[at]") ", %k[at]\n\t"			\
			     "xorl " __WRITER ", %k[at]\n\t"				\
			     "je 1f\n\t"						\
			     "movl %k[address], %k[block]\n\t"				\
			     "andl $15, %k[block]\n\t"					\
			     "testl %k[at], kisolate_store_masks + %c[row](, %[block], 4)\n1:" \
			     : "=@ccz"(__found), [at] "+&r"(__at), [block] "=&r"(__block) \
			     : [address] "r"(__address), [unaligned] "i"((1 << (order)) - 1), \
			       [row] "i"((order) * sizeof(kisolate_store_masks[0])));	\
		likely(__found);							\
	})

static __always_inline bool __is_word(size_t size)
{
	return __builtin_constant_p(size) && size <= sizeof(long) && is_power_of_2(size);
}

/* For a size that __is_word(). */
static __always_inline bool __finds_word(unsigned long address, size_t size)
{
	return size == 1 ? __finds_aligned(address, 0) : size == 2 ? __finds_aligned(address, 1) :
	       size == 4 ? __finds_aligned(address, 2) : __finds_aligned(address, 3);
}

/* Whether entries may be changed here with no regard to anything else. */
static __always_inline bool __is_plain(const struct kisolate_block *block)
{
	return likely(!((unsigned long)READ_ONCE(block->spills) |
			(unsigned long)READ_ONCE(block->doomed)));
}

/* The entries of an aligned range in one page, or NULL if they cannot be changed in line. */
static __always_inline u32 *__plain_entries(unsigned long address, size_t size)
{
	struct kisolate_block *block = kisolate_head_block(address);
	const unsigned long offset = address - block->page;
	u32 *entries;

	if (unlikely(offset > PAGE_SIZE - size || offset % KISOLATE_GRANULE || !__is_plain(block)))
		return NULL;

	/* Or GCC would work out each entry's address from the block's. */
	entries = (void *)block->entries + offset / (KISOLATE_GRANULE / sizeof(u32));
	OPTIMIZER_HIDE_VAR(entries);
	return entries;
}

static __always_inline bool __swaps(unsigned long at, u32 old, u32 new)
{
	unsigned long block, busy;
	bool swapped;

	asm volatile(__LOOK_UP
		     "movq " __IN_BLOCK(KISOLATE_BLOCK_SPILLS) "(%[block]), %[busy]\n\t"
		     "orq " __IN_BLOCK(KISOLATE_BLOCK_DOOMED) "(%[block]), %[busy]\n\t"
		     "jne 1f\n\t"
		     "shrl $4, %k[at]\n\t"
		     LOCK_PREFIX "cmpxchgl %[new], " __ENTRY_OF("%[at]") "\n1:"
		     : "=@ccz"(swapped), [at] "+&r"(at), [block] "=&r"(block), [busy] "=&r"(busy),
		       "+&a"(old)
		     : [unaligned] "i"(0), [new] "r"(new)
		     : "memory");
	return likely(swapped);
}

static __always_inline bool __has_ref(enum kisolate_ref type, unsigned long key)
{
	return __finds_ref(type, key) || aside(kisolate_has_ref, __me(), type, key);
}

static __always_inline bool __give_ref(enum kisolate_ref type, unsigned long key)
{
	return __swaps(key, 0, __mine(kisolate_ref_entry(type, key))) ||
	       aside(kisolate_give_ref, __me(), type, key);
}

/* Its WRITE stays. */
static __always_inline bool __takes_allocation(enum kisolate_ref type, unsigned long key)
{
	const u32 entry = __entry_at(key);

	return __is_my_allocation(entry, type, key) && entry & KISOLATE_ENTRY_BYTES &&
	       __swaps(key, entry, entry & ~KISOLATE_ENTRY_FORM);
}

static __always_inline bool __take_ref(enum kisolate_ref type, unsigned long key)
{
	return (type < KISOLATE_FORM_REF ? __takes_allocation(type, key) :
		__swaps(key, __mine(kisolate_ref_entry(type, key)), 0)) ||
	       aside(kisolate_take_ref, __me(), type, key);
}

/* A bit for each byte of @granule that is in one of the @fields of an aligned structure. */
static __always_inline u16 __field_bytes(const struct kisolate_field *fields, unsigned int count,
					 unsigned int granule)
{
	u16 bytes = 0;

	__unrolled
	for (unsigned int i = 0; i < count; i++) {
		const unsigned int start = fields[i].offset;
		const struct kisolate_span span = { start, start + fields[i].size };

		if (granule >= span_first(span) && granule <= span_last(span))
			bytes |= span_bytes(span, granule);
	}
	return bytes;
}

/* Gives or revokes @fields of a structure that nobody else holds anything of. */
static __always_inline bool __set_fields(void *object, size_t size, bool give,
					 const struct kisolate_field *fields, unsigned int count)
{
	u32 *entries = __plain_entries((unsigned long)object, size);
	size_t done = 0;

	if (likely(entries)) {
		const u32 id = give ? __mine(0) : 0;

		__unrolled
		for (unsigned int granule = 0; granule < size / KISOLATE_GRANULE; granule++) {
			const u16 bytes = __field_bytes(fields, count, granule);

			if (bytes)
				WRITE_ONCE(entries[granule], give ? id + bytes : 0);
		}
		done = round_down(size, KISOLATE_GRANULE);
	}

	__unrolled
	for (unsigned int i = 0; i < count; i++) {
		if (fields[i].offset + fields[i].size <= done)
			continue;
		if (!give)
			kisolate_revoke_write(object + fields[i].offset, fields[i].size);
		else if (!kisolate_give_write(__me(), object + fields[i].offset, fields[i].size,
					      GFP_ATOMIC))
			return false;
	}
	return true;
}

#endif /* _KISOLATE_CONTRACTS_SHORTCUTS_H */
