// SPDX-License-Identifier: GPL-2.0
/*
 * The capability store. Gates call it, so it is exported whatever a module's licence.
 *
 * checkpatch: ignore MACRO_ARG_REUSE,MULTISTATEMENT_MACRO_USE_DO_WHILE (the head of a loop)
 */

#include <linux/export.h>
#include <linux/string.h>

#include "frame.h"
#include "shadow.h"
#include "span.h"
#include "store.h"

static_assert(KISOLATE_REF_vmalloc + 1 == KISOLATE_FORM_REF);

static __always_inline u32 id_bits(const struct kisolate_principal *principal)
{
	return principal->writer & KISOLATE_ENTRY_ID;
}

/* WRITE */

/* An entry that grants nothing is 0. */
static __always_inline u32 tidy(u32 entry)
{
	return entry & ~KISOLATE_ENTRY_ID ? entry : 0;
}

static __always_inline u32 without_bytes(u32 entry, u16 bytes, bool refs_too)
{
	if (kisolate_entry_is_ref(entry))
		return refs_too && bytes & BIT(kisolate_entry_offset(entry)) ? 0 : entry;
	return tidy(entry & ~(bytes | (refs_too && bytes & 1 ? KISOLATE_ENTRY_FORM : 0)));
}

static __always_inline void strip_slot(u32 *slot, u16 bytes, bool refs_too)
{
	u32 entry = READ_ONCE(*slot);

	while (entry && !try_cmpxchg(slot, &entry, without_bytes(entry, bytes, refs_too)))
		;
}

static noinline void strip_spills(struct kisolate_block *block, struct kisolate_span span,
				  bool refs_too)
{
	for (struct kisolate_spill *spill = READ_ONCE(block->spills); spill; spill = spill->next) {
		if (spill->granule >= span_first(span) && spill->granule <= span_last(span))
			strip_slot(&spill->entry, span_bytes(span, spill->granule), refs_too);
	}
}

/* By words, since a check must never see half of an entry. */
static __always_inline void fill(u32 *first, u32 *end, u32 entry)
{
	if (first < end) {
		const size_t count = end - first;

		WRITE_ONCE(*first, entry);
		memset64((u64 *)(first + count % 2), (u64)entry << 32 | entry, count / 2);
	}
}

/* Revokes all in @span, and puts @entry where it covers a whole granule. */
static __always_inline void overwrite(struct kisolate_block *block, struct kisolate_span span,
				      u32 entry)
{
	u32 *entries = block->entries;

	if (unlikely(READ_ONCE(block->spills)))
		strip_spills(block, span, true);
	if (span.start % KISOLATE_GRANULE)
		strip_slot(&entries[span_first(span)], span_bytes(span, span_first(span)), true);
	if (span.end % KISOLATE_GRANULE)
		strip_slot(&entries[span_last(span)], span_bytes(span, span_last(span)), true);
	fill(entries + DIV_ROUND_UP(span.start, KISOLATE_GRANULE),
	     entries + span.end / KISOLATE_GRANULE, entry);
}

static noinline void forget_slowly(const void *start, size_t size)
{
	for_each_span(span, page, start, size) {
		struct kisolate_block *block = kisolate_find_block(page);

		if (block)
			overwrite(block, span, 0);
	}
}

void kisolate_forget(const void *start, size_t size)
{
	const unsigned long address = (unsigned long)start;
	struct kisolate_block *block;
	u32 *first;

	if (kisolate_spans_pages(start, size))
		return forget_slowly(start, size);

	block = kisolate_find_block(address);
	if (likely(!block))
		return;

	if (unlikely((address | size) % KISOLATE_GRANULE || READ_ONCE(block->spills)))
		return forget_slowly(start, size);
	first = &block->entries[kisolate_granule(address)];
	fill(first, first + size / KISOLATE_GRANULE, 0);
}
EXPORT_SYMBOL(kisolate_forget);

void kisolate_revoke_write(const void *start, size_t size)
{
	for_each_span(span, page, start, size) {
		struct kisolate_block *block = kisolate_find_block(page);

		if (!block)
			continue;
		strip_spills(block, span, false);
		for_each_granule(granule, span)
			strip_slot(&block->entries[granule], span_bytes(span, granule), false);
	}
}
EXPORT_SYMBOL(kisolate_revoke_write);

