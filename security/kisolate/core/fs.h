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

/**
 * struct kisolate_setting - A file that root can also write one word to.
 * @show: prints all of its content
 * @set: takes the word, without the blanks around it; returns 0, or a negative error
 */
struct kisolate_setting {
	int (*show)(struct seq_file *seq, void *unused);
	int (*set)(const char *word);
};

/**
 * kisolate_fs_add_setting() - Add such a file to the top directory.
 * @name: its name
 * @setting: its functions
 *
 * Return: 0, or a negative error.
 */
int kisolate_fs_add_setting(const char *name, const struct kisolate_setting *setting);

#endif /* _KISOLATE_CORE_FS_H */
