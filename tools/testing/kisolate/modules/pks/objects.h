/* SPDX-License-Identifier: GPL-2.0 */
/* One scratch object of each kind, for the module that includes this. */
#ifndef KISOLATE_TEST_OBJECTS_H
#define KISOLATE_TEST_OBJECTS_H

#include <kisolate/pd.h>
#include <linux/slab.h>

#include "keyed.h"

/* A module has its cache of this size from the start. */
#define OBJECT_SIZE	512
#define PAGES_ORDER	2

static void *objects[KEYED_NR_KINDS];
static struct kmem_cache *object_cache;

static void *new_object(enum keyed_kind kind)
{
	switch (kind) {
	case KEYED_PD:
		return kisolate_pd_alloc(OBJECT_SIZE, GFP_KERNEL);
	case KEYED_PAGES:
		return kisolate_pd_alloc_pages(PAGES_ORDER, GFP_KERNEL);
	case KEYED_ATOMIC_PAGES:
		return kisolate_pd_alloc_pages(PAGES_ORDER, GFP_ATOMIC);
	case KEYED_LOW:
		return (void __force *)kisolate_pd_alloc_low(OBJECT_SIZE, GFP_KERNEL);
	case KEYED_SECRET:
		return kisolate_pd_alloc_secret(OBJECT_SIZE, GFP_KERNEL);
	case KEYED_SHARED:
		return (void __force *)kisolate_pd_alloc_shared(OBJECT_SIZE, GFP_KERNEL);
	case KEYED_CACHE:
		if (!object_cache)
			object_cache = kmem_cache_create(KBUILD_MODNAME, OBJECT_SIZE, 0, 0, NULL);
		return object_cache ? kmem_cache_alloc(object_cache, GFP_KERNEL) : NULL;
	default:
		return kmalloc(OBJECT_SIZE, GFP_KERNEL);
	}
}

static void *own_object(enum keyed_kind kind)
{
	if (!objects[kind])
		objects[kind] = new_object(kind);
	return objects[kind];
}

static void free_objects(void)
{
	for (enum keyed_kind kind = 0; kind <= KEYED_SHARED; kind++)
		kisolate_pd_free(objects[kind]);
	kfree(objects[KEYED_KMALLOC]);
	if (objects[KEYED_CACHE])
		kmem_cache_free(object_cache, objects[KEYED_CACHE]);
	kmem_cache_destroy(object_cache);
}

#endif /* KISOLATE_TEST_OBJECTS_H */
