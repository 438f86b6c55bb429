// SPDX-License-Identifier: GPL-2.0
/*
 * The life of principals. A gate takes no reference to one, so a principal serves
 * its module until that is unloaded, for one instance after another.
 */

#include <kisolate/pks.h>
#include <linux/idr.h>
#include <linux/slab.h>

#include "core/tables.h"
#include "principal.h"
#include "refs.h"
#include "shadow.h"
#include "sweep.h"

/* A sweep reads the whole shadow, so it waits for this many lingering principals. */
#define SWEEP_BATCH 256

/* Any user can open sockets. The last numbers are kept for modules that have few principals. */
#define RESERVED_IDS	2048
#define FEW_PRINCIPALS	256

struct kisolate_principal *kisolate_principals[KISOLATE_NR_IDS] __kisolate_keyed_bss;
EXPORT_SYMBOL(kisolate_principals);

u32 kisolate_shared_writers[KISOLATE_NR_IDS] __kisolate_keyed_bss;
EXPORT_SYMBOL(kisolate_shared_writers);

static DEFINE_IDA(ids);
static DEFINE_MUTEX(principals_lock);
static atomic_t nr_retired;

static int enrol(struct kisolate_principal *principal, struct kisolate_principal *shared)
{
	struct kisolate_confinement *confinement =
		container_of(shared, struct kisolate_confinement, shared);
	const int kept = confinement->nr_principals < FEW_PRINCIPALS ? 0 : RESERVED_IDS;
	const int id = ida_alloc_range(&ids, 1, KISOLATE_NR_IDS - 1 - kept, GFP_KERNEL);

	if (id < 0)
		return id;

	confinement->nr_principals++;
	principal->writer = id << KISOLATE_ENTRY_ID_SHIFT | KISOLATE_ENTRY_BYTES;
	principal->shared = shared;
	kisolate_shared_writers[id] = shared->writer;
	/* Readers take no lock, and must see the principal filled in. */
	smp_store_release(&kisolate_principals[id], principal);
	return 0;
}

static void strike_off(struct kisolate_principal *principal)
{
	const unsigned int id = kisolate_entry_id(principal->writer);

	if (id) {
		WRITE_ONCE(kisolate_principals[id], NULL);
		ida_free(&ids, id);
	}
}

struct kisolate_confinement *kisolate_confinement_create(struct kisolate_domain *domain,
							 const struct kisolate_gates *gates)
{
	struct kisolate_confinement *confinement;
	int err;

	static_assert(sizeof(*confinement) <= KISOLATE_MAX_TABLE_SIZE);
	confinement = kisolate_alloc_table(sizeof(*confinement), GFP_KERNEL);
	if (!confinement)
		return ERR_PTR(-ENOMEM);

	*confinement = (struct kisolate_confinement){
		.shared = { .role = KISOLATE_ROLE_SHARED, .label = "shared" },
		.global = { .role = KISOLATE_ROLE_GLOBAL, .label = "global" },
		.instances = LIST_HEAD_INIT(confinement->instances),
		.domain = domain,
		.gates = gates,
	};
	err = enrol(&confinement->shared, &confinement->shared) ?:
	      enrol(&confinement->global, &confinement->shared);
	if (err) {
		kisolate_confinement_destroy(confinement);
		return ERR_PTR(err);
	}
	return confinement;
}

/* The caller holds principals_lock. */
static struct kisolate_principal *holder_of(u32 entry)
{
	return READ_ONCE(kisolate_principals[kisolate_entry_id(entry)]);
}

static void drop_if_held_by(u32 *slot, void *shared)
{
	u32 entry = READ_ONCE(*slot);

	/* A neighbour may just be being freed, or the slot be passing to another module. */
	while (entry && holder_of(entry)->shared == shared && !try_cmpxchg(slot, &entry, 0))
		;
}

void kisolate_confinement_destroy(struct kisolate_confinement *confinement)
{
	struct kisolate_principal *principal, *next;

	guard(mutex)(&principals_lock);
	kisolate_scan(drop_if_held_by, &confinement->shared);

	list_for_each_entry_safe(principal, next, &confinement->instances, node) {
		strike_off(principal);
		kfree_rcu(principal, rcu);
	}
	strike_off(&confinement->global);
	strike_off(&confinement->shared);
	kfree_rcu(confinement, rcu);
	kisolate_request_sweep();
}

