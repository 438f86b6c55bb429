// SPDX-License-Identifier: GPL-2.0
/*
 * A pool hands out only pages whose neighbours it holds too, and keeps those for as long as
 * they are neighbours. Pages that are not handed out have no reference, like free ones.
 */

#include <linux/kasan.h>
#include <linux/mm.h>
#include <linux/page_owner.h>
#include <linux/slab.h>

#include "../../../mm/internal.h"
#include "pks/keys.h"
#include "pool.h"

#define WINDOW_PAGES	BIT(KISOLATE_WINDOW_ORDER)

/* Smaller blocks come off the per-CPU lists, where the core's freed slabs lie. */
#define FRESH_ORDER	(PAGE_ALLOC_COSTLY_ORDER + 1)

/* How many windows of the wrong zone or node a search passes in each list. */
#define MAX_MISFITS	8

LIST_HEAD(kisolate_pools);
/* Covers the list, and keeps every window in its tree. */
DEFINE_MUTEX(kisolate_pools_lock);

static u64 run_at(unsigned long pfn, unsigned int order)
{
	return GENMASK_ULL(BIT(order) - 1, 0) << pfn % WINDOW_PAGES;
}

static u64 spare(const struct kisolate_window *window)
{
	return window->held & ~(window->used | window->used << 1 | window->used >> 1);
}

/* A bit for each page at which a run of @order can start. */
static u64 places(const struct kisolate_window *window, unsigned int order)
{
	u64 fits = window->held & ~window->used & window->held << 1 & window->held >> 1;

	for (unsigned int half = 1; half < BIT(order); half *= 2)
		fits &= fits >> half;
	return fits & U64_MAX / (BIT_ULL(BIT(order)) - 1);
}

static void set_masks(struct kisolate_pool *pool, struct kisolate_window *window, u64 held,
		      u64 used)
{
	int order = KISOLATE_POOL_MAX_ORDER;

	pool->nr_held += (long)hweight64(held) - hweight64(window->held);
	pool->nr_used += (long)hweight64(used) - hweight64(window->used);
	pool->nr_spare -= hweight64(spare(window));
	window->held = held;
	window->used = used;
	window->idle &= held & ~used;
	window->unkeyed &= held;
	pool->nr_spare += hweight64(spare(window));

	while (order >= 0 && !places(window, order))
		order--;
	list_del_init(&window->open);
	if (order >= 0)
		list_add(&window->open, &pool->open[order]);
}

static int compare_pfn(const void *pfn, const struct rb_node *node)
{
	const unsigned long wanted = round_down((unsigned long)pfn, WINDOW_PAGES);
	const unsigned long first = rb_entry(node, struct kisolate_window, node)->pfn;

	return (wanted > first) - (wanted < first);
}

static int compare_windows(struct rb_node *fresh, const struct rb_node *node)
{
	return compare_pfn((void *)rb_entry(fresh, struct kisolate_window, node)->pfn, node);
}

static bool suits(const struct kisolate_window *window, gfp_t flags, int node)
{
	const struct page *page = pfn_to_page(window->pfn + __ffs64(window->held));

	return page_zonenum(page) <= gfp_zone(flags) &&
	       window->reclaimable == !!(flags & __GFP_RECLAIMABLE) &&
	       page_to_nid(page) == (node == NUMA_NO_NODE ? numa_mem_id() : node);
}

static struct kisolate_window *find_room(struct kisolate_pool *pool, unsigned int order,
					 gfp_t flags, int node)
{
	for (; order <= KISOLATE_POOL_MAX_ORDER; order++) {
		struct kisolate_window *window;
		unsigned int misfits = 0;

		list_for_each_entry(window, &pool->open[order], open) {
			if (suits(window, flags, node))
				return window;
			if (++misfits == MAX_MISFITS)
				break;
		}
	}
	return NULL;
}

/* Under the lock, so that one who goes through the used pages finds whole folios. */
static struct page *carve(struct kisolate_pool *pool, struct kisolate_window *window,
			  unsigned int order)
{
	const unsigned long pfn = window->pfn + __ffs64(places(window, order));
	struct page *page = pfn_to_page(pfn);

	set_masks(pool, window, window->held, window->used | run_at(pfn, order));
	if (order)
		prep_compound_page(page, order);
	clear_page_pfmemalloc(page);
	set_page_refcounted(page);
	return page;
}

