// SPDX-License-Identifier: GPL-2.0
/*
 * A task that sleeps in a call out of a module needs none of its code. The mover turns
 * the task's return addresses into home addresses, where nothing can run, and lets go of
 * its mappings. As the task is switched in, they become addresses in the current ones.
 */

#include <kisolate/rerand.h>
#include <kisolate/task.h>
#include <linux/llist.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include <asm/unwind.h>

#include "movement.h"

#define MAX_CALLS	16
#define MAX_SLOTS	64

/* One return slot. It says what the slot should hold, whatever is written there meanwhile. */
struct slot {
	unsigned long *word;
	u8 call;
	bool is_encrypted;
	bool moves;
};

struct kisolate_parking {
	struct llist_node node;
	unsigned int nr_calls;
	unsigned int nr_slots;
	struct kisolate_movement *movements[MAX_CALLS];
	struct slot slots[MAX_SLOTS];
};

/* A mapping or a home, as far as a return address depends on it. */
struct place {
	long shift;
	unsigned long key;
};

static LLIST_HEAD(woken);

static struct kisolate_mapping *mapping_of(const struct kisolate_call *call)
{
	return this_cpu_read(call->use->mapping);
}

static struct place place_of(const struct kisolate_call *call)
{
	return (struct place){ this_cpu_read(call->use->shift), kisolate_key_of(mapping_of(call)) };
}

static void convert(const struct kisolate_parking *parking, unsigned int call, struct place from,
		    struct place to)
{
	for (const struct slot *slot = parking->slots; slot < parking->slots + parking->nr_slots;
	     slot++) {
		unsigned long address;

		if (slot->call != call)
			continue;
		address = *slot->word ^ (slot->is_encrypted ? from.key : 0);
		address += slot->moves ? from.shift - to.shift : 0;
		*slot->word = address ^ (slot->is_encrypted ? to.key : 0);
	}
}

/* Returns false if the frame has an address that is not in its return slot. */
static bool note_frame(struct kisolate_parking *parking, const struct kisolate_call *call,
		       struct unwind_state *state)
{
	const struct kisolate_mapping *mapping = kisolate_mapping_at(state->kisolate_ip);
	struct slot slot = { unwind_get_return_address_ptr(state), parking->nr_calls };

	slot.moves = mapping;
	slot.is_encrypted = kisolate_is_encrypted(*slot.word);
	if (!slot.moves && !slot.is_encrypted)
		return true;

	/* An exception has saved the registers, or a tracer has taken the address away. */
	if (state->regs || (mapping && mapping != mapping_of(call)) ||
	    (*slot.word ^ (slot.is_encrypted ? place_of(call).key : 0)) != state->kisolate_ip ||
	    parking->nr_slots == MAX_SLOTS)
		return false;

	parking->slots[parking->nr_slots++] = slot;
	return true;
}

/* All moving code between a gate's frame and the next one is in that gate's mapping. */
static bool find_slots(struct kisolate_parking *parking, struct task_struct *task)
{
	const struct kisolate_call *call = task->kisolate_call;
	struct unwind_state state;

	parking->nr_calls = 0;
	parking->nr_slots = 0;
	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state) && !unwind_error(&state);
	     unwind_next_frame(&state)) {
		struct kisolate_movement *movement = mapping_of(call)->movement;

		if (movement->holds_labels || !movement->domain ||
		    !note_frame(parking, call, &state))
			return false;
		if (!kisolate_returns_to_gate(state.ip))
			continue;
		if (state.bp != (unsigned long)(call + 1) || parking->nr_calls == MAX_CALLS)
			return false;

		parking->movements[parking->nr_calls++] = movement;
		call = call->outer;
		if (!call)
			return true;
	}
	return false;
}

static bool holds_old_mapping(const struct task_struct *task)
{
	for (const struct kisolate_call *call = task->kisolate_call; call; call = call->outer) {
		if (call->use != mapping_of(call)->movement->use)
			return true;
	}
	return false;
}

/* A preempted task may have a code address in any register. */
static bool is_asleep(const struct task_struct *task)
{
	return (!READ_ONCE(task->on_rq) || READ_ONCE(task->se.sched_delayed)) &&
	       !READ_ONCE(task->on_cpu) && READ_ONCE(task->__state) != TASK_DEAD;
}

/* The task cannot run meanwhile. Returns whether it took @record. */
static int park(struct task_struct *task, void *record)
{
	struct kisolate_parking *parking = record;
	struct kisolate_call *call = task->kisolate_call;

	if (!is_asleep(task) || !holds_old_mapping(task) || !find_slots(parking, task))
		return false;

	for (unsigned int i = 0; call; i++, call = call->outer) {
		struct kisolate_movement *movement = parking->movements[i];

		convert(parking, i, place_of(call), (struct place){ 0, movement->home_key });
		atomic_inc(&movement->parked);
		this_cpu_inc(call->use->left);
	}
	WRITE_ONCE(task->kisolate_parking, parking);
	return true;
}

void kisolate_park_sleepers(void)
{
	struct kisolate_parking *parking = NULL;
	struct task_struct *process, *task;

	guard(rcu)();
	for_each_process_thread(process, task) {
		if (!READ_ONCE(task->kisolate_call) || READ_ONCE(task->kisolate_parking) ||
		    !is_asleep(task))
			continue;

		parking = parking ?: kmalloc(sizeof(*parking), KISOLATE_MOVER_GFP);
		if (parking && task_call_func(task, park, parking))
			parking = NULL;
	}
	kfree(parking);
}

/* Interrupts are off, so no shootdown comes between reading a mapping and counting on it. */
void kisolate_unpark(struct task_struct *task)
{
	struct kisolate_parking *parking = task->kisolate_parking;
	struct kisolate_call *call = task->kisolate_call;

	for (unsigned int i = 0; i < parking->nr_calls; i++, call = call->outer) {
		struct kisolate_movement *movement = parking->movements[i];

		call->use = READ_ONCE(movement->use);
		this_cpu_inc(call->use->entered);
		convert(parking, i, (struct place){ 0, movement->home_key }, place_of(call));
		atomic_dec_return_release(&movement->parked);
	}
	WRITE_ONCE(task->kisolate_parking, NULL);
	llist_add(&parking->node, &woken);
	kisolate_note_entry();
}

void kisolate_forget_woken(void)
{
	struct kisolate_parking *parking, *next;

	llist_for_each_entry_safe(parking, next, llist_del_all(&woken), node)
		kfree(parking);
}
