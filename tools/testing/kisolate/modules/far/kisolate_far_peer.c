// SPDX-License-Identifier: GPL-2.0
/* The other end of references between modules, and the object of a livepatch. */
#include "../command.h"
#include "peer.h"

int peer_variable;
EXPORT_SYMBOL_GPL(peer_variable);

DEFINE_PER_CPU(int, peer_counter);
EXPORT_PER_CPU_SYMBOL_GPL(peer_counter);

DEFINE_STATIC_KEY_FALSE(peer_key);
EXPORT_SYMBOL_GPL(peer_key);

int peer_double(int value)
{
	return 2 * value;
}
EXPORT_SYMBOL_GPL(peer_double);

DEFINE_STATIC_CALL(peer_call, peer_double);
EXPORT_STATIC_CALL_GPL(peer_call);

bool peer_is_double(int (*function)(int value))
{
	return function == peer_double;
}
EXPORT_SYMBOL_GPL(peer_is_double);

/* Only the livepatch calls this. */
static noinline __used int peer_secret(void)
{
	return PEER_SECRET;
}

static noinline __used int peer_answer(void)
{
	int answer = PEER_ANSWER;

	OPTIMIZER_HIDE_VAR(answer);
	return answer;
}

static int run_command(const char *name, const char *args)
{
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "answer %d\n", peer_answer());
	return 0;
}

static bool fail;
module_param(fail, bool, 0);

static int __init peer_init(void)
{
	return fail ? -ENODEV : command_file_create();
}
module_init(peer_init);

static void __exit peer_exit(void)
{
	command_file_remove();
}
module_exit(peer_exit);

MODULE_DESCRIPTION("kisolate test module that exports to kisolate_far");
MODULE_LICENSE("GPL");
