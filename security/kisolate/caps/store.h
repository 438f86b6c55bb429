/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The capability store. A principal may use its own capabilities and those of its
 * module's shared principal; the global one may use all of its module's.
 *
 * Every function works in any context but NMI, and sleeps only if its flags allow.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the argument names a member)
 */
#ifndef _KISOLATE_CAPS_STORE_H
#define _KISOLATE_CAPS_STORE_H

#include <kisolate/revoke.h>
#include <linux/gfp_types.h>

#include "principal.h"
#include "refs.h"

/**
 * kisolate_give_write() - Copy WRITE to a principal.
 * @to: the principal
 * @start: the first byte
 * @size: how many
 * @flags: for the shadow
 *
 * Return: false if there was no memory for some of the range.
 */
bool kisolate_give_write(const struct kisolate_principal *to, const void *start,
			 size_t size, gfp_t flags);

/**
 * kisolate_give_object() - Transfer an object to a principal, revoking all that others had.
 * @to: the principal
 * @start: the object
 * @size: its size
 * @type: a REF for @start that comes with WRITE for all of it, or KISOLATE_NO_REF
 * @flags: for the shadow
 *
 * Return: false if there was no memory, and then nobody has the object.
 */
bool kisolate_give_object(const struct kisolate_principal *to, const void *start,
			  size_t size, enum kisolate_ref type, gfp_t flags);

/* Some bytes of a structure. */
struct kisolate_field {
	unsigned int offset;
	unsigned int size;
};

#define KISOLATE_FIELD(type, member) { offsetof(type, member), sizeof_field(type, member) }

/**
 * kisolate_revoke_write() - Take WRITE from every principal, and leave their REFs.
 * @start: the first byte
 * @size: how many
 */
void kisolate_revoke_write(const void *start, size_t size);

/**
 * kisolate_has_write() - Check WRITE.
 * @principal: who asks
 * @start: the first byte
 * @size: how many
 *
 * Return: whether it may write each one.
 */
bool kisolate_has_write(const struct kisolate_principal *principal, const void *start,
			size_t size);

/**
 * kisolate_give_ref() - Copy a REF to a principal.
 * @to: the principal
 * @type: the REF's type
 * @key: from kisolate_ref_key()
 *
 * Return: false if there was no memory.
 */
bool kisolate_give_ref(const struct kisolate_principal *to, enum kisolate_ref type,
		       unsigned long key);

/**
 * kisolate_has_ref() - Check a REF.
 * @principal: who asks
 * @type: the REF's type
 * @key: from kisolate_ref_key()
 *
 * Return: whether it may use it.
 */
bool kisolate_has_ref(const struct kisolate_principal *principal, enum kisolate_ref type,
		      unsigned long key);

/**
 * kisolate_take_ref() - Transfer a REF from a principal, revoking it from all others too.
 * @from: the principal
 * @type: the REF's type
 * @key: from kisolate_ref_key()
 *
 * Return: whether @from had it; if not, nothing changes. Of two that race, one fails.
 */
bool kisolate_take_ref(const struct kisolate_principal *from, enum kisolate_ref type,
		       unsigned long key);

/**
 * kisolate_drop_ref() - Take a REF from one principal alone.
 * @from: the principal
 * @type: the REF's type
 * @key: from kisolate_ref_key()
 */
void kisolate_drop_ref(const struct kisolate_principal *from, enum kisolate_ref type,
		       unsigned long key);

/**
 * kisolate_ref_holder() - Find which of a module's principals has a REF.
 * @shared: the module's shared principal
 * @type: the REF's type
 * @key: from kisolate_ref_key()
 *
 * Return: the principal, or NULL.
 */
struct kisolate_principal *kisolate_ref_holder(const struct kisolate_principal *shared,
					       enum kisolate_ref type, unsigned long key);

/**
 * kisolate_find_entry() - Find a capability of anyone's in a range.
 * @start: the first byte
 * @size: how many
 * @wanted: says whether an entry will do, given the bytes of its granule that are in range
 * @context: passed to @wanted
 *
 * Return: the entry, or 0.
 */
u32 kisolate_find_entry(const void *start, size_t size,
			bool (*wanted)(u32 entry, u16 bytes, void *context), void *context);

/**
 * kisolate_is_any_held() - Look for a structure that the core holds.
 * @start: the first byte
 * @size: how many
 *
 * Return: whether there is one in the range.
 */
bool kisolate_is_any_held(const void *start, size_t size);

/**
 * kisolate_find_writer() - Find someone who has WRITE within a range.
 * @start: the first byte
 * @size: how many
 *
 * Context: Any, NMI included.
 * Return: the principal's number, or 0.
 */
unsigned int kisolate_find_writer(const void *start, size_t size);

#endif /* _KISOLATE_CAPS_STORE_H */
