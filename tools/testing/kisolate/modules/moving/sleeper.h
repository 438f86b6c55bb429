/* SPDX-License-Identifier: GPL-2.0 */
/* A module in which tasks sleep until they are woken. */
#include <linux/wait.h>

#include "../command.h"
#include "moving.h"

static DECLARE_WAIT_QUEUE_HEAD(queue);
static atomic_t nr_sleepers, wakings;
static unsigned long slept_at;

static noinline void wait_for_waking(void)
{
	const int before = atomic_read(&wakings);

	slept_at = leak_code_address();
	atomic_inc(&nr_sleepers);
	wait_event_idle(queue, atomic_read(&wakings) != before);
	atomic_dec(&nr_sleepers);
}

static int run_command(const char *name, const char *args)
{
	if (!strcmp(name, "SLEEP")) {
		wait_for_waking();
	} else if (!strcmp(name, "WAKE")) {
		atomic_inc(&wakings);
		wake_up_all(&queue);
	} else {
		return -EINVAL;
	}
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "sleepers %d\n", atomic_read(&nr_sleepers));
	seq_printf(out, "slept_at %#lx\n", slept_at);
	return 0;
}

static int __init sleeper_init(void)
{
	return command_file_create();
}
module_init(sleeper_init);

static void __exit sleeper_exit(void)
{
	command_file_remove();
}
module_exit(sleeper_exit);

MODULE_LICENSE("GPL");
