// SPDX-License-Identifier: GPL-2.0
/* Capabilities for labelled objects. Freeing one revokes them, as for any memory. */

#include <linux/seq_file.h>

#include "frame.h"
#include "held.h"
#include "labelled.h"
#include "refuse.h"

bool kisolate_caps_give(struct kisolate_domain *domain, void *object, size_t size, gfp_t flags)
{
	return !kisolate_is_confined(domain) ||
	       kisolate_give_write(&domain->caps->shared, object, size, flags);
}

bool kisolate_caps_give_caller(struct kisolate_domain *domain, void *object, size_t size,
			       gfp_t flags)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	if (!kisolate_is_confined(domain) || frame->shares_allocations)
		return kisolate_caps_give(domain, object, size, flags);
	return kisolate_give_write(frame->principal, object, size, flags);
}

void kisolate_caps_check_giving_up(struct kisolate_domain *domain, void *object, size_t size,
				   bool is_own, unsigned long ip)
{
	u32 writer;

	if (!kisolate_is_confined(domain))
		return;

	kisolate_check_none_held(object, size);

	/* Nobody writes what was left over from before the module's last unload. */
	writer = kisolate_find_writer(object, size) << KISOLATE_ENTRY_ID_SHIFT;
	if (is_own && writer && !kisolate_may_use(kisolate_current_principal(), writer))
		kisolate_refuse_write_at(ip, object, size);
}

void kisolate_caps_note_child(struct kisolate_domain *domain)
{
	if (kisolate_is_confined(domain))
		WRITE_ONCE(domain->caps->has_children, true);
}

void kisolate_caps_show_gates(struct kisolate_domain *domain, struct seq_file *seq)
{
	if (!kisolate_is_confined(domain))
		return;

	/* The table also has the imports whose address the module takes. */
	for (const void *const *gate = domain->caps->gates->callable; *gate; gate++) {
		if (within_module((unsigned long)*gate, domain->module))
			seq_printf(seq, "gate %ps\n", *gate);
	}
}