static struct kisolate_principal *spare_or_new(struct kisolate_confinement *confinement)
{
	struct kisolate_principal *principal =
		list_first_entry_or_null(&confinement->instances, typeof(*principal), node);
	int err;

	if (principal && principal->role == KISOLATE_ROLE_SPARE) {
		list_del(&principal->node);
		return principal;
	}

	principal = kisolate_alloc_table(sizeof(*principal), GFP_KERNEL);
	if (!principal)
		return ERR_PTR(-ENOMEM);

	principal->role = KISOLATE_ROLE_SPARE;
	err = enrol(principal, &confinement->shared);
	if (err) {
		kfree(principal);
		return ERR_PTR(err);
	}
	return principal;
}

static void collect_instances(void);

struct kisolate_principal *kisolate_instance_create(struct kisolate_principal *shared,
						    void *instance, const char *label)
{
	struct kisolate_confinement *confinement = kisolate_confinement_of(shared);
	struct kisolate_principal *principal;

	guard(mutex)(&principals_lock);
	principal = spare_or_new(confinement);
	if (principal == ERR_PTR(-ENOSPC)) {
		collect_instances();
		principal = spare_or_new(confinement);
	}
	if (IS_ERR(principal))
		return principal;

	principal->role = KISOLATE_ROLE_INSTANCE;
	principal->instance = instance;
	principal->group = NULL;
	strscpy(principal->label, label);
	list_add_tail(&principal->node, &confinement->instances);
	return principal;
}
EXPORT_SYMBOL(kisolate_instance_create);

void kisolate_instance_follow(struct kisolate_principal *principal)
{
	if (principal->role != KISOLATE_ROLE_INSTANCE)
		return;

	WRITE_ONCE(principal->role, KISOLATE_ROLE_LINGERING);
	if (atomic_inc_return(&nr_retired) % SWEEP_BATCH == 0)
		kisolate_request_sweep();
}
EXPORT_SYMBOL(kisolate_instance_follow);

void kisolate_instance_retire(struct kisolate_principal *principal)
{
	WRITE_ONCE(principal->instance, NULL);
	kisolate_instance_follow(principal);
}
EXPORT_SYMBOL(kisolate_instance_retire);

static void mark_seen(u32 *slot, void *unused)
{
	const u32 entry = READ_ONCE(*slot);

	if (entry)
		holder_of(entry)->unseen = false;
}

static void collect_instances(void)
{
	struct kisolate_principal *principal;

	for (unsigned int id = 1; id < KISOLATE_NR_IDS; id++) {
		principal = READ_ONCE(kisolate_principals[id]);
		if (principal)
			principal->unseen = READ_ONCE(principal->role) == KISOLATE_ROLE_LINGERING;
	}

	kisolate_scan(mark_seen, NULL);

	for (unsigned int id = 1; id < KISOLATE_NR_IDS; id++) {
		principal = READ_ONCE(kisolate_principals[id]);
		if (principal && principal->unseen) {
			principal->role = KISOLATE_ROLE_SPARE;
			list_move(&principal->node, &kisolate_confinement_of(principal)->instances);
		}
	}
}

void kisolate_instances_collect(void)
{
	guard(mutex)(&principals_lock);
	collect_instances();
}

struct count {
	const struct kisolate_principal *shared;
	struct kisolate_holdings holdings;
};

static void count_entry(u32 *slot, void *context)
{
	const u32 entry = READ_ONCE(*slot);
	struct count *count = context;

	if (!entry || holder_of(entry)->shared != count->shared)
		return;

	count->holdings.writable_bytes += hweight16(kisolate_entry_bytes(entry));
	count->holdings.refs += !!kisolate_entry_type(entry);
	count->holdings.held += kisolate_is_held_type(kisolate_entry_type(entry)) ||
				kisolate_entry_type(entry) == KISOLATE_REF_irq_handler;
	count->holdings.leftovers += holder_of(entry)->role >= KISOLATE_ROLE_LINGERING &&
				     !holder_of(entry)->instance;
}

struct kisolate_holdings kisolate_count_holdings(struct kisolate_confinement *confinement)
{
	struct count count = { .shared = &confinement->shared };
	const struct kisolate_principal *principal;

	guard(mutex)(&principals_lock);
	list_for_each_entry(principal, &confinement->instances, node)
		count.holdings.instances += principal->role == KISOLATE_ROLE_INSTANCE;
	kisolate_scan(count_entry, &count);
	return count.holdings;
}
EXPORT_SYMBOL(kisolate_count_holdings);
