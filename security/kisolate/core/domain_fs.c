// SPDX-License-Identifier: GPL-2.0
/* The files in /sys/kernel/security/kisolate/domains/<module>/. */

#include <linux/security.h>
#include <linux/seq_file.h>

#include "domain.h"
#include "features.h"
#include "fs.h"
#include "labels/labels.h"

static struct dentry *domains_dir __ro_after_init;

/* An open file outlives its module, so each read finds the domain by name. */
int kisolate_show_domain(struct seq_file *seq,
			 void (*print)(struct kisolate_domain *domain, struct seq_file *seq))
{
	return kisolate_with_domain(seq->file->f_path.dentry->d_parent->d_name.name, print, seq);
}

static void print_features(struct kisolate_domain *domain, struct seq_file *seq)
{
	unsigned long feature;

	for_each_set_bit(feature, &domain->features, KISOLATE_NR_FEATURES) {
		if (!kisolate_is_paused(feature))
			seq_printf(seq, "%s\n", kisolate_feature_names[feature]);
	}
}

static int features_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_features);
}

static void print_violations(struct kisolate_domain *domain, struct seq_file *seq)
{
	seq_printf(seq, "%lu\n", atomic_long_read(&domain->violations));
}

static int violations_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_violations);
}

static void print_moves(struct kisolate_domain *domain, struct seq_file *seq)
{
	seq_printf(seq, "%lu\n", READ_ONCE(domain->moves));
}

static int moves_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_moves);
}

static void print_memory(struct kisolate_domain *domain, struct seq_file *seq)
{
	struct kisolate_memory memory = { .metadata_bytes = sizeof(*domain) };
	unsigned long feature;

	for_each_set_bit(feature, &domain->features, KISOLATE_NR_FEATURES) {
		if (kisolate_mechanisms[feature]->count_memory)
			kisolate_mechanisms[feature]->count_memory(domain, &memory);
	}

	seq_printf(seq, "slab_bytes %lu\n", memory.slab_bytes);
	seq_printf(seq, "slab_objects %lu\n", memory.slab_objects);
	seq_printf(seq, "page_bytes %lu\n", memory.page_bytes);
	seq_printf(seq, "caches %lu\n", memory.caches);
	seq_printf(seq, "metadata_bytes %lu\n", memory.metadata_bytes);
	seq_printf(seq, "guard_bytes %lu\n", memory.guard_bytes);
}

static int memory_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_memory);
}

static void print_feature(struct kisolate_domain *domain, struct seq_file *seq)
{
	const int feature = match_string(kisolate_feature_names, KISOLATE_NR_FEATURES,
					 seq->file->f_path.dentry->d_name.name);

	/* The module may have been loaded again since the file was opened. */
	if (domain->features & BIT(feature))
		kisolate_mechanisms[feature]->show(domain, seq);
}

static int feature_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_feature);
}

static int add_feature_files(struct kisolate_domain *domain)
{
	unsigned long feature;
	int err = 0;

	for_each_set_bit(feature, &domain->features, KISOLATE_NR_FEATURES) {
		if (!err && kisolate_mechanisms[feature]->show)
			err = kisolate_fs_add_file(domain->dir, kisolate_feature_names[feature],
						   feature_show);
		if (!err && kisolate_mechanisms[feature]->add_files)
			err = kisolate_mechanisms[feature]->add_files(domain);
	}
	return err;
}

int kisolate_domain_fs_add(struct kisolate_domain *domain)
{
	if (IS_ERR_OR_NULL(domains_dir))
		return -ENOENT;

	domain->dir = securityfs_create_dir(domain->module->name, domains_dir);

	return kisolate_fs_add_file(domain->dir, "features", features_show) ?:
	       kisolate_fs_add_file(domain->dir, "violations", violations_show) ?:
	       kisolate_fs_add_file(domain->dir, "moves", moves_show) ?:
	       kisolate_fs_add_file(domain->dir, "memory", memory_show) ?:
	       kisolate_labels_add_files(domain) ?: add_feature_files(domain);
}

int __init kisolate_domain_fs_init(void)
{
	domains_dir = securityfs_create_dir("domains", kisolate_fs_root);
	return PTR_ERR_OR_ZERO(domains_dir);
}
