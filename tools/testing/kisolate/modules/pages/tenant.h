/* SPDX-License-Identifier: GPL-2.0 */
/* A module that allocates for kisolate_neighbours, and so owns the objects. */
#ifndef KISOLATE_TEST_TENANT_H
#define KISOLATE_TEST_TENANT_H

#include <linux/types.h>

#define TENANT_CACHE_SIZE 256

enum source { FROM_KMALLOC, FROM_OWN_CACHE, FROM_PD };

struct tenant {
	const char *name;
	void *(*allocate)(enum source source, size_t size);
	void (*free)(enum source source, void *object);
};

extern const struct tenant tenant_a, tenant_b;

#endif /* KISOLATE_TEST_TENANT_H */
