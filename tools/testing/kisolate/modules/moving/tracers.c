// SPDX-License-Identifier: GPL-2.0
/* Whatever traps or is patched, while the moves go on. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>

#include "moving.h"

#define ROUNDS 50

bool moving_fixups(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		if (!holds(faults(0xdead000000000000)) || !holds(!faults((unsigned long)current)))
			return false;
		fsleep(1000);
	}
	return true;
}

bool moving_warn(void)
{
	return WARN_ON(opaque(1));
}

static DEFINE_STATIC_KEY_FALSE(toggled);

static noinline bool is_toggled(void)
{
	return static_branch_unlikely(&toggled) && opaque(true);
}

/* It meets the INT3 that is there while the branch is patched. */
static int keep_branching(void *unused)
{
	while (!kthread_should_stop()) {
		for (int i = 0; i < 100; i++)
			opaque(is_toggled)();
		cond_resched();
	}
	return 0;
}

bool moving_static_keys(void)
{
	struct task_struct *thread = kthread_run(keep_branching, NULL, KBUILD_MODNAME);
	bool right = !IS_ERR(thread);

	for (int round = 0; right && round < ROUNDS / 5; round++) {
		static_branch_enable(&toggled);
		right &= holds(is_toggled());
		fsleep(1000);
		static_branch_disable(&toggled);
		right &= holds(!is_toggled());
	}
	if (!IS_ERR(thread))
		kthread_stop(thread);
	return right;
}

static noinline void spin_a_little(void)
{
	for (int i = 0; i < 100000; i++)
		barrier();
}

/* For a profiler to look at. */
bool moving_spin(void)
{
	const unsigned long end = jiffies + HZ / 5;

	while (time_before(jiffies, end))
		spin_a_little();
	return true;
}

static __maybe_unused int hits;

static __maybe_unused noinline int traced_triple(int value)
{
	return 3 * opaque(value);
}

static __maybe_unused bool is_at_home(unsigned long address)
{
	return within_module_mem_type(address, THIS_MODULE, MOD_TEXT);
}

#ifdef CONFIG_KRETPROBES
/* The bytes of traced_triple() in which to look for instructions. */
#define PROBED_SIZE 32

static int count_probe(struct kprobe *probe, struct pt_regs *regs)
{
	hits++;
	return 0;
}

static int note_result(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hits = is_at_home(get_kretprobe_retaddr(instance)) ? regs_return_value(regs) : -1;
	return 0;
}

bool moving_kprobes(void)
{
	struct kretprobe at_return = { .kp.addr = (void *)traced_triple, .handler = note_result };
	bool right = true;

	hits = 0;
	for (int offset = 0; right && offset < PROBED_SIZE; offset++) {
		struct kprobe probe = {
			.addr = (void *)traced_triple, .offset = offset, .pre_handler = count_probe
		};

		/* Most offsets are inside an instruction. */
		if (register_kprobe(&probe))
			continue;
		fsleep(5000);
		right = holds(traced_triple(opaque(5)) == 15);
		unregister_kprobe(&probe);
	}
	if (!right || !holds(hits >= 3) || !holds(!register_kretprobe(&at_return)))
		return false;

	right = holds(traced_triple(opaque(7)) == 21) && holds(READ_ONCE(hits) == 21);
	unregister_kretprobe(&at_return);
	return right;
}
#endif

#ifdef CONFIG_DYNAMIC_FTRACE
static void notrace count_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *regs)
{
	hits += is_at_home(ip) && is_at_home(parent_ip);
}

bool moving_ftrace(void)
{
	static struct ftrace_ops ops = { .func = count_call };
	bool right = true;

	hits = 0;
	if (!holds(!ftrace_set_filter_ip(&ops, (unsigned long)traced_triple, 0, 1)) ||
	    !holds(!register_ftrace_function(&ops)))
		return false;

	for (int round = 0; round < ROUNDS; round++) {
		right &= traced_triple(opaque(round)) == 3 * round;
		fsleep(1000);
	}
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
	return holds(right) && holds(READ_ONCE(hits) == ROUNDS);
}
#endif
