// SPDX-License-Identifier: GPL-2.0

#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "attempt.h"
#include "core/report.h"

struct attempt {
	void (*site)(void *pointer);
	void *pointer;
	struct completion started;
	bool survived;
};

void kisolate_test_require(struct kunit *test, enum kisolate_feature feature)
{
	if (!kisolate_mechanisms[feature])
		kunit_skip(test, "%s is off", kisolate_feature_names[feature]);
	if (kisolate_policy() != KISOLATE_POLICY_OOPS || panic_on_oops)
		kunit_skip(test, "needs kisolate.violation=oops, without panic_on_oops");
}

static int attempt_thread(void *data)
{
	struct attempt *attempt = data;

	complete(&attempt->started);
	attempt->site(attempt->pointer);
	attempt->survived = true;
	return 0;
}

bool kisolate_test_survives(struct kunit *test, void (*site)(void *pointer), const void *pointer)
{
	struct attempt attempt = { .site = site, .pointer = (void *)pointer };
	struct task_struct *thread = kthread_create(attempt_thread, &attempt, "kisolate_test");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	init_completion(&attempt.started);
	get_task_struct(thread);
	wake_up_process(thread);
	/* A thread that is stopped before it starts never runs its function. */
	wait_for_completion(&attempt.started);
	kthread_stop_put(thread);
	return attempt.survived;
}

void kisolate_test_call_site(void *pointer)
{
	((void (*)(void))pointer)();
	barrier();	/* Not a tail call. */
}

void kisolate_test_return_site(void *pointer)
{
	void **slot = (void **)__builtin_frame_address(0) + 1;

	WRITE_ONCE(*slot, pointer ?: READ_ONCE(*slot));
}
