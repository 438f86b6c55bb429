/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of pks share. */
#ifndef _KISOLATE_PKS_PKS_H
#define _KISOLATE_PKS_PKS_H

#include <linux/atomic.h>
#include <linux/list.h>

#include "keys.h"

struct kisolate_pool;
struct seq_file;

#define KISOLATE_NO_ACCESS(key)	BIT(2 * (key))
#define KISOLATE_NO_WRITE(key)	BIT(2 * (key) + 1)

/**
 * struct kisolate_keyring - The keys of a confined domain.
 * @domain: the domain
 * @key: that of its pages, or KISOLATE_KEY_NONE
 * @secret_key: that of its secrets, or KISOLATE_KEY_NONE
 * @lent_pages: how many pages of others have lost their key for its sake
 * @node: in the list of all, the oldest first
 */
struct kisolate_keyring {
	struct kisolate_domain *domain;
	unsigned int key;
	unsigned int secret_key;
	atomic_long_t lent_pages;
	struct list_head node;
};

/* fault.c */

extern atomic_long_t kisolate_key_steps;

/* keyring.c */

int kisolate_keyring_create(struct kisolate_domain *domain, const struct load_info *info);
void kisolate_keyring_destroy(struct kisolate_domain *domain);
void kisolate_keyring_show(struct kisolate_domain *domain, struct seq_file *seq);
void kisolate_keyrings_show(struct seq_file *seq);

/* pages.c */

unsigned int kisolate_key_at(const void *address);

/* Gives pages any key, on every CPU. It may sleep, and returns 0 or -ENOMEM. */
int kisolate_key_pages(void *start, unsigned int count, unsigned int key);

/* pools.c */

/* Changes the key of all of a pool's pages. If that fails, a worker goes on trying. */
int kisolate_key_pool(struct kisolate_pool *pool, unsigned int key);
int kisolate_key_all_pools(void);
unsigned long kisolate_unkeyed_pages(void);

/* pks.c */

bool kisolate_cpu_has_keys(void);

#endif /* _KISOLATE_PKS_PKS_H */
