/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a range of addresses into pages, and those into granules. */
#ifndef _KISOLATE_CAPS_SPAN_H
#define _KISOLATE_CAPS_SPAN_H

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
