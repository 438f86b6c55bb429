// SPDX-License-Identifier: GPL-2.0
/* The body of both tenants. Each defines TENANT and includes this. */
#include <linux/module.h>
#include <linux/slab.h>
#ifdef CONFIG_KISOLATE_SLAB
#include <kisolate/pd.h>
#else
#define kisolate_pd_alloc(...) NULL
#define kisolate_pd_free(object) kfree(object)
#endif

#include "tenant.h"

static struct kmem_cache *cache;

static void *tenant_allocate(enum source source, size_t size)
{
	if (source == FROM_PD)
		return kisolate_pd_alloc(size, GFP_KERNEL);
	if (source == FROM_OWN_CACHE)
		return size == TENANT_CACHE_SIZE ? kmem_cache_alloc(cache, GFP_KERNEL) : NULL;
	return kmalloc(size, GFP_KERNEL);
}

static void tenant_free(enum source source, void *object)
{
	if (source == FROM_PD)
		kisolate_pd_free(object);
	else
		kfree(object);
}

const struct tenant TENANT = { KBUILD_MODNAME, tenant_allocate, tenant_free };
EXPORT_SYMBOL_GPL(TENANT);

static int __init tenant_init(void)
{
	/* Never merged, so that without labels too it shares no slab and only has neighbours. */
	cache = kmem_cache_create(KBUILD_MODNAME, TENANT_CACHE_SIZE, 0, SLAB_NO_MERGE, NULL);
	return cache ? 0 : -ENOMEM;
}
module_init(tenant_init);

static void __exit tenant_exit(void)
{
	kmem_cache_destroy(cache);
}
module_exit(tenant_exit);

MODULE_DESCRIPTION("An owner of objects, for the kisolate placement tests");
MODULE_LICENSE("GPL");
