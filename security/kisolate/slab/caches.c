// SPDX-License-Identifier: GPL-2.0
/* Creates, counts and destroys an owner's caches. */

#include <linux/cpu.h>
#include <linux/kfence.h>
#include <linux/seq_file.h>
#include <linux/wait_bit.h>

#include "core/features.h"
#include "owner.h"

#ifdef CONFIG_KFENCE
#include "../../../mm/kfence/kfence.h"
#endif

/* What a labelled cache takes over from the core's, slub_debug= settings included. */
#define INHERITED_FLAGS (SLAB_DEBUG_FLAGS | SLAB_FAILSLAB | SLAB_KMALLOC | SLAB_ACCOUNT | \
			 SLAB_RECLAIM_ACCOUNT | SLAB_CACHE_DMA | SLAB_SKIP_KFENCE)

#define CREATE_TIMEOUT (HZ / 2)

static_assert(sizeof_field(struct kmem_cache, kisolate_owner) >= MODULE_NAME_LEN);

/* The row of slot @index if kmalloc_caches[] has none like it, or else 0. */
static unsigned int extra_row(unsigned int index)
{
	const unsigned int row = index / KISOLATE_SLAB_COLUMNS;

	return row >= NR_KMALLOC_TYPES ? row : 0;
}

/* The core's cache that serves what slot @index does. */
static struct kmem_cache *model_of(unsigned int index)
{
	const unsigned int row = index / KISOLATE_SLAB_COLUMNS;
	const unsigned int column = index % KISOLATE_SLAB_COLUMNS;

	return kmalloc_caches[extra_row(index) ? KMALLOC_NORMAL : row][column];
}

static void set_slot(struct kisolate_owner *owner, unsigned int index, struct kmem_cache *cache)
{
	lockdep_assert_held(&slab_mutex);

	/* Allocations read these without a lock, and must find a finished cache. */
	smp_store_release(&owner->slots[index], cache);
	if (owner->mirror && !extra_row(index))
		/* Likewise. */
		smp_store_release(&owner->mirror[index], cache);
}

void kisolate_cache_label(struct kmem_cache *cache, struct kisolate_owner *owner)
{
	if (owner->id != KISOLATE_PD_KERNEL)
		strscpy(cache->kisolate_owner, owner->name);
	cache->kisolate_pool = kisolate_pool_for(owner, cache->kisolate_integrity);
}

/* kmem_cache_create() refuses SLAB_KMALLOC, which slub_debug needs to see the asked size. */
static struct kmem_cache *create(char *name, unsigned int size, struct kmem_cache_args *args,
				 slab_flags_t flags)
{
	struct kmem_cache *cache = kmem_cache_zalloc(kmem_cache, GFP_KERNEL);

	if (!cache || !name ||
	    do_kmem_cache_create(cache, name, size, args, flags | SLAB_NO_MERGE)) {
		kfree(cache);
		kfree(name);
		return NULL;
	}
	cache->refcount = 1;
	list_add(&cache->list, &slab_caches);
	return cache;
}

static struct kmem_cache *clone_model(const struct kisolate_owner *owner, unsigned int index)
{
	const struct kmem_cache *model = model_of(index);
	struct kmem_cache_args args = { .align = model->align, .usersize = model->object_size };
	char *name;

	if (extra_row(index))
		name = kasprintf(GFP_KERNEL, "memdup_user-%u@%s", model->object_size, owner->name);
	else
		name = kasprintf(GFP_KERNEL, "%s@%s", model->name, owner->name);
	return create(name, model->object_size, &args, model->flags & INHERITED_FLAGS);
}

/* A record follows each object. KFENCE would move it from its pool, and so from its key. */
static struct kmem_cache *create_with_records(struct kisolate_owner *owner, unsigned int index)
{
	static const char *const names[] = { "high", "low", "secret" };
	const enum kisolate_integrity integrity = extra_row(index) - KISOLATE_SLAB_PD_ROW;
	const unsigned int size = model_of(index)->object_size;
	const unsigned int room = ALIGN(size, KISOLATE_RECORD_SIZE);
	struct kmem_cache_args args = {
		.align = KISOLATE_RECORD_SIZE,
		.usersize = integrity == KISOLATE_SECRET ? 0 : room,
	};
	struct kmem_cache *cache =
		create(kasprintf(GFP_KERNEL, "pd-%s-%u@%s", names[integrity], size, owner->name),
		       room + KISOLATE_RECORD_SIZE, &args, SLAB_SKIP_KFENCE);

