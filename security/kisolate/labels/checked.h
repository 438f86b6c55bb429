/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a confined module's gates call, since the fast paths trust their caller.
 *
 * checkpatch: ignore SPACING (it takes __low for a variable)
 */
#ifndef _KISOLATE_LABELS_CHECKED_H
#define _KISOLATE_LABELS_CHECKED_H

#include <kisolate/pd.h>
#include <linux/jump_label.h>

struct page;

void *kisolate_pd_alloc_checked(struct module *self, size_t size, gfp_t flags,
				enum kisolate_integrity integrity, const char *type);
void kisolate_pd_free_checked(struct module *self, const void __low *object, unsigned long ip);

/* From the first secret on. */
DECLARE_STATIC_KEY_FALSE(kisolate_secrets_exist);

/**
 * kisolate_pd_check_readable() - Report a secret in a range, unless the caller controls it.
 * @self: the caller
 * @start: an address in the direct map
 * @size: how many bytes
 */
void kisolate_pd_check_readable(struct module *self, const void *start, size_t size);

#endif /* _KISOLATE_LABELS_CHECKED_H */
