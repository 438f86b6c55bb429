// SPDX-License-Identifier: GPL-2.0
/* The files at the top of /sys/kernel/security/kisolate/. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/uio.h>

#include "domain.h"
#include "features.h"
#include "fs.h"
#include "report.h"

struct dentry *kisolate_fs_root __ro_after_init;

static int open_show(struct inode *inode, struct file *file)
{
	return single_open(file, inode->i_private, NULL);
}

static const struct file_operations show_fops = {
	.open		= open_show,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= single_release,
};

int kisolate_fs_add_file(struct dentry *dir, const char *name,
			 int (*show)(struct seq_file *seq, void *unused))
{
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	return PTR_ERR_OR_ZERO(securityfs_create_file(name, 0400, dir, show, &show_fops));
}

static int open_setting(struct inode *inode, struct file *file)
{
	const struct kisolate_setting *setting = inode->i_private;

	return single_open(file, setting->show, NULL);
}

/* A word is taken whole or not at all: the "000" of "60000" would be a pause. */
static ssize_t write_setting(struct kiocb *iocb, struct iov_iter *from)
{
	const struct kisolate_setting *setting = file_inode(iocb->ki_filp)->i_private;
	const size_t len = iov_iter_count(from);
	char word[32] = {};

	if (iocb->ki_pos || len >= sizeof(word))
		return -EINVAL;
	if (!copy_from_iter_full(word, len, from))
		return -EFAULT;
	if (strlen(word) != len)
		return -EINVAL;
	return setting->set(strim(word)) ?: len;
}

static const struct file_operations setting_fops = {
	.open		= open_setting,
	.read		= seq_read,
	.write_iter	= write_setting,
	.llseek		= seq_lseek,
	.release	= single_release,
};

int kisolate_fs_add_setting(const char *name, const struct kisolate_setting *setting)
{
	if (IS_ERR(kisolate_fs_root))
		return PTR_ERR(kisolate_fs_root);
	return PTR_ERR_OR_ZERO(securityfs_create_file(name, 0600, kisolate_fs_root, (void *)setting,
						      &setting_fops));
}

static int violations_show(struct seq_file *seq, void *unused)
{
	for (int kind = 0; kind < KISOLATE_NR_KINDS; kind++)
		seq_printf(seq, "%s %lu\n", kisolate_kind_names[kind], kisolate_violations(kind));
	return 0;
}

static int policy_show(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%s\n", kisolate_policy_names[kisolate_policy()]);
	return 0;
}

static int policy_set(const char *word)
{
	const int policy = match_string(kisolate_policy_names, KISOLATE_NR_POLICIES, word);

	return policy < 0 ? policy : kisolate_tighten_policy(policy);
}

static const struct kisolate_setting policy_setting = { .show = policy_show, .set = policy_set };

static int __init create_files(void)
{
	struct dentry *root = securityfs_create_dir("kisolate", NULL);

	kisolate_fs_root = root;
	if (IS_ERR(root))
		return PTR_ERR(root);

	return kisolate_fs_add_file(root, "features", kisolate_features_show) ?:
	       kisolate_fs_add_file(root, "violations", violations_show) ?:
	       kisolate_fs_add_file(root, "recent", kisolate_recent_show) ?:
	       kisolate_fs_add_file(root, "sites", kisolate_sites_show) ?:
	       kisolate_fs_add_setting("policy", &policy_setting) ?:
	       kisolate_domain_fs_init();
}

static int __init kisolate_fs_init(void)
{
	int err = create_files();

	if (err)
		pr_err("cannot create the securityfs files: %pe\n", ERR_PTR(err));
	return err;
}
fs_initcall(kisolate_fs_init);
