// SPDX-License-Identifier: GPL-2.0
/* Replacements for the kmalloc() family, and for creating caches. */

#include <linux/slab.h>
#include <net/sock.h>

#include "replace.h"

/* Buckets are caches of their own, which a module may pass. */

#define PASS_BUCKETS PASS_BUCKET_PARAMS(size, buckets)

static void *owned_cache_node(struct kmem_cache *cache, gfp_t flags, int node, size_t size)
{
	if (kisolate_is_placeholder(cache))
		return kisolate_alloc_slot(kisolate_placeholder_slot(cache), size, flags, node,
					   _RET_IP_);
	return kisolate_slub_alloc(cache, size, flags, node, _RET_IP_);
}

static void *alloc_unless_buckets(DECL_BUCKET_PARAMS(size, buckets), gfp_t flags, int node,
				  unsigned long caller, struct kisolate_owner *owner)
{
	if (PASS_BUCKET_PARAM(buckets) && size <= KMALLOC_MAX_CACHE_SIZE)
		return __kmalloc_node_track_caller_noprof(PASS_BUCKETS, flags, node, caller);
	return kisolate_alloc(owner, size, flags, node, caller);
}

REPLACE(void *, __kmalloc_node_noprof, DECL_BUCKET_PARAMS(size, buckets), gfp_t flags, int node)
{
	return alloc_unless_buckets(PASS_BUCKETS, flags, node, _RET_IP_, owner);
}

REPLACE(void *, __kmalloc_node_track_caller_noprof, DECL_BUCKET_PARAMS(size, buckets), gfp_t flags,
	int node, unsigned long caller)
{
	return alloc_unless_buckets(PASS_BUCKETS, flags, node, caller, owner);
}

REPLACE(void *, __kmalloc_large_noprof, size_t size, gfp_t flags)
{
	return kisolate_alloc_pages(owner, size, flags, NUMA_NO_NODE);
}

REPLACE(void *, __kmalloc_large_node_noprof, size_t size, gfp_t flags, int node)
{
	return kisolate_alloc_pages(owner, size, flags, node);
}

REPLACE(void *, __kvmalloc_node_noprof, DECL_BUCKET_PARAMS(size, buckets), gfp_t flags, int node)
{
	if (!PASS_BUCKET_PARAM(buckets))
		flags = FOR_CALLER(flags);
	return LEND(__kvmalloc_node_noprof(PASS_BUCKETS, flags, node));
}

REPLACE(void *, krealloc_noprof, const void *old, size_t size, gfp_t flags)
{
	return LEND(krealloc_noprof(old, size, FOR_CALLER(flags)));
}

REPLACE(void *, kvrealloc_noprof, const void *old, size_t size, gfp_t flags)
{
	return LEND(kvrealloc_noprof(old, size, FOR_CALLER(flags)));
}

/* The module's own caches */

REPLACE(struct kmem_cache *, __kmem_cache_create_args, const char *name, unsigned int size,
	struct kmem_cache_args *args, slab_flags_t flags)
{
	struct kmem_cache *cache;

	cache = __kmem_cache_create_args(name, size, args, flags | SLAB_NO_MERGE);
	if (cache)
		kisolate_cache_label(cache, owner);
	return cache;
}

REPLACE(kmem_buckets *, kmem_buckets_create, const char *name, slab_flags_t flags,
	unsigned int offset, unsigned int size, void (*ctor)(void *))
{
	kmem_buckets *buckets = kmem_buckets_create(name, flags, offset, size, ctor);

	for (int i = 0; !ZERO_OR_NULL_PTR(buckets) && i < ARRAY_SIZE(*buckets); i++) {
		if ((*buckets)[i])
			kisolate_cache_label((*buckets)[i], owner);
	}
	return buckets;
}

#ifdef CONFIG_NET
REPLACE(int, proto_register, struct proto *proto, int alloc_slab)
{
	int err;

	proto->slab_flags |= SLAB_NO_MERGE;
	err = proto_register(proto, alloc_slab);
	if (!err && alloc_slab)
		kisolate_cache_label(proto->slab, owner);
	return err;
}
#endif

const struct kisolate_import kisolate_kmalloc_imports[] = {
	{ "__kmalloc_cache_noprof", kisolate_kmalloc_cache, KISOLATE_PASS_NOTHING },
	{ "__kmalloc_cache_node_noprof", owned_cache_node, KISOLATE_PASS_NOTHING },
	{ "__kmalloc_noprof", kisolate_kmalloc, KISOLATE_PASS_ARGUMENT, 2 },
	ENTRY_OF(__kmalloc_node_noprof),
	ENTRY_OF(__kmalloc_node_track_caller_noprof),
	ENTRY_OF(__kmalloc_large_noprof),
	ENTRY_OF(__kmalloc_large_node_noprof),
	ENTRY_OF(__kvmalloc_node_noprof),
	ENTRY_OF(krealloc_noprof),
	ENTRY_OF(kvrealloc_noprof),
	ENTRY_OF(__kmem_cache_create_args),
	ENTRY_OF(kmem_buckets_create),
#ifdef CONFIG_NET
	ENTRY_OF(proto_register),
#endif
	{}
};
