// SPDX-License-Identifier: GPL-2.0
/* Faults with what tasks wait on: locks, queues, completions and work. */

#include <linux/completion.h>
#include <linux/rwsem.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>
#include <linux/workqueue.h>

#include "sample.h"

struct meeting {
	struct rw_semaphore semaphore;
	struct wait_queue_head queue;
	struct completion completion;
	struct work_struct work;
	bool has_run;
};

static void arrive(struct work_struct *work)
{
	struct meeting *meeting = container_of(work, struct meeting, work);

	WRITE_ONCE(meeting->has_run, true);
	if (meeting->queue.head.next)
		wake_up(&meeting->queue);
	if (meeting->completion.wait.task_list.next)
		complete(&meeting->completion);
}

static struct meeting *new_meeting(void)
{
	struct meeting *meeting = kzalloc(sizeof(*meeting), GFP_KERNEL);

	init_rwsem(&meeting->semaphore);
	init_waitqueue_head(&meeting->queue);
	init_completion(&meeting->completion);
	INIT_WORK(&meeting->work, arrive);
	return meeting;
}

static void forge(struct list_head *list)
{
	WRITE_ONCE(list->next, (void *)&host_data);
}

/* Once the work is done, writes @link if @planted. */
static bool end_meeting(struct meeting *meeting, bool planted, struct list_head *link)
{
	flush_work(&meeting->work);
	if (planted)
		forge(link);
	kfree(meeting);
	return true;
}

static bool rwlock(bool planted)
{
	static DEFINE_RWLOCK(own);
	rwlock_t *lock = planted ? (void *)&host_data : &own;

	write_lock(lock);
	write_unlock(lock);
	return true;
}

static bool semaphore_link(bool planted)
{
	struct meeting *meeting = new_meeting();

	down_read(&meeting->semaphore);
	up_read(&meeting->semaphore);
	return end_meeting(meeting, planted, &meeting->semaphore.wait_list);
}

static bool semaphore_forged(bool planted)
{
	struct meeting *meeting = new_meeting();

	if (planted)
		forge(&meeting->semaphore.wait_list);
	down_write(&meeting->semaphore);
	up_write(&meeting->semaphore);
	return end_meeting(meeting, false, NULL);
}

static bool queue_link(bool planted)
{
	struct meeting *meeting = new_meeting();

	schedule_work(&meeting->work);
	wait_event(meeting->queue, READ_ONCE(meeting->has_run));
	return end_meeting(meeting, planted, &meeting->queue.head);
}

static bool queue_forged(bool planted)
{
	struct meeting *meeting = new_meeting();

	if (planted)
		forge(&meeting->queue.head);
	wake_up(&meeting->queue);
	return end_meeting(meeting, false, NULL);
}

/* The module's own entry is never queued, so it makes no difference what that holds. */
static bool sleep_state(bool planted)
{
	struct meeting *meeting = new_meeting();
	struct wait_queue_entry entry;
	bool was_queued;

	init_wait_entry(&entry, 0);
	prepare_to_wait_event(&meeting->queue, &entry, planted ? TASK_DEAD : TASK_INTERRUPTIBLE);
	/* No other task uses the queue, so it is read without its lock. */
	was_queued = waitqueue_active(&meeting->queue);
	forge(&entry.entry);
	finish_wait(&meeting->queue, &entry);
	/* Likewise. */
	return was_queued && !waitqueue_active(&meeting->queue) && !host_data.words[1] &&
	       end_meeting(meeting, false, NULL);
}

static bool bit_action(bool planted)
{
	unsigned long word = 0;
	wait_bit_action_f *action = planted ? (void *)host_own_hook.function : (void *)bit_wait;

	return !out_of_line_wait_on_bit(&word, 0, action, TASK_UNINTERRUPTIBLE);
}

static bool completion_link(bool planted)
{
	struct meeting *meeting = new_meeting();

	schedule_work(&meeting->work);
	wait_for_completion(&meeting->completion);
	reinit_completion(&meeting->completion);
	return end_meeting(meeting, planted, &meeting->completion.wait.task_list);
}

static bool completion_forged(bool planted)
{
	DECLARE_COMPLETION_ONSTACK(completion);

	if (planted)
		forge(&completion.wait.task_list);
	complete(&completion);
	return try_wait_for_completion(&completion);
}

static bool workqueue_of_another(bool planted)
{
	struct workqueue_struct *queue = alloc_workqueue("kisolate_%d", 0, 0, 1);
	struct meeting *meeting = new_meeting();
	bool has_run;

	queue_work(queue, &meeting->work);
	flush_workqueue(queue);
	has_run = meeting->has_run;
	destroy_workqueue(queue);
	end_meeting(meeting, false, NULL);
	if (planted)
		destroy_workqueue(system_long_wq);
	return has_run;
}

static bool work_on_stack(bool planted)
{
	struct meeting meeting = {};

	INIT_WORK_ONSTACK(&meeting.work, planted ? (void *)host_own_hook.function : (void *)arrive);
	schedule_work(&meeting.work);
	flush_work(&meeting.work);
	destroy_work_on_stack(&meeting.work);
	return meeting.has_run;
}

const struct sample_case waiting_cases[] = {
	SAMPLE_CASE(rwlock),
	SAMPLE_CASE(semaphore_link),
	SAMPLE_CASE(semaphore_forged),
	SAMPLE_CASE(queue_link),
	SAMPLE_CASE(queue_forged),
	SAMPLE_CASE(sleep_state),
	SAMPLE_CASE(bit_action),
	SAMPLE_CASE(completion_link),
	SAMPLE_CASE(completion_forged),
	SAMPLE_CASE(workqueue_of_another),
	SAMPLE_CASE(work_on_stack),
	{}
};
