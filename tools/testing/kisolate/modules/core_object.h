/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_CORE_OBJECT_H
#define KISOLATE_TEST_CORE_OBJECT_H

#include <linux/kobject.h>

/*
 * Scratch memory that core code took from its own kmalloc caches: the name of
 * a kobject that is never used. Free it with kfree().
 */
static inline void *core_object_alloc(int size)
{
	struct kobject unused = {};

	return kobject_set_name(&unused, "%*s", size - 1, "") ? NULL : (void *)unused.name;
}

#endif /* KISOLATE_TEST_CORE_OBJECT_H */