static bool go_together(u32 entry, u32 other)
{
	return !((entry ^ other) & KISOLATE_ENTRY_ID) && !kisolate_entry_is_ref(entry | other);
}

/* Adds bytes, or a REF that has a form, to the principal's WRITE entry. */
static bool merge(struct kisolate_block *block, unsigned int granule, u32 addition)
{
	kisolate_for_each_slot(slot, block, granule) {
		u32 entry = READ_ONCE(*slot);

		while (entry ? go_together(entry, addition) : !READ_ONCE(block->spills)) {
			if (try_cmpxchg(slot, &entry, entry | addition))
				return true;
		}
	}
	return kisolate_add_entry(block, granule, addition);
}

static __always_inline bool give_bytes(const struct kisolate_principal *to,
				       struct kisolate_block *block, struct kisolate_span span,
				       unsigned int granule)
{
	return merge(block, granule, id_bits(to) | span_bytes(span, granule));
}

bool kisolate_give_write(const struct kisolate_principal *to, const void *start,
			 size_t size, gfp_t flags)
{
	for_each_span(span, page, start, size) {
		struct kisolate_block *block = kisolate_make_block(page, flags);

		for_each_granule(granule, span) {
			if (!block || !give_bytes(to, block, span, granule))
				return false;
		}
	}
	return true;
}
EXPORT_SYMBOL(kisolate_give_write);

static noinline bool give_object_slowly(const struct kisolate_principal *to, const void *start,
					size_t size, enum kisolate_ref type, gfp_t flags)
{
	for_each_span(span, page, start, size) {
		struct kisolate_block *block = kisolate_make_block(page, flags);

		if (!block)
			goto fail;
		overwrite(block, span, to->writer);
		if (span.start % KISOLATE_GRANULE && !give_bytes(to, block, span, span_first(span)))
			goto fail;
		if (span.end % KISOLATE_GRANULE && !give_bytes(to, block, span, span_last(span)))
			goto fail;
	}
	if (!type || kisolate_give_ref(to, type, kisolate_ref_key(type, start)))
		return true;
fail:
	kisolate_forget(start, size);
	return false;
}

/* Most objects are aligned, and lie in one page in which each granule has one holder. */
bool kisolate_give_object(const struct kisolate_principal *to, const void *start,
			  size_t size, enum kisolate_ref type, gfp_t flags)
{
	const unsigned long address = (unsigned long)start;
	struct kisolate_block *block = kisolate_find_block(address);
	u32 *first, *end;

	if (!block || READ_ONCE(block->spills) || READ_ONCE(block->doomed) ||
	    type >= KISOLATE_FORM_REF || address % KISOLATE_GRANULE || size < KISOLATE_GRANULE ||
	    size > PAGE_SIZE - offset_in_page(address))
		return give_object_slowly(to, start, size, type, flags);

	first = &block->entries[kisolate_granule(address)];
	end = first + size / KISOLATE_GRANULE;
	if (size % KISOLATE_GRANULE &&
	    cmpxchg(end, 0, id_bits(to) | (BIT(size % KISOLATE_GRANULE) - 1)))
		return give_object_slowly(to, start, size, type, flags);

	fill(first + 1, end, to->writer);
	WRITE_ONCE(*first, (u32)type << KISOLATE_ENTRY_FORM_SHIFT | to->writer);
	return true;
}
EXPORT_SYMBOL(kisolate_give_object);

static noinline bool has_bytes(const struct kisolate_principal *principal,
			       struct kisolate_block *block, unsigned int granule, u16 missing)
{
	kisolate_for_each_slot(slot, block, granule) {
		const u32 entry = READ_ONCE(*slot);

		if (kisolate_may_use(principal, entry))
			missing &= ~kisolate_entry_bytes(entry);
		if (!missing)
			return true;
	}
	return false;
}

/* Whether the eight entries at @entries are all @entry. */
static __always_inline bool is_run(const u32 *entries, u32 entry)
{
	const u64 *pairs = (const u64 *)entries, pair = (u64)entry << 32 | entry;

	return pairs[0] == pair && pairs[1] == pair && pairs[2] == pair && pairs[3] == pair;
}

