/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The allocators. An object comes with WRITE for the bytes asked for, and a REF to free it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

DATA(kmalloc_caches, random_kmalloc_seed, page_offset_base, vmemmap_base, phys_base, numa_node,
     hugetlb_optimize_vmemmap_key, devmap_managed_key, nr_node_ids, _totalram_pages,
     empty_zero_page);
HARMLESS(is_vmalloc_addr, __phys_addr, __virt_addr_valid, dump_page);

#define give_allocation(type, start, size, flags) \
	kisolate_give_object(__heir(), start, size, KISOLATE_REF_##type, flags)

static __always_inline void *give_kmalloc(void *object, size_t size, gfp_t flags)
{
	if (ZERO_OR_NULL_PTR(object) || give_allocation(kmalloc, object, size, flags))
		return object;
	if (flags & __GFP_NOFAIL) {
		insist(give_allocation(kmalloc, object, size, flags));
		return object;
	}
	kfree(object);
	return NULL;
}

static __always_inline void *give_vmalloc(void *area, size_t size)
{
	if (!area || give_allocation(vmalloc, area, size, GFP_KERNEL))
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
static __always_inline bool take_allocation(enum kisolate_ref type, const void *object)
{
	const char *name = type == KISOLATE_REF_kmalloc ? "kmalloc" : "vmalloc";
	const unsigned long key = (unsigned long)object;
	size_t size;

	if (!__require_named_ref(__has_ref(type, key), type, name, object))
		return false;

	size = kisolate_size_of(object);
	kisolate_check_none_held(object, size);
	if (!__require_named_ref(__take_ref(type, key), type, name, object))
		return false;
	kisolate_forget(object, size);
	return true;
}

static __always_inline bool take_kmalloc(const void *object)
{
	return ZERO_OR_NULL_PTR(object) || take_allocation(KISOLATE_REF_kmalloc, object);
}

static __always_inline void *give_kvmalloc(void *object, size_t size, gfp_t flags)
{
	return is_vmalloc_addr(object) ? give_vmalloc(object, size) :
					 give_kmalloc(object, size, flags);
}

static __always_inline void check_node(int node)
{
	require(node == NUMA_NO_NODE || (node >= 0 && node < nr_node_ids), NULL,
		"there is no such node");
}

IMPORT(__kmalloc_noprof, (size_t, size, gfp_t, flags),
       after(ret = give_kmalloc(ret, size, flags)));
IMPORT(__kmalloc_large_noprof, (size_t, size, gfp_t, flags),
       after(ret = give_kmalloc(ret, size, flags)));

/* The module picked the cache, and nothing says that it fits the size. */
IMPORT(__kmalloc_cache_noprof, (struct kmem_cache *, cache, gfp_t, flags, size_t, size),
       before(answer(__kmalloc_noprof(size, flags)))
       after(ret = give_kmalloc(ret, size, flags)));

IMPORT(__kmalloc_large_node_noprof, (size_t, size, gfp_t, flags, int, node),
       before(check_node(node))
       after(ret = give_kmalloc(ret, size, flags)));
IMPORT(__kmalloc_cache_node_noprof,
       (struct kmem_cache *, cache, gfp_t, flags, int, node, size_t, size),
       before(check_node(node);
	      answer(__kmalloc_node_noprof(PASS_BUCKET_PARAMS(size, NULL), flags, node)))
       after(ret = give_kmalloc(ret, size, flags)));

/* No contract hands out buckets. */
#ifdef CONFIG_SLAB_BUCKETS
IMPORT(__kmalloc_node_noprof, (size_t, size, kmem_buckets *, buckets, gfp_t, flags, int, node),
       before(check_node(node); buckets = NULL)
       after(ret = give_kmalloc(ret, size, flags)));
IMPORT(__kvmalloc_node_noprof, (size_t, size, kmem_buckets *, buckets, gfp_t, flags, int, node),
       before(check_node(node); buckets = NULL)
       after(ret = give_kvmalloc(ret, size, flags)));
#else
IMPORT(__kmalloc_node_noprof, (size_t, size, gfp_t, flags, int, node),
       before(check_node(node))
       after(ret = give_kmalloc(ret, size, flags)));
IMPORT(__kvmalloc_node_noprof, (size_t, size, gfp_t, flags, int, node),
       before(check_node(node))
       after(ret = give_kvmalloc(ret, size, flags)));
#endif

IMPORT(kmemdup_noprof, (const void *, from, size_t, size, gfp_t, flags),
       after(ret = give_kmalloc(ret, size, flags)));
IMPORT(kmemdup_nul, (const char *, from, size_t, length, gfp_t, flags),
       after(ret = give_kmalloc(ret, length + 1, flags)));
IMPORT(kstrdup, (const char *, from, gfp_t, flags),
       after(if (ret) ret = give_kmalloc(ret, strlen(ret) + 1, flags)));

/* The object always moves, so that a failure leaves the old one as it was. */
static __always_inline void *move_kmalloc(const void *old, size_t size, gfp_t flags)
{
	void *new;

	if (!ZERO_OR_NULL_PTR(old))
		check_ref(kmalloc, old);
	new = give_kmalloc(__kmalloc_noprof(size, flags), size, flags);
	if (new && take_kmalloc(old)) {
		if (size && !ZERO_OR_NULL_PTR(old))
			memcpy(new, old, min(size, kisolate_size_of(old)));
		kfree(old);
	}
	return new;
}

IMPORT(krealloc_noprof, (const void *, object, size_t, size, gfp_t, flags),
       before(answer(move_kmalloc(object, size, flags))));

IMPORT(kfree, (const void *, object), before(take_kmalloc(object)));
IMPORT(kfree_sensitive, (const void *, object), before(take_kmalloc(object)));
IMPORT(kvfree, (const void *, object),
       before(if (is_vmalloc_addr(object))
		      take_allocation(KISOLATE_REF_vmalloc, object);
	      else
		      take_kmalloc(object)));

IMPORT(vmalloc_noprof, (unsigned long, size), after(ret = give_vmalloc(ret, size)));
IMPORT(vzalloc_noprof, (unsigned long, size), after(ret = give_vmalloc(ret, size)));
IMPORT(vfree, (const void *, area), before(if (area) take_allocation(KISOLATE_REF_vmalloc, area)));

/* The principal has the only reference, and put_page() drops that in line. */
static __always_inline bool give_page(struct page *page, gfp_t flags)
{
	const struct kisolate_principal *heir = __heir();

	return kisolate_give_object(heir, page_address(page), page_size(page), KISOLATE_NO_REF,
				    flags) &&
	       kisolate_give_write(heir, FIELD(page->_refcount), flags) &&
	       kisolate_give_ref(heir, __TYPE_AND_KEY(page, page));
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

/* The principal may have taken more references, in line. */
static __always_inline void put_own_page(struct page *page)
{
	if (check_ref(page, page) && put_page_testzero(page) && take_page(page, false))
		__folio_put(page_folio(page));
}

IMPORT(__free_pages, (struct page *, page, unsigned int, order),
       before(put_own_page(page); answer(0)));
IMPORT(free_pages, (unsigned long, address, unsigned int, order),
       before(if (address) put_own_page(virt_to_page((void *)address)); answer(0)));
IMPORT(get_zeroed_page_noprof, (gfp_t, flags),
       after(if (ret && !give_new_page(virt_to_page((void *)ret), flags)) ret = 0));

#if defined(CONFIG_ZONE_DEVICE) && defined(CONFIG_FS_DAX)
/* put_page() calls this for device memory, which no contract hands out. */
IMPORT(__put_devmap_managed_folio_refs, (struct folio *, folio, int, references),
       before(check_ref(page, &folio->page)));
#endif