static struct page *alloc_frozen(unsigned int order, gfp_t flags, int node)
{
	for (;;) {
		struct page *block = node == NUMA_NO_NODE ? alloc_pages(flags, order) :
							    __alloc_pages_node(node, flags, order);

		if (!block)
			return NULL;
		if (page_ref_freeze(block, 1)) {
			split_page_owner(block, order, 0);
			pgalloc_tag_split(page_folio(block), order, 0);
			return block;
		}
		/* A lockless lookup has a reference for a moment. */
		__free_pages(block, order);
	}
}

/* A large block shares its two guards among many slabs, but is worth no reclaim. */
static struct page *fetch_block(unsigned int *order, gfp_t flags, int node)
{
	const unsigned int least = *order + 2;
	struct page *block;

	*order = clamp_t(unsigned int, least + 1, FRESH_ORDER, KISOLATE_WINDOW_ORDER);
	block = alloc_frozen(*order, (flags | __GFP_NOWARN | __GFP_NOMEMALLOC) & ~__GFP_RECLAIM,
			     node);
	if (block)
		return block;

	*order = least;
	if (least > PAGE_ALLOC_COSTLY_ORDER && !(flags & __GFP_NORETRY))
		flags |= __GFP_RETRY_MAYFAIL;
	return alloc_frozen(least, flags, node);
}

static void release_page(unsigned long pfn)
{
	struct page *page = pfn_to_page(pfn);

	kisolate_unkey_page(page_address(page));
	set_page_refcounted(page);
	__free_page(page);
}

static struct page *take_fresh(struct kisolate_pool *pool, unsigned int order, gfp_t flags,
			       int node, bool may_wait)
{
	const unsigned int key = READ_ONCE(pool->key);
	struct kisolate_window *fresh __free(kfree) = NULL, *window;
	unsigned int block_order = order;
	struct page *block, *page;
	struct rb_node *known;
	bool keyed;
	u64 pages;

	fresh = kzalloc(sizeof(*fresh), flags & GFP_RECLAIM_MASK);
	block = fresh ? fetch_block(&block_order, flags, node) : NULL;
	if (!block)
		return NULL;

	keyed = kisolate_key_fresh_pages(page_address(block), BIT(block_order), key, may_wait);
	if (!keyed && may_wait) {
		for (unsigned int i = 0; i < BIT(block_order); i++)
			release_page(page_to_pfn(block) + i);
		return NULL;
	}

	pages = run_at(page_to_pfn(block), block_order);
	fresh->pfn = round_down(page_to_pfn(block), WINDOW_PAGES);
	fresh->reclaimable = flags & __GFP_RECLAIMABLE;
	INIT_LIST_HEAD(&fresh->open);

	scoped_guard(raw_spinlock_irqsave, &pool->lock) {
		const bool from_reserves = page_is_pfmemalloc(block);

		known = rb_find_add(&fresh->node, &pool->windows, compare_windows);
		window = known ? rb_entry(known, struct kisolate_window, node) : no_free_ptr(fresh);
		set_masks(pool, window, window->held | pages, window->used);
		keyed = keyed && key == pool->key;
		if (!keyed)
			window->unkeyed |= pages;

		page = carve(pool, window, order);
		if (from_reserves)
			set_page_pfmemalloc(page);
	}
	if (!keyed)
		kisolate_request_keying();
	kisolate_start_ageing();
	return page;
}

static void clear_pages(struct page *page, unsigned int order)
{
	for (unsigned int i = 0; i < BIT(order); i++)
		clear_page(page_address(page + i));
}

struct folio *kisolate_pool_take(struct kisolate_pool *pool, unsigned int order, gfp_t flags,
				 int node, bool may_wait)
{
	/* The page allocator does not promise this much for blocks. */
	const gfp_t for_block = flags & ~(__GFP_COMP | __GFP_ZERO | __GFP_ACCOUNT | __GFP_NOFAIL);
	struct page *page = NULL;

	scoped_guard(raw_spinlock_irqsave, &pool->lock) {
		struct kisolate_window *window = find_room(pool, order, flags, node);

		if (window)
			page = carve(pool, window, order);
	}

	while (!page && !(page = take_fresh(pool, order, for_block, node, may_wait))) {
		if (!(flags & __GFP_NOFAIL) || !gfpflags_allow_blocking(flags))
			return NULL;
		memalloc_retry_wait(flags);
	}

	kasan_unpoison_pages(page, order, false);
	if (want_init_on_alloc(flags))
		clear_pages(page, order);
	return page_folio(page);
}

