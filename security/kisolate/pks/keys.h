/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of kisolate needs of protection keys. */
#ifndef _KISOLATE_PKS_KEYS_H
#define _KISOLATE_PKS_KEYS_H

#include <kisolate/pks.h>
#include <linux/types.h>

struct kisolate_domain;
struct load_info;

enum {
	/* Every page that has no label. */
	KISOLATE_KEY_NONE,
	/* All that belongs to code that is not confined, and so needs no key of its own. */
	KISOLATE_KEY_CORE,
	KISOLATE_KEY_CORE_SECRETS,
	KISOLATE_FIRST_DOMAIN_KEY,
	KISOLATE_NR_KEYS = 16,
};

#ifdef CONFIG_KISOLATE_PKS

/**
 * kisolate_key_fresh_pages() - Give pages that have no key one.
 * @start: the first, in the direct map
 * @count: how many
 * @key: the key
 * @may_wait: whether this may split a mapping, and wait for the other CPUs
 *
 * Return: whether every CPU obeys the key now, or pks is off.
 */
bool kisolate_key_fresh_pages(void *start, unsigned int count, unsigned int key, bool may_wait);

/* These three work in any context. */
void kisolate_unkey_page(void *address);
bool kisolate_lacks_key(void *address, unsigned int key);

/* Has a worker see to the pages that pools have marked as unkeyed. */
void kisolate_request_keying(void);

/* After a domain has got a parent. It may sleep. */
void kisolate_update_keys(void);

/* Returns false if a confined domain needs a key for its secrets, and none is left. */
bool kisolate_get_secret_key(struct kisolate_domain *domain);

/* Returns -ENOEXEC if a confined module could change its own keys. */
int kisolate_check_instructions(const struct load_info *info, const char *name);

#else

#define kisolate_key_fresh_pages(...)		true
#define kisolate_unkey_page(...)
#define kisolate_lacks_key(...)			false
#define kisolate_request_keying()		do { } while (0)
#define kisolate_update_keys()			do { } while (0)
#define kisolate_get_secret_key(...)		true
#define kisolate_check_instructions(...)	0

#endif /* CONFIG_KISOLATE_PKS */

#endif /* _KISOLATE_PKS_KEYS_H */
