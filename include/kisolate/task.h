/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks that make the current principal follow its task. */
#ifndef _KISOLATE_TASK_H
#define _KISOLATE_TASK_H

#ifdef CONFIG_KISOLATE_CAPS

#include <linux/percpu.h>
#include <linux/sched.h>

/* No shadow entry has this value. */
#define KISOLATE_NO_WRITER 0xffff

/* A copy of current->kisolate_writer, which a store check reads in one instruction. */
DECLARE_PER_CPU(u32, kisolate_writer);

/**
 * kisolate_task_init() - Start a new task outside of any confined module.
 * @task: a copy of its parent
 */
static inline void kisolate_task_init(struct task_struct *task)
{
	task->kisolate_frame = NULL;
	task->kisolate_writer = KISOLATE_NO_WRITER;
}

/**
 * kisolate_task_switch() - Give this CPU the rights of the task that runs next.
 * @next: that task
 */
static __always_inline void kisolate_task_switch(struct task_struct *next)
{
	raw_cpu_write(kisolate_writer, next->kisolate_writer);
}

#else

#define kisolate_task_init(...)
#define kisolate_task_switch(...)

#endif /* CONFIG_KISOLATE_CAPS */

#endif /* _KISOLATE_TASK_H */
