/* SPDX-License-Identifier: GPL-2.0 */
/* Domains: one for each loaded module. */
#ifndef _KISOLATE_CORE_DOMAIN_H
#define _KISOLATE_CORE_DOMAIN_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>

struct dentry;
struct kisolate_confinement;
struct kisolate_keyring;
struct kisolate_movement;
struct kisolate_owner;
struct kisolate_placement;
struct seq_file;

/**
 * struct kisolate_domain - A module, as kisolate sees it.
 * @module: the module
 * @built: what the notes of all its objects say
 * @features: mask of the features in force for it
 * @attached: those, and the ones that only some of its objects were built for
 * @log_only: kisolate.log= names it
 * @violations: how many its code caused
 * @guards: its guard table
 * @nr_guards: entries in @guards
 * @slab: its caches, which may outlive the domain
 * @caps: its principals, if it is confined
 * @pic: where its text is, if that is far
 * @rerand: its mappings, if it moves
 * @keyring: its protection keys, if it is confined
 * @moves: how often it has
 * @home_key: what its return addresses are encrypted with where it was loaded, or 0
 * @dir: its securityfs directory
 * @node: in the list of all domains
 * @rcu: for freeing
 */
struct kisolate_domain {
	struct module *module;
	unsigned long built;
	unsigned long features;
	unsigned long attached;
	bool log_only;
	atomic_long_t violations;
	const s32 *guards;
	unsigned int nr_guards;
	struct kisolate_owner *slab;
	struct kisolate_confinement *caps;
	struct kisolate_placement *pic;
	struct kisolate_movement *rerand;
	struct kisolate_keyring *keyring;
	unsigned long moves;
	unsigned long home_key;
	struct dentry *dir;
	struct list_head node;
	struct rcu_head rcu;
};

#ifdef CONFIG_MODULES

/**
 * kisolate_domain_at() - Find the domain whose code or data is at an address.
 * @address: any address
 *
 * Context: Preemption disabled, for as long as the result is used.
 * Return: the domain, or NULL.
 */
static inline struct kisolate_domain *kisolate_domain_at(unsigned long address)
{
	struct module *module = __module_address(address);

	return module ? READ_ONCE(module->kisolate) : NULL;
}

static inline const char *kisolate_domain_name(const struct kisolate_domain *domain)
{
	return domain ? domain->module->name : "kernel";
}

/**
 * kisolate_with_domain() - Call a function on a domain, which stays meanwhile.
 * @name: the module's name
 * @fn: the function
 * @seq: passed to @fn
 *
 * Return: 0, or -ENODEV if no such module is loaded.
 */
int kisolate_with_domain(const char *name,
			 void (*fn)(struct kisolate_domain *domain, struct seq_file *seq),
			 struct seq_file *seq);

/**
 * kisolate_parse_notes() - Find what all objects of a module were built with.
 * @notes: the content of its .note.kisolate section
 * @size: bytes at @notes
 * @features: receives the mask
 *
 * Return: NULL, or why the notes cannot be used.
 */
const char *kisolate_parse_notes(const void *notes, size_t size, unsigned long *features);

/**
 * kisolate_show_domain() - Print a file in a domain's directory.
 * @seq: the file
 * @print: prints it
 *
 * Return: 0, or -ENODEV if the module is gone.
 */
int kisolate_show_domain(struct seq_file *seq,
			 void (*print)(struct kisolate_domain *domain, struct seq_file *seq));

int kisolate_domain_fs_add(struct kisolate_domain *domain);
int kisolate_domain_fs_init(void);

#else

static inline struct kisolate_domain *kisolate_domain_at(unsigned long address)
{
	return NULL;
}

static inline const char *kisolate_domain_name(const struct kisolate_domain *domain)
{
	return "kernel";
}

static inline int kisolate_domain_fs_init(void)
{
	return 0;
}

#endif /* CONFIG_MODULES */

#endif /* _KISOLATE_CORE_DOMAIN_H */