static noinline bool has_write_slowly(const struct kisolate_principal *principal,
				      const void *start, size_t size)
{
	const u32 whole = principal->writer;

	if ((unsigned long)start + size < (unsigned long)start)
		return false;

	for_each_span(span, page, start, size) {
		struct kisolate_block *block = kisolate_find_block(page);

		if (!block)
			return false;
		for_each_granule(granule, span) {
			while (granule + 8 <= span_last(span) &&
			       is_run(&block->entries[granule], whole))
				granule += 8;
			if (READ_ONCE(block->entries[granule]) != whole &&
			    !has_bytes(principal, block, granule, span_bytes(span, granule)))
				return false;
		}
	}
	return true;
}

bool kisolate_has_write(const struct kisolate_principal *principal, const void *start,
			size_t size)
{
	return is_plainly_own(principal->writer, (unsigned long)start, size) ||
	       is_plainly_own(principal->shared->writer, (unsigned long)start, size) ||
	       has_write_slowly(principal, start, size);
}
EXPORT_SYMBOL(kisolate_has_write);

/* REF */

static __always_inline bool is_ref(u32 entry, enum kisolate_ref type, unsigned long key)
{
	return (entry & ~KISOLATE_ENTRY_ID) == kisolate_ref_entry(type, key) ||
	       (type < KISOLATE_FORM_REF && entry >> KISOLATE_ENTRY_FORM_SHIFT == type &&
		key % KISOLATE_GRANULE == 0);
}

/* Returns whether this call is the one that removed it. */
static __always_inline bool remove_ref(u32 *slot, u32 entry)
{
	const u32 ref_bits = kisolate_entry_is_ref(entry) ? ~0 : ~KISOLATE_ENTRY_BYTES;
	const u32 wanted = entry & ref_bits;

	while ((entry & ref_bits) == wanted) {
		if (try_cmpxchg(slot, &entry, kisolate_entry_is_ref(entry) ?
					      0 : tidy(entry & ~KISOLATE_ENTRY_FORM)))
			return true;
	}
	return false;
}

bool kisolate_give_ref(const struct kisolate_principal *to, enum kisolate_ref type,
		       unsigned long key)
{
	struct kisolate_block *block = kisolate_make_block(key, GFP_ATOMIC);
	const unsigned int granule = kisolate_granule(key);

	if (!block)
		return false;

	kisolate_for_each_slot(slot, block, granule) {
		const u32 entry = READ_ONCE(*slot);

		if ((entry & KISOLATE_ENTRY_ID) == id_bits(to) && is_ref(entry, type, key))
			return true;
	}
	if (type < KISOLATE_FORM_REF && key % KISOLATE_GRANULE == 0)
		return merge(block, granule, (u32)type << KISOLATE_ENTRY_FORM_SHIFT | id_bits(to));
	return kisolate_add_entry(block, granule, kisolate_ref_entry(type, key) | id_bits(to));
}
EXPORT_SYMBOL(kisolate_give_ref);

/* Goes through the entries that are a certain REF, whoever holds it. */
#define for_each_ref(slot, entry, block, type, key)					\
	if (block)									\
		kisolate_for_each_slot(slot, block, kisolate_granule(key))		\
			for (u32 entry = READ_ONCE(*slot); is_ref(entry, type, key); entry = 0)

bool kisolate_has_ref(const struct kisolate_principal *principal, enum kisolate_ref type,
		      unsigned long key)
{
	struct kisolate_block *block = kisolate_find_block(key);

	for_each_ref(slot, entry, block, type, key) {
		if (kisolate_may_use(principal, entry))
			return true;
	}
	return false;
}
EXPORT_SYMBOL(kisolate_has_ref);

bool kisolate_take_ref(const struct kisolate_principal *from, enum kisolate_ref type,
		       unsigned long key)
{
	struct kisolate_block *block = kisolate_find_block(key);
	bool taken = false;

	for_each_ref(slot, entry, block, type, key)
		taken = taken || (kisolate_may_use(from, entry) && remove_ref(slot, entry));
	if (!taken)
		return false;

	for_each_ref(slot, entry, block, type, key)
		remove_ref(slot, entry);
	return true;
}
EXPORT_SYMBOL(kisolate_take_ref);