/* Undoes carve(), unless someone still has a reference. */
static void recycle(struct kisolate_pool *pool, struct kisolate_window *window, struct page *page)
{
	const unsigned long pfn = page_to_pfn(page);
	const unsigned int order = compound_order(page);

	window->stuck |= run_at(pfn, 0);
	if (!page_ref_freeze(page, 1))
		return;
	window->stuck &= ~run_at(pfn, 0);

	if (want_init_on_free())
		clear_pages(page, order);
	kasan_poison_pages(page, order, false);
	if (order) {
		page[1].flags &= ~PAGE_FLAGS_SECOND;
		__folio_clear_head((struct folio *)page);
	}
	for (unsigned int i = 0; i < BIT(order); i++) {
		clear_compound_head(page + i);
		page[i].mapping = NULL;
		page[i].index = 0;
		set_page_private(page + i, 0);
		if (kisolate_lacks_key(page_address(page + i), pool->key)) {
			window->unkeyed |= run_at(pfn + i, 0);
			kisolate_request_keying();
		}
	}
	set_masks(pool, window, window->held, window->used & ~run_at(pfn, order));
}

bool kisolate_pool_put(struct kisolate_pool *pool, struct folio *folio)
{
	const unsigned long pfn = folio_pfn(folio);
	struct kisolate_window *window;
	unsigned long flags;
	bool is_ours;

	raw_spin_lock_irqsave(&pool->lock, flags);
	window = rb_entry_safe(rb_find((void *)pfn, &pool->windows, compare_pfn),
			       struct kisolate_window, node);
	is_ours = window && window->used & run_at(pfn, 0);
	if (is_ours)
		recycle(pool, window, &folio->page);
	raw_spin_unlock_irqrestore(&pool->lock, flags);

	kisolate_start_ageing();
	return is_ours;
}

struct kisolate_window *kisolate_pool_next(struct kisolate_pool *pool,
					   struct kisolate_window *window)
{
	struct rb_node *next;

	lockdep_assert_held(&kisolate_pools_lock);

	raw_spin_lock_irq(&pool->lock);
	next = window ? rb_next(&window->node) : rb_first(&pool->windows);
	raw_spin_unlock_irq(&pool->lock);
	return rb_entry_safe(next, struct kisolate_window, node);
}

static unsigned long trim_window(struct kisolate_pool *pool, struct kisolate_window *window,
				 bool may_free, bool only_idle)
{
	const unsigned long pfn = window->pfn;
	unsigned long going = 0, bit;
	bool is_empty;

	scoped_guard(raw_spinlock_irqsave, &pool->lock) {
		unsigned long stuck = window->stuck;

		for_each_set_bit(bit, &stuck, WINDOW_PAGES)
			recycle(pool, window, pfn_to_page(pfn + bit));
		if (window->stuck)
			kisolate_start_ageing();

		if (may_free)
			going = spare(window) & (only_idle ? window->idle : U64_MAX);
		if (going)
			set_masks(pool, window, window->held & ~going, window->used);
		if (only_idle)
			window->idle = window->held & ~window->used;

		is_empty = !window->held;
		if (is_empty)
			rb_erase(&window->node, &pool->windows);
	}

	for_each_set_bit(bit, &going, WINDOW_PAGES)
		release_page(pfn + bit);
	if (is_empty)
		kfree(window);
	return hweight_long(going);
}

unsigned long kisolate_pool_trim(struct kisolate_pool *pool, unsigned long wanted, bool only_idle)
{
	struct kisolate_window *window = kisolate_pool_next(pool, NULL), *next;
	unsigned long freed = 0;

	for (; window && (only_idle || freed < wanted); window = next) {
		next = kisolate_pool_next(pool, window);
		freed += trim_window(pool, window, freed < wanted, only_idle);
		cond_resched();
	}
	return freed;
}

void kisolate_pool_init(struct kisolate_pool *pool, struct kisolate_owner *owner, unsigned int key)
{
	*pool = (struct kisolate_pool){ .owner = owner, .key = key };
	raw_spin_lock_init(&pool->lock);
	for (unsigned int order = 0; order <= KISOLATE_POOL_MAX_ORDER; order++)
		INIT_LIST_HEAD(&pool->open[order]);

	guard(mutex)(&kisolate_pools_lock);
	list_add(&pool->node, &kisolate_pools);
}

void kisolate_pool_remove(struct kisolate_pool *pool)
{
	guard(mutex)(&kisolate_pools_lock);
	kisolate_pool_trim(pool, ULONG_MAX, false);
	list_del(&pool->node);
}
