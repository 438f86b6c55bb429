/* SPDX-License-Identifier: GPL-2.0 */
/* What a gate keeps while a confined module runs, and the checks that read it. */
#ifndef _KISOLATE_CAPS_FRAME_H
#define _KISOLATE_CAPS_FRAME_H

#include <kisolate/rerand.h>
#include <kisolate/task.h>
#include <linux/module.h>
#include <linux/wait.h>

#include "store.h"

/* Gates have the layouts of this directory's headers compiled in. */
#define KISOLATE_GATES_VERSION	3
#define KISOLATE_GATES_SECTION	".kisolate_gates"

/**
 * struct kisolate_gates - What makes a module a confined one.
 * @version: KISOLATE_GATES_VERSION
 * @callable: its gates, and the imports whose address it takes; NULL ends the list
 * @shared: its shared principal, or NULL if the operator has switched caps off for it
 */
struct kisolate_gates {
	unsigned long version;
	const void *const *callable;
	struct kisolate_principal *shared;
};

/**
 * struct kisolate_loan - WRITE for one thread, during one callback.
 * @start: the first byte
 * @size: how many
 * @key: that of the REF with which the loan ends early
 * @type: that REF's type, or KISOLATE_NO_REF; with KISOLATE_PAGE_LIST, @start is an array of
 *	@size pages
 */
struct kisolate_loan {
	unsigned long start;
	size_t size;
	unsigned long key;
	enum kisolate_ref type;
};

#define KISOLATE_MAX_LOANS 8

enum __packed kisolate_reach {
	/* Its own and the shared principal's. */
	KISOLATE_REACH_OWN,
	KISOLATE_REACH_GROUP,
	KISOLATE_REACH_ALL,
};

/**
 * struct kisolate_frame - One call into a module. It lies above @stack_top, on the same stack.
 * @stack_top: the stack pointer as the gate calls
 * @principal: whom the module acts as, or NULL if it is not confined
 * @entered_as: what @principal was at first
 * @gate: the gate, for reports
 * @outer: the task's frame before this one
 * @outer_writer: its writer then
 * @nr_loans: entries in @loans
 * @reach: whose capabilities @principal may use
 * @shares_allocations: what it allocates is the shared principal's
 * @is_waiting: @waiter is in use
 * @outer_keys: the protection keys of the gate's caller
 * @callee: where the indirect call that is being routed leads
 * @wait_queue: the queue of @waiter
 * @waiter: stands in that queue for the module's own entry, which the module can write
 * @loans: the caller's buffers
 */
struct kisolate_frame {
	unsigned long stack_top;
	struct kisolate_principal *principal;
	struct kisolate_principal *entered_as;
	const void *gate;
	struct kisolate_frame *outer;
	u32 outer_writer;
	u8 nr_loans;
	enum kisolate_reach reach;
	bool shares_allocations;
	bool is_waiting;
	u32 outer_keys;
	const void *callee;
	struct wait_queue_head *wait_queue;
	struct wait_queue_entry waiter;
	struct kisolate_loan loans[KISOLATE_MAX_LOANS];
};

/* An interrupt's gate restores both from the task's copy, so that comes first. */
static __always_inline void kisolate_set_writer(u32 writer)
{
	WRITE_ONCE(current->kisolate_writer, writer);
	this_cpu_write(kisolate_writer, writer);
}

static __always_inline struct kisolate_principal *kisolate_current_principal(void)
{
	return current->kisolate_frame->principal;
}

static __always_inline void kisolate_act_as(struct kisolate_principal *principal)
{
	current->kisolate_frame->principal = principal;
	kisolate_set_writer(principal->writer);
}

/* Whether @principal may use @entry, which is neither its own nor the shared principal's. */
bool kisolate_reaches(const struct kisolate_principal *principal, u32 entry);

static __always_inline bool kisolate_may_use(const struct kisolate_principal *principal, u32 entry)
{
	return !((entry ^ principal->writer) & KISOLATE_ENTRY_ID) ||
	       !((entry ^ principal->shared->writer) & KISOLATE_ENTRY_ID) ||
	       (entry && kisolate_reaches(principal, entry));
}

/**
 * kisolate_may_write() - Check a write by the current principal.
 * @start: the first byte
 * @size: how many
 * @stack_floor: the module's stack pointer
 *
 * Return: whether the range is in its own stack frames, lent to it, or its own.
 */
bool kisolate_may_write(const void *start, size_t size, const void *stack_floor);

/**
 * kisolate_may_call() - Check a code pointer that a principal offers to the kernel.
 * @principal: the principal
 * @target: the pointer
 *
 * Return: whether it is a gate or an import of its module, or it has CALL for it.
 */
bool kisolate_may_call(const struct kisolate_principal *principal, const void *target);

/**
 * kisolate_writer_of() - Find a principal that has WRITE within a range.
 * @start: the first byte
 * @size: how many
 *
 * Context: Preemption disabled, unless only the caller's module can be the answer.
 * Return: the principal, or NULL.
 */
struct kisolate_principal *kisolate_writer_of(const void *start, size_t size);

/**
 * kisolate_stop_waiting() - Take the current frame out of its wait queue, if it is in one.
 */
void kisolate_stop_waiting(void);

/* For a call within a moving module: its gate would put a frame where the module can write. */
static __always_inline const void *kisolate_in_this_mapping(const void *target)
{
#ifdef CONFIG_KISOLATE_RERAND
	unsigned long function, here;

	if (!within_module_mem_type((unsigned long)target, THIS_MODULE, MOD_NEAR_TEXT))
		return target;

	function = kisolate_gated_function(target);
	asm volatile("leaq 0(%%rip), %0" : "=r" (here));
	if (function)
		return (void *)function - kisolate_shift(here);
#endif
	return target;
}

/* For thunk.S. */
struct kisolate_store_site;
struct kisolate_origin_site;
extern const unsigned long kisolate_frame_offset;
void kisolate_check_store(const struct kisolate_store_site *site);
void kisolate_check_origin(const struct kisolate_origin_site *site);
void __kisolate_check_store(void);
void __kisolate_check_origin(void);

#endif /* _KISOLATE_CAPS_FRAME_H */
