// SPDX-License-Identifier: GPL-2.0
#include "../command.h"
#include "moving.h"

/* Nothing takes these addresses. */
static unsigned long counted;
static int counted_from_seven = 7;

static unsigned long woken_at;

static bool count(void)
{
	counted++;
	counted_from_seven++;
	return true;
}

/* Two gates deep, with arguments on the stack. */
static noinline bool sleep_in_another_module(void)
{
	const long sum = sleeper_wait(1, 2, 3, 4, 5, 6, 7, 8);

	woken_at = leak_code_address();
	return holds(sum == 36);
}

static pte_t home_page(enum mod_mem_type type)
{
	const struct module_memory *memory = &THIS_MODULE->mem[type];
	unsigned int level;

	return *lookup_address((unsigned long)memory->base + memory->size - 1, &level);
}

static bool home_is_closed(void)
{
	unsigned int level;

	return holds(!pte_exec(home_page(MOD_TEXT))) &&
	       holds(!THIS_MODULE->mem[MOD_FAR_DATA].size || !pte_write(home_page(MOD_FAR_DATA))) &&
	       holds(!pte_write(*lookup_address(leak_code_address(), &level)));
}

static noinline unsigned long caller(void)
{
	return opaque(_RET_IP_);
}

static bool stored_addresses_stay(void)
{
	return holds(within_module_mem_type(_THIS_IP_, THIS_MODULE, MOD_TEXT)) &&
	       holds(within_module_mem_type(caller(), THIS_MODULE, MOD_TEXT)) &&
	       holds(within_module_mem_type(opaque(caller)(), THIS_MODULE, MOD_TEXT));
}

static const struct {
	const char *name;
	bool (*run)(void);
} commands[] = {
	{ "COUNT", count },
	{ "SLEEP", sleep_in_another_module },
	{ "HOME", home_is_closed },
	{ "STORED_ADDRESSES", stored_addresses_stay },
	{ "ARGUMENTS", moving_arguments },
	{ "RETURN_RIGHTLY", moving_returns_rightly },
	{ "RETURN_ELSEWHERE", moving_returns_elsewhere },
	{ "RETURN_TO_GATE", moving_returns_to_gate },
	{ "GATE_RETURNS_ELSEWHERE", moving_gate_returns_elsewhere },
	{ "SCAN", moving_scan },
	{ "SCAN_FOR_A_LEAK", moving_scan_finds_a_leak },
	{ "STACKS", moving_stacks },
	{ "THREAD_EXITS", moving_thread_exits },
	{ "FIXUPS", moving_fixups },
	{ "WARN", moving_warn },
	{ "STATIC_KEYS", moving_static_keys },
	{ "SPIN", moving_spin },
#ifdef CONFIG_KRETPROBES
	{ "KPROBES", moving_kprobes },
#endif
#ifdef CONFIG_DYNAMIC_FTRACE
	{ "FTRACE", moving_ftrace },
#endif
};

static int run_command(const char *name, const char *args)
{
	unsigned long address;

	if (!strcmp(name, "READ"))
		return kstrtoul(args, 0, &address) ?: is_mapped(address) ? 0 : -EFAULT;

	for (int i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return commands[i].run() ? 0 : -EIO;
	}
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "code %#lx\n", leak_code_address());
	seq_printf(out, "stack %#lx\n", current_stack_pointer);
	seq_printf(out, "key %#lx\n", moving_key());
	seq_printf(out, "woken_at %#lx\n", woken_at);
	seq_printf(out, "code_start %#lx\n", kisolate_areas.code_start);
	seq_printf(out, "stacks_start %#lx\n", kisolate_areas.stacks_start);
	seq_printf(out, "area_size %#lx\n", kisolate_areas.code_size);
	seq_printf(out, "private_size %u\n", THIS_MODULE->mem[MOD_FAR_DATA].size);
	seq_printf(out, "counted %lu\n", counted);
	seq_printf(out, "counted_from_seven %d\n", counted_from_seven);
	seq_printf(out, "landings %u\n", moving_landings);
	return 0;
}

static int __init moving_init(void)
{
	return command_file_create();
}
module_init(moving_init);

static void __exit moving_exit(void)
{
	command_file_remove();
}
module_exit(moving_exit);

MODULE_DESCRIPTION("kisolate test module that moves");
MODULE_LICENSE("GPL");
