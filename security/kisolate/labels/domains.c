// SPDX-License-Identifier: GPL-2.0
/*
 * Protection domains: their numbers, and who is whose parent.
 *
 * checkpatch: ignore AVOID_BUG (the oops policy asks for one)
 */

#include <linux/idr.h>
#include <linux/moduleparam.h>

#include "caps/labelled.h"
#include "core/image.h"
#include "core/report.h"
#include "object.h"
#include "pks/keys.h"

struct kisolate_owner *kisolate_kernel_owner __ro_after_init;
struct kisolate_owner *kisolate_shared_owner __ro_after_init;

/* Covers every change of a number, a parent or a grant. */
DEFINE_MUTEX(kisolate_pd_lock);
DEFINE_SRCU(kisolate_pd_srcu);

/* A number is used again only after all others were, so that records seldom mislead. */
static DEFINE_IDR(owners);

static int enrol(struct kisolate_owner *owner)
{
	int id;

	guard(mutex)(&kisolate_pd_lock);
	id = idr_alloc_cyclic(&owners, NULL, KISOLATE_PD_KERNEL, BIT(KISOLATE_SENDER_SHIFT),
			      GFP_KERNEL);
	if (id < 0)
		return id;

	owner->id = id;
	owner->id_twice = (u32)id << KISOLATE_SENDER_SHIFT | id;
	idr_replace(&owners, owner, id);
	return 0;
}

struct kisolate_owner *kisolate_owner_by_id(int id)
{
	guard(rcu)();
	return idr_find(&owners, id);
}

int kisolate_pd_find(const char *name)
{
	struct kisolate_owner *owner;
	int id;

	guard(rcu)();
	idr_for_each_entry(&owners, owner, id) {
		if (name && id != KISOLATE_PD_SHARED && parameq(owner->name, name))
			return id;
	}
	return -ENOENT;
}
EXPORT_SYMBOL_GPL(kisolate_pd_find);

/* A module whose init function fails goes, whatever references it has. */
static bool pin_module(struct module *mod)
{
	return mod->state == MODULE_STATE_LIVE && try_module_get(mod);
}

struct kisolate_owner *kisolate_owner_pin(int id)
{
	const int section = srcu_read_lock(&kisolate_pd_srcu);
	struct kisolate_owner *owner = kisolate_owner_by_id(id);

	if (owner && id != KISOLATE_PD_KERNEL &&
	    !(owner->domain && pin_module(owner->domain->module)))
		owner = NULL;
	srcu_read_unlock(&kisolate_pd_srcu, section);
	return owner;
}

void kisolate_owner_unpin(struct kisolate_owner *owner)
{
	if (owner->domain)
		module_put(owner->domain->module);
}

bool kisolate_controls(const struct kisolate_owner *elder, const struct kisolate_owner *owner)
{
	if (elder == kisolate_kernel_owner)
		return true;

	guard(rcu)();
	while (owner && owner != elder)
		owner = READ_ONCE(owner->parent);
	return owner;
}

static int adopt(struct kisolate_owner *parent, struct kisolate_owner *child)
{
	guard(mutex)(&kisolate_pd_lock);
	if (child->parent)
		return -EEXIST;
	if (kisolate_controls(child, parent))
		return -ELOOP;

	WRITE_ONCE(child->parent, parent);
	for (; parent; parent = parent->parent)
		kisolate_caps_note_child(parent->domain);
	return 0;
}

int __kisolate_pd_set_parent(struct module *self, int id)
{
	struct kisolate_owner *child = kisolate_owner_of(self), *parent;
	int err;

	if (id == child->id)
		return -ELOOP;
	parent = kisolate_owner_pin(id);
	if (!parent)
		return -ENOENT;

	err = adopt(parent, child);
	if (err)
		kisolate_owner_unpin(parent);
	else
		kisolate_update_keys();
	return err;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_set_parent);

u32 kisolate_pd_open_secrets(void)
{
	return kisolate_open_keys();
}
EXPORT_SYMBOL_GPL(kisolate_pd_open_secrets);

void kisolate_pd_close_secrets(u32 before)
{
	kisolate_restore_keys(before);
}
EXPORT_SYMBOL_GPL(kisolate_pd_close_secrets);

void kisolate_refuse_label(const struct kisolate_request *request, const void *target,
			   const struct kisolate_owner *owner, const char *rule)
{
	const struct kisolate_violation violation = {
		.kind = KISOLATE_KIND_LABEL,
		.ip = request->ip,
		.attempted = request->attempted,
		.target = (unsigned long)target,
		.rule = rule,
		.owner = owner ? owner->name : NULL,
		.no_target = !target,
		.culprit = request->self ? request->self->domain : NULL,
	};

	if (!kisolate_report(&violation))
		BUG();
}

static bool uses_api(const struct load_info *info)
{
	const struct elf64_sym *symbols = kisolate_symbols(info);

	for (unsigned int i = 1; i < kisolate_nr_symbols(info); i++) {
		const char *name = kisolate_import_name(info, &symbols[i]);

		if (name && (strstarts(name, "kisolate_pd_") || strstarts(name, "__kisolate_pd_")))
			return true;
	}
	return false;
}

int kisolate_labels_prepare(struct kisolate_domain *domain, const struct load_info *info)
{
	return uses_api(info) ? kisolate_owner_attach(domain) : 0;
}

int kisolate_labels_attach(struct kisolate_domain *domain)
{
	return domain->slab ? enrol(domain->slab) : 0;
}

void kisolate_labels_withdraw(struct kisolate_domain *domain)
{
	struct kisolate_owner *owner = domain->slab, *parent;

	if (!owner)
		return;

	scoped_guard(mutex, &kisolate_pd_lock) {
		if (idr_find(&owners, owner->id) == owner)
			idr_remove(&owners, owner->id);
		kisolate_revoke_entries(owner);
		parent = xchg(&owner->parent, NULL);
	}
	synchronize_srcu_expedited(&kisolate_pd_srcu);
	if (parent)
		kisolate_owner_unpin(parent);
}

void kisolate_labels_detach(struct kisolate_domain *domain)
{
	if (domain->slab)
		kisolate_owner_detach(domain);
}

/* Without these two, no call of the API could fail safely. */
static int __init domains_init(void)
{
	kisolate_kernel_owner = kisolate_owner_create("kernel", KISOLATE_KEY_CORE);
	kisolate_shared_owner = kisolate_owner_create("(shared)", KISOLATE_KEY_NONE);
	if (!kisolate_kernel_owner || !kisolate_shared_owner || enrol(kisolate_kernel_owner) ||
	    enrol(kisolate_shared_owner))
		panic("kisolate: no memory for the kernel's protection domain");
	return 0;
}
early_initcall(domains_init);
