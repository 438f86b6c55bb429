// SPDX-License-Identifier: GPL-2.0
/* Entry points, and whom they are granted to. */

#include <linux/ctype.h>
#include <linux/moduleparam.h>
#include <linux/rculist.h>
#include <linux/seq_file.h>

#include "core/tables.h"
#include "object.h"

/**
 * struct grant - The right to call one entry point.
 * @node: in its owner's list
 * @service: the function
 * @entry: its name
 * @grantee: a domain's name, or empty for all
 * @rcu: for freeing
 */
struct grant {
	struct list_head node;
	kisolate_service_t service;
	char entry[KISOLATE_PD_NAME_SIZE];
	char grantee[KISOLATE_PD_NAME_SIZE];
	struct rcu_head rcu;
};

static bool is_name(const char *name)
{
	const size_t length = name ? strnlen(name, KISOLATE_PD_NAME_SIZE) : 0;

	for (size_t i = 0; i < length; i++) {
		if (!isascii(name[i]) || (!isalnum(name[i]) && !strchr("_-.", name[i])))
			return false;
	}
	return length && length < KISOLATE_PD_NAME_SIZE;
}

static bool is_grant(const struct grant *grant, const char *entry, const char *grantee)
{
	return !strcmp(grant->entry, entry) && parameq(grant->grantee, grantee ?: "");
}

int __kisolate_pd_grant(struct module *self, const char *entry, kisolate_service_t service,
			const char *grantee)
{
	struct kisolate_owner *owner = kisolate_owner_of(self);
	unsigned int count = 0;
	struct grant *grant;

	if (!service || !is_name(entry) || (grantee && !is_name(grantee)))
		return -EINVAL;

	guard(mutex)(&kisolate_pd_lock);
	list_for_each_entry(grant, &owner->grants, node) {
		if (is_grant(grant, entry, grantee) ||
		    (!strcmp(grant->entry, entry) && grant->service != service))
			return -EEXIST;
		count++;
	}
	if (count == KISOLATE_PD_MAX_ENTRIES)
		return -ENOSPC;

	grant = kisolate_alloc_table(sizeof(*grant), GFP_KERNEL);
	if (!grant)
		return -ENOMEM;

	grant->service = service;
	strscpy(grant->entry, entry);
	strscpy(grant->grantee, grantee ?: "");
	list_add_tail_rcu(&grant->node, &owner->grants);
	return 0;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_grant);

static void revoke(struct grant *grant)
{
	list_del_rcu(&grant->node);
	kfree_rcu(grant, rcu);
}

int __kisolate_pd_revoke(struct module *self, const char *entry, const char *grantee)
{
	struct grant *grant;

	guard(mutex)(&kisolate_pd_lock);
	list_for_each_entry(grant, &kisolate_owner_of(self)->grants, node) {
		if (entry && is_grant(grant, entry, grantee)) {
			revoke(grant);
			return 0;
		}
	}
	return -ENOENT;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_revoke);

void kisolate_revoke_entries(struct kisolate_owner *owner)
{
	struct grant *grant, *next;

	list_for_each_entry_safe(grant, next, &owner->grants, node)
		revoke(grant);
}

/* A module can be called "kernel" too, and must not get the kernel's grants by that. */
static bool is_for(const struct grant *grant, const struct kisolate_owner *caller)
{
	return !grant->grantee[0] ||
	       (parameq(grant->grantee, caller->name) && strcmp(caller->name, "kernel"));
}

kisolate_service_t kisolate_find_service(const struct kisolate_owner *caller, int domain,
					 const char *name, bool *granted)
{
	kisolate_service_t service = NULL;
	const struct kisolate_owner *callee;
	const struct grant *grant;

	guard(rcu)();
	callee = kisolate_owner_by_id(domain);
	if (!callee || !name)
		return NULL;

	*granted = kisolate_controls(caller, callee);
	list_for_each_entry_rcu(grant, &callee->grants, node) {
		if (!strcmp(grant->entry, name)) {
			service = grant->service;
			*granted |= is_for(grant, caller);
		}
	}
	return service;
}

void kisolate_show_entries(struct kisolate_owner *owner, struct seq_file *seq)
{
	const struct grant *grant;

	guard(rcu)();
	list_for_each_entry_rcu(grant, &owner->grants, node)
		seq_printf(seq, "service %s %s\n", grant->entry,
			   grant->grantee[0] ? grant->grantee : "*");
}
