// SPDX-License-Identifier: GPL-2.0
/* The calls that reach another function than their call site shows. */

#include <kisolate/cfi.h>
#include <kisolate/pic.h>
#include <linux/hashtable.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/static_call_types.h>

#include "returns.h"

struct edge {
	unsigned long from;
	unsigned long function;
	struct hlist_node node;
	struct rcu_head rcu;
};

static DEFINE_HASHTABLE(edges, 9);
static DEFINE_MUTEX(edges_lock);

bool kisolate_edge_exists(unsigned long from, unsigned long function)
{
	const struct edge *edge;

	guard(preempt_notrace)();
	hash_for_each_possible_rcu_notrace(edges, edge, node, from ^ function) {
		if (edge->from == from && edge->function == function)
			return true;
	}
	return false;
}

NOKPROBE_SYMBOL(kisolate_edge_exists);

static void add_edge(const void *from, const void *function)
{
	struct edge *edge;

	function = kisolate_function_at(function);

	/* No call that began before the arming is still under way after it. */
	if (!kisolate_returns_armed || !function ||
	    kisolate_edge_exists((unsigned long)from, (unsigned long)function))
		return;

	/* A static call update cannot fail, and without the edge a right return would. */
	edge = kmalloc(sizeof(*edge), GFP_KERNEL | __GFP_NOFAIL);
	edge->from = (unsigned long)from;
	edge->function = (unsigned long)function;

	guard(mutex)(&edges_lock);
	hash_add_rcu(edges, &edge->node, edge->from ^ edge->function);
}

void kisolate_cfi_redirect(const void *entry, const void *function)
{
	add_edge(entry, function);
}

void kisolate_cfi_static_call_update(const struct static_call_key *key, const void *trampoline,
				     const void *function)
{
	add_edge(key, key->func);
	add_edge(key, function);

	/* Far text has no sites of its own. The trampoline shows the new target. */
	if (IS_ENABLED(CONFIG_KISOLATE_PIC))
		add_edge(trampoline, key->func);
}

void kisolate_cfi_forget(const struct module *mod)
{
	struct hlist_node *next;
	struct edge *edge;
	int bucket;

	guard(mutex)(&edges_lock);
	hash_for_each_safe(edges, bucket, next, edge, node) {
		if (within_module(edge->from, mod) || within_module(edge->function, mod)) {
			hash_del_rcu(&edge->node);
			kfree_rcu(edge, rcu);
		}
	}
}
