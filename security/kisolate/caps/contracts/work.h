/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work items and timers. They are the core's from when they are started until they are idle.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

DATA(system_wq, system_percpu_wq, system_unbound_wq, system_long_wq, system_power_efficient_wq,
     system_bh_wq);
HARMLESS(round_jiffies, round_jiffies_relative);

/* INIT_DELAYED_WORK() stores its address. The module cannot have it called otherwise. */
SUPPORT(delayed_work_timer_fn);

static __always_inline void check_queue(int cpu, struct workqueue_struct *queue)
{
	if (queue != system_wq && queue != system_percpu_wq && queue != system_unbound_wq &&
	    queue != system_long_wq && queue != system_power_efficient_wq && queue != system_bh_wq)
		check_ref(workqueue, queue);
	require(cpu == WORK_CPU_UNBOUND || (unsigned int)cpu < nr_cpu_ids, NULL,
		"there is no such CPU");
}

static __always_inline __printf(1, 0)
struct workqueue_struct *make_queue(const char *format, unsigned int flags, int most_active,
				    va_list arguments)
{
	char name[64];

	vsnprintf(name, sizeof(name), format, arguments);
	return alloc_workqueue("%s", flags, most_active, name);
}

VARIADIC_IMPORT(alloc_workqueue, (const char *, format, unsigned int, flags, int, most_active),
		make_queue(format, flags, most_active, arguments),
		after(if (ret && !give_ref(workqueue, ret)) {
			      destroy_workqueue(ret);
			      ret = NULL;
		      }));

/* Its last items may queue others, so the REF goes only afterwards. */
IMPORT(destroy_workqueue, (struct workqueue_struct *, queue),
       before(if (check_ref(workqueue, queue)) drain_workqueue(queue);
	      take_ref(workqueue, queue)));
IMPORT(__flush_workqueue, (struct workqueue_struct *, queue), before(check_ref(workqueue, queue)));

/*
 * Nothing can take a stack away from its thread. So work on one is done before the call
 * returns, and for that long the thread's frames are like any memory of its principal's.
 */
static __always_inline bool run_stack_work(int cpu, struct workqueue_struct *queue,
					   struct work_struct *work)
{
	void *frames = __builtin_dwarf_cfa();
	const size_t size = current->kisolate_frame->stack_top - sizeof(long) -
			    (unsigned long)frames;

	check_object(work);
	if (!require(in_task() && size < THREAD_SIZE, work, "only a task has work on its stack"))
		return false;

	/* An oops after the grant would leave it to the stack's next thread. */
	require(!work_pending(work) && list_empty(&work->entry) &&
		kisolate_may_call(__me(), work->func), work, "its links or callbacks are forged");
	insist(kisolate_give_write(__me(), frames, size, GFP_NOIO));
	kisolate_queue_work(cpu, queue, work);
	kisolate_flush_work(work);
	kisolate_cancel_work_sync(work);
	kisolate_revoke_write(frames, size);
	take_memory(frames, size);
	return true;
}

IMPORT(queue_work_on, (int, cpu, struct workqueue_struct *, queue, struct work_struct *, work),
       before(check_queue(cpu, queue);
	      answer(unlikely(object_is_on_stack(work)) ? run_stack_work(cpu, queue, work) :
							  kisolate_queue_work(cpu, queue, work))));
IMPORT(flush_work, (struct work_struct *, work),
       before(answer(!object_is_on_stack(work) && kisolate_flush_work(work))));
IMPORT(queue_delayed_work_on,
       (int, cpu, struct workqueue_struct *, queue, struct delayed_work *, work,
	unsigned long, delay),
       before(check_queue(cpu, queue);
	      answer(kisolate_queue_delayed_work(cpu, queue, work, delay))));
IMPORT(cancel_work_sync, (struct work_struct *, work),
       before(answer(kisolate_cancel_work_sync(work))));
IMPORT(cancel_delayed_work_sync, (struct delayed_work *, work),
       before(answer(kisolate_cancel_delayed_work_sync(work))));

CALLBACK(work_struct, func, (struct work_struct *, work),
	 principal_is(__act_for(kisolate_work_starts(work), KISOLATE_REF_work_struct, work)));

typedef void (*kisolate_timer_function)(struct timer_list *);

IMPORT(init_timer_key,
       (struct timer_list *, timer, kisolate_timer_function, function, unsigned int, flags,
	const char *, name, struct lock_class_key *, key),
       before(check_object(timer)));
IMPORT(mod_timer, (struct timer_list *, timer, unsigned long, expires),
       before(answer(kisolate_mod_timer(timer, expires))));
IMPORT(timer_delete_sync, (struct timer_list *, timer),
       before(answer(kisolate_timer_delete_sync(timer))));

CALLBACK(timer_list, function, (struct timer_list *, timer),
	 principal_is(__act_for(kisolate_timer_starts(timer), KISOLATE_REF_timer_list, timer)));

#ifdef CONFIG_DEBUG_OBJECTS_WORK
IMPORT(__init_work, (struct work_struct *, work, int, on_stack), before(check_object(work)));
IMPORT(destroy_work_on_stack, (struct work_struct *, work), before(check_object(work)));
#endif
