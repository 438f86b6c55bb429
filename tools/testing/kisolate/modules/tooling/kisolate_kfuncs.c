// SPDX-License-Identifier: GPL-2.0
/* Functions that BPF finds by their names, so that no relocation shows who calls them. */
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/cfi.h>
#include <linux/module.h>
#include <linux/slab.h>

struct kisolate_ticket {
	int number;
};

static atomic_t tickets;

__bpf_kfunc_start_defs();

__bpf_kfunc long kisolate_weigh(long a, long b, long c, long d, long e)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e;
}

__bpf_kfunc static long kisolate_negate(long value)
{
	return -value;
}

__bpf_kfunc struct kisolate_ticket *kisolate_ticket_take(void)
{
	struct kisolate_ticket *ticket = kzalloc(sizeof(*ticket), GFP_ATOMIC);

	if (ticket)
		atomic_inc(&tickets);
	return ticket;
}

__bpf_kfunc void kisolate_ticket_return(struct kisolate_ticket *ticket)
{
	atomic_dec(&tickets);
	kfree(ticket);
}

__bpf_kfunc void kisolate_ticket_destroy(void *ticket)
{
	kisolate_ticket_return(ticket);
}

CFI_NOSEAL(kisolate_ticket_destroy);

__bpf_kfunc int kisolate_tickets_out(void)
{
	return atomic_read(&tickets);
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(kfunc_ids)
BTF_ID_FLAGS(func, kisolate_weigh)
BTF_ID_FLAGS(func, kisolate_negate)
BTF_ID_FLAGS(func, kisolate_ticket_take, KF_ACQUIRE | KF_RET_NULL)
BTF_ID_FLAGS(func, kisolate_ticket_return, KF_RELEASE)
BTF_ID_FLAGS(func, kisolate_tickets_out)
BTF_KFUNCS_END(kfunc_ids)

BTF_ID_LIST(destructor_ids)
BTF_ID(struct, kisolate_ticket)
BTF_ID(func, kisolate_ticket_destroy)

static const struct btf_kfunc_id_set kfuncs = { .owner = THIS_MODULE, .set = &kfunc_ids };

static int __init kfuncs_init(void)
{
	const struct btf_id_dtor_kfunc destructor = { destructor_ids[0], destructor_ids[1] };

	return register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &kfuncs) ?:
	       register_btf_id_dtor_kfuncs(&destructor, 1, THIS_MODULE);
}
module_init(kfuncs_init);

MODULE_DESCRIPTION("Functions for BPF programs to call, for the kisolate tests");
MODULE_LICENSE("GPL");
