/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store's usual cases, for gates to do in line: the entry is the current principal's
 * own, and alone in its granule, in the first block of its bucket.
 *
 * checkpatch: ignore CAMELCASE,OPEN_BRACE (the pragma, and the loops behind it)
 */
#ifndef _KISOLATE_CONTRACTS_SHORTCUTS_H
#define _KISOLATE_CONTRACTS_SHORTCUTS_H

#include "extent.h"
#include "frame.h"
#include "span.h"

#define __me() kisolate_current_principal()

#define __unrolled _Pragma("GCC unroll 32")

static __always_inline struct kisolate_block *__block_at(unsigned long address)
{
	struct kisolate_block *block;

	/* Two instructions fewer than compilers make of it. */
	asm volatile(__KISOLATE_BUCKET("%k1", "%k0")
		     "movq kisolate_shadow(, %0, 8), %0\n\t"
		     "addq $kisolate_no_block, %0"
		     : "=r"(block) : "r"(address));
	return block;
}

static __always_inline bool __is_for(const struct kisolate_block *block, unsigned long address)
{
	return address - block->page < PAGE_SIZE;
}

static __always_inline u32 *__slot_in(struct kisolate_block *block, unsigned long address)
{
	unsigned long granule = (address - block->page) / KISOLATE_GRANULE;

	/* Or GCC would add the header's size to it, in an instruction of its own. */
	return (u32 *)((void *)block + granule * sizeof(u32) + KISOLATE_BLOCK_ENTRIES);
}

/* @entry, for the current principal. */
static __always_inline u32 __mine(u32 entry)
{
	return this_cpu_read(kisolate_writer) ^ (KISOLATE_ENTRY_BYTES ^ entry);
}

static __always_inline bool __finds(unsigned long address, u32 entry)
{
	struct kisolate_block *block = __block_at(address);

	return likely(__is_for(block, address) &&
		      READ_ONCE(*__slot_in(block, address)) == __mine(entry));
}

/* For a lock or the like: whether it lies in one granule, whose first entry has its bytes. */
static __always_inline bool __finds_bytes(unsigned long address, size_t size)
{
	struct kisolate_block *block;
	u32 entry, bytes;

	if (!__builtin_constant_p(size) || size > sizeof(long) || !is_power_of_2(size))
		return false;

	block = __block_at(address);
	if (unlikely(!__is_for(block, address) || address % size))
		return false;
	entry = READ_ONCE(*__slot_in(block, address));
	bytes = (BIT(size) - 1) << address % KISOLATE_GRANULE;
	return likely(entry < KISOLATE_ENTRY_FORM &&
		      !((entry ^ this_cpu_read(kisolate_writer)) & (KISOLATE_ENTRY_ID | bytes)));
}

/* Whether entries may be changed here with no regard to anything else. */
static __always_inline bool __is_plain(const struct kisolate_block *block, unsigned long address)
{
	return likely(__is_for(block, address) && !((unsigned long)READ_ONCE(block->spills) |
						    (unsigned long)READ_ONCE(block->doomed)));
}

static __always_inline bool __swaps(unsigned long address, u32 old, u32 new)
{
	struct kisolate_block *block = __block_at(address);

	return likely(__is_plain(block, address) &&
		      try_cmpxchg(__slot_in(block, address), &old, new));
}

static __always_inline bool __has_ref(enum kisolate_ref type, unsigned long key)
{
	return __finds(key, kisolate_ref_entry(type, key)) || kisolate_has_ref(__me(), type, key);
}

static __always_inline bool __give_ref(enum kisolate_ref type, unsigned long key)
{
	return __swaps(key, 0, __mine(kisolate_ref_entry(type, key))) ||
	       kisolate_give_ref(__me(), type, key);
}

static __always_inline bool __take_ref(enum kisolate_ref type, unsigned long key)
{
	return __swaps(key, __mine(kisolate_ref_entry(type, key)), 0) ||
	       kisolate_take_ref(__me(), type, key);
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
	const unsigned long address = (unsigned long)object;
	struct kisolate_block *block = __block_at(address);
	size_t done = 0;

	if (__is_plain(block, address) && __is_for(block, address + size - 1) &&
	    address % KISOLATE_GRANULE == 0) {
		u32 *entries = __slot_in(block, address);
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
