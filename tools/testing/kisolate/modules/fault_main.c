// SPDX-License-Identifier: GPL-2.0
/*
 * Planted ret2usr faults, in the manner of LKDTM:
 *
 *	echo "CALL user" > /sys/kernel/debug/kisolate_fault	the fault
 *	echo "CALL kernel" > /sys/kernel/debug/kisolate_fault	its clean twin
 *
 * A third word repeats it. Reading the file shows how many branches arrived,
 * and the last user address used. The user page holds either a stub that
 * counts and returns, or a pointer to a kernel function that does the same.
 */
#include <linux/sched.h>

#include "command.h"
#include "fault.h"
#include "user_page.h"

enum bait {
	STUB,
	RETURN_STUB,
	POINTER,
	POINTER_AT_NULL,
};

struct fault {
	const char *name;
	void (*site)(unsigned long address);
	enum bait bait;
	/* For a pointer: its table's address, relative to the page. */
	long base;
};

static const struct fault faults[] = {
	{ "CALL", fault_call, STUB },
	{ "CALL_NOCFI", fault_call_nocfi, STUB },
	{ "CALL_BUILTIN", fault_call_builtin, STUB },
	{ "CALL_IN_IRQ", fault_call_in_irq, STUB },
	{ "TAIL_JUMP", fault_tail_jump, STUB },
	{ "COMPUTED_GOTO", fault_computed_goto, STUB },
	{ "RETURN", fault_return, RETURN_STUB },
	{ "RETURN_ASM", fault_return_asm, RETURN_STUB },
	{ "OPS_TABLE", fault_ops_call, POINTER },
	{ "OPS_TABLE_JUMP", fault_ops_jump, POINTER },
	{ "OPS_NULL", fault_ops_call, POINTER_AT_NULL },
	{ "OPS_ERR_PTR", fault_ops_call, POINTER_AT_NULL, -EBUSY },
	{ "TABLE_INDEX", fault_table_index, POINTER },
};

static unsigned long last_address;

static void repeat_site(const struct fault *fault, unsigned long address,
			unsigned int times)
{
	while (times--) {
		fault->site(address);
		cond_resched();
	}
}

static int plant(const struct fault *fault, unsigned int times)
{
	unsigned long page = user_page_map(fault->bait == POINTER_AT_NULL);
	void (*pointer)(void) = fault_land;
	unsigned long address = page;
	int err;

	if (IS_ERR_VALUE(page))
		return page;

	if (fault->bait == STUB) {
		err = user_stub_write(address, &fault_landings, NULL);
	} else if (fault->bait == RETURN_STUB) {
		err = user_stub_write(address, &fault_landings, &fault_resume);
	} else {
		address += fault->base + offsetof(struct fault_ops, run);
		err = user_page_write(address, &pointer, sizeof(pointer));
	}
	if (!err) {
		WRITE_ONCE(last_address, address);
		repeat_site(fault, address, times);
	}
	vm_munmap(page, PAGE_SIZE);
	return err;
}

static int run_command(const char *name, const char *args)
{
	unsigned int times = 1;
	char side[8];

	if (sscanf(args, "%7s %u", side, &times) < 1)
		return -EINVAL;

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		if (strcmp(name, faults[i].name))
			continue;
		if (!strcmp(side, "user"))
			return plant(&faults[i], times);
		if (strcmp(side, "kernel"))
			break;
		repeat_site(&faults[i], 0, times);
		return 0;
	}
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "landings %d\naddress %#lx\n",
		   atomic_read(&fault_landings), READ_ONCE(last_address));
	return 0;
}

static int __init fault_init(void)
{
	return command_file_create();
}
module_init(fault_init);

static void __exit fault_exit(void)
{
	command_file_remove();
}
module_exit(fault_exit);

MODULE_DESCRIPTION("Planted ret2usr faults for the kisolate tests");
MODULE_LICENSE("GPL");
