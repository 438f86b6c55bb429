// SPDX-License-Identifier: GPL-2.0
/* Puts capabilities in force for the modules that have gates. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/dma.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/seq_file.h>

#include "core/domain.h"
#include "core/features.h"
#include "core/guards.h"
#include "core/image.h"
#include "core/report.h"
#include "frame.h"
#include "iommu.h"
#include "pks/keys.h"
#include "shadow.h"

DEFINE_STATIC_KEY_FALSE(kisolate_caps_in_use);

static const char *__init caps_start(void)
{
	if (!kisolate_mechanisms[KISOLATE_FEATURE_CFI])
		return "it needs cfi";
	return kisolate_shadow_init() ? "out of memory" : NULL;
}

static bool caps_is_wanted(const struct load_info *info)
{
	return kisolate_find_section(info, KISOLATE_GATES_SECTION);
}

/* The other writable sections are the core's records of the module. */
static bool holds_variables(const char *section)
{
	static const char *const names[] = {
		".data", ".bss", ".init.data", ".exit.data", ".ref.data",
	};

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		const size_t length = str_has_prefix(section, names[i]);

		if (length && (!section[length] || section[length] == '.'))
			return true;
	}
	return false;
}

static bool give_variables(const struct kisolate_principal *shared, const struct module *mod,
			   const struct load_info *info)
{
	unsigned int cpu;

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];

		if ((section->sh_flags & (SHF_ALLOC | SHF_WRITE)) == (SHF_ALLOC | SHF_WRITE) &&
		    holds_variables(info->secstrings + section->sh_name) &&
		    !kisolate_give_write(shared, (void *)section->sh_addr, section->sh_size,
					 GFP_KERNEL))
			return false;
	}

	for_each_possible_cpu(cpu) {
		if (!kisolate_give_write(shared, per_cpu_ptr(mod->percpu, cpu), mod->percpu_size,
					 GFP_KERNEL))
			return false;
	}
	return true;
}

/* Checks walk the list for as long as the module is loaded, so it must end, and never change. */
static bool is_whole_list(const void *const *list, const struct module *mod,
			  const struct load_info *info)
{
	if (!kisolate_lies_in(&mod->mem[MOD_RODATA], list, sizeof(*list)))
		return false;

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];
		const unsigned long offset = (unsigned long)list - section->sh_addr;

		if (!(section->sh_flags & SHF_ALLOC) || offset >= section->sh_size)
			continue;
		for (size_t left = (section->sh_size - offset) / sizeof(*list); left; left--) {
			if (!*list++)
				return true;
		}
		break;
	}
	return false;
}

static int caps_attach(struct kisolate_domain *domain, const struct load_info *info)
{
	const struct elf64_shdr *section =
		kisolate_find_table(info, KISOLATE_GATES_SECTION, sizeof(long));
	struct kisolate_confinement *confinement;
	struct kisolate_gates *gates;

	if (IS_ERR(section))
		return PTR_ERR(section);

	gates = (void *)section->sh_addr;
	if (section->sh_size != sizeof(*gates) || gates->version != KISOLATE_GATES_VERSION) {
		pr_err("%s: refused: its gates were built for another version of kisolate\n",
		       domain->module->name);
		return -ENOEXEC;
	}
	if (!is_whole_list(gates->callable, domain->module, info))
		return kisolate_refuse_section(info, section, "leads to no list of gates");

	if (kisolate_check_instructions(info, domain->module->name))
		return -ENOEXEC;

	confinement = kisolate_confinement_create(domain, gates);
	if (IS_ERR(confinement))
		return PTR_ERR(confinement);

	static_branch_enable(&kisolate_caps_in_use);
	if (!give_variables(&confinement->shared, domain->module, info)) {
		kisolate_confinement_destroy(confinement);
		return -ENOMEM;
	}

	domain->caps = confinement;
	gates->shared = &confinement->shared;
	return 0;
}

static void caps_detach(struct kisolate_domain *domain)
{
	kisolate_confinement_destroy(domain->caps);

	/* A check on another CPU may still be reading the module's gates. */
	synchronize_rcu();
}

static void caps_show(struct kisolate_domain *domain, struct seq_file *seq)
{
	const struct kisolate_holdings holdings = kisolate_count_holdings(domain->caps);

	seq_printf(seq, "instances %lu\n", holdings.instances);
	seq_printf(seq, "writable_bytes %lu\n", holdings.writable_bytes);
	seq_printf(seq, "refs %lu\n", holdings.refs);
	seq_printf(seq, "leftovers %lu\n", holdings.leftovers);
	seq_printf(seq, "shadow_bytes %lu\n", kisolate_shadow_bytes());
}

/* A confined module's returns are checked with or without cfi-returns. */
static bool caps_judge(const struct kisolate_trap *trap, struct kisolate_violation *violation)
{
	const struct kisolate_domain *domain = kisolate_domain_at(trap->ip);

	if (trap->check != KISOLATE_CHECK_CALLER || !domain || !domain->caps)
		return false;

	violation->kind = KISOLATE_KIND_CFI_RETURN;
	violation->rule = "a confined function returns only to a call site that can call it";
	return true;
}

bool kisolate_has_confined_driver(struct device *dev)
{
	const struct kisolate_domain *domain;
	const struct device_driver *driver;

	guard(rcu)();
	driver = READ_ONCE(dev->driver);
	domain = driver && driver->owner ? READ_ONCE(driver->owner->kisolate) : NULL;
	return domain && domain->caps;
}

/* The init sections are freed only some time after this. */
static int forget_init_data(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *mod = data;

	if (state == MODULE_STATE_LIVE && mod->kisolate->caps)
		kisolate_forget(mod->mem[MOD_INIT_DATA].base, mod->mem[MOD_INIT_DATA].size);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = forget_init_data };

static const struct kisolate_mechanism caps __refconst = {
	.feature	= KISOLATE_FEATURE_CAPS,
	.start		= caps_start,
	.is_wanted	= caps_is_wanted,
	.attach		= caps_attach,
	.detach		= caps_detach,
	.add_files	= kisolate_add_dma_file,
	.show		= caps_show,
	.judge		= caps_judge,
};

static int __init caps_init(void)
{
	kisolate_task_init(&init_task);
	kisolate_start(&caps);
	return register_module_notifier(&module_notifier);
}
early_initcall(caps_init);
