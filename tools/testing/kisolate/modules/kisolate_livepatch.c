// SPDX-License-Identifier: GPL-2.0
/* Replaces a function that is called indirectly, and one that is called directly. */
#include <linux/livepatch.h>
#include <linux/module.h>
#include <linux/seq_file.h>

static int patched_cmdline_show(struct seq_file *seq, void *unused)
{
	seq_puts(seq, "patched\n");
	return 0;
}

static long patched_si_mem_available(void)
{
	return 1;
}

static struct klp_func functions[] = {
	{ .old_name = "cmdline_proc_show", .new_func = patched_cmdline_show },
	{ .old_name = "si_mem_available", .new_func = patched_si_mem_available },
	{}
};

static struct klp_object objects[] = { { .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init livepatch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(livepatch_init);

static void __exit livepatch_exit(void)
{
}
module_exit(livepatch_exit);

MODULE_DESCRIPTION("A livepatch for the kisolate tests");
MODULE_INFO(livepatch, "Y");
MODULE_LICENSE("GPL");
