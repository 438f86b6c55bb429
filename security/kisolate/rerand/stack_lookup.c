// SPDX-License-Identifier: GPL-2.0
/* Answers the unwinder and hardened usercopy about pooled stacks. */

#include <kisolate/rerand.h>
#include <linux/sched/task.h>

#include <asm/stacktrace.h>

#include "pool.h"

/* A task, a softirq or an interrupt, a debug trap and an NMI can each have one. */
#define MAX_VISITS	4
#define VISITS_SHIFT	32

static __always_inline struct kisolate_stack *stack_at(unsigned long address)
{
	struct kisolate_window *window = kisolate_window_at(&kisolate_stack_area, address);

	if (!window || address - READ_ONCE(window->address) >= THREAD_SIZE)
		return NULL;
	return container_of(window, struct kisolate_stack, window);
}

/* @task can wake at any time and give the stack back, which then must not move. */
static noinline struct kisolate_stack *watch(unsigned long address, struct task_struct *task)
{
	struct kisolate_stack *stack;
	struct task_struct *watcher;

	guard(preempt_notrace)();
	stack = stack_at(address);
	if (!stack)
		return NULL;

	get_task_struct(task);
	watcher = cmpxchg(&stack->watcher, NULL, task);
	if (watcher)
		refcount_dec(&task->usage);
	if ((watcher && watcher != task) || stack != stack_at(address))
		return NULL;

	/* So that no other task gets it, whose readers could not watch it. */
	WRITE_ONCE(stack->epoch, KISOLATE_OUTDATED);
	return stack;
}

noinstr bool kisolate_in_pooled_stack(unsigned long *address, struct task_struct *task,
				      struct stack_info *info)
{
	const struct kisolate_stack *stack;

	if (!kisolate_is_pooled((unsigned long)address))
		return false;

	if (task == current) {
		stack = stack_at((unsigned long)address);
	} else {
		instrumentation_begin();
		stack = watch((unsigned long)address, task);
		instrumentation_end();
	}
	if (!stack)
		return false;

	info->type = STACK_TYPE_MODULE;
	info->begin = (unsigned long *)ALIGN_DOWN((unsigned long)address, THREAD_SIZE);
	info->end = info->begin + THREAD_SIZE / sizeof(long);
	info->next_sp = READ_ONCE(stack->caller);
	return true;
}

bool kisolate_may_revisit(const struct stack_info *info, unsigned long *visits)
{
	if (info->type != STACK_TYPE_MODULE || *visits >> VISITS_SHIFT == MAX_VISITS - 1)
		return false;

	*visits += BIT(VISITS_SHIFT);
	return true;
}

unsigned long __kisolate_stack_pointer(const void *stack, unsigned long now)
{
	if (kisolate_is_pooled((unsigned long)stack))
		return now;
	return (unsigned long)stack_at(now)->caller;
}
