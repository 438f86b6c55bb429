/* SPDX-License-Identifier: GPL-2.0 */
/* What contracts need to know, and the kernel does not tell modules. */
#ifndef _KISOLATE_CAPS_FACTS_H
#define _KISOLATE_CAPS_FACTS_H

#include <linux/types.h>

struct device;
struct kmem_cache;
struct module;

/**
 * kisolate_cache_of() - Find the slab cache that an address lies in.
 * @address: any
 * @offset: unless NULL, receives its offset within its object
 *
 * Return: the cache, or NULL.
 */
struct kmem_cache *kisolate_cache_of(const void *address, size_t *offset);

const char *kisolate_cache_name(const struct kmem_cache *cache);

/**
 * kisolate_is_module() - Check a pointer to a struct module.
 * @mod: any address
 *
 * Return: whether it is NULL, or that of a module which is loaded.
 */
bool kisolate_is_module(const struct module *mod);

/**
 * kisolate_size_of() - Ask the allocator how large an object is.
 * @object: the start of one from kmalloc() or vmalloc()
 *
 * Return: its size, as rounded up.
 */
size_t kisolate_size_of(const void *object);

/**
 * kisolate_on_unbind() - Learn when a device's driver has given up all that it had.
 * @dev: a device that is about to be probed
 * @action: is called with it, after a failed probe too
 *
 * Return: 0, or -ENOMEM.
 */
int kisolate_on_unbind(struct device *dev, void (*action)(void *dev));

/**
 * kisolate_callbacks_are_sound() - Check the code pointers in a structure.
 * @object: the structure, which the current principal offers to the kernel
 * @size: its size
 *
 * Return: whether it may call each word that is the address of code.
 */
bool kisolate_callbacks_are_sound(const void *object, size_t size);

/**
 * kisolate_is_empty_table() - Recognise a default of the core's, which has no operations.
 * @table: the table
 * @size: its size
 *
 * Return: whether it is a constant of the core, and all zero.
 */
bool kisolate_is_empty_table(const void *table, size_t size);

#endif /* _KISOLATE_CAPS_FACTS_H */
