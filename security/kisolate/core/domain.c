// SPDX-License-Identifier: GPL-2.0
/* Makes a domain when a module loads, and takes it down afterwards. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/cfi.h>
#include <kisolate/module.h>
#include <kisolate/note.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "domain.h"
#include "features.h"
#include "image.h"
#include "labels/labels.h"
#include "params.h"

static LIST_HEAD(domains);
static DEFINE_MUTEX(domains_lock);

static bool is_exempt(const char *name)
{
	return kisolate_module_listed(kisolate_params.exempt, name);
}

/* The features that a module gets if it was built for them. */
static unsigned long features_due(const char *name)
{
	const bool exempt = is_exempt(name);
	unsigned long features = 0;

	for (int feature = 0; feature < KISOLATE_NR_FEATURES; feature++) {
		const struct kisolate_mechanism *mechanism = kisolate_mechanisms[feature];

		if (mechanism && (mechanism->whole_kernel || !exempt))
			features |= BIT(feature);
	}
	return features;
}

static bool tags_needed(void)
{
	for (int feature = 0; feature < KISOLATE_NR_FEATURES; feature++) {
		if (kisolate_mechanisms[feature] && kisolate_mechanisms[feature]->needs_tags)
			return true;
	}
	return false;
}

/* Returns NULL, or why the module's notes cannot be used. */
static const char *features_built(const struct load_info *info, unsigned long *features)
{
	const struct elf64_shdr *notes = kisolate_find_section(info, ".note.kisolate");

	if (!notes || notes->sh_type == SHT_NOBITS)
		return kisolate_parse_notes(NULL, 0, features);
	return kisolate_parse_notes((void *)info->hdr + notes->sh_offset, notes->sh_size, features);
}

static int lay_out(const struct load_info *info, unsigned long built)
{
	const char *name = info->mod->name;
	unsigned long due = features_due(name), feature;

	for_each_set_bit(feature, &due, KISOLATE_NR_FEATURES) {
		const struct kisolate_mechanism *mechanism = kisolate_mechanisms[feature];
		int err;

		if (mechanism->required && !(built & BIT(feature))) {
			pr_err("%s: refused: it was not built for %s; rebuild it, or boot with kisolate.exempt=%s\n",
			       name, kisolate_feature_names[feature], name);
			return -ENOEXEC;
		}
		err = mechanism->place && built & BIT(feature) ? mechanism->place(info) : 0;
		if (err)
			return err;
	}

	due &= built;
	for_each_set_bit(feature, &due, KISOLATE_NR_FEATURES) {
		if (kisolate_mechanisms[feature]->layout)
			kisolate_mechanisms[feature]->layout(info);
	}
	return 0;
}

int kisolate_module_layout(const struct load_info *info)
{
	const char *name = info->mod->name;
	const int err = kisolate_check_image(info);
	unsigned long features;
	const char *problem;

	if (err)
		return err;

	/* These still hold what the file had there. */
	info->mod->kisolate = NULL;
#ifdef CONFIG_KISOLATE_PIC
	info->mod->mem[MOD_NEAR_TEXT].size = 0;
	info->mod->mem[MOD_FAR_RODATA].size = 0;
	info->mod->mem[MOD_FAR_DATA].size = 0;
#endif

	problem = features_built(info, &features);
	if (problem && !is_exempt(name)) {
		pr_err("%s: refused: %s; rebuild it, or boot with kisolate.exempt=%s\n", name,
		       problem, name);
		return -ENOEXEC;
	}

	if (!(features & KISOLATE_NOTE_TAGS) && tags_needed()) {
		pr_err("%s: refused: some of its code has no CFI tags; rebuild all of it for this kernel, or boot with kisolate.off=cfi,cfi-returns\n",
		       name);
		return -ENOEXEC;
	}

	return lay_out(info, features);
}

