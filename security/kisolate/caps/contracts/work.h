/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work items and timers. They are the core's from when they are started until they are idle.
 *
 * checkpatch: ignore LEADING_SPACE (clauses are macro arguments)
 */

DATA(system_wq, system_percpu_wq, system_unbound_wq, system_long_wq, system_power_efficient_wq);

/* INIT_DELAYED_WORK() stores its address. The module cannot have it called otherwise. */
SUPPORT(delayed_work_timer_fn);

static __always_inline void check_queue(int cpu, struct workqueue_struct *queue)
{
	require(queue == system_wq || queue == system_percpu_wq || queue == system_unbound_wq ||
		queue == system_long_wq || queue == system_power_efficient_wq,
		queue, "work goes to one of the system's queues");
	require(cpu == WORK_CPU_UNBOUND || (unsigned int)cpu < nr_cpu_ids, NULL,
		"there is no such CPU");
}

IMPORT(queue_work_on, (int, cpu, struct workqueue_struct *, queue, struct work_struct *, work),
       before(check_queue(cpu, queue); answer(kisolate_queue_work(cpu, queue, work))));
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
#endif
