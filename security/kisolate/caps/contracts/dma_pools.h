/* SPDX-License-Identifier: GPL-2.0 */
/*
 * DMA pools. A block is writable while it is allocated, and goes back to its own pool.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

/* A pool does not tell the size of its blocks, so the module gets this in its place. */
struct sized_pool {
	struct dma_pool *pool;
	size_t size;
};

static __always_inline struct dma_pool *give_dma_pool(struct dma_pool *pool, size_t size)
{
	struct sized_pool *sized = pool ? kmalloc(sizeof(*sized), GFP_KERNEL) : NULL;

	if (sized) {
		*sized = (struct sized_pool){ pool, size };
		if (give_ref(dma_pool, sized))
			return (struct dma_pool *)sized;
	}
	kfree(sized);
	dma_pool_destroy(pool);
	return NULL;
}

static __always_inline void destroy_sized_pool(struct sized_pool *sized)
{
	if (sized) {
		take_ref(dma_pool, sized);
		dma_pool_destroy(sized->pool);
		kfree(sized);
	}
}

/* The blocks of a page stay together, so their REFs share a page of the shadow. */
static __always_inline void *dma_block(const struct sized_pool *sized, const void *block)
{
	return kisolate_in_space(KISOLATE_SPACE_DMA_BUFFERS,
				 (unsigned long)block +
				 ((unsigned long)sized * GOLDEN_RATIO_64 >> 8 & PAGE_MASK));
}

static __always_inline void *alloc_dma_block(struct sized_pool *sized, gfp_t flags,
					     dma_addr_t *result)
{
	dma_addr_t address;
	void *block = dma_pool_alloc(sized->pool, flags, &address);

	if (!block)
		return NULL;
	if (kisolate_give_object(__me(), block, sized->size, KISOLATE_NO_REF, flags) &&
	    give_ref(dma_block, dma_block(sized, block))) {
		*result = address;
		return block;
	}
	kisolate_forget(block, sized->size);
	dma_pool_free(sized->pool, block, address);
	return NULL;
}

/* A free block has the pool's link in it. One that is all writable has no part that is held. */
static __always_inline void free_dma_block(struct sized_pool *sized, void *block,
					   dma_addr_t address)
{
	if (__require_ref(try_take_ref(dma_block, dma_block(sized, block)),
			  KISOLATE_REF_dma_block, block) &&
	    require(kisolate_has_write(__me(), block, sized->size), block,
		    "the core still holds a part of it"))
		kisolate_forget(block, sized->size);
	dma_pool_free(sized->pool, block, address);
}

IMPORT(dma_pool_create,
       (const char *, name, struct device *, dev, size_t, size, size_t, align, size_t, boundary),
       before(check_ref(device, dev))
       after(ret = give_dma_pool(ret, size)));
IMPORT(dma_pool_destroy, (struct dma_pool *, pool),
       before(destroy_sized_pool((void *)pool); answer(0)));
IMPORT(dma_pool_alloc, (struct dma_pool *, pool, gfp_t, flags, dma_addr_t *, address),
       before(check_ref(dma_pool, pool); check_object(address);
	      answer(alloc_dma_block((void *)pool, flags, address))));
IMPORT(dma_pool_free, (struct dma_pool *, pool, void *, block, dma_addr_t, address),
       before(check_ref(dma_pool, pool); free_dma_block((void *)pool, block, address); answer(0)));
