// SPDX-License-Identifier: GPL-2.0
#include "../command.h"
#include "far.h"

static const struct {
	const char *name;
	bool (*run)(void);
} commands[] = {
	{ "POINTERS", far_pointers },
	{ "WEAK_SYMBOLS", far_weak_symbols },
	{ "LABELS", far_labels },
	{ "ALTERNATIVES", far_alternatives },
	{ "FIXUPS", far_fixups },
	{ "WARN", far_warn },
	{ "HELPERS", far_helpers },
	{ "HELPER_RETURNS_ELSEWHERE", far_helper_returns_elsewhere },
	{ "KERNEL_RETURNS_ELSEWHERE", far_kernel_returns_elsewhere },
	{ "VARIABLES", far_variables },
	{ "STATIC_KEYS", far_static_keys },
	{ "STATIC_CALLS", far_static_calls },
	{ "NO_ADDRESS", far_holds_no_address },
	{ "READ_ONLY", far_tables_are_read_only },
	{ "UNWINDING", far_unwinding },
#ifdef CONFIG_STACKPROTECTOR
	{ "CANARY", far_canary },
	{ "BROKEN_CANARY", far_broken_canary },
#endif
#ifdef CONFIG_TRACEPOINTS
	{ "TRACEPOINTS", far_tracepoints },
#endif
#ifdef CONFIG_KRETPROBES
	{ "KPROBES", far_kprobes },
#endif
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS
	{ "FTRACE", far_ftrace },
	{ "DIRECT_CALLS", far_direct_calls },
#endif
};

static int run_command(const char *name, const char *args)
{
	for (int i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return commands[i].run() ? 0 : -EIO;
	}
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "pointer %#lx\n", (unsigned long)far_triple);
	seq_printf(out, "name %ps\n", far_triple);
	seq_printf(out, "here %#lx\n", _THIS_IP_);
	return 0;
}

static int __init far_init(void)
{
	return command_file_create();
}
module_init(far_init);

static void __exit far_exit(void)
{
	command_file_remove();
}
module_exit(far_exit);

MODULE_DESCRIPTION("kisolate test module for position-independent text");
MODULE_LICENSE("GPL");
