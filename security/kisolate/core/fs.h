/* SPDX-License-Identifier: GPL-2.0 */
/* /sys/kernel/security/kisolate/ */
#ifndef _KISOLATE_CORE_FS_H
#define _KISOLATE_CORE_FS_H

struct dentry;
struct seq_file;

/* It exists once the fs_initcall() level has run, unless it holds an error. */
extern struct dentry *kisolate_fs_root;

/**
 * kisolate_fs_add_file() - Add a file that only root can read.
 * @dir: its directory
 * @name: its name
 * @show: prints all of its content
 *
 * Return: 0, or a negative error.
 */
int kisolate_fs_add_file(struct dentry *dir, const char *name,
			 int (*show)(struct seq_file *seq, void *unused));

#endif /* _KISOLATE_CORE_FS_H */
