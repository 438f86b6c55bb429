// SPDX-License-Identifier: GPL-2.0
/* Faults with slab caches, memory pools and the allocators that copy. */

#include <linux/mempool.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "sample.h"

#define SIZE 40

static void poke(char *object, size_t offset)
{
	WRITE_ONCE(HIDDEN(object)[offset], 1);
}

static struct kmem_cache *new_cache(void (*constructor)(void *object))
{
	static int number;
	char name[32];

	/* A planted fault leaves its cache behind. */
	snprintf(name, sizeof(name), "kisolate_sample_%d", number++);
	return kmem_cache_create(name, SIZE, 0, 0, constructor);
}

static bool cache_overflow(bool planted)
{
	struct kmem_cache *cache = new_cache(NULL);
	char *object = kmem_cache_alloc(cache, GFP_KERNEL);

	poke(object, SIZE - !planted);
	kmem_cache_free(cache, object);
	kmem_cache_destroy(cache);
	return true;
}

static bool cache_after_free(bool planted)
{
	struct kmem_cache *cache = new_cache(NULL);
	char *object = kmem_cache_alloc(cache, GFP_KERNEL);

	kmem_cache_free(cache, object);
	if (planted)
		poke(object, 0);
	kmem_cache_destroy(cache);
	return true;
}

static bool cache_of_another(bool planted)
{
	struct kmem_cache *cache = planted ? (void *)&host_data : new_cache(NULL);

	kfree(kmem_cache_alloc(cache, GFP_KERNEL));
	kmem_cache_destroy(cache);
	return true;
}

static bool cache_constructor(bool planted)
{
	kmem_cache_destroy(new_cache(planted ? (void *)host_own_hook.function : NULL));
	return true;
}

static bool pool_overflow(bool planted)
{
	mempool_t *pool = mempool_create_kmalloc_pool(1, SIZE);
	char *object = mempool_alloc(pool, GFP_KERNEL);

	poke(object, SIZE - !planted);
	mempool_free(object, pool);
	mempool_destroy(pool);
	return true;
}

/* It goes to the pool's reserve, so no allocator sees it. */
static bool pool_after_free(bool planted)
{
	mempool_t *pool = mempool_create_kmalloc_pool(1, SIZE);
	char *object = mempool_alloc(pool, GFP_KERNEL);

	host_drain_pool(pool);
	mempool_free(object, pool);
	if (planted)
		poke(object, 0);
	mempool_destroy(pool);
	return true;
}

static bool pool_misfit(bool planted)
{
	struct kmem_cache *cache = new_cache(NULL);
	mempool_t *pool = mempool_create_slab_pool(1, cache);

	mempool_free(planted ? kmalloc(SIZE, GFP_KERNEL) : mempool_alloc(pool, GFP_KERNEL), pool);
	mempool_destroy(pool);
	kmem_cache_destroy(cache);
	return true;
}

static bool pool_function(bool planted)
{
	mempool_alloc_t *alloc = planted ? (void *)host_own_hook.function : (void *)mempool_kmalloc;

	mempool_destroy(mempool_create(1, alloc, mempool_kfree, (void *)SIZE));
	return true;
}

static void *own_alloc(gfp_t flags, void *count)
{
	++*(int *)count;
	return kmalloc(SIZE, flags);
}

static void own_free(void *object, void *count)
{
	--*(int *)count;
	kfree(object);
}

static bool pool_content(bool planted)
{
	static int count;
	mempool_t *pool = kzalloc(sizeof(*pool), GFP_KERNEL);

	count = 0;
	mempool_exit(pool);
	if (mempool_init(pool, 2, own_alloc, own_free, &count) || count != 2)
		return false;
	if (planted)
		WRITE_ONCE(pool->pool_data, &host_data);
	mempool_exit(pool);
	WRITE_ONCE(pool->pool_data, NULL);
	kfree(pool);
	return !count;
}

static bool duplicate_overflow(bool planted)
{
	char *copy = kstrdup(HIDDEN(&"four"[0]), GFP_KERNEL);

	poke(copy, 4 + planted);
	kfree(copy);
	return true;
}

static bool after_moving(bool planted)
{
	char *old = kmemdup("text", 5, GFP_KERNEL), *new = krealloc(old, 8, GFP_KERNEL);
	const bool is_same = !strcmp(new, "text");

	poke(planted ? old : new, 0);
	poke(new, 7);
	kvfree(new);
	return is_same;
}

static bool after_last_reference(bool planted)
{
	char *page = (char *)get_zeroed_page(GFP_KERNEL);

	get_page(virt_to_page(page));
	free_page((unsigned long)page);
	poke(page, 0);
	free_page((unsigned long)page);
	if (planted)
		poke(page, 0);
	return true;
}

const struct sample_case pool_cases[] = {
	SAMPLE_CASE(cache_overflow),
	SAMPLE_CASE(cache_after_free),
	SAMPLE_CASE(cache_of_another),
	SAMPLE_CASE(cache_constructor),
	SAMPLE_CASE(pool_overflow),
	SAMPLE_CASE(pool_after_free),
	SAMPLE_CASE(pool_misfit),
	SAMPLE_CASE(pool_function),
	SAMPLE_CASE(pool_content),
	SAMPLE_CASE(duplicate_overflow),
	SAMPLE_CASE(after_moving),
	SAMPLE_CASE(after_last_reference),
	{}
};
