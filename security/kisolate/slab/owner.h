/* SPDX-License-Identifier: GPL-2.0 */
/* The owner of a set of kmalloc caches. */
#ifndef _KISOLATE_SLAB_OWNER_H
#define _KISOLATE_SLAB_OWNER_H

#include <kisolate/pd.h>
#include <linux/irq_work.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "../../../mm/slab.h"
#include "pool.h"

struct kisolate_domain;
struct kisolate_memory;
struct load_info;
struct seq_file;

/*
 * An owner's table has the rows of kmalloc_caches[]. With SLAB_BUCKETS it has
 * one more, to keep what memdup_user() copies apart, as the core does.
 * Then come the high, low and secret objects of <kisolate/pd.h>, which have records.
 */
#define KISOLATE_SLAB_USER_ROW	NR_KMALLOC_TYPES
#define KISOLATE_SLAB_PD_ROW	(NR_KMALLOC_TYPES + IS_ENABLED(CONFIG_SLAB_BUCKETS))
#define KISOLATE_SLAB_ROWS	(KISOLATE_SLAB_PD_ROW + KISOLATE_SECRET + 1)
#define KISOLATE_RECORD_SIZE	16
#define KISOLATE_SLAB_COLUMNS	(KMALLOC_SHIFT_HIGH + 1)
#define KISOLATE_SLAB_SLOTS	(KISOLATE_SLAB_ROWS * KISOLATE_SLAB_COLUMNS)

/**
 * struct kisolate_owner - A module's caches. They stay until they are empty.
 * @slots: row by row, a cache or, until one is needed, a placeholder
 * @mirror: the loaded module's copy of @slots, or NULL; under slab_mutex
 * @wanted: slots to fill once sleeping is possible
 * @drained: slots whose caches were empty at the reaper's last look
 * @page_bytes: memory that it has in whole pages
 * @kick: queues @fill from any context
 * @fill: fills the slots in @wanted
 * @node: in the list of all owners
 * @pool: the pages of its slabs
 * @secrets: those of its secrets, which have another key
 * @domain: its module's, if that is loaded
 * @parent: the domain that it has chosen as that, or NULL
 * @grants: its entry points
 * @id: the number that its module has, or had last
 * @id_twice: that as both the allocator and the sender, for a record
 * @rcu: for freeing
 * @name: the module's name
 */
struct kisolate_owner {
	struct kmem_cache *slots[KISOLATE_SLAB_SLOTS];
	struct kmem_cache **mirror;
	DECLARE_BITMAP(wanted, KISOLATE_SLAB_SLOTS);
	DECLARE_BITMAP(drained, KISOLATE_SLAB_SLOTS);
	atomic_long_t page_bytes;
	struct irq_work kick;
	struct work_struct fill;
	struct list_head node;
	struct kisolate_pool pool;
	struct kisolate_pool secrets;
	struct kisolate_domain *domain;
	struct kisolate_owner *parent;
	struct list_head grants;
	int id;
	u32 id_twice;
	struct rcu_head rcu;
	char name[MODULE_NAME_LEN];
};

/* Allocated at this size, an owner is aligned to it, so a slot leads to its owner. */
#define KISOLATE_OWNER_SIZE roundup_pow_of_two(sizeof(struct kisolate_owner))

static inline struct kisolate_owner *kisolate_slot_owner(struct kmem_cache **slot)
{
	return PTR_ALIGN_DOWN((void *)slot, KISOLATE_OWNER_SIZE);
}

/* A placeholder is its slot's address, made odd. */
static inline struct kmem_cache *kisolate_placeholder(struct kmem_cache **slot)
{
	return (void *)slot + 1;
}

static __always_inline bool kisolate_is_placeholder(const struct kmem_cache *cache)
{
	return (unsigned long)cache & 1;
}

static __always_inline struct kmem_cache **kisolate_placeholder_slot(struct kmem_cache *cache)
{
	return (void *)cache - 1;
}

/* The slot for @size, which is from 1 to KMALLOC_MAX_CACHE_SIZE. */
static __always_inline struct kmem_cache **kisolate_slot(struct kisolate_owner *owner,
							 unsigned int row, size_t size)
{
	const unsigned int column = size <= 192 ? kmalloc_size_index[size_index_elem(size)] :
						  fls(size - 1);

	return &owner->slots[row * KISOLATE_SLAB_COLUMNS + column];
}

static inline struct kisolate_pool *kisolate_pool_for(struct kisolate_owner *owner,
						      enum kisolate_integrity integrity)
{
	return integrity == KISOLATE_SECRET ? &owner->secrets : &owner->pool;
}

/* alloc.c */

/**
 * struct kisolate_lender - A call from a module to a helper that allocates for it.
 * @owner: the module's caches
 * @caller: the call site, for slub_debug and RANDOM_KMALLOC_CACHES
 * @user_data: the object will hold bytes from user space
 * @outer: the call that this one interrupted, or NULL
 */
struct kisolate_lender {
	struct kisolate_owner *owner;
	unsigned long caller;
	bool user_data;
	struct kisolate_lender *outer;
};

void *kisolate_alloc_slot(struct kmem_cache **slot, size_t size, gfp_t flags, int node,
			  unsigned long caller);
void *kisolate_alloc_pages(struct kisolate_owner *owner, size_t size, gfp_t flags, int node);
struct kisolate_owner *kisolate_large_kmalloc_owner(const struct folio *folio);
void *kisolate_alloc_in_row(struct kisolate_owner *owner, unsigned int row, size_t size,
			    gfp_t flags, int node, unsigned long caller);

/* bind.c */

void kisolate_slab_layout(const struct load_info *info);
int kisolate_slab_bind(struct kisolate_domain *domain, const struct load_info *info);

/* caches.c */

void kisolate_caches_init(struct kisolate_owner *owner);
struct kmem_cache *kisolate_cache_create(struct kmem_cache **slot);
void kisolate_cache_request(struct kmem_cache **slot, bool may_wait);
void kisolate_cache_label(struct kmem_cache *cache, struct kisolate_owner *owner);
void kisolate_caches_set_mirror(struct kisolate_owner *owner, struct kmem_cache **mirror);
bool kisolate_caches_mark_drained(struct kisolate_owner *owner);
bool kisolate_caches_destroy_drained(struct kisolate_owner *owner);
void kisolate_caches_count(struct kisolate_owner *owner, struct kisolate_memory *memory);
void kisolate_caches_show(struct kisolate_owner *owner, struct seq_file *seq);
bool kisolate_has_caches(const struct kisolate_owner *owner);

/* owner.c */

struct kisolate_owner *kisolate_owner_create(const char *name, unsigned int key);
void kisolate_owner_destroy(struct kisolate_owner *owner);

/* Gives a domain its owner, unless it has it. */
int kisolate_owner_attach(struct kisolate_domain *domain);
void kisolate_owner_detach(struct kisolate_domain *domain);

/* slub.h, compiled into the allocator */

void *kisolate_kmalloc(size_t size, gfp_t flags, struct kisolate_owner *owner);
void *kisolate_alloc(struct kisolate_owner *owner, size_t size, gfp_t flags, int node,
		     unsigned long caller);
void *kisolate_kmalloc_cache(struct kmem_cache *cache, gfp_t flags, size_t size);
void *kisolate_slub_alloc(struct kmem_cache *cache, size_t size, gfp_t flags, int node,
			  unsigned long caller);
void kisolate_slub_flush(struct kmem_cache *cache);

#endif /* _KISOLATE_SLAB_OWNER_H */
