// SPDX-License-Identifier: GPL-2.0
/* The files "objects", "entries" and "parent" of a domain. */

#include <linux/seq_file.h>

#include "caps/labelled.h"
#include "core/fs.h"
#include "object.h"

#define MAX_LISTED 10000

static const char *const integrity_names[] = {
	[KISOLATE_HIGH]		= "high",
	[KISOLATE_LOW]		= "low",
	[KISOLATE_SECRET]	= "secret",
	[KISOLATE_SHARED]	= "shared",
};

static void print_object(struct seq_file *seq, const void *address, unsigned long *count)
{
	const struct kisolate_owner *allocator;
	struct kisolate_object object;
	struct kisolate_place place;

	guard(rcu)();
	if (!kisolate_find_object(address, &place) || place.base != address ||
	    ++*count > MAX_LISTED)
		return;

	kisolate_describe(&place, &object);
	allocator = kisolate_owner_by_id(object.allocator);
	seq_printf(seq, "object %p %zu %s %s %u %s\n", place.base, object.size,
		   integrity_names[object.integrity], allocator ? allocator->name : "(unloaded)",
		   object.age_ms, object.type);
}

/* A pool's pages stay its own meanwhile, and the registry copes with any change in them. */
static void print_folio(struct seq_file *seq, struct folio *folio, unsigned long *count)
{
	void *first = folio_address(folio);
	unsigned int objects = 1, stride = 0;

	scoped_guard(rcu) {
		struct kmem_cache *cache = kisolate_cache_of_folio(folio);

		if (cache) {
			first = fixup_red_left(cache, first);
			objects = cache->kisolate_pd ? folio_slab(folio)->objects : 0;
			stride = cache->size;
		}
	}
	for (unsigned int i = 0; i < objects; i++)
		print_object(seq, first + i * stride, count);
}

static void print_pool(struct seq_file *seq, struct kisolate_pool *pool, unsigned long *count)
{
	guard(mutex)(&kisolate_pools_lock);
	kisolate_for_each_window(window, pool) {
		unsigned long used = READ_ONCE(window->used), bit;

		for_each_set_bit(bit, &used, BITS_PER_LONG) {
			struct page *page = pfn_to_page(window->pfn + bit);

			if (!PageTail(page))
				print_folio(seq, (struct folio *)page, count);
		}
		cond_resched();
	}
}

static void print_objects(struct kisolate_domain *domain, struct seq_file *seq)
{
	unsigned long count = 0;

	if (!domain->slab)
		return;

	print_pool(seq, &domain->slab->pool, &count);
	print_pool(seq, &domain->slab->secrets, &count);
	if (count > MAX_LISTED)
		seq_printf(seq, "more %lu\n", count - MAX_LISTED);
	kisolate_caches_show(domain->slab, seq);
}

static int objects_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_objects);
}

static void print_entries(struct kisolate_domain *domain, struct seq_file *seq)
{
	if (domain->slab)
		kisolate_show_entries(domain->slab, seq);
	kisolate_caps_show_gates(domain, seq);
}

static int entries_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_entries);
}

static void print_parent(struct kisolate_domain *domain, struct seq_file *seq)
{
	const struct kisolate_owner *parent = domain->slab ? READ_ONCE(domain->slab->parent) : NULL;

	seq_printf(seq, "%s\n", (parent ?: kisolate_kernel_owner)->name);
}

static int parent_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_parent);
}

int kisolate_labels_add_files(struct kisolate_domain *domain)
{
	return kisolate_fs_add_file(domain->dir, "objects", objects_show) ?:
	       kisolate_fs_add_file(domain->dir, "entries", entries_show) ?:
	       kisolate_fs_add_file(domain->dir, "parent", parent_show);
}
