/* SPDX-License-Identifier: GPL-2.0 */
/* What pic asks about a module's allocator imports. */
#ifndef _KISOLATE_SLAB_BIND_H
#define _KISOLATE_SLAB_BIND_H

#include <linux/types.h>

#ifdef CONFIG_KISOLATE_SLAB

/* The function to which a stub for the import @name jumps, or 0 if it gets no stub. */
unsigned long kisolate_allocator_behind(const char *name);

#else

static inline unsigned long kisolate_allocator_behind(const char *name)
{
	return 0;
}

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_SLAB_BIND_H */
