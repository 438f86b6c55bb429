// SPDX-License-Identifier: GPL-2.0
/*
 * Passes a test's orders to the agents, which as confined modules can have no control file.
 * The numbers are hexadecimal, and those of orders.h:
 *
 *	RUN agent self op a b c d	The agent makes a call, and names self as the caller
 *	IRQ agent self op a b c d	The same in an interrupt
 *	SERVE agent self op a b c d	Sets what a service does when it is called
 *	COUNT address value size	Counts the bytes that have a value
 *
 * Reading the file shows the result, and the notes of the last order's agent.
 *
 * checkpatch: ignore SPACING (it does not know __low)
 */
#include <linux/irq_work.h>

#include "../command.h"
#include "desk.h"

struct desk_order desk_service_order;
EXPORT_SYMBOL_GPL(desk_service_order);

static const struct desk_agent *agents[6], *last_agent;
static struct desk_order last_order;
static long result;

static int replace_agent(const struct desk_agent *old, const struct desk_agent *new)
{
	for (int i = 0; i < ARRAY_SIZE(agents); i++) {
		if (agents[i] == old) {
			agents[i] = new;
			last_agent = NULL;
			return 0;
		}
	}
	return -ENOSPC;
}

int desk_register(const struct desk_agent *agent)
{
	return replace_agent(NULL, agent);
}
EXPORT_SYMBOL_GPL(desk_register);

void desk_unregister(const struct desk_agent *agent)
{
	replace_agent(agent, NULL);
}
EXPORT_SYMBOL_GPL(desk_unregister);

static const struct desk_agent *find_agent(unsigned long name)
{
	for (int i = 0; name < sizeof(PD_NAMES) && i < ARRAY_SIZE(agents); i++) {
		if (agents[i] && !strcmp(agents[i]->module->name, &PD_NAMES[name]))
			return agents[i];
	}
	return NULL;
}

static long foreign_service(void __low *request, size_t size, int caller)
{
	return 0;
}

static bool foreign_endorser(const void *content, size_t size, const void *context)
{
	return true;
}

static int parse_order(const char *args, struct desk_order *order)
{
	unsigned long agent, self;
	long *arg = order->arg;

	if (sscanf(args, "%lx %lx %x %lx %lx %lx %lx", &agent, &self, &order->op, &arg[0], &arg[1],
		   &arg[2], &arg[3]) != 7)
		return -EINVAL;
	last_agent = find_agent(agent);
	order->self = find_agent(self) ? find_agent(self)->module : NULL;
	order->flags = GFP_KERNEL;
	order->foreign_service = foreign_service;
	order->foreign_endorser = foreign_endorser;
	return last_agent ? 0 : -ENODEV;
}

static void run_in_interrupt(struct irq_work *work)
{
	last_order.flags = GFP_ATOMIC;
	result = last_agent->run(&last_order);
}

static int count_bytes(const char *args)
{
	unsigned long address, value, size;
	u32 before;

	if (sscanf(args, "%lx %lx %lx", &address, &value, &size) != 3)
		return -EINVAL;
	before = kisolate_pd_open_secrets();
	for (result = 0; size--;)
		result += ((const u8 *)address)[size] == value;
	kisolate_pd_close_secrets(before);
	return 0;
}

static int run_command(const char *name, const char *args)
{
	/* Under PREEMPT_RT this runs in a thread, since no hard interrupt may allocate. */
	static struct irq_work interrupt = IRQ_WORK_INIT(run_in_interrupt);
	int err;

	if (!strcmp(name, "COUNT"))
		return count_bytes(args);
	if (!strcmp(name, "SERVE"))
		return parse_order(args, &desk_service_order);

	err = parse_order(args, &last_order);
	if (err)
		return err;
	if (!strcmp(name, "RUN")) {
		result = last_agent->run(&last_order);
	} else if (!strcmp(name, "IRQ")) {
		irq_work_queue(&interrupt);
		irq_work_sync(&interrupt);
	} else {
		return -EINVAL;
	}
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	const struct desk_notes *notes = last_agent ? last_agent->notes : NULL;
	const struct kisolate_object *found;

	seq_printf(out, "result %ld\n", result);
	if (!notes)
		return 0;

	found = &notes->found;
	seq_printf(out, "notes %ld\ncopy %ld\n", (long)notes, (long)notes->copy);
	seq_printf(out, "content %ld\ncontent_size %zu\ncontext %ld\n", (long)notes->content,
		   notes->content_size, (long)notes->context);
	seq_printf(out, "request %ld\nrequest_size %zu\ncaller %d\nserved %d\n",
		   (long __force)notes->request, notes->request_size, notes->caller, notes->served);
	seq_printf(out, "base %ld\nsize %zu\nintegrity %d\nage_ms %u\ntype %s\n",
		   (long __force)found->base, found->size, found->integrity, found->age_ms,
		   found->type);
	seq_printf(out, "owner %d\nallocator %d\nsender %d\n", found->owner, found->allocator,
		   found->sender);
	return 0;
}

/* There is no exit, since the kernel's domain may keep what an agent did in its name. */
static int __init desk_init(void)
{
	return command_file_create();
}
module_init(desk_init);

MODULE_DESCRIPTION("Drives the protection domains of the kisolate tests");
MODULE_LICENSE("GPL");
