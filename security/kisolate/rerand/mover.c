// SPDX-License-Identifier: GPL-2.0
/*
 * Decides when the next round is due. While nothing runs and no gate is entered, the
 * mover rests: it then waits for a gate, or for a CPU that is awake anyway.
 */

#include <linux/cpu.h>
#include <linux/freezer.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/stat.h>
#include <linux/timer.h>

#include "movement.h"
#include "mover.h"
#include "pool.h"

/* While the moves are paused, old mappings are still closed this often. */
#define PAUSED_PERIOD_MS 1000

int kisolate_activity __cacheline_aligned;

static struct task_struct *mover __ro_after_init;
static unsigned long requests;
static ktime_t last_round;
static struct hrtimer alarm;

/* These wake no CPU, so each has its own. */
static DEFINE_PER_CPU(struct timer_list, gentle_alarms);

static void wake_mover(struct irq_work *unused)
{
	wake_up_process(mover);
}

static struct irq_work wake_work = IRQ_WORK_INIT_HARD(wake_mover);

void kisolate_ask_mover(enum kisolate_request request)
{
	if (!test_and_set_bit(request, &requests))
		irq_work_queue(&wake_work);
}

void kisolate_note_entry(void)
{
	if (xchg(&kisolate_activity, KISOLATE_ENTERED) == KISOLATE_RESTING)
		kisolate_ask_mover(KISOLATE_REQUEST_PLAN);
}

static void ring_gently(struct timer_list *unused)
{
	set_bit(KISOLATE_REQUEST_ROUND, &requests);
	wake_up_process(mover);
}

static enum hrtimer_restart ring(struct hrtimer *unused)
{
	ring_gently(NULL);
	return HRTIMER_NORESTART;
}

static unsigned int interval_ms(void)
{
	return kisolate_period() ?: PAUSED_PERIOD_MS;
}

/* From the end of the last one, so that however many modules move, other tasks get to run. */
static ktime_t next_round(void)
{
	return ktime_add_ms(last_round, interval_ms());
}

static void make_round(void)
{
	const bool was_entered = xchg(&kisolate_activity, KISOLATE_QUIET) == KISOLATE_ENTERED;
	const bool is_awaited = kisolate_round(kisolate_period());

	last_round = ktime_get();
	if (!was_entered && !is_awaited && nr_running() == 1)
		cmpxchg(&kisolate_activity, KISOLATE_QUIET, KISOLATE_RESTING);
}

static void set_gentle_alarms(void)
{
	int cpu;

	guard(cpus_read_lock)();
	for_each_online_cpu(cpu) {
		struct timer_list *timer = per_cpu_ptr(&gentle_alarms, cpu);

		timer_delete(timer);
		timer->expires = jiffies + msecs_to_jiffies(interval_ms());
		add_timer_on(timer, cpu);
	}
}

static void plan(void)
{
	if (!kisolate_has_movements())
		return;

	if (READ_ONCE(kisolate_activity) == KISOLATE_RESTING)
		set_gentle_alarms();
	else
		hrtimer_start(&alarm, next_round(), HRTIMER_MODE_ABS_HARD);
}

static unsigned long wait_for_requests(void)
{
	for (;;) {
		try_to_freeze();
		set_current_state(TASK_IDLE | TASK_FREEZABLE);
		if (READ_ONCE(requests))
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	return xchg(&requests, 0);
}

static int keep_moving(void *unused)
{
	set_freezable();
	while (!kthread_should_stop()) {
		const unsigned long asked = wait_for_requests();

		if (asked & BIT(KISOLATE_REQUEST_STACKS)) {
			guard(mutex)(&kisolate_moves_lock);
			kisolate_refill_stacks();
		}
		/* A timer from an earlier plan may be early. */
		if (asked & BIT(KISOLATE_REQUEST_ROUND) && !ktime_before(ktime_get(), next_round()))
			make_round();
		plan();
	}
	return 0;
}

bool __init kisolate_mover_start(void)
{
	int cpu;

	mover = kthread_create(keep_moving, NULL, "kisolate-mover");
	if (IS_ERR(mover))
		return false;

	hrtimer_init(&alarm, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	alarm.function = ring;
	for_each_possible_cpu(cpu)
		timer_setup(per_cpu_ptr(&gentle_alarms, cpu), ring_gently, TIMER_DEFERRABLE);

	/* Or a user could keep addresses alive by keeping the CPUs busy. */
	sched_set_fifo_low(mover);
	wake_up_process(mover);
	return true;
}
