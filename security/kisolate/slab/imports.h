/* SPDX-License-Identifier: GPL-2.0 */
/* The imports that allocate for the module that calls them. */
#ifndef _KISOLATE_SLAB_IMPORTS_H
#define _KISOLATE_SLAB_IMPORTS_H

#include <linux/types.h>

/* How a replacement learns who is calling. */
enum kisolate_passing {
	/* From the cache or placeholder that it is given. It needs no stub. */
	KISOLATE_PASS_NOTHING,
	/* A stub puts the owner into the register after the last argument. */
	KISOLATE_PASS_ARGUMENT,
	/*
	 * For a function that leaves no register free: a stub puts the lower half
	 * of the module's address into the unused upper half of the gfp_t.
	 */
	KISOLATE_PASS_IN_FLAGS,
};

/**
 * struct kisolate_import - An exported function, and what a module calls in its place.
 * @name: the exported symbol
 * @replacement: the function that allocates from the module's caches
 * @passing: how that one learns the module
 * @argument: the position of the register that @passing speaks of, from 0
 */
struct kisolate_import {
	const char *name;
	const void *replacement;
	enum kisolate_passing passing;
	unsigned int argument;
};

/* Each of these ends with an entry that has no name. */
extern const struct kisolate_import kisolate_kmalloc_imports[];
extern const struct kisolate_import kisolate_copy_imports[];
extern const struct kisolate_import kisolate_container_imports[];

#endif /* _KISOLATE_SLAB_IMPORTS_H */
