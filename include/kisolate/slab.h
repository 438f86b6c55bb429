/* SPDX-License-Identifier: GPL-2.0 */
/* Labelled slabs: the API for modules. */
#ifndef _KISOLATE_SLAB_H
#define _KISOLATE_SLAB_H

#include <linux/stddef.h>

#ifdef CONFIG_KISOLATE_SLAB

/**
 * kisolate_slab_owner() - Name the module that owns an object.
 * @object: an address in a live object from kmalloc() or a slab cache
 *
 * Context: Any.
 * Return: the module's name, valid as long as the object is, or NULL for the
 * core kernel's objects and for memory that is not the slab allocator's.
 */
const char *kisolate_slab_owner(const void *object);

#else

static inline const char *kisolate_slab_owner(const void *object)
{
	return NULL;
}

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_SLAB_H */
