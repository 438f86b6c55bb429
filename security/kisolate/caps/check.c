// SPDX-License-Identifier: GPL-2.0
/*
 * The cases that the inline checks of stores and of code pointers do not settle.
 *
 * checkpatch: ignore AVOID_BUG (the oops policy asks for one)
 * checkpatch: ignore EXPORT_SYMBOL (two of the functions are in thunk.S)
 */

#include <linux/export.h>

#include "core/domain.h"
#include "extent.h"
#include "frame.h"
#include "labels/labels.h"
#include "refuse.h"
#include "span.h"

DEFINE_PER_CPU(u32, kisolate_writer) = KISOLATE_NO_WRITER;
EXPORT_PER_CPU_SYMBOL(kisolate_writer);

/* For thunk.S, which has no asm-offsets of its own. */
const unsigned long kisolate_frame_offset = offsetof(struct task_struct, kisolate_frame);
static_assert(offsetof(struct kisolate_frame, stack_top) == 0);

/* The stack, as KISOLATE_STORE_CALL leaves it. The module's frames follow. */
struct kisolate_store_site {
	unsigned long ip;
	unsigned long request;
	unsigned long address;
};

/* The stack, as KISOLATE_ORIGIN_GUARD leaves it. */
struct kisolate_origin_site {
	unsigned long ip;
	const void *target;
	const void *slot;
};

static noinline bool is_descendants(const struct kisolate_principal *principal, u32 entry)
{
	const struct kisolate_principal *holder;

	guard(preempt_notrace)();
	holder = READ_ONCE(kisolate_principals[kisolate_entry_id(entry)]);
	return holder && holder->shared != principal->shared &&
	       kisolate_confinement_of(holder)->domain &&
	       kisolate_controls(kisolate_confinement_of(principal)->domain->slab,
				 kisolate_confinement_of(holder)->domain->slab);
}

bool kisolate_reaches(const struct kisolate_principal *principal, u32 entry)
{
	const struct kisolate_frame *frame = current->kisolate_frame;
	enum kisolate_reach reach = KISOLATE_REACH_OWN;
	const struct kisolate_principal *holder;

	if (IS_ENABLED(CONFIG_KISOLATE_SLAB) &&
	    unlikely(kisolate_confinement_of(principal)->has_children) &&
	    is_descendants(principal, entry))
		return true;

	if (principal->role == KISOLATE_ROLE_GLOBAL)
		reach = KISOLATE_REACH_ALL;
	else if (frame && frame->principal == principal)
		reach = frame->reach;
	if (reach == KISOLATE_REACH_OWN)
		return false;

	holder = kisolate_holder_within(principal->shared, entry);
	return holder && (reach == KISOLATE_REACH_ALL ||
			  (principal->group && holder->group == principal->group));
}

static noinline bool is_in_pages(const struct kisolate_loan *loan, unsigned long address,
				 size_t size)
{
	struct page **pages = (struct page **)loan->start;

	for (size_t i = 0; i < loan->size; i++) {
		if (lies_within(address, size, (unsigned long)page_address(pages[i]), PAGE_SIZE))
			return true;
	}
	return false;
}

static noinline bool is_lent(const struct kisolate_frame *frame, unsigned long address, size_t size)
{
	for (const struct kisolate_loan *loan = frame->loans; loan < frame->loans + frame->nr_loans;
	     loan++) {
		if (unlikely(loan->type == KISOLATE_PAGE_LIST)) {
			if (is_in_pages(loan, address, size))
				return true;
		} else if (lies_within(address, size, loan->start, loan->size) &&
			   (!loan->type ||
			    kisolate_has_ref(frame->principal, loan->type, loan->key))) {
			return true;
		}
	}
	return false;
}

/* Most loans have no condition, and so take no call. */
static __always_inline bool is_plainly_lent(const struct kisolate_frame *frame,
					    unsigned long address, size_t size)
{
	for (const struct kisolate_loan *loan = frame->loans + frame->nr_loans;
	     loan-- > frame->loans;) {
		if (lies_within(address, size, loan->start, loan->size) && !loan->type)
			return true;
	}
	return false;
}

