/* SPDX-License-Identifier: GPL-2.0 */
/* What contracts need to know, and the kernel does not tell modules. */
#ifndef _KISOLATE_CAPS_FACTS_H
#define _KISOLATE_CAPS_FACTS_H

#include <linux/types.h>

/**
 * kisolate_size_of() - Ask the allocator how large an object is.
 * @object: the start of one from kmalloc() or vmalloc()
 *
 * Return: its size, as rounded up.
 */
size_t kisolate_size_of(const void *object);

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
