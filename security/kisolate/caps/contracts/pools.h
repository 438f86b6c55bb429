/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Slab caches and memory pools. Their objects come and go as those of kmalloc() do.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

/* A merged cache would be another's too. */
static __always_inline struct kmem_cache *make_cache(const char *name, unsigned int size,
						     struct kmem_cache_args options,
						     slab_flags_t flags)
{
	struct kmem_cache *cache;

	if (!require(!options.ctor && !options.use_freeptr_offset && !(flags & SLAB_PANIC) &&
		     !(flags & SLAB_TYPESAFE_BY_RCU), NULL, "a cache is a plain one"))
		return NULL;

	cache = __kmem_cache_create_args(name, size, &options, flags | SLAB_NO_MERGE);
	if (!cache || give_ref(kmem_cache, cache))
		return cache;
	kmem_cache_destroy(cache);
	return NULL;
}

IMPORT(__kmem_cache_create_args,
       (const char *, name, unsigned int, size, struct kmem_cache_args *, options,
	slab_flags_t, flags),
       before(answer(make_cache(name, size, *options, flags))));
IMPORT(kmem_cache_destroy, (struct kmem_cache *, cache),
       before(if (cache) take_ref(kmem_cache, cache)));

IMPORT(kmem_cache_alloc_noprof, (struct kmem_cache *, cache, gfp_t, flags),
       before(check_ref(kmem_cache, cache))
       after(ret = give_kmalloc(ret, kmem_cache_size(cache), flags)));

/* kfree() finds the right cache by itself. */
IMPORT(kmem_cache_free, (struct kmem_cache *, cache, void *, object),
       before(take_kmalloc(object); kfree(object); answer(0)));

/*
 * A pool is the core's while it is in use. If the module has functions of its own for it,
 * the objects stay the module's throughout, and the pool only keeps their addresses.
 */

SUPPORT(mempool_kmalloc, mempool_kfree, mempool_alloc_slab, mempool_free_slab);

CALLBACK_TYPE(mempool_alloc, mempool_alloc_t *, (gfp_t, flags, void *, data),
	      principal_is(act_for_caller()));
CALLBACK_TYPE(mempool_free, mempool_free_t *, (void *, object, void *, data),
	      principal_is(act_for_caller()));

/* With labelled slabs a pool of mempool_kmalloc() would forget the exact size. */
static __maybe_unused void *alloc_for_pool(gfp_t flags, void *size)
{
	return __kmalloc_noprof((size_t)size, flags);
}

static __maybe_unused void free_for_pool(void *object, void *size)
{
	kfree(object);
}

static __always_inline void check_pool_functions(mempool_alloc_t **alloc, mempool_free_t **free,
						 void *data)
{
	if (*alloc == mempool_kmalloc && *free == mempool_kfree) {
		*alloc = alloc_for_pool;
		*free = free_for_pool;
	} else if (*alloc == mempool_alloc_slab && *free == mempool_free_slab) {
		check_ref(kmem_cache, data);
	} else {
		require(*alloc && *free, NULL, "a pool has two functions");
		check_call(*alloc);
		check_call(*free);
	}
}

static __maybe_unused bool is_anything(const void *object)
{
	return true;
}

IMPORT(mempool_init_noprof,
       (mempool_t *, pool, int, count, mempool_alloc_t *, alloc, mempool_free_t *, free,
	void *, data),
       before(check_pool_functions(&alloc, &free, data);
	      require(!has_ref(mempool, pool), pool, "it is in use");
	      hold(mempool, pool, is_anything))
       after(if (ret) release(mempool, pool)));

/* It may be called for a pool that was never set up. */
IMPORT(mempool_exit, (mempool_t *, pool),
       before(if (!pool->elements && !has_ref(mempool, pool)) answer(0);
	      check_ref(mempool, pool))
       after(release(mempool, pool)));

IMPORT(mempool_create_node_noprof,
       (int, count, mempool_alloc_t *, alloc, mempool_free_t *, free, void *, data, gfp_t, flags,
	int, node),
       before(check_pool_functions(&alloc, &free, data); check_node(node))
       after(if (ret && !give_ref(made_mempool, ret)) {
		     mempool_destroy(ret);
		     ret = NULL;
	     }));
IMPORT(mempool_destroy, (mempool_t *, pool), before(if (pool) take_ref(made_mempool, pool)));

static __always_inline bool check_pool(mempool_t *pool)
{
	return has_ref(mempool, pool) ||
	       __require_ref(has_ref(made_mempool, pool), KISOLATE_REF_mempool, pool);
}

/* 0 if the objects are the module's own. */
static __always_inline size_t pooled_size(const mempool_t *pool)
{
	if (pool->alloc == alloc_for_pool)
		return (size_t)pool->pool_data;
	return pool->alloc == mempool_alloc_slab ? kmem_cache_size(pool->pool_data) : 0;
}

static __always_inline void *give_pooled(mempool_t *pool, void *object, gfp_t flags)
{
	const size_t size = pooled_size(pool);

	if (!object || !size)
		return object;
	if (gfpflags_allow_blocking(flags)) {
		insist(give_allocation(kmalloc, object, size, flags));
	} else if (!give_allocation(kmalloc, object, size, flags)) {
		mempool_free(object, pool);
		return NULL;
	}
	return object;
}

static __always_inline void take_pooled(mempool_t *pool, void *object)
{
	if (!object || !pooled_size(pool) || !take_allocation(KISOLATE_REF_kmalloc, object))
		return;
	require(pool->alloc == alloc_for_pool ? kisolate_size_of(object) >= pooled_size(pool) :
						kisolate_cache_of(object, NULL) == pool->pool_data,
		object, "it does not fit the pool");
}

IMPORT(mempool_alloc_noprof, (mempool_t *, pool, gfp_t, flags),
       before(check_pool(pool))
       after(ret = give_pooled(pool, ret, flags)));
IMPORT(mempool_free, (void *, object, mempool_t *, pool),
       before(if (check_pool(pool)) take_pooled(pool, object)));
