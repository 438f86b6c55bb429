/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_OWNER_H
#define KISOLATE_TEST_OWNER_H

#ifdef CONFIG_KISOLATE_SLAB
#include <kisolate/slab.h>
#endif

/* Without labelled slabs, every object is the core's. */
static inline const char *owner_name(const void *object)
{
#ifdef CONFIG_KISOLATE_SLAB
	return kisolate_slab_owner(object) ?: "kernel";
#else
	return "kernel";
#endif
}

#endif /* KISOLATE_TEST_OWNER_H */
