/* SPDX-License-Identifier: GPL-2.0 */
/* Principals: who holds capabilities. */
#ifndef _KISOLATE_CAPS_PRINCIPAL_H
#define _KISOLATE_CAPS_PRINCIPAL_H

#include <linux/list.h>
#include <linux/preempt.h>

#include "entry.h"

struct kisolate_domain;
struct kisolate_gates;

enum kisolate_role {
	/* Every principal of the module may use its capabilities. */
	KISOLATE_ROLE_SHARED,
	/* It may use those of every principal of the module. */
	KISOLATE_ROLE_GLOBAL,
	/* It stands for a device, socket or target, until a contract retires it. */
	KISOLATE_ROLE_INSTANCE,
	/* It lasts for as long as it holds anything. */
	KISOLATE_ROLE_LINGERING,
	/* It holds nothing, and waits for the module's next instance. */
	KISOLATE_ROLE_SPARE,
};

/**
 * struct kisolate_principal - An instance of a module, or its shared or global principal.
 * @writer: the entry for a granule that is all its own, which has its number
 * @role: which sort it is
 * @shared: the module's shared principal
 * @instance: what it was made for
 * @group: a contract may let instances for which this is the same reach each other
 * @label: @instance, for reports
 * @node: in the module's list, where spare ones come first
 * @unseen: for the sweep
 * @rcu: for freeing
 */
struct kisolate_principal {
	u32 writer;
	enum kisolate_role role;
	struct kisolate_principal *shared;
	void *instance;
	const void *group;
	char label[32];
	struct list_head node;
	bool unseen;
	struct rcu_head rcu;
};

/**
 * struct kisolate_confinement - The principals of one module.
 * @shared: the shared one
 * @global: the global one
 * @instances: the others
 * @nr_principals: how many it has in all
 * @keys: the protection keys that its code runs with
 * @has_children: some domain descends from it
 * @domain: the module
 * @gates: what its gates say of it
 * @rcu: for freeing
 */
struct kisolate_confinement {
	struct kisolate_principal shared;
	struct kisolate_principal global;
	struct list_head instances;
	unsigned int nr_principals;
	u32 keys;
	bool has_children;
	struct kisolate_domain *domain;
	const struct kisolate_gates *gates;
	struct rcu_head rcu;
};

/* By number. Another module's principal stays while preemption is disabled. */
extern struct kisolate_principal *kisolate_principals[KISOLATE_NR_IDS];

/* By number, for store checks: the writer of the principal's shared principal. */
extern u32 kisolate_shared_writers[KISOLATE_NR_IDS];

static inline struct kisolate_confinement *
kisolate_confinement_of(const struct kisolate_principal *principal)
{
	return container_of(principal->shared, struct kisolate_confinement, shared);
}

static __always_inline u32 kisolate_keys_of(const struct kisolate_principal *shared)
{
	return READ_ONCE(container_of(shared, struct kisolate_confinement, shared)->keys);
}

/* The holder of @entry, if that is in the module of @shared. */
static __always_inline struct kisolate_principal *
kisolate_holder_within(const struct kisolate_principal *shared, u32 entry)
{
	struct kisolate_principal *holder;

	guard(preempt_notrace)();
	holder = READ_ONCE(kisolate_principals[kisolate_entry_id(entry)]);
	return holder && holder->shared == shared ? holder : NULL;
}

/**
 * kisolate_confinement_create() - Make a module's first two principals.
 * @domain: the module
 * @gates: its gates
 *
 * Return: the confinement, or an ERR_PTR().
 */
struct kisolate_confinement *kisolate_confinement_create(struct kisolate_domain *domain,
							 const struct kisolate_gates *gates);

/**
 * kisolate_confinement_destroy() - Take a module's principals and their capabilities away.
 * @confinement: one that no task runs in
 */
void kisolate_confinement_destroy(struct kisolate_confinement *confinement);

/**
 * kisolate_instance_create() - Make a principal that holds nothing yet.
 * @shared: the module's shared principal
 * @instance: what it stands for
 * @label: that, in words
 *
 * Context: May sleep.
 * Return: the principal, or an ERR_PTR().
 */
struct kisolate_principal *kisolate_instance_create(struct kisolate_principal *shared,
						    void *instance, const char *label);

/**
 * kisolate_instance_retire() - Let a principal go, once it holds nothing.
 * @principal: from kisolate_instance_create()
 *
 * What it still holds stays within reach of the global principal.
 */
void kisolate_instance_retire(struct kisolate_principal *principal);

/**
 * kisolate_instance_follow() - Let a principal go once it holds nothing, with its instance.
 * @principal: from kisolate_instance_create(), for an object whose end no contract sees
 */
void kisolate_instance_follow(struct kisolate_principal *principal);

/**
 * kisolate_instances_collect() - Make spares of the lingering principals that hold nothing.
 */
void kisolate_instances_collect(void);

/**
 * struct kisolate_holdings - What a module's principals hold.
 * @instances: its principals that stand for something
 * @writable_bytes: the sum of their WRITE capabilities
 * @refs: their REF and CALL capabilities
 * @held: those of the REFs that are for something which the core holds
 * @leftovers: the entries of principals whose instance is gone
 */
struct kisolate_holdings {
	unsigned long instances;
	unsigned long writable_bytes;
	unsigned long refs;
	unsigned long held;
	unsigned long leftovers;
};

/**
 * kisolate_count_holdings() - Go through the shadow for one module.
 * @confinement: the module's
 *
 * Context: May sleep.
 * Return: the figures.
 */
struct kisolate_holdings kisolate_count_holdings(struct kisolate_confinement *confinement);

#endif /* _KISOLATE_CAPS_PRINCIPAL_H */
