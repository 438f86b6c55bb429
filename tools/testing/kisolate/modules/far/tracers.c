// SPDX-License-Identifier: GPL-2.0
/* The tracers, each given a function by its pointer. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>

#include "far.h"

int far_direct_hits;

static __maybe_unused int hits;

#ifdef CONFIG_KRETPROBES
/* The bytes of far_triple() in which to look for instructions. */
#define PROBED_SIZE 32

static int count_probe(struct kprobe *probe, struct pt_regs *regs)
{
	hits++;
	return 0;
}

static int note_result(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hits = regs_return_value(regs);
	return 0;
}

/* Returns how many of the probes were hit, or -1 if one changed the result. */
static int probe_each_instruction(void)
{
	hits = 0;
	for (int offset = 0; offset < PROBED_SIZE; offset++) {
		struct kprobe probe = {
			.addr = (void *)far_triple, .offset = offset, .pre_handler = count_probe
		};
		bool right;

		/* Most offsets are inside an instruction. */
		if (register_kprobe(&probe))
			continue;
		/* The optimizer would put a jump there. */
		msleep(100);
		right = far_triple(5) == 15;
		unregister_kprobe(&probe);
		if (!right)
			return -1;
	}
	return hits;
}

bool far_kprobes(void)
{
	struct kretprobe probe = { .kp.symbol_name = "far_triple", .handler = note_result };
	bool right;

	if (!holds(probe_each_instruction() >= 3) || !holds(!register_kretprobe(&probe)))
		return false;

	right = holds(far_triple(7) == 21) && holds(hits == 21);
	unregister_kretprobe(&probe);
	return right;
}
#endif

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
static void notrace count_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *regs)
{
	hits++;
}

static struct ftrace_ops plain, with_regs, direct;

static bool follow_triple(struct ftrace_ops *ops)
{
	*ops = (struct ftrace_ops){
		.func = ops == &direct ? NULL : count_call,
		.flags = ops == &with_regs ? FTRACE_OPS_FL_SAVE_REGS : 0,
	};
	return holds(!ftrace_set_filter_ip(ops, (unsigned long)far_triple, 0, 1));
}

static int count_hits(void)
{
	hits = 0;
	far_direct_hits = 0;
	return far_triple(2) == 6 ? READ_ONCE(hits) + 10 * READ_ONCE(far_direct_hits) : -1;
}

/* The site goes from a trampoline to the common code, and to another trampoline. */
bool far_ftrace(void)
{
	bool right = follow_triple(&plain) && follow_triple(&with_regs) &&
		     holds(!register_ftrace_function(&plain)) && holds(count_hits() == 1) &&
		     holds(!register_ftrace_function(&with_regs)) && holds(count_hits() == 2);

	unregister_ftrace_function(&plain);
	right &= holds(count_hits() == 1);
	unregister_ftrace_function(&with_regs);
	ftrace_free_filter(&plain);
	ftrace_free_filter(&with_regs);
	return right && holds(count_hits() == 0);
}

/* This is how a BPF trampoline is attached. */
bool far_direct_calls(void)
{
	const unsigned long trampoline = (unsigned long)far_direct_trampoline;
	bool right = follow_triple(&direct) && follow_triple(&plain) &&
		     holds(!register_ftrace_direct(&direct, trampoline)) &&
		     holds(count_hits() == 10) && holds(!register_ftrace_function(&plain)) &&
		     holds(count_hits() == 11);

	unregister_ftrace_function(&plain);
	unregister_ftrace_direct(&direct, trampoline, true);
	ftrace_free_filter(&plain);
	return right && holds(count_hits() == 0);
}
#endif
