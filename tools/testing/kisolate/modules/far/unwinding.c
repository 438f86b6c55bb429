// SPDX-License-Identifier: GPL-2.0
/* Unwinds from interrupts, until enough of them have come in a stub and in an entry. */
#include <linux/hrtimer.h>
#include <linux/jiffies.h>

#include <asm/irq_regs.h>
#include <asm/unwind.h>

#include "far.h"

#define PERIOD_NS	(2 * NSEC_PER_MSEC)
#define ENOUGH		5
#define STUB_SIZE	16

static unsigned long caller;
static u32 stub;
static int in_stub, in_entry, lost;

static bool reaches_caller(struct pt_regs *regs)
{
	struct unwind_state state;

	for (unwind_start(&state, current, regs, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		if (unwind_get_return_address(&state) == caller)
			return true;
	}
	return false;
}

static enum hrtimer_restart sample(struct hrtimer *timer)
{
	struct pt_regs *regs = get_irq_regs();

	if (READ_ONCE(caller) && regs && within_module(regs->ip, THIS_MODULE)) {
		lost += !reaches_caller(regs);
		in_stub += (u32)regs->ip - stub < STUB_SIZE;
		in_entry += within_module_mem_type(regs->ip, THIS_MODULE, MOD_NEAR_TEXT);
	}
	hrtimer_forward_now(timer, PERIOD_NS);
	return HRTIMER_RESTART;
}

static noinline void cross_often(void)
{
	const unsigned long deadline = jiffies + 300 * HZ;

	WRITE_ONCE(caller, _RET_IP_);
	while (min(READ_ONCE(in_stub), READ_ONCE(in_entry)) < ENOUGH &&
	       time_before(jiffies, deadline)) {
		far_call_nop();
		opaque(far_triple)(1);
	}
	WRITE_ONCE(caller, 0);
}

bool far_unwinding(void)
{
	static struct hrtimer timer;

	stub = far_call_nop();
	in_stub = 0;
	in_entry = 0;
	lost = 0;

	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer.function = sample;
	scoped_guard(preempt) {
		hrtimer_start(&timer, PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
		cross_often();
	}
	hrtimer_cancel(&timer);
	return holds(in_stub >= ENOUGH) && holds(in_entry >= ENOUGH) && holds(!lost);
}