void kisolate_drop_ref(const struct kisolate_principal *from, enum kisolate_ref type,
		       unsigned long key)
{
	struct kisolate_block *block = kisolate_find_block(key);

	for_each_ref(slot, entry, block, type, key) {
		if ((entry & KISOLATE_ENTRY_ID) == id_bits(from))
			remove_ref(slot, entry);
	}
}
EXPORT_SYMBOL(kisolate_drop_ref);

struct kisolate_principal *kisolate_ref_holder(const struct kisolate_principal *shared,
					       enum kisolate_ref type, unsigned long key)
{
	struct kisolate_block *block = kisolate_find_block(key);

	for_each_ref(slot, entry, block, type, key) {
		struct kisolate_principal *holder = kisolate_holder_within(shared, entry);

		if (holder)
			return holder;
	}
	return NULL;
}
EXPORT_SYMBOL(kisolate_ref_holder);

/* Searches */

static __always_inline u32 find_entry(const void *start, size_t size,
				      bool (*wanted)(u32 entry, u16 bytes, void *context),
				      void *context)
{
	for_each_span(span, page, start, size) {
		struct kisolate_block *block = kisolate_find_block(page);

		if (!block)
			continue;
		for_each_granule(granule, span) {
			kisolate_for_each_slot(slot, block, granule) {
				const u32 entry = READ_ONCE(*slot);

				if (entry && wanted(entry, span_bytes(span, granule), context))
					return entry;
			}
		}
	}
	return 0;
}

u32 kisolate_find_entry(const void *start, size_t size,
			bool (*wanted)(u32 entry, u16 bytes, void *context), void *context)
{
	return find_entry(start, size, wanted, context);
}

static __always_inline bool is_held(u32 entry, struct kisolate_span span, unsigned int granule)
{
	return kisolate_entry_is_ref(entry) && kisolate_is_held_type(kisolate_entry_type(entry)) &&
	       lies_within(granule * KISOLATE_GRANULE + kisolate_entry_offset(entry), 1, span.start,
			   span.end - span.start);
}

/* Only a lone REF has the top bit and the one below it, and most ranges have none. */
static bool may_have_lone_refs(const struct kisolate_block *block, struct kisolate_span span)
{
	const u64 *pair = (const u64 *)&block->entries[span_first(span) & ~1];
	const u64 *last = (const u64 *)&block->entries[span_last(span) & ~1];
	u64 bits = 0;

	for (; pair + 3 <= last; pair += 4)
		bits |= pair[0] | pair[1] | pair[2] | pair[3];
	for (; pair <= last; pair++)
		bits |= *pair;
	return ((bits | bits >> 32) & KISOLATE_ENTRY_FORM) == KISOLATE_ENTRY_FORM;
}

/* Every kfree() of a module asks, so this goes through the spills once, not for each granule. */
static bool has_held(const struct kisolate_block *block, struct kisolate_span span)
{
	for (struct kisolate_spill *spill = READ_ONCE(block->spills); spill; spill = spill->next) {
		if (is_held(READ_ONCE(spill->entry), span, spill->granule))
			return true;
	}
	if (!may_have_lone_refs(block, span))
		return false;

	for_each_granule(granule, span) {
		if (is_held(READ_ONCE(block->entries[granule]), span, granule))
			return true;
	}
	return false;
}

bool kisolate_is_any_held(const void *start, size_t size)
{
	for_each_span(span, page, start, size) {
		const struct kisolate_block *block = kisolate_find_block(page);

		if (block && has_held(block, span))
			return true;
	}
	return false;
}

static __always_inline bool grants_write(u32 entry, u16 bytes, void *unused)
{
	return kisolate_entry_bytes(entry) & bytes;
}

/* This makes no indirect call, since the check of such calls uses it. */
unsigned int kisolate_find_writer(const void *start, size_t size)
{
	return kisolate_entry_id(find_entry(start, size, grants_write, NULL));
}
