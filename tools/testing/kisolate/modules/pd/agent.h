/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The body of a module that makes the calls of <kisolate/pd.h> to order, right or wrong.
 * It is built under several names, confined and not. It frees nothing when it is unloaded.
 *
 * checkpatch: ignore LINE_SPACING,SPACING (it does not know __low)
 */
#include <kisolate/caps.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "desk.h"

struct agent_record {
	char bytes[PD_RECORD_SIZE];
};

static struct desk_notes notes;
static u8 accepted;

static long run_order(const struct desk_order *order);

static const struct desk_agent agent = { THIS_MODULE, run_order, &notes };

static int __init agent_init(void)
{
	return desk_register(&agent);
}
module_init(agent_init);

static void __exit agent_exit(void)
{
	desk_unregister(&agent);
}
module_exit(agent_exit);

MODULE_LICENSE("GPL");

/* From here on the order says for whom a call is made: this module, another, or the kernel. */
#undef THIS_MODULE
#define THIS_MODULE (order->self)

static const char *name_at(long offset)
{
	static char variable[8] = "serve";

	if (offset == PD_FORGED)
		return variable;
	return offset == PD_NONE ? NULL : &PD_NAMES[offset];
}

static bool agent_endorse(const void *content, size_t size, const void *context)
{
	notes.content = content;
	notes.content_size = size;
	notes.context = context;
	return *(const u8 *)content == accepted;
}

static kisolate_endorser_t endorser_of(const struct desk_order *order, long value)
{
	accepted = value;
	if (value == PD_FORGED)
		return order->foreign_endorser;
	return value == PD_NONE ? NULL : agent_endorse;
}

static long agent_serve(void __low *request, size_t size, int caller)
{
	struct desk_order order = desk_service_order;

	notes.request = request;
	notes.request_size = size;
	notes.caller = caller;
	notes.served++;
	if (order.arg[0] == PD_REQUEST)
		order.arg[0] = (long __force)request;
	return run_order(&order);
}

static long agent_echo(void __low *request, size_t size, int caller)
{
	return PD_ECHOED;
}

static kisolate_service_t service_of(const struct desk_order *order, enum pd_function function)
{
	if (function == PD_FOREIGN)
		return order->foreign_service;
	return function == PD_ECHO ? agent_echo : agent_serve;
}

static long allocate(const struct desk_order *order, size_t size, long integrity, long how)
{
	const gfp_t flags = how == PD_NO_WAIT ? GFP_NOWAIT :
			    how == PD_DMA_ZONE ? order->flags | GFP_DMA :
			    how == PD_ZEROED ? order->flags | __GFP_ZERO : order->flags;

	switch (integrity) {
	case KISOLATE_HIGH:
		return (long)kisolate_pd_alloc(size, flags);
	case KISOLATE_LOW:
		return (long __force)kisolate_pd_alloc_low(size, flags);
	case KISOLATE_SECRET:
		return (long)kisolate_pd_alloc_secret(size, flags);
	case KISOLATE_SHARED:
		return (long __force)kisolate_pd_alloc_shared(size, flags);
	}
	return (long)__kisolate_pd_alloc(THIS_MODULE, size, flags, integrity, "unheard of");
}

static long hoard(const struct desk_order *order, size_t size, long count)
{
	void **head = NULL, **next;

	while (count-- && (next = kisolate_pd_alloc(size, order->flags))) {
		*next = head;
		head = next;
	}
	return (long)head;
}

static long free_hoard(const struct desk_order *order, void **head)
{
	long count = 0;

	for (void **next; head; head = next, count++) {
		next = *head;
		kisolate_pd_free(head);
	}
	return count;
}

static long new_instance(void)
{
	void *state = kmalloc(PD_RECORD_SIZE, GFP_KERNEL);

	return state ? kisolate_principal_create(state, PD_RECORD_SIZE) ?: (long)state : 0;
}

static long run_order(const struct desk_order *order)
{
	const long *arg = order->arg;
	void __low *object = (void __low __force *)arg[0];

	switch (order->op) {
	case PD_NOTHING:
		return 0;
	case PD_FIND:
		return kisolate_pd_find(name_at(arg[0]));
	case PD_SELF:
		return kisolate_pd_self();
	case PD_ALLOC:
		return allocate(order, arg[0], arg[1], arg[2]);
	case PD_NEW:
		return (long)kisolate_pd_new(struct agent_record, order->flags);
	case PD_PAGES:
		return (long)kisolate_pd_alloc_pages(arg[0], order->flags);
	case PD_ALLOC_IN:
		return (long __force)kisolate_pd_alloc_in(arg[0], arg[1], arg[2], order->flags);
	case PD_FREE:
		kisolate_pd_free(object);
		return 0;
	case PD_TRANSFER:
		return (long __force)kisolate_pd_transfer(object, arg[1], order->flags);
	case PD_DEGRADE:
		return (long __force)kisolate_pd_degrade(object, order->flags);
	case PD_ENDORSE:
		return (long)kisolate_pd_endorse(object, endorser_of(order, arg[1]), &notes,
						 order->flags);
	case PD_ENDORSE_COPY:
		memset(notes.copy, 0xff, sizeof(notes.copy));
		return kisolate_pd_endorse_copy((void *)arg[3] ?: notes.copy, object, arg[2],
						endorser_of(order, arg[1]), &notes);
	case PD_FILL:
		memset((void *)arg[0], arg[1], arg[2]);
		return arg[3];
	case PD_USE_SHARED:
		return kisolate_pd_use_shared(object);
	case PD_LOOKUP:
		return kisolate_pd_lookup(object, (void *)arg[1] ?: &notes.found);
	case PD_VALIDATE:
		return kisolate_pd_validate(object, arg[1], arg[2]);
	case PD_GRANT:
		return kisolate_pd_grant(name_at(arg[0]), service_of(order, arg[2]),
					 name_at(arg[1]));
	case PD_REVOKE:
		return kisolate_pd_revoke(name_at(arg[0]), name_at(arg[1]));
	case PD_CALL:
		return kisolate_pd_call(arg[0], name_at(arg[1]), (void *)arg[2],
					endorser_of(order, arg[3]), order->flags);
	case PD_SET_PARENT:
		return kisolate_pd_set_parent(arg[0]);
	case PD_HOARD:
		return hoard(order, arg[0], arg[1]);
	case PD_FREE_HOARD:
		return free_hoard(order, (void **)arg[0]);
	case PD_KMALLOC:
		return (long)kmalloc(arg[0], order->flags);
	case PD_KFREE:
		kfree((void *)arg[0]);
		return 0;
	case PD_NEW_INSTANCE:
		return new_instance();
	case PD_AS_INSTANCE:
		kisolate_principal_switch((void *)arg[0]);
		return run_order(&desk_service_order);
	}
	return -EINVAL;
}
