// SPDX-License-Identifier: GPL-2.0
/* Puts each module's text at a random place of its own. */

#include <linux/init.h>
#include <linux/seq_file.h>
#include <linux/set_memory.h>

#include <asm/nospec-branch.h>

#include "core/domain.h"
#include "core/features.h"
#include "pic.h"

/* Modules then load into the module area, as they would without this feature. */
static const char *__init pic_start(void)
{
	/* A far return could get to that code only by a branch that it does not protect. */
	if (cpu_feature_enabled(X86_FEATURE_RETHUNK) && x86_return_thunk != its_return_thunk)
		return "the retbleed or SRSO mitigation needs all code within 2 GiB";
	if (IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_KMSAN))
		return "the sanitizer would need a shadow for the whole region";
	return kisolate_region_init() ? NULL : "no room in the vmalloc space";
}

static int pic_attach(struct kisolate_domain *domain, const struct load_info *info)
{
	struct module *mod = domain->module;
	struct kisolate_placement *placement = kisolate_placement_at(mod->mem[MOD_TEXT].base);
	const int err = kisolate_pic_link_branches(placement, info) ?:
			kisolate_pic_patch(mod, placement, info);

	if (err)
		return err;

	kisolate_pic_make_entries(placement);
	domain->pic = placement;
	return 0;
}

static void pic_show(struct kisolate_domain *domain, struct seq_file *seq)
{
	const struct kisolate_jumps *stubs = &domain->pic->stubs, *entries = &domain->pic->entries;

	seq_printf(seq, "entropy_bits %u\n", kisolate_region_bits());
	seq_printf(seq, "stubs %u\n", stubs->count);
	seq_printf(seq, "entries %u\n", entries->count);
	seq_printf(seq, "jump_bytes %td\n",
		   (stubs->end - stubs->thunks) + (entries->end - entries->thunks));
	seq_printf(seq, "page_tables %lu\n", kisolate_region_tables());
}

/* Until now, the jump table was still to be sorted. */
static int protect_tables(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *mod = data;
	const struct module_memory *tables = &mod->mem[MOD_FAR_RODATA];

	if (state != MODULE_STATE_COMING || !tables->size)
		return NOTIFY_DONE;
	return notifier_from_errno(set_memory_ro((unsigned long)tables->base,
						 tables->size / PAGE_SIZE));
}

static struct notifier_block module_notifier = {
	.notifier_call = protect_tables,
	.priority = INT_MIN,
};

static const struct kisolate_mechanism pic __refconst = {
	.feature	= KISOLATE_FEATURE_PIC,
	.required	= true,
	.start		= pic_start,
	.place		= kisolate_pic_place,
	.prepare	= kisolate_pic_prepare,
	.attach		= pic_attach,
	.show		= pic_show,
};

static int __init pic_init(void)
{
	kisolate_start(&pic);
	return register_module_notifier(&module_notifier);
}
early_initcall(pic_init);
