// SPDX-License-Identifier: GPL-2.0
/* Puts supervisor protection keys in force. */

#include <linux/cred.h>
#include <linux/init_task.h>
#include <linux/seq_file.h>

#include <asm/tlbflush.h>

#include "caps/principal.h"
#include "caps/shadow.h"
#include "core/features.h"
#include "core/fs.h"
#include "pks.h"

#define CPUID_7_ECX_PKS	BIT(31)
#define CR4_PKS		BIT(24)

DEFINE_STATIC_KEY_FALSE(kisolate_pks_on);
EXPORT_SYMBOL(kisolate_pks_on);

bool __init kisolate_cpu_has_keys(void)
{
	return boot_cpu_data.cpuid_level >= 7 && boot_cpu_data.x86_capability[CPUID_7_ECX] &
						 CPUID_7_ECX_PKS;
}

void kisolate_setup_keys(void)
{
	if (static_key_enabled(&kisolate_pks_on)) {
		kisolate_load_keys(KISOLATE_KEYS_OPEN);
		cr4_set_bits(CR4_PKS);
	}
}

/* The image is in the direct map too. */
static int __init key_variable(void *start, size_t size)
{
	return kisolate_key_pages(start, PFN_UP(size), KISOLATE_KEY_CORE) ?:
	       kisolate_key_pages(lm_alias(start), PFN_UP(size), KISOLATE_KEY_CORE);
}

#define KEY_VARIABLE(variable) key_variable(&(variable), sizeof(variable))

/* No other CPU is up yet. */
static const char *__init pks_start(void)
{
	if (!kisolate_cpu_has_keys() || cpu_feature_enabled(X86_FEATURE_XENPV))
		return "the CPU has no supervisor protection keys";
	if (!kisolate_mechanisms[KISOLATE_FEATURE_CAPS])
		return "it needs caps";
	if (!kisolate_mechanisms[KISOLATE_FEATURE_SLAB])
		return "it needs slab";

	if (KEY_VARIABLE(init_cred) || KEY_VARIABLE(kisolate_shadow) ||
	    KEY_VARIABLE(kisolate_principals) || KEY_VARIABLE(kisolate_shared_writers))
		return "out of memory";

	static_branch_enable(&kisolate_pks_on);
	kisolate_setup_keys();
	kisolate_key_all_pools();
	return NULL;
}

static bool pks_is_wanted(const struct load_info *info)
{
	return kisolate_mechanisms[KISOLATE_FEATURE_CAPS]->is_wanted(info);
}

static const struct kisolate_mechanism pks __refconst = {
	.feature	= KISOLATE_FEATURE_PKS,
	.start		= pks_start,
	.is_wanted	= pks_is_wanted,
	.attach		= kisolate_keyring_create,
	.withdraw	= kisolate_keyring_destroy,
	.show		= kisolate_keyring_show,
};

static int __init pks_init(void)
{
	kisolate_start(&pks);
	return 0;
}
early_initcall(pks_init);

static int keys_show(struct seq_file *seq, void *unused)
{
	kisolate_keyrings_show(seq);
	seq_printf(seq, "pages_waiting %lu\n", kisolate_unkeyed_pages());
	seq_printf(seq, "steps %ld\n", atomic_long_read(&kisolate_key_steps));
	return 0;
}

static int __init pks_fs_init(void)
{
	return kisolate_has_keys() ? kisolate_fs_add_file(kisolate_fs_root, "keys", keys_show) : 0;
}
fs_initcall_sync(pks_fs_init);
