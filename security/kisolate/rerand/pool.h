/* SPDX-License-Identifier: GPL-2.0 */
/* The stacks that moving modules run on. */
#ifndef _KISOLATE_RERAND_POOL_H
#define _KISOLATE_RERAND_POOL_H

#include <linux/llist.h>
#include <linux/percpu.h>

#include "window.h"

struct seq_file;

#define KISOLATE_STACK_PAGES	(THREAD_SIZE / PAGE_SIZE)
#define KISOLATE_CPU_SLOTS	4

/* Values of &kisolate_stack.epoch that kisolate_stack_epoch never has. */
#define KISOLATE_UNUSED		0UL
#define KISOLATE_OUTDATED	ULONG_MAX

/* In place of a watcher, while a stack moves. */
#define KISOLATE_NOT_WATCHABLE	((struct task_struct *)1)

/**
 * struct kisolate_stack - A pooled stack. Nothing is mapped on either side of it.
 * @top: where a call starts
 * @caller: the frame of the gate that switched to it
 * @epoch: the period in which it was first used at this address
 * @watcher: a task whose frames on it someone else may be reading
 * @node: among those that wait for the mover
 * @window: its address
 * @pages: its memory
 */
struct kisolate_stack {
	unsigned long top;
	unsigned long *caller;
	unsigned long epoch;
	struct task_struct *watcher;
	struct llist_node node;
	struct kisolate_window window;
	pte_t pages[KISOLATE_STACK_PAGES];
};

#ifdef CONFIG_KISOLATE_RERAND_STACK

extern struct kisolate_area kisolate_stack_area;

/* The start and the size of the range of stack pointers for which a gate does not switch. */
extern unsigned long kisolate_no_switch[2];

/* Counts the periods. A gate keeps a stack of this epoch for its CPU, in the first slot. */
extern unsigned long kisolate_stack_epoch;
DECLARE_PER_CPU(struct kisolate_stack *, kisolate_stacks[KISOLATE_CPU_SLOTS]);

/* Returns NULL, or why there is no pool. */
const char *kisolate_pool_start(void);

/* For gate.S, in any context. The first counts a miss if it returns NULL. */
struct kisolate_stack *kisolate_take_stack(void);
void kisolate_return_stack(struct kisolate_stack *stack);

/* Hands this CPU's idle stacks to the mover. */
void kisolate_evict_stacks(void);

/* The rest needs kisolate_moves_lock. */

void kisolate_refill_stacks(void);

/* Gives each idle stack that was used a new address. A shootdown has to follow, and then: */
void kisolate_move_stacks(void);
void kisolate_stacks_flushed(void);

void kisolate_stacks_show(struct seq_file *seq);

#else

static inline void kisolate_return_stack(struct kisolate_stack *stack) { }
static inline void kisolate_evict_stacks(void) { }
static inline void kisolate_refill_stacks(void) { }
static inline void kisolate_move_stacks(void) { }
static inline void kisolate_stacks_flushed(void) { }
static inline void kisolate_stacks_show(struct seq_file *seq) { }

#endif /* CONFIG_KISOLATE_RERAND_STACK */

#endif /* _KISOLATE_RERAND_POOL_H */
