/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Extents: WRITE for a whole buffer in one entry, at its start. Giving and taking one
 * costs the same whatever its size, and each write into it costs a search. That suits
 * packet buffers, which a device fills. No part of one can be revoked or held.
 */
#ifndef _KISOLATE_CAPS_EXTENT_H
#define _KISOLATE_CAPS_EXTENT_H

#include "shadow.h"
#include "store.h"

static __always_inline bool kisolate_fits_extent(const void *start, size_t size)
{
	return (unsigned long)start % KISOLATE_GRANULE == 0 && size <= PAGE_SIZE;
}

/**
 * kisolate_give_extent() - Give a principal a buffer that nobody holds anything of.
 * @to: the principal
 * @start: the buffer, which kisolate_fits_extent()
 * @extent: its kind and size, from kisolate_extent_entry()
 *
 * Return: false if there was no memory.
 */
bool kisolate_give_extent(const struct kisolate_principal *to, const void *start, u32 extent);

/**
 * kisolate_take_extent() - Take the extent that an address lies in.
 * @from: the principal
 * @kind: KISOLATE_EXTENT_*
 * @address: any within it; receives its start
 *
 * Return: its size, or 0 if @from has no such extent. Of two that race, one fails.
 */
size_t kisolate_take_extent(const struct kisolate_principal *from, u32 kind, void **address);

/**
 * kisolate_in_extent() - Check a range against the extents.
 * @principal: who asks
 * @start: the first byte
 * @size: how many
 *
 * Return: whether one extent that it may use has them all.
 */
bool kisolate_in_extent(const struct kisolate_principal *principal, const void *start,
			size_t size);

/**
 * kisolate_owns() - Check WRITE, in either form.
 * @principal: who asks
 * @start: the first byte
 * @size: how many
 *
 * Return: whether kisolate_has_write() or kisolate_in_extent() holds.
 */
bool kisolate_owns(const struct kisolate_principal *principal, const void *start, size_t size);

#endif /* _KISOLATE_CAPS_EXTENT_H */
