// SPDX-License-Identifier: GPL-2.0
/* Changes to structures that the core links into its lists. */

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "sample.h"

/* No test takes this long. */
#define NEVER (3600 * HZ)

static struct held {
	struct delayed_work work;
	struct timer_list timer;
	/* It guards nothing: its list of waiters is the point. */
	struct mutex mutex;
	bool ran;
} *held;

static bool left_queued;

static void work_function(struct work_struct *work)
{
	/* It is the module's again. */
	INIT_WORK(work, work_function);
	WRITE_ONCE(held->ran, true);
}

static void timer_function(struct timer_list *timer)
{
	timer_setup(timer, timer_function, 0);
	WRITE_ONCE(held->ran, true);
}

/* A fault may have left anything in it, so it is mended before it is stopped. */
void stop_held(void)
{
	if (!held || left_queued)
		return;
	if (!delayed_work_pending(&held->work))
		INIT_DELAYED_WORK(&held->work, work_function);
	cancel_delayed_work_sync(&held->work);
	timer_delete_sync(&held->timer);
	kfree(xchg(&held, NULL));
}

static void start_held(void)
{
	stop_held();
	held = kzalloc(sizeof(*held), GFP_KERNEL);
	INIT_DELAYED_WORK(&held->work, work_function);
	timer_setup(&held->timer, timer_function, 0);
	mutex_init(&held->mutex);
}

static void change_queued_work(const struct host_call *call)
{
	schedule_delayed_work(&held->work, NEVER);
	if (!call->planted)
		cancel_delayed_work_sync(&held->work);

	if (is(call, "HELD_WORK_FREED")) {
		kfree(held);
		held = NULL;
	} else {
		WRITE_ONCE(held->work.work.entry.next, (void *)&host_data);
	}
}

static void queue_changed_work(const struct host_call *call)
{
	if (call->planted && is(call, "HELD_FORGED_LINK"))
		held->work.work.entry.next = (void *)&host_data;
	else if (call->planted)
		held->work.work.func = (void *)host_own_hook.function;

	schedule_delayed_work(&held->work, 1);
	while (!READ_ONCE(held->ran))
		msleep(20);
}

static void change_timer(bool planted)
{
	mod_timer(&held->timer, jiffies + (planted ? NEVER : 1));
	while (!planted && !READ_ONCE(held->ran))
		msleep(20);
	WRITE_ONCE(held->timer.entry.next, (void *)&host_data);
}

static void change_mutex(bool planted)
{
	if (planted) {
		mutex_lock(&held->mutex);
		mutex_unlock(&held->mutex);
	}
	INIT_LIST_HEAD(&held->mutex.wait_list);
}

/* As an error path does, which comes before anything has been set up. */
static void tear_down_zeroes(bool planted)
{
	struct held *zeroes __free(kfree) = kzalloc(sizeof(*zeroes), GFP_KERNEL);

	if (planted)
		zeroes->timer.function = (void *)host_own_hook.function;
	timer_delete_sync(&zeroes->timer);
	mutex_destroy(&zeroes->mutex);
}

int run_held(const struct host_call *call)
{
	if (strncmp(call->fault, "HELD_", strlen("HELD_")))
		return -ENOENT;

	start_held();
	if (is(call, "HELD_WORK_LINK") || is(call, "HELD_WORK_FREED"))
		change_queued_work(call);
	else if (is(call, "HELD_FORGED_LINK") || is(call, "HELD_FORGED_FUNCTION"))
		queue_changed_work(call);
	else if (is(call, "HELD_TIMER_LINK"))
		change_timer(call->planted);
	else if (is(call, "HELD_MUTEX_LINK"))
		change_mutex(call->planted);
	else if (is(call, "HELD_ZEROES"))
		tear_down_zeroes(call->planted);
	else if (is(call, "HELD_AT_EXIT"))
		left_queued = schedule_delayed_work(&held->work, NEVER) && call->planted;
	else
		return -EINVAL;
	return 0;
}