int kisolate_module_prepare(struct module *mod, const struct load_info *info)
{
	unsigned long due = features_due(mod->name), feature;

	for_each_set_bit(feature, &due, KISOLATE_NR_FEATURES) {
		const struct kisolate_mechanism *mechanism = kisolate_mechanisms[feature];
		const int err = mechanism->prepare ? mechanism->prepare(mod, info) : 0;

		if (err)
			return err;
	}
	return 0;
}

static void say_not_built(const struct kisolate_domain *domain,
			  const struct kisolate_mechanism *mechanism)
{
	const char *reason = mechanism->why_not_built ? mechanism->why_not_built(domain) :
							"not all of its objects were built for it";

	if (reason)
		pr_notice("%s: %s is not in force: %s\n", domain->module->name,
			  kisolate_feature_names[mechanism->feature], reason);
}

static int attach_features(struct kisolate_domain *domain, const struct load_info *info)
{
	unsigned long due = features_due(domain->module->name), feature;

	features_built(info, &domain->built);

	for_each_set_bit(feature, &due, KISOLATE_NR_FEATURES) {
		const struct kisolate_mechanism *mechanism = kisolate_mechanisms[feature];
		const bool complete = mechanism->is_wanted || domain->built & BIT(feature);
		int err;

		if (mechanism->is_wanted && !mechanism->is_wanted(info))
			continue;
		if (!complete)
			say_not_built(domain, mechanism);

		/* The objects that do have guards are better off with them armed. */
		if (!complete && !mechanism->whole_kernel)
			continue;

		err = mechanism->attach ? mechanism->attach(domain, info) : 0;
		if (err == KISOLATE_DECLINED)
			continue;
		if (err)
			return err;
		domain->attached |= BIT(feature);
		if (complete)
			domain->features |= BIT(feature);
	}
	return 0;
}

/* On failure the loader calls kisolate_module_detach(), which undoes any part of this. */
int kisolate_module_attach(struct module *mod, const struct load_info *info)
{
	struct kisolate_domain *domain = kzalloc(sizeof(*domain), GFP_KERNEL);
	int err;

	if (!domain)
		return -ENOMEM;

	domain->module = mod;
	domain->log_only = kisolate_module_listed(kisolate_params.log, mod->name);
	INIT_LIST_HEAD(&domain->node);
	mod->kisolate = domain;

	err = kisolate_labels_prepare(domain, info) ?: attach_features(domain, info) ?:
	      kisolate_labels_attach(domain);
	if (err)
		return err;

	scoped_guard(mutex, &domains_lock)
		list_add(&domain->node, &domains);
	return kisolate_domain_fs_add(domain);
}

void kisolate_module_detach(struct module *mod)
{
	struct kisolate_domain *domain = mod->kisolate;
	unsigned long feature;

	if (!domain)
		return;

	securityfs_recursive_remove(domain->dir);
	scoped_guard(mutex, &domains_lock)
		list_del(&domain->node);

	kisolate_labels_withdraw(domain);
	for_each_set_bit(feature, &domain->attached, KISOLATE_NR_FEATURES) {
		if (kisolate_mechanisms[feature]->withdraw)
			kisolate_mechanisms[feature]->withdraw(domain);
	}
	for_each_set_bit(feature, &domain->attached, KISOLATE_NR_FEATURES) {
		if (kisolate_mechanisms[feature]->detach)
			kisolate_mechanisms[feature]->detach(domain);
	}

	kisolate_labels_detach(domain);
	kisolate_cfi_forget(mod);
	WRITE_ONCE(mod->kisolate, NULL);
	kfree_rcu(domain, rcu);
}

int kisolate_with_domain(const char *name,
			 void (*fn)(struct kisolate_domain *domain, struct seq_file *seq),
			 struct seq_file *seq)
{
	struct kisolate_domain *domain;

	guard(mutex)(&domains_lock);
	list_for_each_entry(domain, &domains, node) {
		if (!strcmp(domain->module->name, name)) {
			fn(domain, seq);
			return 0;
		}
	}
	return -ENODEV;
}
