// SPDX-License-Identifier: GPL-2.0
/* References to data, and the tables that tie data to code. */
#include <linux/jiffies.h>
#include <linux/pgtable.h>
#include <linux/sched.h>
#include <linux/unaligned.h>

#include "far.h"
#include "peer.h"

#define CREATE_TRACE_POINTS
#include "events.h"

static DEFINE_PER_CPU(int, own_counter);
static int own_variable;

bool far_variables(void)
{
	guard(preempt)();
	WRITE_ONCE(own_variable, 1);
	WRITE_ONCE(peer_variable, 2);
	this_cpu_write(own_counter, 3);
	this_cpu_write(peer_counter, 4);

	return holds(*opaque(&own_variable) == 1) && holds(*opaque(&peer_variable) == 2) &&
	       holds(*per_cpu_ptr(&own_counter, smp_processor_id()) == 3) &&
	       holds(*per_cpu_ptr(&peer_counter, smp_processor_id()) == 4) &&
	       holds(task_cpu(current) == smp_processor_id()) &&
	       holds(jiffies - READ_ONCE(*opaque(&jiffies)) + HZ < 2 * HZ);
}

static DEFINE_STATIC_KEY_FALSE(own_key);

static noinline int keys_that_are_on(void)
{
	return static_branch_unlikely(&own_key) + 2 * static_branch_unlikely(&peer_key);
}

bool far_static_keys(void)
{
	bool right = holds(keys_that_are_on() == 0);

	static_branch_enable(&own_key);
	right &= holds(keys_that_are_on() == 1);
	static_branch_enable(&peer_key);
	right &= holds(keys_that_are_on() == 3);
	static_branch_disable(&own_key);
	static_branch_disable(&peer_key);
	return right && holds(keys_that_are_on() == 0);
}

static void count(int *counter)
{
	++*counter;
}

DEFINE_STATIC_CALL(own_call, far_triple);
DEFINE_STATIC_CALL_NULL(optional_call, count);

/* Its return finds the trampoline pointing elsewhere. */
static int retarget(int value)
{
	static_call_update(own_call, far_triple);
	return -value;
}

bool far_static_calls(void)
{
	bool right = holds(static_call(own_call)(1) == 3) && holds(static_call(peer_call)(1) == 2);
	int counter = 0;

	static_call_update(own_call, peer_double);
	static_call_update(peer_call, far_triple);
	right &= holds(static_call(own_call)(1) == 2) && holds(static_call(peer_call)(1) == 3);
	static_call_update(peer_call, peer_double);

	static_call_update(own_call, retarget);
	right &= holds(static_call(own_call)(1) == -1) && holds(static_call(own_call)(1) == 3);

	static_call_cond(optional_call)(&counter);
	static_call_update(optional_call, count);
	static_call_cond(optional_call)(&counter);
	static_call_update(optional_call, NULL);
	return right && holds(counter == 1);
}

#ifdef CONFIG_TRACEPOINTS
static void add_up(void *sum, int value)
{
	*(int *)sum += value;
}

/* One probe is called directly, and two by a loop. */
bool far_tracepoints(void)
{
	int first = 0, second = 0;

	trace_far_event(1);
	register_trace_far_event(add_up, &first);
	trace_far_event(2);
	register_trace_far_event(add_up, &second);
	trace_far_event(4);
	unregister_trace_far_event(add_up, &first);
	unregister_trace_far_event(add_up, &second);
	tracepoint_synchronize_unregister();
	trace_far_event(8);
	return holds(first == 6) && holds(second == 4);
}
#endif

static bool has_address_of_text(enum mod_mem_type type)
{
	const struct module_memory *memory = &THIS_MODULE->mem[type];

	for (unsigned int offset = 0; offset + sizeof(long) <= memory->size; offset++) {
		if (within_module_mem_type(get_unaligned((long *)(memory->base + offset)),
					   THIS_MODULE, MOD_TEXT))
			return true;
	}
	return false;
}

/* The targets of the entries, in the read-only data, show that the search can find one. */
bool far_holds_no_address(void)
{
	return holds(!has_address_of_text(MOD_TEXT)) &&
	       holds(!has_address_of_text(MOD_NEAR_TEXT)) && holds(has_address_of_text(MOD_RODATA));
}

static bool is_writable(void *byte)
{
	int writable = 0;

	asm volatile("1: orb $0, (%1); movl $1, %0; 2:" _ASM_EXTABLE(1b, 2b)
		     : "+r" (writable) : "r" (byte) : "memory");
	return writable;
}

bool far_tables_are_read_only(void)
{
	const struct module_memory *tables = &THIS_MODULE->mem[MOD_FAR_RODATA];
	unsigned int level;

	return holds(is_writable(&own_variable)) && holds(!is_writable(tables->base)) &&
	       holds(!is_writable(tables->base + tables->size - 1)) &&
	       holds(!is_writable(THIS_MODULE->mem[MOD_TEXT].base)) &&
	       holds(!is_writable(THIS_MODULE->mem[MOD_NEAR_TEXT].base)) &&
	       holds(!pte_exec(*lookup_address((unsigned long)tables->base, &level)));
}
