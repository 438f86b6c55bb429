/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The allocators. An object comes with WRITE for the bytes asked for, and a REF to free it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

DATA(kmalloc_caches, random_kmalloc_seed, page_offset_base, vmemmap_base, phys_base, numa_node,
     hugetlb_optimize_vmemmap_key, devmap_managed_key);
HARMLESS(is_vmalloc_addr, __phys_addr, __virt_addr_valid, dump_page);

static __always_inline void *give_kmalloc(void *object, size_t size, gfp_t flags)
{
	if (ZERO_OR_NULL_PTR(object) || give_object(kmalloc, object, size, flags))
		return object;
	kfree(object);
	return NULL;
}

static __always_inline void *give_vmalloc(void *area, size_t size)
{
	if (!area || give_object(vmalloc, area, size, GFP_KERNEL))
		return area;
	vfree(area);
	return NULL;
}

/* Nobody may write it from now on, though the allocator may free it only later. */
static __always_inline void take_memory(const void *start, size_t size)
{
	kisolate_check_none_held(start, size);
	kisolate_forget(start, size);
}

/* A free that is refused leaves the object as it was. */
static __always_inline void take_allocation(enum kisolate_ref type, const void *object)
{
	size_t size;

	if (!__require_ref(kisolate_has_ref(__me(), type, (unsigned long)object), type, object))
		return;

	size = kisolate_size_of(object);
	kisolate_check_none_held(object, size);
	if (__require_ref(kisolate_take_ref(__me(), type, (unsigned long)object), type, object))
		kisolate_forget(object, size);
}

IMPORT(__kmalloc_noprof, (size_t, size, gfp_t, flags),
       after(ret = give_kmalloc(ret, size, flags)));
IMPORT(__kmalloc_large_noprof, (size_t, size, gfp_t, flags),
       after(ret = give_kmalloc(ret, size, flags)));

/* The module picked the cache, and nothing says that it fits the size. */
IMPORT(__kmalloc_cache_noprof, (struct kmem_cache *, cache, gfp_t, flags, size_t, size),
       before(answer(__kmalloc_noprof(size, flags)))
       after(ret = give_kmalloc(ret, size, flags)));

IMPORT(kfree, (const void *, object),
       before(if (!ZERO_OR_NULL_PTR(object)) take_allocation(KISOLATE_REF_kmalloc, object)));

IMPORT(vmalloc_noprof, (unsigned long, size), after(ret = give_vmalloc(ret, size)));
IMPORT(vzalloc_noprof, (unsigned long, size), after(ret = give_vmalloc(ret, size)));
IMPORT(vfree, (const void *, area), before(if (area) take_allocation(KISOLATE_REF_vmalloc, area)));

/* The principal has the only reference, and put_page() drops that in line. */
static __always_inline bool give_page(struct page *page, gfp_t flags)
{
	return kisolate_give_object(__me(), page_address(page), page_size(page), KISOLATE_NO_REF,
				    flags) &&
	       kisolate_give_write(__me(), FIELD(page->_refcount), flags) && give_ref(page, page);
}

static __always_inline bool take_page(struct page *page, bool is_in_use)
{
	if (!take_ref(page, page))
		return false;
	kisolate_forget(page, sizeof(*page));
	take_memory(page_address(page), page_size(page));
	return require(is_in_use ? page_ref_count(page) > 0 : !page_ref_count(page), page,
		       "its reference count is wrong");
}

static __always_inline struct page *give_new_page(struct page *page, gfp_t flags)
{
	if (!page || give_page(page, flags))
		return page;
	__free_pages(page, compound_order(page));
	return NULL;
}

#define check_page_request(flags, order) \
	require(!(order) || (flags) & __GFP_COMP, NULL, "several pages come as a compound page")

IMPORT(__alloc_pages_noprof, (gfp_t, flags, unsigned int, order, int, node, nodemask_t *, nodes),
       before(check_page_request(flags, order);
	      require(node >= 0 && node < MAX_NUMNODES, NULL, "there is no such node"))
       after(ret = give_new_page(ret, flags)));

#ifdef CONFIG_NUMA
IMPORT(alloc_pages_noprof, (gfp_t, flags, unsigned int, order),
       before(check_page_request(flags, order))
       after(ret = give_new_page(ret, flags)));
#endif

IMPORT(__folio_put, (struct folio *, folio), before(take_page(&folio->page, false)));

#if defined(CONFIG_ZONE_DEVICE) && defined(CONFIG_FS_DAX)
/* put_page() calls this for device memory, which no contract hands out. */
IMPORT(__put_devmap_managed_folio_refs, (struct folio *, folio, int, references),
       before(check_ref(page, &folio->page)));
#endif
