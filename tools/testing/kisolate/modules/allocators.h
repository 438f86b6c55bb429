/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_ALLOCATORS_H
#define KISOLATE_TEST_ALLOCATORS_H

#include <linux/types.h>

/* What the allocators that take a compile-time size ask for. */
#define CONST_SIZE		64
#define CONST_LARGE_SIZE	20000

/**
 * struct request - what to allocate
 * @size: bytes wanted; an allocator that gives fewer lowers it
 * @gfp: flags, for the allocators that take any
 * @text: a string of @size bytes with its NUL, for those that copy
 * @user_text: the same in user memory
 * @handle: set by an allocator whose release needs more than the object
 */
struct request {
	size_t size;
	gfp_t gfp;
	const char *text;
	const char __user *user_text;
	void *handle;
};

/**
 * struct allocator - one way in which a module gets memory
 * @name: its name in an ALLOC command
 * @allocate: returns the object, NULL or an error pointer
 * @release: frees the object, given the request's handle
 */
struct allocator {
	const char *name;
	void *(*allocate)(struct request *r);
	void (*release)(void *object, void *handle);
};

const struct allocator *allocator_find(const char *name);
int allocators_init(void);
void allocators_exit(void);

#endif /* KISOLATE_TEST_ALLOCATORS_H */
