// SPDX-License-Identifier: GPL-2.0
/*
 * The life of an owner. It starts with its module and stays, retired, until the
 * last of its objects is freed. A module that is loaded again takes it back, so
 * reloading never adds caches.
 */

#include <linux/rcupdate.h>
#include <linux/seq_file.h>

#include "core/domain.h"
#include "core/features.h"
#include "core/fs.h"
#include "owner.h"
#include "pks/keys.h"

#define REAP_INTERVAL (30 * HZ)

static LIST_HEAD(owners);
/* Covers the list and each owner's domain and drained. No allocation for a module takes it. */
static DEFINE_MUTEX(owners_lock);

static void reap_and_requeue(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(reaper, reap_and_requeue);

struct kisolate_owner *kisolate_owner_create(const char *name, unsigned int key)
{
	struct kisolate_owner *owner = kzalloc(KISOLATE_OWNER_SIZE, GFP_KERNEL);

	if (!owner)
		return NULL;

	/* KFENCE keeps this alignment as well. */
	BUILD_BUG_ON(KISOLATE_OWNER_SIZE > PAGE_SIZE);
	strscpy(owner->name, name);
	INIT_LIST_HEAD(&owner->grants);
	kisolate_caches_init(owner);
	kisolate_pool_init(&owner->pool, owner, key);
	kisolate_pool_init(&owner->secrets, owner, KISOLATE_KEY_CORE_SECRETS);
	return owner;
}

void kisolate_owner_destroy(struct kisolate_owner *owner)
{
	kisolate_pool_remove(&owner->pool);
	kisolate_pool_remove(&owner->secrets);
	kfree_rcu(owner, rcu);
}

static struct kisolate_owner *find_or_create(const char *name)
{
	struct kisolate_owner *owner;

	list_for_each_entry(owner, &owners, node) {
		if (!strcmp(owner->name, name))
			return owner;
	}

	owner = kisolate_owner_create(name, KISOLATE_KEY_CORE);
	if (owner)
		list_add(&owner->node, &owners);
	return owner;
}

/* Its last pages are held back for a while, like any others. */
static bool holds_pages(const struct kisolate_owner *owner)
{
	return READ_ONCE(owner->pool.nr_held) || READ_ONCE(owner->secrets.nr_held);
}

static bool mark_drained(void)
{
	struct kisolate_owner *owner;
	bool any = false;

	guard(mutex)(&owners_lock);
	list_for_each_entry(owner, &owners, node) {
		if (!owner->domain)
			any |= kisolate_caches_mark_drained(owner);
	}
	return any;
}

/* Returns whether any retired owner is left. */
static bool destroy_drained(void)
{
	struct kisolate_owner *owner, *next;
	bool any = false;

	guard(mutex)(&owners_lock);
	list_for_each_entry_safe(owner, next, &owners, node) {
		if (owner->domain)
			continue;

		if (kisolate_caches_destroy_drained(owner) &&
		    !atomic_long_read(&owner->page_bytes) && !kisolate_has_caches(owner) &&
		    !holds_pages(owner)) {
			list_del(&owner->node);
			kisolate_owner_destroy(owner);
		} else {
			any = true;
		}
	}
	return any;
}

static bool reap(void)
{
	static DEFINE_MUTEX(one_reaper);

	guard(mutex)(&one_reaper);
	/* The kfree() that emptied a cache may still be running, or be preempted. */
	if (mark_drained()) {
		synchronize_rcu();
		synchronize_rcu_tasks();
	}
	return destroy_drained();
}

static void reap_and_requeue(struct work_struct *work)
{
	/* What a module's exit function passed to kfree_rcu() is the usual leftover. */
	kvfree_rcu_barrier();
	if (reap())
		queue_delayed_work(system_unbound_wq, &reaper, REAP_INTERVAL);
}

int kisolate_owner_attach(struct kisolate_domain *domain)
{
	guard(mutex)(&owners_lock);
	domain->slab = find_or_create(domain->module->name);
	if (!domain->slab)
		return -ENOMEM;

	domain->slab->domain = domain;
	bitmap_zero(domain->slab->drained, KISOLATE_SLAB_SLOTS);
	return 0;
}

void kisolate_owner_detach(struct kisolate_domain *domain)
{
	struct kisolate_owner *owner = domain->slab;

	irq_work_sync(&owner->kick);
	cancel_work_sync(&owner->fill);
	bitmap_zero(owner->wanted, KISOLATE_SLAB_SLOTS);
	kisolate_caches_set_mirror(owner, NULL);

	scoped_guard(mutex, &owners_lock)
		owner->domain = NULL;
	mod_delayed_work(system_unbound_wq, &reaper, 0);
}

static int slab_attach(struct kisolate_domain *domain, const struct load_info *info)
{
	return kisolate_owner_attach(domain) ?: kisolate_slab_bind(domain, info);
}

static void slab_count_memory(struct kisolate_domain *domain, struct kisolate_memory *memory)
{
	kisolate_caches_count(domain->slab, memory);
}

static int retired_show(struct seq_file *seq, void *unused)
{
	struct kisolate_owner *owner;

	kvfree_rcu_barrier();
	reap();

	guard(mutex)(&owners_lock);
	list_for_each_entry(owner, &owners, node) {
		struct kisolate_memory memory = {};

		if (owner->domain)
			continue;

		kisolate_caches_count(owner, &memory);
		if (!memory.caches && !memory.page_bytes)
			continue;
		seq_printf(seq, "%s %lu %lu\n", owner->name, memory.slab_objects,
			   memory.slab_bytes + memory.page_bytes);
	}
	return 0;
}

static const struct kisolate_mechanism slab = {
	.feature	= KISOLATE_FEATURE_SLAB,
	.layout		= kisolate_slab_layout,
	.attach		= slab_attach,
	.count_memory	= slab_count_memory,
};

static int __init slab_init(void)
{
	kisolate_start(&slab);
	return 0;
}
early_initcall(slab_init);

static int __init slab_fs_init(void)
{
	return kisolate_fs_add_file(kisolate_fs_root, "retired", retired_show);
}
fs_initcall_sync(slab_fs_init);
