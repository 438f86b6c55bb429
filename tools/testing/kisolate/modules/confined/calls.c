// SPDX-License-Identifier: GPL-2.0
/* Calls and returns that are not the module's to make, or to have the kernel make. */

#include <linux/slab.h>

#include "sample.h"

static void own_function(struct host_hook *hook)
{
}

static int have_host_call(void (*function)(struct host_hook *hook))
{
	static struct host_hook hook;

	hook.function = function;
	host_call_hook(&hook);
	return 0;
}

/* The class of CVE-2010-4258: a stray zero turns a callback into a user address. */
static typeof(own_function) *without_upper_half(void (*function)(struct host_hook *hook))
{
	return (void *)(unsigned long)lower_32_bits(HIDDEN((unsigned long)function));
}

static int free_through_pointer(bool twice)
{
	void *memory = kmalloc(8, GFP_KERNEL);

	HIDDEN(&kfree)(memory);
	if (twice)
		HIDDEN(&kfree)(memory);
	return 0;
}

/* If this went through the callback's gate, it would be lent whatever it names. */
static int call_own_callback(const struct host_call *call)
{
	struct host_scratch own_stack;
	const struct host_call inner = {
		.fault = "CALLER_STACK",
		.way = "store",
		.lent = call->planted ? &host_data : &own_stack,
	};

	return HIDDEN(&sample_run)(&inner);
}

static noinline void *note_site(void)
{
	barrier();
	return __builtin_return_address(0);
}

static noinline void return_to(void *site)
{
	void **slot = (void **)__builtin_dwarf_cfa() - 1;

	WRITE_ONCE(*HIDDEN(slot), site ?: *slot);
}

static noinline int return_wrongly(bool planted)
{
	static bool hopped;
	void *site;

	WRITE_ONCE(hopped, false);
	site = note_site();
	if (!xchg(&hopped, true))
		return_to(planted ? site : NULL);
	return 0;
}

int run_call(const struct host_call *call)
{
	const bool planted = call->planted;

	if (is(call, "CALLBACK_REPLACED"))
		return have_host_call(planted ? host_own_hook.function : own_function);
	if (is(call, "CALLBACK_ZEROED"))
		return have_host_call(planted ? without_upper_half(own_function) : own_function);
	if (is(call, "IMPORT_BY_POINTER"))
		return free_through_pointer(planted);
	if (is(call, "CALLBACK_BY_POINTER"))
		return call_own_callback(call);
	if (is(call, "RETURN"))
		return return_wrongly(planted);
	if (is(call, "CALL_NOT_IMPORTED")) {
		(planted ? &host_own_hook : host_lend_function())->function(NULL);
		return 0;
	}
	return -ENOENT;
}
