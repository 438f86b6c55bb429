/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of kisolate needs of protection domains. */
#ifndef _KISOLATE_LABELS_LABELS_H
#define _KISOLATE_LABELS_LABELS_H

#include <linux/types.h>

struct kisolate_domain;
struct kisolate_owner;
struct load_info;

#ifdef CONFIG_KISOLATE_SLAB

/* The API has to work for its users even where labelled slabs are switched off. */
int kisolate_labels_prepare(struct kisolate_domain *domain, const struct load_info *info);

/* Gives a domain that has an owner its number, once its features are attached. */
int kisolate_labels_attach(struct kisolate_domain *domain);

/* No other domain reaches it after this. */
void kisolate_labels_withdraw(struct kisolate_domain *domain);
void kisolate_labels_detach(struct kisolate_domain *domain);
int kisolate_labels_add_files(struct kisolate_domain *domain);

/**
 * kisolate_controls() - Look for one owner among another and its ancestors.
 * @elder: the one
 * @owner: the other, or NULL
 *
 * Return: whether it is there.
 */
bool kisolate_controls(const struct kisolate_owner *elder, const struct kisolate_owner *owner);

#else

#define kisolate_labels_prepare(...)	0
#define kisolate_labels_attach(...)	0
#define kisolate_labels_withdraw(...)
#define kisolate_labels_detach(...)
#define kisolate_labels_add_files(...)	0
#define kisolate_controls(...)		false

#endif /* CONFIG_KISOLATE_SLAB */

#endif /* _KISOLATE_LABELS_LABELS_H */
