// SPDX-License-Identifier: GPL-2.0
/*
 * Which confined domain has which key. A key is never shared: a domain for which none is left
 * goes without until one falls free.
 */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/seq_file.h>

#include "caps/principal.h"
#include "core/domain.h"
#include "core/features.h"
#include "core/tables.h"
#include "labels/labels.h"
#include "pks.h"
#include "slab/owner.h"

static LIST_HEAD(keyrings);
static DEFINE_MUTEX(keyrings_lock);
static unsigned long free_keys = GENMASK(KISOLATE_NR_KEYS - 1, KISOLATE_FIRST_DOMAIN_KEY);

/* A key that nobody has is closed, so a task that has missed an update reads no new secret. */
static u32 keys_for(const struct kisolate_domain *domain)
{
	const struct kisolate_keyring *ring;
	u32 keys = KISOLATE_KEYS_NO_ACCESS;

	keys &= ~(KISOLATE_NO_ACCESS(KISOLATE_KEY_NONE) | KISOLATE_NO_ACCESS(KISOLATE_KEY_CORE));
	keys |= KISOLATE_NO_WRITE(KISOLATE_KEY_CORE);

	list_for_each_entry(ring, &keyrings, node) {
		keys &= ~KISOLATE_NO_ACCESS(ring->key);
		if (domain->slab && kisolate_controls(domain->slab, ring->domain->slab))
			keys &= ~KISOLATE_NO_ACCESS(ring->secret_key);
		else if (ring->key != KISOLATE_KEY_NONE)
			keys |= KISOLATE_NO_WRITE(ring->key);
	}
	return keys;
}

static void update_keys(void)
{
	const struct kisolate_keyring *ring;

	list_for_each_entry(ring, &keyrings, node)
		WRITE_ONCE(ring->domain->caps->keys, keys_for(ring->domain));
}

void kisolate_update_keys(void)
{
	guard(mutex)(&keyrings_lock);
	update_keys();
}

/* The rights come before the pages, whose owner may be running. */
static int hand_out(unsigned int *key, struct kisolate_pool *pool)
{
	if (free_keys) {
		*key = __ffs(free_keys);
		__clear_bit(*key, &free_keys);
	}
	update_keys();
	return kisolate_key_pool(pool, *key);
}

/* Pages that have a key are mapped on their own already, so they all lose it here. */
static void take_back(unsigned int key, struct kisolate_pool *pool, unsigned int core_key)
{
	kisolate_key_pool(pool, core_key);
	if (key != KISOLATE_KEY_NONE)
		__set_bit(key, &free_keys);
}

static bool get_secret_key(struct kisolate_keyring *ring)
{
	if (ring->secret_key != KISOLATE_KEY_NONE)
		return true;
	return free_keys && !hand_out(&ring->secret_key, &ring->domain->slab->secrets);
}

bool kisolate_get_secret_key(struct kisolate_domain *domain)
{
	if (!domain || !domain->keyring)
		return true;

	guard(mutex)(&keyrings_lock);
	return get_secret_key(domain->keyring);
}

static bool is_waiting(const struct kisolate_keyring *ring)
{
	return ring->domain->slab && ring->key == KISOLATE_KEY_NONE;
}

int kisolate_keyring_create(struct kisolate_domain *domain, const struct load_info *info)
{
	struct kisolate_keyring *ring;

	if (!domain->caps)
		return KISOLATE_DECLINED;

	ring = kisolate_alloc_table(sizeof(*ring), GFP_KERNEL);
	if (!ring)
		return -ENOMEM;
	ring->domain = domain;
	domain->keyring = ring;

	guard(mutex)(&keyrings_lock);
	list_add_tail(&ring->node, &keyrings);
	if (!domain->slab) {
		update_keys();
		return 0;
	}

	hand_out(&ring->key, &domain->slab->pool);
	if (is_waiting(ring))
		pr_notice("%s: no protection key is left for its pages\n", domain->module->name);
	/* It may have left secrets behind when it was last unloaded. */
	else if (READ_ONCE(domain->slab->secrets.nr_used))
		get_secret_key(ring);
	return 0;
}

void kisolate_keyring_destroy(struct kisolate_domain *domain)
{
	struct kisolate_keyring *ring = domain->keyring;

	guard(mutex)(&keyrings_lock);
	list_del(&ring->node);
	if (domain->slab) {
		take_back(ring->key, &domain->slab->pool, KISOLATE_KEY_CORE);
		take_back(ring->secret_key, &domain->slab->secrets, KISOLATE_KEY_CORE_SECRETS);
	}
	domain->keyring = NULL;
	kfree(ring);

	update_keys();
	list_for_each_entry(ring, &keyrings, node) {
		if (free_keys && is_waiting(ring))
			hand_out(&ring->key, &ring->domain->slab->pool);
	}
}

void kisolate_keyring_show(struct kisolate_domain *domain, struct seq_file *seq)
{
	const struct kisolate_keyring *ring = domain->keyring;

	guard(mutex)(&keyrings_lock);
	if (ring->key != KISOLATE_KEY_NONE)
		seq_printf(seq, "key %u\n", ring->key);
	else
		seq_printf(seq, "key none (%s)\n",
			   domain->slab ? "all are taken" : "it has no labelled slabs");

	if (ring->secret_key != KISOLATE_KEY_NONE)
		seq_printf(seq, "secret_key %u\n", ring->secret_key);
	else
		seq_puts(seq, "secret_key none\n");
	seq_printf(seq, "lent_pages %ld\n", atomic_long_read(&ring->lent_pages));
}

void kisolate_keyrings_show(struct seq_file *seq)
{
	const struct kisolate_keyring *ring;
	unsigned int waiting = 0;

	guard(mutex)(&keyrings_lock);
	list_for_each_entry(ring, &keyrings, node)
		waiting += is_waiting(ring);
	seq_printf(seq, "free %lu\n", hweight_long(free_keys));
	seq_printf(seq, "modules_without %u\n", waiting);
}
