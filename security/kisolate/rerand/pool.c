// SPDX-License-Identifier: GPL-2.0
/*
 * An idle stack is in a CPU's own slots, in the reserve, or on its way to the mover. Gates
 * take and return them in any context, NMI included, so each of these is one exchange.
 */

#include <linux/cpuhotplug.h>
#include <linux/mm.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "movement.h"
#include "mover.h"
#include "pool.h"

#define MAX_RESERVE	512

/* A wide gate may read this far above a nested call's arguments. */
#define HEADROOM	(KISOLATE_UNKNOWN_WORDS * sizeof(long))

static_assert(offsetof(struct kisolate_stack, top) == POOLED_TOP);
static_assert(offsetof(struct kisolate_stack, caller) == POOLED_CALLER);
static_assert(offsetof(struct kisolate_stack, epoch) == POOLED_EPOCH);

struct kisolate_area kisolate_stack_area;

unsigned long kisolate_no_switch[2] __ro_after_init = { 0, ULONG_MAX };
unsigned long kisolate_stack_epoch __read_mostly = 1;
DEFINE_PER_CPU(struct kisolate_stack *, kisolate_stacks[KISOLATE_CPU_SLOTS]);

static struct kisolate_stack *reserve[MAX_RESERVE];
static unsigned int reserve_size __ro_after_init;
static atomic_t nr_reserved;

/* Those that wait for a new address, and those that wait for a shootdown and are then freed. */
static LLIST_HEAD(used);
static LLIST_HEAD(surplus);

static unsigned int nr_stacks;
static atomic_long_t misses;

/* The mover keeps the reserve half full, which leaves room for stacks that come back. */
static bool reserve_is_below(unsigned int quarters)
{
	return atomic_read(&nr_reserved) < (int)(reserve_size / 4 * quarters);
}

static struct kisolate_stack *take_slot(unsigned int index)
{
	struct kisolate_stack *stack = READ_ONCE(reserve[index]);

	if (!stack || cmpxchg(&reserve[index], stack, NULL) != stack)
		return NULL;
	atomic_dec(&nr_reserved);
	return stack;
}

static bool put_in_reserve(struct kisolate_stack *stack)
{
	for (unsigned int i = 0; i < reserve_size; i++) {
		if (!READ_ONCE(reserve[i]) && !cmpxchg(&reserve[i], NULL, stack)) {
			atomic_inc(&nr_reserved);
			return true;
		}
	}
	return false;
}

struct kisolate_stack *kisolate_take_stack(void)
{
	struct kisolate_stack *stack = NULL;

	for (int i = 0; i < KISOLATE_CPU_SLOTS; i++) {
		stack = this_cpu_xchg(kisolate_stacks[i], NULL);
		if (stack)
			return stack;
	}

	for (unsigned int i = 0; !stack && i < reserve_size; i++)
		stack = take_slot(i);
	if (reserve_is_below(1))
		kisolate_ask_mover(KISOLATE_REQUEST_STACKS);

	if (!stack)
		atomic_long_inc(&misses);
	else if (stack->epoch == KISOLATE_UNUSED)
		stack->epoch = READ_ONCE(kisolate_stack_epoch);
	return stack;
}

void kisolate_return_stack(struct kisolate_stack *stack)
{
	if (READ_ONCE(stack->epoch) == READ_ONCE(kisolate_stack_epoch)) {
		for (int i = 0; i < KISOLATE_CPU_SLOTS; i++) {
			if (!this_cpu_cmpxchg(kisolate_stacks[i], NULL, stack))
				return;
		}
		if (put_in_reserve(stack))
			return;
	}
	llist_add(&stack->node, &used);
}

void kisolate_evict_stacks(void)
{
	for (int i = 0; i < KISOLATE_CPU_SLOTS; i++) {
		struct kisolate_stack *stack = this_cpu_xchg(kisolate_stacks[i], NULL);

		if (stack)
			llist_add(&stack->node, &used);
	}
}

static int evict_from_dead_cpu(unsigned int cpu)
{
	for (int i = 0; i < KISOLATE_CPU_SLOTS; i++) {
		struct kisolate_stack *stack = xchg(per_cpu_ptr(&kisolate_stacks[i], cpu), NULL);

		if (stack)
			llist_add(&stack->node, &used);
	}
	return 0;
}

static void free_stack(struct rcu_head *rcu)
{
	struct kisolate_stack *stack = container_of(rcu, struct kisolate_stack, window.rcu);

	for (int i = 0; i < KISOLATE_STACK_PAGES && !pte_none(stack->pages[i]); i++)
		__free_page(pte_page(stack->pages[i]));
	kisolate_window_destroy(&stack->window);
	kfree(stack);
}

