// SPDX-License-Identifier: GPL-2.0
/* Keeps modules moving, on stacks that move, with return addresses under changing keys. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/guards.h>
#include <kisolate/note.h>
#include <kisolate/rerand.h>
#include <linux/seq_file.h>
#include <linux/set_memory.h>

#include "core/domain.h"
#include "core/features.h"
#include "movement.h"
#include "mover.h"
#include "pic/survey.h"
#include "pool.h"

#define ALL_THREE	GENMASK(KISOLATE_FEATURE_RERAND_RETADDR, KISOLATE_FEATURE_RERAND)

static const char *__init rerand_start(void)
{
	unsigned long size;

	if (!kisolate_mechanisms[KISOLATE_FEATURE_PIC])
		return "pic is off";
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return "a Xen PV guest cannot write its page tables";

	size = kisolate_area_init(&kisolate_code_area, 3, 1);
	if (!size)
		return "no room in the vmalloc space";
	if (!kisolate_mover_start())
		return "its thread could not be started";

	kisolate_calls_init();
	kisolate_areas.code_start = kisolate_code_area.start;
	kisolate_areas.code_size = size;
	return NULL;
}

static bool rerand_is_paused(void)
{
	return !kisolate_period();
}

static const char *why_not_moving(const struct kisolate_domain *domain)
{
	if (is_livepatch_module(domain->module))
		return NULL;

	/* Its notes do not tell the two apart. */
	return strchr(CONFIG_KISOLATE_RERAND_MODULES, '*') ?
	       "one of its objects opts out, or is prebuilt" :
	       "CONFIG_KISOLATE_RERAND_MODULES does not name it, or one of its objects opts out";
}

static bool has_key(const struct module *mod, const struct load_info *info)
{
	const struct elf64_shdr *key = kisolate_find_section(info, KISOLATE_KEY_SECTION);

	return key && key->sh_size && key->sh_addr == (unsigned long)mod->mem[MOD_FAR_DATA].base;
}

static int rerand_attach(struct kisolate_domain *domain, const struct load_info *info)
{
	const char *name = domain->module->name;
	const char *obstacle = domain->pic ? kisolate_find_obstacle(domain, info) : "it lacks pic";
	struct kisolate_movement *movement;

	if (IS_ERR(obstacle))
		return PTR_ERR(obstacle);
	if (obstacle && domain->built & KISOLATE_NOTE_MUST_MOVE) {
		pr_err("%s: refused: it is named for rerand, but %s\n", name, obstacle);
		return -ENOEXEC;
	}
	if (obstacle) {
		/* No livepatch moves, and livepatch's selftests compare each line that names it. */
		if (!is_livepatch_module(domain->module))
			pr_notice("%s: rerand is not in force: %s\n", name, obstacle);
		return KISOLATE_DECLINED;
	}

	movement = kisolate_movement_create(domain, has_key(domain->module, info));
	if (!movement)
		return -ENOMEM;

	movement->holds_labels = kisolate_find_section(info, KISOLATE_LABELS_SECTION);
	kisolate_make_gates(movement, info);
	domain->home_key = movement->home_key;
	domain->rerand = movement;
	kisolate_add_movement(movement);
	return 0;
}

static void rerand_detach(struct kisolate_domain *domain)
{
	kisolate_remove_movement(domain->rerand);
}

static void stop_claiming(struct kisolate_domain *domain, const char *reason)
{
	if (domain->features & ALL_THREE)
		pr_notice("%s: rerand is not in force: %s\n", domain->module->name, reason);
	WRITE_ONCE(domain->features, domain->features & ~ALL_THREE);
}

void kisolate_module_settle(struct module *mod)
{
	const struct module_memory *text = &mod->mem[MOD_TEXT], *data = &mod->mem[MOD_FAR_DATA];
	struct kisolate_domain *domain = mod->kisolate;

	if (!domain->rerand)
		return;

	guard(mutex)(&kisolate_moves_lock);
	if (domain->rerand->home_is_needed)
		return;
	if (set_memory_nx((unsigned long)text->base, text->size / PAGE_SIZE) ||
	    (data->size && set_memory_ro((unsigned long)data->base, data->size / PAGE_SIZE)))
		stop_claiming(domain, "its home could not be closed");
}

