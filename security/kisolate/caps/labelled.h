/* SPDX-License-Identifier: GPL-2.0 */
/* Capabilities for labelled objects. A domain that is NULL or not confined needs none. */
#ifndef _KISOLATE_CAPS_LABELLED_H
#define _KISOLATE_CAPS_LABELLED_H

#include "core/domain.h"

static inline bool kisolate_is_confined(const struct kisolate_domain *domain)
{
	return domain && domain->caps;
}

#ifdef CONFIG_KISOLATE_CAPS

/* Gives WRITE to the domain's shared principal. Returns false if there is no memory. */
bool kisolate_caps_give(struct kisolate_domain *domain, void *object, size_t size, gfp_t flags);

/* The same for the principal that is calling, as if it had allocated the object. */
bool kisolate_caps_give_caller(struct kisolate_domain *domain, void *object, size_t size,
			       gfp_t flags);

/* Reports a part that the core holds and, if @is_own, an object of another instance's. */
void kisolate_caps_check_giving_up(struct kisolate_domain *domain, void *object, size_t size,
				   bool is_own, unsigned long ip);

/* From now on its principals may use what those of its descendants hold. */
void kisolate_caps_note_child(struct kisolate_domain *domain);

void kisolate_caps_show_gates(struct kisolate_domain *domain, struct seq_file *seq);

#else

#define kisolate_caps_give(...)			true
#define kisolate_caps_give_caller(...)		true
#define kisolate_caps_check_giving_up(...)
#define kisolate_caps_note_child(...)		do { } while (0)
#define kisolate_caps_show_gates(...)

#endif /* CONFIG_KISOLATE_CAPS */

#endif /* _KISOLATE_CAPS_LABELLED_H */
