// SPDX-License-Identifier: GPL-2.0
/* What gate.S relies on, and the calls that never come back to it. */

#include <kisolate/task.h>
#include <linux/kdebug.h>
#include <linux/notifier.h>

#include <asm/text-patching.h>

#include "movement.h"
#include "pool.h"

static_assert(offsetof(struct kisolate_gate, function) == GATE_FUNCTION);
static_assert(offsetof(struct kisolate_gate, movement) == GATE_MOVEMENT);
static_assert(offsetof(struct kisolate_gate, checked_as) == GATE_CHECKED_AS);
static_assert(offsetof(struct kisolate_gate, words) == GATE_WORDS);
static_assert(offsetof(struct kisolate_gate, detours) == GATE_DETOURS);
static_assert(offsetof(struct kisolate_movement, use) == MOVEMENT_USE);
static_assert(offsetof(struct kisolate_use, entered) == USE_ENTERED);
static_assert(offsetof(struct kisolate_use, left) == USE_LEFT);
static_assert(offsetof(struct kisolate_use, shift) == USE_SHIFT);
#ifdef CONFIG_KISOLATE_RETURN_CHECKS
static_assert(offsetof(struct kisolate_call, gate) == CALL_GATE);
static_assert(offsetof(struct kisolate_call, use) == CALL_USE);
#endif

unsigned long kisolate_gate_returns[2] __ro_after_init;

static void return_last_stack(struct task_struct *task)
{
	if (task->kisolate_last_stack)
		kisolate_return_stack(task->kisolate_last_stack);
	task->kisolate_last_stack = NULL;
}

/* The task may still be running on its pooled stack, of which it has one at most. */
static void abandon_calls(struct task_struct *task)
{
	return_last_stack(task);
	for (struct kisolate_call *call = task->kisolate_call; call; call = call->outer) {
		this_cpu_inc(call->use->left);
#ifdef CONFIG_KISOLATE_RERAND_STACK
		task->kisolate_last_stack = call->stack ?: task->kisolate_last_stack;
#endif
	}
	task->kisolate_call = NULL;
}

void kisolate_task_release(struct task_struct *task)
{
	abandon_calls(task);
	return_last_stack(task);
}

/* After an oops the task starts again at the top of its stack, and overwrites the frames. */
static int abandon_at_oops(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == DIE_OOPS && in_task())
		abandon_calls(current);
	return NOTIFY_DONE;
}

static struct notifier_block oops_notifier = {
	.notifier_call = abandon_at_oops,
	.priority = INT_MIN,
};

/* It is "call *%r11", or a prefix or an LFENCE and the rest of six bytes. */
static unsigned long __init behind_call(const u8 *call)
{
	return (unsigned long)call + (*call == 0x41 ? 3 : *call == CALL_INSN_OPCODE ? 5 : 6);
}

void __init kisolate_calls_init(void)
{
	kisolate_gate_returns[0] = behind_call(kisolate_gate_call);
	kisolate_gate_returns[1] = behind_call(kisolate_wide_gate_call);

	/* For kisolate_skip_gate(), which knows no types. The saved %rbp follows the frame. */
	BUILD_BUG_ON(offsetof(struct pcpu_hot, current_task));
	memcpy(kisolate_areas.gate_returns, kisolate_gate_returns, sizeof(kisolate_gate_returns));
	kisolate_areas.task_call = offsetof(struct task_struct, kisolate_call);
	kisolate_areas.call_return = sizeof(struct kisolate_call) + sizeof(long);

	register_die_notifier(&oops_notifier);
}