int kisolate_open_home(unsigned long address)
{
	const struct module_memory *text;
	struct kisolate_domain *domain;

	if (!kisolate_moves(address))
		return 0;

	scoped_guard(preempt)
		domain = kisolate_domain_at(address);
	text = &domain->module->mem[MOD_TEXT];

	guard(mutex)(&kisolate_moves_lock);
	domain->rerand->home_is_needed = true;
	stop_claiming(domain, "a livepatch calls its code at a fixed address");
	return set_memory_x((unsigned long)text->base, text->size / PAGE_SIZE);
}

static void rerand_show(struct kisolate_domain *domain, struct seq_file *seq)
{
	struct kisolate_movement *movement = domain->rerand;
	const struct kisolate_mapping *oldest;
	ktime_t now;

	guard(mutex)(&kisolate_moves_lock);
	now = ktime_get();
	oldest = list_first_entry_or_null(&movement->old, struct kisolate_mapping, node) ?:
		 movement->mapping;

	seq_printf(seq, "moves %lu\n", domain->moves);
	seq_printf(seq, "skipped %lu\n", movement->skipped);
	seq_printf(seq, "mappings %u\n", movement->nr_open);
	seq_printf(seq, "oldest_ms %lld\n", ktime_ms_delta(now, oldest->opened));
	seq_printf(seq, "pinned %s\n", str_yes_no(oldest->reprieves));
	seq_printf(seq, "pinned_ms %lld\n",
		   oldest->reprieves ? ktime_ms_delta(now, oldest->replaced) : 0);
	seq_printf(seq, "parked %d\n", atomic_read(&movement->parked));
	seq_printf(seq, "gates %u\n", movement->nr_gates);
}

static const struct kisolate_mechanism rerand __refconst = {
	.feature	= KISOLATE_FEATURE_RERAND,
	.start		= rerand_start,
	.is_paused	= rerand_is_paused,
	.why_not_built	= why_not_moving,
	.layout		= kisolate_reserve_gates,
	.attach		= rerand_attach,
	.detach		= rerand_detach,
	.show		= rerand_show,
};

static const char *__init needs_rerand(void)
{
	return kisolate_mechanisms[KISOLATE_FEATURE_RERAND] ? NULL : "rerand is off";
}

/* For a module that stays, the log has the reason already. */
static const char *why_only_moving(const struct kisolate_domain *domain)
{
	return domain->rerand ? "one of its objects opts out" : NULL;
}

static int attach_if_moving(struct kisolate_domain *domain, const struct load_info *info)
{
	return domain->rerand ? 0 : KISOLATE_DECLINED;
}

#ifdef CONFIG_KISOLATE_RERAND_STACK
static const char *__init stacks_start(void)
{
	return needs_rerand() ?: kisolate_pool_start();
}

static const struct kisolate_mechanism stacks __refconst = {
	.feature	= KISOLATE_FEATURE_RERAND_STACK,
	.start		= stacks_start,
	.why_not_built	= why_only_moving,
	.is_paused	= rerand_is_paused,
	.attach		= attach_if_moving,
};
#endif

static const struct kisolate_mechanism encryption __refconst = {
	.feature	= KISOLATE_FEATURE_RERAND_RETADDR,
	.start		= needs_rerand,
	.why_not_built	= why_only_moving,
	.is_paused	= rerand_is_paused,
	.attach		= attach_if_moving,
};

static int __init rerand_init(void)
{
	kisolate_start(&rerand);
#ifdef CONFIG_KISOLATE_RERAND_STACK
	kisolate_start(&stacks);
#endif
	if (IS_ENABLED(CONFIG_KISOLATE_RERAND_RETADDR))
		kisolate_start(&encryption);
	return 0;
}
early_initcall(rerand_init);
