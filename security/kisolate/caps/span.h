/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a range of addresses into pages, and those into granules. */
#ifndef _KISOLATE_CAPS_SPAN_H
#define _KISOLATE_CAPS_SPAN_H

#include "entry.h"
#include "shadow.h"

static __always_inline bool lies_within(unsigned long address, size_t size, unsigned long start,
					size_t room)
{
	return size <= room && address - start <= room - size;
}

/* Offsets in one page. There is at least one byte from @start up to @end. */
struct kisolate_span {
	unsigned int start;
	unsigned int end;
};

static __always_inline unsigned int span_first(struct kisolate_span span)
{
	return span.start / KISOLATE_GRANULE;
}

static __always_inline unsigned int span_last(struct kisolate_span span)
{
	return (span.end - 1) / KISOLATE_GRANULE;
}

/* A bit for each byte of @granule that lies in @span. */
static __always_inline u16 span_bytes(struct kisolate_span span, unsigned int granule)
{
	u16 bytes = U16_MAX;

	if (granule == span_first(span))
		bytes &= U16_MAX << span.start % KISOLATE_GRANULE;
	if (granule == span_last(span))
		bytes &= U16_MAX >> -span.end % KISOLATE_GRANULE;
	return bytes;
}

static __always_inline struct kisolate_span first_span(unsigned long address, size_t size)
{
	const unsigned int start = offset_in_page(address);

	return (struct kisolate_span){ start, start + min_t(size_t, size, PAGE_SIZE - start) };
}

/* Whether @entry gives @bytes to @writer. It does not see those of a vmalloc area's first. */
static __always_inline bool gives_bytes(u32 entry, u32 writer, u16 bytes)
{
	return !((entry ^ writer) & (KISOLATE_OWNER_MASK | bytes));
}

/* A longer range is better checked by the runs that it has. */
#define SHORT_RANGE 256

/*
 * The usual case of WRITE, with no call: a short range in one page, all of which the first
 * entries of its granules give to @writer. False does not mean that it may not write.
 */
static __always_inline bool is_plainly_own(u32 writer, unsigned long address, size_t size)
{
	const struct kisolate_block *block = kisolate_likely_block(address);
	const unsigned long first = address - block->page, last = first + size - 1;
	const u32 *entry, *end;
	u16 bytes;

	if ((first | last) >= PAGE_SIZE || size - 1 >= SHORT_RANGE)
		return false;

	entry = &block->entries[first / KISOLATE_GRANULE];
	end = &block->entries[last / KISOLATE_GRANULE];
	for (bytes = U16_MAX << first % KISOLATE_GRANULE; entry < end; entry++, bytes = U16_MAX) {
		if (!gives_bytes(READ_ONCE(*entry), writer, bytes))
			return false;
	}
	return gives_bytes(READ_ONCE(*end), writer, bytes & (U16_MAX >> ~last % KISOLATE_GRANULE));
}

/*
 * @page is an address in the span's page. The body may not "break".
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments name variables)
 * checkpatch: ignore MACRO_ARG_PRECEDENCE (likewise)
 * checkpatch: ignore COMPLEX_MACRO (the head of a loop)
 */
#define for_each_span(span, page, from, size)						\
	for (unsigned long page = (unsigned long)(from), left = (size); left;)		\
		for (struct kisolate_span span = first_span(page, left); span.end;	\
		     page += span.end - span.start, left -= span.end - span.start, span.end = 0)

#define for_each_granule(granule, span)							\
	for (unsigned int granule = span_first(span); granule <= span_last(span); granule++)

#endif /* _KISOLATE_CAPS_SPAN_H */
