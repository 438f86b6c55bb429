// SPDX-License-Identifier: GPL-2.0
/*
 * Planted CFI faults, in the manner of LKDTM:
 *
 *	echo "CALL_PROTOTYPE planted" > /sys/kernel/debug/kisolate_cfi
 *	echo "CALL_PROTOTYPE clean" > /sys/kernel/debug/kisolate_cfi
 *
 * Reading the file shows how many branches arrived. All that one can arrive at
 * is code in this module that counts.
 */
#include "cfi.h"
#include "command.h"

atomic_t cfi_landings;

static const struct {
	const char *name;
	void (*site)(bool planted);
} faults[] = {
	{ "CALL_PROTOTYPE", cfi_call_prototype },
	{ "CALL_MIDDLE", cfi_call_middle },
	{ "CALL_SEALED", cfi_call_sealed },
	{ "CALL_NULL", cfi_call_null },
	{ "CALL_UNMAPPED", cfi_call_unmapped },
	{ "CALL_UNCHECKED", cfi_call_unchecked },
	{ "RETURN_DIRECT", cfi_return_direct },
	{ "RETURN_INDIRECT", cfi_return_indirect },
	{ "RETURN_UNCHECKED", cfi_return_unchecked },
	{ "RETURN_ASSEMBLY", cfi_return_assembly },
	{ "RETURN_HELPER", cfi_return_helper },
	{ "RETURN_UNMAPPED", cfi_return_unmapped },
	{ "RETURN_HELPER_UNMAPPED", cfi_return_helper_unmapped },
};

static int run_command(const char *name, const char *args)
{
	const bool planted = !strcmp(args, "planted");

	if (!planted && strcmp(args, "clean"))
		return -EINVAL;

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(name, faults[i].name)) {
			WRITE_ONCE(cfi_site, NULL);
			faults[i].site(planted);
			return 0;
		}
	}
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "landings %d\n", atomic_read(&cfi_landings));
	return 0;
}

static int __init cfi_init(void)
{
	return command_file_create();
}
module_init(cfi_init);

static void __exit cfi_exit(void)
{
	command_file_remove();
}
module_exit(cfi_exit);

MODULE_DESCRIPTION("Planted CFI faults for the kisolate tests");
MODULE_LICENSE("GPL");
