/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel threads. The argument of one is an allocation, and it runs as the owner of that:
 * its function's ENTRY() says principal(kmalloc, data).
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

typedef int (*kisolate_thread_function)(void *);

static __always_inline __printf(4, 0)
struct task_struct *make_thread(kisolate_thread_function function, void *data, int node,
				const char *format, va_list arguments)
{
	char name[64];

	vsnprintf(name, sizeof(name), format, arguments);
	return kthread_create_on_node(function, data, node, "%s", name);
}

/* The REF has a reference to the task, which may return before it is stopped. */
VARIADIC_IMPORT(kthread_create_on_node,
		(kisolate_thread_function, function, void *, data, int, node, const char *, format),
		make_thread(function, data, node, format, arguments),
		before(require(function, NULL, "a thread has a function");
		       check_call(function); check_ref(kmalloc, data); check_node(node))
		after(if (!IS_ERR(ret)) {
			      get_task_struct(ret);
			      insist(give_ref(kthread, ret));
		      }));
IMPORT(kthread_stop, (struct task_struct *, thread),
       before(if (take_ref(kthread, thread)) answer(kthread_stop_put(thread))));

IMPORT(kthread_should_stop, (void),
       before(require(current->flags & PF_KTHREAD, NULL, "only a kernel thread may ask")));
IMPORT(wake_up_process, (struct task_struct *, thread), before(check_ref(kthread, thread)));
IMPORT(set_user_nice, (struct task_struct *, thread, long, nice),
       before(check_ref(kthread, thread)));