	if (cache) {
		cache->kisolate_pd = owner;
		cache->kisolate_integrity =
			owner->id == KISOLATE_PD_SHARED ? KISOLATE_SHARED : integrity;
		/* What the pages held before must not pass for a record. */
		cache->allocflags |= __GFP_ZERO;
	}
	return cache;
}

struct kmem_cache *kisolate_cache_create(struct kmem_cache **slot)
{
	struct kisolate_owner *owner = kisolate_slot_owner(slot);
	const unsigned int index = slot - owner->slots;
	struct kmem_cache *cache;

	guard(mutex)(&slab_mutex);
	if (!kisolate_is_placeholder(*slot))
		return *slot;

	cache = extra_row(index) >= KISOLATE_SLAB_PD_ROW ? create_with_records(owner, index) :
							   clone_model(owner, index);
	if (!cache)
		return NULL;
	kisolate_cache_label(cache, owner);

	/* Slots share a cache where the core's do, as with cgroup.memory=nokmem. */
	for (unsigned int i = 0; i < KISOLATE_SLAB_SLOTS; i++) {
		if (model_of(i) == model_of(index) && extra_row(i) == extra_row(index))
			set_slot(owner, i, cache);
	}
	return cache;
}

static void fill_wanted(struct work_struct *work)
{
	struct kisolate_owner *owner = container_of(work, struct kisolate_owner, fill);
	unsigned long index;

	for_each_set_bit(index, owner->wanted, KISOLATE_SLAB_SLOTS) {
		kisolate_cache_create(&owner->slots[index]);
		clear_and_wake_up_bit(index % BITS_PER_LONG, &owner->wanted[BIT_WORD(index)]);
	}
}

static void queue_fill(struct irq_work *kick)
{
	queue_work(system_unbound_wq, &container_of(kick, struct kisolate_owner, kick)->fill);
}

/*
 * Creating a cache takes slab_mutex, and sysfs and debugfs locks under it. The
 * caller may hold any lock at all, so a worker does it, and the wait has a limit.
 */
void kisolate_cache_request(struct kmem_cache **slot, bool may_wait)
{
	struct kisolate_owner *owner = kisolate_slot_owner(slot);
	const unsigned int index = slot - owner->slots;

	/* Somebody has already waited for it, or is waiting. */
	if (test_and_set_bit(index, owner->wanted))
		return;

	if (may_wait) {
		queue_fill(&owner->kick);
		wait_on_bit_timeout(&owner->wanted[BIT_WORD(index)], index % BITS_PER_LONG,
				    TASK_UNINTERRUPTIBLE, CREATE_TIMEOUT);
	} else {
		/* The scheduler's and the workqueues' locks are among those. */
		irq_work_queue(&owner->kick);
	}
}

void kisolate_caches_init(struct kisolate_owner *owner)
{
	for (unsigned int i = 0; i < KISOLATE_SLAB_SLOTS; i++)
		owner->slots[i] = kisolate_placeholder(&owner->slots[i]);
	init_irq_work(&owner->kick, queue_fill);
	INIT_WORK(&owner->fill, fill_wanted);
}

void kisolate_caches_set_mirror(struct kisolate_owner *owner, struct kmem_cache **mirror)
{
	guard(mutex)(&slab_mutex);
	owner->mirror = mirror;
	if (mirror)
		memcpy(mirror, owner->slots, sizeof(kmalloc_caches));
}

/* KFENCE's objects belong to a cache, but lie in none of its slabs. */
static unsigned long kfence_objects(const struct kmem_cache *cache)
{
	unsigned long count = 0;

#ifdef CONFIG_KFENCE
	const struct kfence_metadata *metadata = READ_ONCE(kfence_metadata);

	for (int i = 0; metadata && i < CONFIG_KFENCE_NUM_OBJECTS; i++) {
		const enum kfence_object_state state = READ_ONCE(metadata[i].state);

		count += READ_ONCE(metadata[i].cache) == cache &&
			 (state == KFENCE_OBJECT_ALLOCATED || state == KFENCE_OBJECT_RCU_FREEING);
	}
#endif
	return count;
}

