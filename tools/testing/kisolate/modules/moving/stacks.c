// SPDX-License-Identifier: GPL-2.0
/* Pooled stacks, in each context. */
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include <asm/unwind.h>

#include "moving.h"

static unsigned long task_stack, caller;
static int nr_right;
static DECLARE_COMPLETION(done);

static unsigned long this_stack(void)
{
	return ALIGN_DOWN(current_stack_pointer, THREAD_SIZE);
}

static bool unwinds_to_caller(void)
{
	struct unwind_state state;
	bool found = false;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state))
		found |= unwind_get_return_address(&state) == caller;
	return holds(found) && holds(!unwind_error(&state));
}

static noinline bool is_on_a_guarded_stack(void)
{
	int local;

	return holds(kisolate_is_pooled(this_stack())) && holds(!is_mapped(this_stack() - 1)) &&
	       holds(!is_mapped(this_stack() + THREAD_SIZE)) && holds(object_is_on_stack(&local)) &&
	       holds(!object_is_on_stack(&nr_right)) && unwinds_to_caller();
}

/* Both come in on top of the task's call. */
static void in_interrupt_context(bool is_as_planned, bool has_own_stack)
{
	nr_right += holds(is_as_planned) && holds((this_stack() != task_stack) == has_own_stack) &&
		    is_on_a_guarded_stack();
	complete(&done);
}

static void in_hard_interrupt(struct irq_work *unused)
{
	in_interrupt_context(in_hardirq(), true);
}

static void in_soft_interrupt(struct tasklet_struct *unused)
{
	in_interrupt_context(in_serving_softirq(), IS_ENABLED(CONFIG_SOFTIRQ_ON_OWN_STACK));
}

static bool nested(void)
{
	return holds(this_stack() == task_stack) && is_on_a_guarded_stack();
}

static noinline bool visit_contexts(void)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(in_hard_interrupt);
	static DECLARE_TASKLET(tasklet, in_soft_interrupt);

	caller = _RET_IP_;
	task_stack = this_stack();
	nr_right = 0;

	scoped_guard(preempt) {
		irq_work_queue(&work);
		while (!try_wait_for_completion(&done))
			cpu_relax();
	}

	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
	return holds(try_wait_for_completion(&done)) && holds(nr_right == 2) &&
	       is_on_a_guarded_stack() && opaque(nested)();
}

bool moving_stacks(void)
{
	return opaque(visit_contexts());
}

static int exit_in_the_module(void *unused)
{
	kthread_complete_and_exit(&done, 0);
}

bool moving_thread_exits(void)
{
	if (IS_ERR(kthread_run(exit_in_the_module, NULL, KBUILD_MODNAME)))
		return false;
	wait_for_completion(&done);
	return true;
}
