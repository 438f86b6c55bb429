// SPDX-License-Identifier: GPL-2.0
/*
 * One function for each kind of branch that ret2usr guards. A fault and its
 * clean twin run the same instruction: only the pointer differs.
 */
#include <linux/bsearch.h>
#include <linux/irq_work.h>
#include <linux/preempt.h>

#include "fault.h"

atomic_t fault_landings;
void *fault_resume;
void (*fault_table[2])(void) = { fault_land, fault_land };

static const struct fault_ops kernel_ops = { .run = fault_land };

void fault_land(void)
{
	atomic_inc(&fault_landings);
}

/* Hides the choice, or the compiler gives the twin a direct call of its own. */
static __always_inline void *choose(unsigned long planted, const void *clean)
{
	void *pointer = (void *)(planted ?: (unsigned long)clean);

	OPTIMIZER_HIDE_VAR(pointer);
	return pointer;
}

noinline void fault_call(unsigned long target)
{
	void (*function)(void);

	function = choose(target, fault_land);
	function();
	barrier();	/* Not a tail call. */
}

noinline __nocfi void fault_call_nocfi(unsigned long target)
{
	void (*function)(void);

	function = choose(target, fault_land);
	function();
	/* Differs from fault_call(), so that the two are not folded. */
	asm volatile("nop");
}

void fault_tail_jump(unsigned long target)
{
	void (*function)(void);

	function = choose(target, fault_land);
	function();
}

/* Has no stack frame, so the stub's return leaves this function. */
void fault_computed_goto(unsigned long target)
{
	void *label = target & 1 ? &&leave : &&land;
	unsigned long never = 0;

	/* Ordinary paths to both labels, for objtool to follow. */
	OPTIMIZER_HIDE_VAR(never);
	if (never == 1)
		goto land;
	if (never == 2)
		goto leave;
	goto *choose(target, label);
land:
	atomic_inc(&fault_landings);
leave:
	barrier();
}

static int compare_and_land(const void *key, const void *element)
{
	fault_land();
	return 0;
}

/* With one element, bsearch() makes one call whatever the result. */
void fault_call_builtin(unsigned long target)
{
	bsearch(&target, &target, 1, sizeof(target),
		choose(target, compare_and_land));
}

static unsigned long irq_target;

static void call_from_irq(struct irq_work *work)
{
	fault_call(irq_target);
}

void fault_call_in_irq(unsigned long target)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(call_from_irq);

	/* The interrupt must find this process's page mapped. */
	guard(preempt)();
	irq_target = target;
	irq_work_queue(&work);
	while (irq_work_is_busy(&work))
		cpu_relax();
}

void fault_return(unsigned long target)
{
	void **return_slot = (void **)__builtin_frame_address(0) + 1;

	fault_resume = READ_ONCE(*return_slot);
	if (!target)
		atomic_inc(&fault_landings);
	WRITE_ONCE(*return_slot, choose(target, fault_resume));
}

static __always_inline const struct fault_ops *ops_around(unsigned long slot)
{
	const struct fault_ops *ops = choose(slot, &kernel_ops.run) -
				      offsetof(struct fault_ops, run);

	/* The load must be base plus offset, as it is in a driver. */
	OPTIMIZER_HIDE_VAR(ops);
	return ops;
}

void fault_ops_call(unsigned long slot)
{
	ops_around(slot)->run();
	barrier();
}

void fault_ops_jump(unsigned long slot)
{
	ops_around(slot)->run();
}

void fault_table_index(unsigned long slot)
{
	long distance = choose(slot, &fault_table[1]) - (void *)fault_table;
	long index = distance / (long)sizeof(fault_table[0]);

	OPTIMIZER_HIDE_VAR(index);
	fault_table[index]();
	barrier();
}
