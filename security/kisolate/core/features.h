/* SPDX-License-Identifier: GPL-2.0 */
/* Which protections are in force, and the mechanisms that provide them. */
#ifndef _KISOLATE_CORE_FEATURES_H
#define _KISOLATE_CORE_FEATURES_H

#include <linux/types.h>

struct kisolate_domain;
struct kisolate_trap;
struct kisolate_violation;
struct load_info;
struct module;
struct seq_file;

/* Built modules carry these numbers in their notes. */
enum kisolate_feature {
	KISOLATE_FEATURE_RET2USR,
	KISOLATE_FEATURE_CFI,
	KISOLATE_FEATURE_CFI_RETURNS,
	KISOLATE_FEATURE_SLAB,
	KISOLATE_FEATURE_CAPS,
	KISOLATE_FEATURE_PIC,
	KISOLATE_FEATURE_RERAND,
	KISOLATE_FEATURE_RERAND_STACK,
	KISOLATE_FEATURE_RERAND_RETADDR,
	KISOLATE_FEATURE_PKS,
	KISOLATE_NR_FEATURES
};

extern const char *const kisolate_feature_names[KISOLATE_NR_FEATURES];

/**
 * struct kisolate_memory - What a domain's memory amounts to.
 * @slab_bytes: the size of its slabs, free objects included
 * @slab_objects: objects in use in them
 * @page_bytes: allocations that are served by whole pages
 * @guard_bytes: pages that it holds and does not use: guards, and spares
 * @caches: its slab caches
 * @metadata_bytes: the runtime's records of all this
 */
struct kisolate_memory {
	unsigned long slab_bytes;
	unsigned long slab_objects;
	unsigned long page_bytes;
	unsigned long guard_bytes;
	unsigned long caches;
	unsigned long metadata_bytes;
};

/**
 * struct kisolate_mechanism - How the core drives one feature.
 * @feature: the feature that this provides
 * @whole_kernel: kisolate.exempt= does not switch it off for a module
 * @needs_tags: a module whose code has no CFI tags cannot run beside it
 * @required: a module that was not built for it is refused
 * @start: puts it in force at boot; returns NULL, or the reason why not
 * @is_paused: whether the operator has stopped it for now
 * @is_wanted: for a feature that modules opt in to, whether this one was built with it
 * @why_not_built: the reason to log for a module that was not built for it, or NULL for none
 * @place: lays out a module that is going to get it anew; an error refuses the module
 * @layout: then reserves room in a module that is going to get it
 * @prepare: runs before the module's relocations are applied
 * @attach: puts it in force for a module, or returns KISOLATE_DECLINED; an error refuses
 *	the module
 * @withdraw: undoes @attach, while the other features are still attached
 * @detach: undoes @attach
 * @add_files: adds more files to a domain's directory
 * @count_memory: adds to a domain's memory figures
 * @show: prints the file in a domain's directory that has the feature's name
 * @judge: returns whether a failed guard breaks its rule, and if so fills in the
 *	violation's kind and rule
 *
 * Every function is optional.
 */
struct kisolate_mechanism {
	enum kisolate_feature feature;
	bool whole_kernel;
	bool needs_tags;
	bool required;
	const char *(*start)(void);
	bool (*is_paused)(void);
	bool (*is_wanted)(const struct load_info *info);
	const char *(*why_not_built)(const struct kisolate_domain *domain);
	int (*place)(const struct load_info *info);
	void (*layout)(const struct load_info *info);
	int (*prepare)(struct module *mod, const struct load_info *info);
	int (*attach)(struct kisolate_domain *domain, const struct load_info *info);
	void (*withdraw)(struct kisolate_domain *domain);
	void (*detach)(struct kisolate_domain *domain);
	int (*add_files)(struct kisolate_domain *domain);
	void (*count_memory)(struct kisolate_domain *domain, struct kisolate_memory *memory);
	void (*show)(struct kisolate_domain *domain, struct seq_file *seq);
	bool (*judge)(const struct kisolate_trap *trap, struct kisolate_violation *violation);
};

#define KISOLATE_DECLINED 1

/* The mechanism of each feature that is in force, or NULL. */
extern const struct kisolate_mechanism *kisolate_mechanisms[KISOLATE_NR_FEATURES];

/**
 * kisolate_start() - Put a mechanism in force, unless kisolate.off= names it.
 * @mechanism: the mechanism, from an early initcall
 */
void kisolate_start(const struct kisolate_mechanism *mechanism);

bool kisolate_is_paused(enum kisolate_feature feature);
int kisolate_features_show(struct seq_file *seq, void *unused);

#endif /* _KISOLATE_CORE_FEATURES_H */
