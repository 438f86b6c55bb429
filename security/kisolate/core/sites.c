// SPDX-License-Identifier: GPL-2.0
/* Violations, grouped by site. A site is kept as text, since modules go away. */

#include <linux/atomic.h>
#include <linux/jhash.h>
#include <linux/seq_file.h>

#include "domain.h"
#include "report.h"

static struct site {
	/* 0 while the slot is free. */
	unsigned long key;
	atomic_long_t count;
	bool is_described;
	char text[2 * KISOLATE_RECENT_LINE_SIZE];
} sites[KISOLATE_MAX_SITES];

static atomic_long_t ungrouped;

/* It stays the same when the module is loaded again. */
static unsigned long key_of(const struct kisolate_violation *violation)
{
	unsigned long place = violation->ip;
	u32 hash = violation->kind;

#ifdef CONFIG_MODULES
	const struct module *mod = __module_address(violation->ip);

	for_each_mod_mem_type(type) {
		if (mod && within_module_mem_type(violation->ip, mod, type)) {
			place -= (unsigned long)mod->mem[type].base;
			hash = jhash(mod->name, strlen(mod->name), hash << 8 | type);
		}
	}
#endif
	return (unsigned long)hash << 32 | (u32)place | BIT(63);
}

enum kisolate_novelty kisolate_site_count(const struct kisolate_violation *violation)
{
	const unsigned long key = key_of(violation);

	for (struct site *site = sites; site < sites + KISOLATE_MAX_SITES; site++) {
		const unsigned long found = READ_ONCE(site->key) ?: cmpxchg(&site->key, 0, key);
		int length;

		if (found && found != key)
			continue;
		atomic_long_inc(&site->count);
		if (found)
			return KISOLATE_SITE_KNOWN;

		kisolate_headline(site->text, KISOLATE_RECENT_LINE_SIZE, violation);
		length = strlen(site->text);
		length += scnprintf(site->text + length, sizeof(site->text) - length, ": %s%s",
				    violation->rule, violation->explain ? "; " : "");
		if (violation->explain)
			violation->explain(site->text + length, sizeof(site->text) - length,
					   violation);
		/* Pairs with the acquire in kisolate_sites_show(). */
		smp_store_release(&site->is_described, true);
		return KISOLATE_SITE_NEW;
	}
	atomic_long_inc(&ungrouped);
	return KISOLATE_SITE_UNGROUPED;
}

int kisolate_sites_show(struct seq_file *seq, void *unused)
{
	for (const struct site *site = sites; site < sites + KISOLATE_MAX_SITES; site++) {
		/* Pairs with the release in kisolate_site_count(). */
		if (smp_load_acquire(&site->is_described))
			seq_printf(seq, "%lu %s\n", atomic_long_read(&site->count), site->text);
	}
	if (atomic_long_read(&ungrouped))
		seq_printf(seq, "%lu at further sites\n", atomic_long_read(&ungrouped));
	return 0;
}
