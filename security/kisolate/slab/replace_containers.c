// SPDX-License-Identifier: GPL-2.0
/* Replacements for the helpers behind containers, pools and managed resources. */

#include <linux/bitmap.h>
#include <linux/device.h>
#include <linux/kfifo.h>
#include <linux/mempool.h>
#include <linux/scatterlist.h>
#include <net/sock.h>

#include "replace.h"

REPLACE(unsigned long *, bitmap_alloc, unsigned int bits, gfp_t flags)
{
	return LEND(bitmap_alloc(bits, FOR_CALLER(flags)));
}

REPLACE(unsigned long *, bitmap_zalloc, unsigned int bits, gfp_t flags)
{
	return LEND(bitmap_zalloc(bits, FOR_CALLER(flags)));
}

REPLACE(unsigned long *, bitmap_alloc_node, unsigned int bits, gfp_t flags, int node)
{
	return LEND(bitmap_alloc_node(bits, FOR_CALLER(flags), node));
}

REPLACE(unsigned long *, bitmap_zalloc_node, unsigned int bits, gfp_t flags, int node)
{
	return LEND(bitmap_zalloc_node(bits, FOR_CALLER(flags), node));
}

REPLACE(int, __kfifo_alloc, struct __kfifo *fifo, unsigned int count, size_t size, gfp_t flags)
{
	return LEND(__kfifo_alloc(fifo, count, size, FOR_CALLER(flags)));
}

REPLACE(int, sg_alloc_table, struct sg_table *table, unsigned int count, gfp_t flags)
{
	return LEND(sg_alloc_table(table, count, FOR_CALLER(flags)));
}

#ifdef CONFIG_NET
REPLACE(void *, sock_kmalloc, struct sock *sk, int size, gfp_t flags)
{
	return LEND(sock_kmalloc(sk, size, FOR_CALLER(flags)));
}
#endif

/* Managed resources */

REPLACE(void *, __devres_alloc_node, dr_release_t release, size_t size, gfp_t flags, int node,
	const char *name)
{
	return LEND(__devres_alloc_node(release, size, FOR_CALLER(flags), node, name));
}

REPLACE(void *, devm_kmalloc, struct device *dev, size_t size, gfp_t flags)
{
	return LEND(devm_kmalloc(dev, size, FOR_CALLER(flags)));
}

REPLACE(void *, devm_krealloc, struct device *dev, void *old, size_t size, gfp_t flags)
{
	return LEND(devm_krealloc(dev, old, size, FOR_CALLER(flags)));
}

REPLACE(void *, devm_kmemdup, struct device *dev, const void *src, size_t len, gfp_t flags)
{
	return LEND(devm_kmemdup(dev, src, len, FOR_CALLER(flags)));
}

REPLACE(char *, devm_kstrdup, struct device *dev, const char *src, gfp_t flags)
{
	return LEND(devm_kstrdup(dev, src, FOR_CALLER(flags)));
}

REPLACE(const char *, devm_kstrdup_const, struct device *dev, const char *src, gfp_t flags)
{
	return LEND(devm_kstrdup_const(dev, src, FOR_CALLER(flags)));
}

REPLACE(char *, devm_kvasprintf, struct device *dev, gfp_t flags, const char *fmt, va_list args)
{
	return LEND(devm_kvasprintf(dev, FOR_CALLER(flags), fmt, args));
}

REPLACE(unsigned long *, devm_bitmap_alloc, struct device *dev, unsigned int bits, gfp_t flags)
{
	return LEND(devm_bitmap_alloc(dev, bits, FOR_CALLER(flags)));
}

REPLACE(unsigned long *, devm_bitmap_zalloc, struct device *dev, unsigned int bits, gfp_t flags)
{
	return LEND(devm_bitmap_zalloc(dev, bits, FOR_CALLER(flags)));
}

static __printf(3, 4) char *owned_devm_kasprintf(struct device *dev, u64 flags, const char *fmt,
						 ...)
{
	va_list args;
	char *text;

	LEND_TO(owner_in_flags(flags), false);
	va_start(args, fmt);
	text = devm_kvasprintf(dev, FOR_CALLER((__force gfp_t)flags), fmt, args);
	va_end(args);
	return text;
}

