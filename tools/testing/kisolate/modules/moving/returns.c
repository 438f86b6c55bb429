// SPDX-License-Identifier: GPL-2.0
/* Overwritten return addresses. */
#include "moving.h"

unsigned int moving_landings;

static unsigned long first_site;
static unsigned int passes;

static __always_inline unsigned long *return_slot(void)
{
	return __builtin_frame_address(0) + sizeof(long);
}

static __always_inline unsigned long in_this_mapping(unsigned long home)
{
	return home - kisolate_shift(leak_code_address());
}

static noinline void hop(void)
{
	if (READ_ONCE(first_site))
		WRITE_ONCE(*return_slot(), in_this_mapping(first_site));
	else
		WRITE_ONCE(first_site, _RET_IP_);
}

/* The second call returns to the site of the first, which cfi-returns allows. */
static noinline bool hop_twice(bool planted)
{
	WRITE_ONCE(first_site, 0);
	WRITE_ONCE(passes, 0);
	hop();
	if (READ_ONCE(passes)) {
		moving_landings++;
		return true;
	}

	WRITE_ONCE(passes, 1);
	if (!planted)
		WRITE_ONCE(first_site, 0);
	hop();
	return opaque(true);
}

bool moving_returns_rightly(void)
{
	return hop_twice(opaque(false));
}

bool moving_returns_elsewhere(void)
{
	return hop_twice(opaque(true));
}

static unsigned long gate_site;

static noinline void return_to_gate(void)
{
	WRITE_ONCE(*return_slot(), READ_ONCE(gate_site));
}

/* These two need plain return addresses. Here, the gate has called another function. */
bool moving_returns_to_gate(void)
{
	WRITE_ONCE(gate_site, READ_ONCE(*return_slot()));
	return_to_gate();
	return opaque(false);
}

/* Behind the gate's frame lie its caller's %rbp and return address. */
static void redirect_gate(bool planted)
{
	unsigned long *const *gate_frame = __builtin_frame_address(0);

	if (planted)
		WRITE_ONCE((*gate_frame)[1], in_this_mapping(READ_ONCE(first_site)));
}

bool moving_gate_returns_elsewhere(void)
{
	hop_twice(opaque(false));
	opaque(redirect_gate)(false);
	opaque(redirect_gate)(true);
	return opaque(false);
}

/* As someone would get it who can read a stack, and knows the code. */
noinline unsigned long moving_key(void)
{
	return READ_ONCE(*return_slot()) ^ in_this_mapping(_RET_IP_);
}