static bool open_stack(struct kisolate_stack *stack)
{
	if (!kisolate_window_open(&stack->window, stack->pages))
		return false;

	stack->top = stack->window.address + THREAD_SIZE - HEADROOM;
	stack->epoch = KISOLATE_UNUSED;
	/* Whoever gets to watch it sees the new address. */
	smp_store_release(&stack->watcher, NULL);
	return true;
}

static struct kisolate_stack *new_stack(void)
{
	struct kisolate_stack *stack = kzalloc(sizeof(*stack), KISOLATE_MOVER_GFP);
	int count;

	if (!stack)
		return NULL;

	for (count = 0; count < KISOLATE_STACK_PAGES; count++) {
		struct page *page = alloc_page(KISOLATE_MOVER_GFP | __GFP_ZERO);

		if (!page)
			break;
		stack->pages[count] = mk_pte(page, PAGE_KERNEL);
	}
	if (count < KISOLATE_STACK_PAGES ||
	    !kisolate_window_init(&stack->window, &kisolate_stack_area, count,
				  KISOLATE_MOVER_GFP) ||
	    !open_stack(stack)) {
		free_stack(&stack->window.rcu);
		return NULL;
	}
	nr_stacks++;
	return stack;
}

static void keep(struct kisolate_stack *stack)
{
	if (!put_in_reserve(stack))
		llist_add(&stack->node, &used);
}

/* Used stacks come first, or a long period would let them pile up. */
void kisolate_refill_stacks(void)
{
	struct kisolate_stack *stack, *next;

	if (!reserve_is_below(2))
		return;

	llist_for_each_entry_safe(stack, next, llist_del_all(&used), node) {
		if (reserve_is_below(2) && !READ_ONCE(stack->watcher))
			keep(stack);
		else
			llist_add(&stack->node, &used);
	}
	while (reserve_is_below(2) && (stack = new_stack()))
		keep(stack);
}

/* Returns whether nobody is reading the stack, and then lets nobody start. */
static bool shut_out_readers(struct kisolate_stack *stack)
{
	struct task_struct *watcher = cmpxchg(&stack->watcher, NULL, KISOLATE_NOT_WATCHABLE);
	unsigned int holders;

	if (!watcher)
		return true;

	/* A reader holds the task's own stack, as does the task until it is dead. */
	holders = refcount_read(&watcher->stack_refcount);
	/* In the other order, a reader could pass for a task that died in between. */
	smp_rmb();
	if (holders > (READ_ONCE(watcher->__state) != TASK_DEAD))
		return false;

	WRITE_ONCE(stack->watcher, KISOLATE_NOT_WATCHABLE);
	put_task_struct(watcher);
	return true;
}

static void move_stack(struct kisolate_stack *stack)
{
	if (!shut_out_readers(stack)) {
		llist_add(&stack->node, &used);
		return;
	}

	kisolate_window_close(&stack->window);
	if (reserve_is_below(3) && open_stack(stack))
		keep(stack);
	else
		llist_add(&stack->node, &surplus);
}

void kisolate_move_stacks(void)
{
	struct kisolate_stack *stack, *next;

	WRITE_ONCE(kisolate_stack_epoch, kisolate_stack_epoch + 1);
	/* One at a time, so that a mover that is preempted here leaves the reserve stocked. */
	for (unsigned int i = 0; i < reserve_size; i++) {
		stack = READ_ONCE(reserve[i]);
		if (stack && READ_ONCE(stack->epoch) != KISOLATE_UNUSED) {
			stack = take_slot(i);
			if (stack)
				move_stack(stack);
		}
	}

	llist_for_each_entry_safe(stack, next, llist_del_all(&used), node)
		move_stack(stack);
	kisolate_refill_stacks();
}

void kisolate_stacks_flushed(void)
{
	struct kisolate_stack *stack, *next;

	kisolate_area_flushed(&kisolate_stack_area);
	llist_for_each_entry_safe(stack, next, llist_del_all(&surplus), node) {
		kisolate_window_retire(&stack->window, free_stack);
		nr_stacks--;
	}
}

void kisolate_stacks_show(struct seq_file *seq)
{
	seq_printf(seq, "stacks %u\n", nr_stacks);
	seq_printf(seq, "stack_misses %lu\n", atomic_long_read(&misses));
}

const char *__init kisolate_pool_start(void)
{
	/* Aligned like a task's stack, since tracers find its ends by masking. */
	const unsigned long size =
		kisolate_area_init(&kisolate_stack_area, 26, KISOLATE_STACK_PAGES);

	if (!size)
		return "no room in the vmalloc space";
	if (cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "kisolate/stacks:dead", NULL,
				      evict_from_dead_cpu) < 0)
		return "no CPU hotplug state is free";

	reserve_size = min(24 + 8 * num_possible_cpus(), MAX_RESERVE);
	kisolate_areas.stacks_start = kisolate_stack_area.start;
	kisolate_areas.stacks_size = size;
	kisolate_no_switch[0] = kisolate_stack_area.start;
	kisolate_no_switch[1] = size;
	return NULL;
}