/* Pools of kmalloc() objects. A pool allocates later, so it is given a slot. */

static void *pool_alloc(gfp_t flags, void *slot)
{
	const struct kisolate_owner *owner = kisolate_slot_owner(slot);
	const unsigned int column = (struct kmem_cache **)slot - owner->slots;
	const size_t size = kmalloc_caches[KMALLOC_NORMAL][column]->object_size;

	return kisolate_alloc(kisolate_slot_owner(slot), size, flags, NUMA_NO_NODE, _RET_IP_);
}

/* A pool of larger objects is given its owner's address plus their order. */
static struct kisolate_owner *large_pool_owner(void *data, size_t *size)
{
	void *owner = kisolate_slot_owner(data);

	*size = PAGE_SIZE << (data - owner);
	return owner;
}

static void *pool_alloc_large(gfp_t flags, void *data)
{
	size_t size;
	struct kisolate_owner *owner = large_pool_owner(data, &size);

	return kisolate_alloc_pages(owner, size, flags, NUMA_NO_NODE);
}

static void *pool_kvalloc_large(gfp_t flags, void *data)
{
	size_t size;
	struct kisolate_owner *owner = large_pool_owner(data, &size);

	return LEND(kvmalloc_noprof(size, FOR_CALLER(flags)));
}

static void pool_free(void *object, void *data)
{
	kvfree(object);
}

static void redirect_pool(struct kisolate_owner *owner, mempool_alloc_t **alloc,
			  mempool_free_t **free, void **data)
{
	const bool virtual = *alloc == mempool_kvmalloc && *free == mempool_kvfree;
	const size_t size = (size_t)*data;

	if (!virtual && !(*alloc == mempool_kmalloc && *free == mempool_kfree))
		return;
	/* Only vmalloc() serves more, and that carries no label. */
	if (!size || size > KMALLOC_MAX_SIZE)
		return;

	*free = pool_free;
	if (size <= KMALLOC_MAX_CACHE_SIZE) {
		*alloc = pool_alloc;
		*data = kisolate_slot(owner, KMALLOC_NORMAL, size);
	} else {
		*alloc = virtual ? pool_kvalloc_large : pool_alloc_large;
		*data = (void *)owner + get_order(size);
	}
}

REPLACE(int, mempool_init_noprof, mempool_t *pool, int count, mempool_alloc_t *alloc,
	mempool_free_t *free, void *data)
{
	redirect_pool(owner, &alloc, &free, &data);
	return mempool_init_noprof(pool, count, alloc, free, data);
}

static mempool_t *owned_mempool_create(int count, mempool_alloc_t *alloc, mempool_free_t *free,
				       void *data, u64 flags, int node)
{
	redirect_pool(owner_in_flags(flags), &alloc, &free, &data);
	return mempool_create_node_noprof(count, alloc, free, data, (__force gfp_t)flags, node);
}

const struct kisolate_import kisolate_container_imports[] = {
	{ "devm_kasprintf", owned_devm_kasprintf, KISOLATE_PASS_IN_FLAGS, 1 },
	{ "mempool_create_node_noprof", owned_mempool_create, KISOLATE_PASS_IN_FLAGS, 4 },
	ENTRY_OF(bitmap_alloc),
	ENTRY_OF(bitmap_zalloc),
	ENTRY_OF(bitmap_alloc_node),
	ENTRY_OF(bitmap_zalloc_node),
	ENTRY_OF(__kfifo_alloc),
	ENTRY_OF(sg_alloc_table),
#ifdef CONFIG_NET
	ENTRY_OF(sock_kmalloc),
#endif
	ENTRY_OF(__devres_alloc_node),
	ENTRY_OF(devm_kmalloc),
	ENTRY_OF(devm_krealloc),
	ENTRY_OF(devm_kmemdup),
	ENTRY_OF(devm_kstrdup),
	ENTRY_OF(devm_kstrdup_const),
	ENTRY_OF(devm_kvasprintf),
	ENTRY_OF(devm_bitmap_alloc),
	ENTRY_OF(devm_bitmap_zalloc),
	ENTRY_OF(mempool_init_noprof),
	{}
};
