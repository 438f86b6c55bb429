/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks that make the current principal, and the calls into moving modules, follow their task.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (each hook has a part for each mechanism)
 */
#ifndef _KISOLATE_TASK_H
#define _KISOLATE_TASK_H

#include <kisolate/pks.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#ifdef CONFIG_KISOLATE_CAPS

/* No shadow entry has this value. */
#define KISOLATE_NO_WRITER 0xffff

/* A copy of current->kisolate_writer, which a store check reads in one instruction. */
DECLARE_PER_CPU(u32, kisolate_writer);

static inline void kisolate_caps_task_init(struct task_struct *task)
{
	task->kisolate_frame = NULL;
	task->kisolate_writer = KISOLATE_NO_WRITER;
}

static __always_inline void kisolate_caps_task_switch(struct task_struct *next)
{
	raw_cpu_write(kisolate_writer, next->kisolate_writer);
}

#else

#define kisolate_caps_task_init(...)
#define kisolate_caps_task_switch(...)

#endif /* CONFIG_KISOLATE_CAPS */

#ifdef CONFIG_KISOLATE_RERAND

void kisolate_unpark(struct task_struct *task);

static inline void kisolate_rerand_task_init(struct task_struct *task)
{
	task->kisolate_call = NULL;
	task->kisolate_parking = NULL;
	task->kisolate_last_stack = NULL;
}

static __always_inline void kisolate_rerand_task_switch(struct task_struct *next)
{
	if (unlikely(next->kisolate_parking))
		kisolate_unpark(next);
}

/**
 * kisolate_task_release() - End the calls that a task died in.
 * @task: a dead task, whose stack is about to be freed
 */
void kisolate_task_release(struct task_struct *task);

#else

#define kisolate_rerand_task_init(...)
#define kisolate_rerand_task_switch(...)
#define kisolate_task_release(...)

#endif /* CONFIG_KISOLATE_RERAND */

/**
 * kisolate_task_init() - Start a new task outside of any module.
 * @task: a copy of its parent
 */
#define kisolate_task_init(task)			\
	do {						\
		kisolate_caps_task_init(task);		\
		kisolate_rerand_task_init(task);	\
		kisolate_pks_task_init(task);		\
	} while (0)

/**
 * kisolate_task_switch() - Give a task its rights on this CPU, and its code's new addresses.
 * @next: the task that runs next
 */
#define kisolate_task_switch(next)			\
	do {						\
		kisolate_caps_task_switch(next);	\
		kisolate_rerand_task_switch(next);	\
	} while (0)

#endif /* _KISOLATE_TASK_H */
