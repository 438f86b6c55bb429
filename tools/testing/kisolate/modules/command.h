/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A test module's control file, /sys/kernel/debug/<module>: a write runs one
 * command, a read shows the state that the commands left.
 *
 * A command may end in an oops, so nothing here holds a lock, a debugfs
 * reference or heap memory while one runs.
 */
#ifndef KISOLATE_TEST_COMMAND_H
#define KISOLATE_TEST_COMMAND_H

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>

/* The including module defines these two. */
static int run_command(const char *name, const char *args);
static int show_state(struct seq_file *out, void *unused);

static struct dentry *command_file;

static ssize_t command_write(struct file *file, const char __user *text,
			     size_t length, loff_t *position)
{
	char line[96] = "";
	char *args, *name;

	if (length >= sizeof(line))
		return -E2BIG;
	if (copy_from_user(line, text, length))
		return -EFAULT;

	args = strim(line);
	name = strsep(&args, " ");
	return run_command(name, args ?: "") ?: length;
}

static int command_open(struct inode *inode, struct file *file)
{
	return single_open(file, show_state, NULL);
}

static const struct file_operations command_fops = {
	.owner = THIS_MODULE,
	.open = command_open,
	.read = seq_read,
	.write = command_write,
	.release = single_release,
};

static inline int command_file_create(void)
{
	command_file = debugfs_create_file_unsafe(KBUILD_MODNAME, 0600, NULL,
						  NULL, &command_fops);
	return PTR_ERR_OR_ZERO(command_file);
}

static inline void command_file_remove(void)
{
	debugfs_remove(command_file);
}

#endif /* KISOLATE_TEST_COMMAND_H */