/* Notes which caches of an unloaded module are empty. Returns whether any is. */
bool kisolate_caches_mark_drained(struct kisolate_owner *owner)
{
	for (unsigned int i = 0; i < KISOLATE_SLAB_SLOTS; i++) {
		struct kmem_cache *cache = owner->slots[i];

		__assign_bit(i, owner->drained,
			     !kisolate_is_placeholder(cache) && !kmem_cache_shrink(cache) &&
			     !kfence_objects(cache));
	}
	return !bitmap_empty(owner->drained, KISOLATE_SLAB_SLOTS);
}

static void destroy(struct kisolate_owner *owner, struct kmem_cache *cache)
{
	scoped_guard(mutex, &slab_mutex) {
		for (unsigned int i = 0; i < KISOLATE_SLAB_SLOTS; i++) {
			if (owner->slots[i] == cache)
				set_slot(owner, i, kisolate_placeholder(&owner->slots[i]));
		}
	}
	kmem_cache_destroy(cache);
}

/* Returns whether the owner is left with no cache. */
bool kisolate_caches_destroy_drained(struct kisolate_owner *owner)
{
	bool none_left = true;

	for (unsigned int i = 0; i < KISOLATE_SLAB_SLOTS; i++) {
		const bool drained = __test_and_clear_bit(i, owner->drained);

		if (kisolate_is_placeholder(owner->slots[i]))
			continue;
		if (drained)
			destroy(owner, owner->slots[i]);
		else
			none_left = false;
	}
	return none_left;
}

static bool is_owned_by(const struct kmem_cache *cache, const struct kisolate_owner *owner)
{
	return cache->kisolate_pool && cache->kisolate_pool->owner == owner;
}

/* A cache that its module has made and never destroyed still needs the pool. */
bool kisolate_has_caches(const struct kisolate_owner *owner)
{
	const struct kmem_cache *cache;

	guard(mutex)(&slab_mutex);
	list_for_each_entry(cache, &slab_caches, list) {
		if (is_owned_by(cache, owner))
			return true;
	}
	return false;
}

static struct slabinfo exact_info(struct kmem_cache *cache)
{
	struct slabinfo info;

	kisolate_slub_flush(cache);
	get_slabinfo(cache, &info);
	return info;
}

void kisolate_caches_show(struct kisolate_owner *owner, struct seq_file *seq)
{
	struct kmem_cache *cache;

	guard(cpus_read_lock)();
	guard(mutex)(&slab_mutex);
	list_for_each_entry(cache, &slab_caches, list) {
		if (!is_owned_by(cache, owner) || cache->kisolate_pd)
			continue;
		seq_puts(seq, "cache ");
		seq_escape(seq, cache->name, " \t\n\\");
		seq_printf(seq, " %lu %u\n", exact_info(cache).active_objs + kfence_objects(cache),
			   cache->object_size);
	}
}

static unsigned long unused_bytes(struct kisolate_pool *pool)
{
	unsigned long pages;

	raw_spin_lock_irq(&pool->lock);
	pages = pool->nr_held - pool->nr_used;
	raw_spin_unlock_irq(&pool->lock);
	return pages * PAGE_SIZE;
}

/* Goes by the labels, so that the caches which the module made itself count too. */
void kisolate_caches_count(struct kisolate_owner *owner, struct kisolate_memory *memory)
{
	struct kmem_cache *cache;

	memory->page_bytes += atomic_long_read(&owner->page_bytes);
	memory->guard_bytes += unused_bytes(&owner->pool) + unused_bytes(&owner->secrets);
	memory->metadata_bytes += KISOLATE_OWNER_SIZE;

	guard(cpus_read_lock)();
	guard(mutex)(&slab_mutex);
	list_for_each_entry(cache, &slab_caches, list) {
		struct slabinfo info;
		unsigned long sampled;

		if (!is_owned_by(cache, owner))
			continue;

		info = exact_info(cache);
		memory->slab_bytes += info.num_slabs * (PAGE_SIZE << info.cache_order);
		memory->slab_objects += info.active_objs;

		/* Each of these has a page to itself. */
		sampled = kfence_objects(cache);
		memory->slab_bytes += sampled * PAGE_SIZE;
		memory->slab_objects += sampled;

		memory->caches++;
		memory->metadata_bytes += kmem_cache->size;
	}
}