static noinline bool may_write_slowly(const struct kisolate_frame *frame, const void *start,
				      size_t size)
{
	return (frame->nr_loans && is_lent(frame, (unsigned long)start, size)) ||
	       kisolate_owns(frame->principal, start, size);
}

bool kisolate_may_write(const void *start, size_t size, const void *stack_floor)
{
	const struct kisolate_frame *frame = current->kisolate_frame;
	const unsigned long address = (unsigned long)start, floor = (unsigned long)stack_floor;
	unsigned long own_stack;

	if (!frame)
		return false;

	/* The last word is the return address into the gate. */
	own_stack = frame->stack_top - sizeof(long) - floor;

	return (lies_within(address, size, floor, own_stack) && own_stack < THREAD_SIZE) ||
	       is_plainly_own(current->kisolate_writer, address, size) ||
	       is_plainly_lent(frame, address, size) || !frame->principal ||
	       may_write_slowly(frame, start, size);
}
EXPORT_SYMBOL(kisolate_may_write);

/* set_current_state() writes these in line. */
static bool is_own_task_state(unsigned long address, size_t size)
{
#ifdef CONFIG_DEBUG_ATOMIC_SLEEP
	if (lies_within(address, size, (unsigned long)&current->task_state_change,
			sizeof(current->task_state_change)))
		return in_task();
#endif
	return lies_within(address, size, (unsigned long)&current->__state,
			   sizeof(current->__state)) && in_task();
}

static noinline void check_store_slowly(const struct kisolate_store_site *site)
{
	const struct kisolate_frame *frame = current->kisolate_frame;
	const size_t size = site->request & KISOLATE_STORE_SIZE;
	void *start = (void *)site->address;

	if (site->request & KISOLATE_STORE_PORT) {
		start = kisolate_in_space(KISOLATE_SPACE_PORTS, (u16)site->address);
	} else if (site->request & KISOLATE_STORE_PER_CPU) {
		/* Every inline that disables preemption or bottom halves writes this. */
		if (lies_within(site->address, size, (unsigned long)&pcpu_hot.preempt_count,
				sizeof(pcpu_hot.preempt_count)))
			return;
		if (frame && is_lent(frame, site->address, size))
			return;
		/* All CPUs' copies have the same holders, so a migration does no harm. */
		start += this_cpu_read(this_cpu_off);
	}

	if (!kisolate_may_write(start, size, site + 1) &&
	    !is_own_task_state((unsigned long)start, size))
		kisolate_refuse_write_at(site->ip, start, size);
}

/* What the thunk leaves is mostly lent. A loan is for memory or per-CPU data, never a port. */
void kisolate_check_store(const struct kisolate_store_site *site)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	if (!frame || site->request & KISOLATE_STORE_PORT ||
	    !is_plainly_lent(frame, site->address, site->request & KISOLATE_STORE_SIZE))
		check_store_slowly(site);
}

bool kisolate_may_call(const struct kisolate_principal *principal, const void *target)
{
	const void *const *callable = kisolate_confinement_of(principal)->gates->callable;

	while (*callable) {
		if (*callable++ == target)
			return true;
	}
	return kisolate_has_ref(principal, KISOLATE_REF_call, (unsigned long)target);
}
EXPORT_SYMBOL(kisolate_may_call);

struct kisolate_principal *kisolate_writer_of(const void *start, size_t size)
{
	return READ_ONCE(kisolate_principals[kisolate_find_writer(start, size)]);
}

noinstr void kisolate_check_origin(const struct kisolate_origin_site *site)
{
	const struct kisolate_principal *writer;
	bool allowed;

	instrumentation_begin();
	preempt_disable_notrace();
	writer = kisolate_writer_of(site->slot, sizeof(void *));
	allowed = !writer || kisolate_may_call(writer, site->target) ||
		  kisolate_report_origin(site->ip, writer, site->target);
	preempt_enable_notrace();
	BUG_ON(!allowed);
	instrumentation_end();
}

/* Here their prototypes are known, which MODVERSIONS needs. */
EXPORT_SYMBOL(__kisolate_check_store);
EXPORT_SYMBOL(__kisolate_check_origin);
