// SPDX-License-Identifier: GPL-2.0
/*
 * Calls into kisolate_kfuncs, from a program and from the map that holds its object.
 *
 * checkpatch: ignore AVOID_EXTERNS (that is how a program names a kfunc)
 * checkpatch: ignore SPACING (it takes a tagged pointer for a product)
 */
#include "programs.h"

/* The meaning of __kptr depends on the version of libbpf. */
#define __owned __attribute__((btf_type_tag("kptr")))

struct kisolate_ticket {
	int number;
};

struct holder {
	struct kisolate_ticket __owned *ticket;
};

extern long kisolate_weigh(long a, long b, long c, long d, long e) __ksym;
extern long kisolate_negate(long value) __ksym;
extern struct kisolate_ticket *kisolate_ticket_take(void) __ksym;
extern void kisolate_ticket_return(struct kisolate_ticket *ticket) __ksym;
extern int kisolate_tickets_out(void) __ksym;

CELL(holders, BPF_MAP_TYPE_HASH, struct holder);

CHECK(global_function)
{
	return kisolate_weigh(1, 10, 100, 1000, 10000) == 54321;
}

CHECK(static_function)
{
	return kisolate_negate(7) == -7;
}

CHECK(destructor)
{
	const long empty = 0;
	struct kisolate_ticket *ticket;
	struct holder *holder;

	bpf_map_update_elem(&holders, &first, &empty, BPF_ANY);
	holder = bpf_map_lookup_elem(&holders, &first);
	ticket = holder ? kisolate_ticket_take() : NULL;
	if (!ticket)
		return WRONG;

	ticket = bpf_kptr_xchg(&holder->ticket, ticket);
	if (ticket)
		kisolate_ticket_return(ticket);
	if (kisolate_tickets_out() != 1)
		return WRONG;

	bpf_map_delete_elem(&holders, &first);
	return kisolate_tickets_out() == 0;
}
