// SPDX-License-Identifier: GPL-2.0
/* Leads the references that cross through entries and stubs. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/pic.h>
#include <kisolate/rerand.h>
#include <linux/ftrace.h>
#include <linux/slab.h>
#include <linux/unaligned.h>

#include <asm/nospec-branch.h>

#include "pic.h"
#include "slab/bind.h"

struct linker {
	struct kisolate_placement *placement;
	const struct kisolate_survey *survey;
	/* For each key of a branch, its stub, or 0 while it has none. */
	unsigned int *stub_of;
	unsigned int nr_stubs;
};

static void *place_of(const struct kisolate_reference *reference)
{
	return (void *)reference->section->sh_addr + reference->rela->r_offset;
}

static void *address_of(const struct module *mod, u64 key)
{
	return mod->mem[kisolate_type_of(key)].base + (key & SH_ENTSIZE_OFFSET_MASK);
}

static void make_stub(struct kisolate_jumps *stubs, unsigned int index, unsigned long target,
		      bool unpredicted)
{
	struct kisolate_mitigations needs = kisolate_mitigations();

	needs.retpoline |= unpredicted;
	stubs->targets[index] = target;
	kisolate_emit_stub(kisolate_stub(stubs, index), stubs, index, target, needs);
}

static void make_fixed_stubs(struct kisolate_jumps *stubs)
{
#ifdef CONFIG_DYNAMIC_FTRACE
	make_stub(stubs, KISOLATE_STUB_FENTRY, MCOUNT_ADDR, false);
	make_stub(stubs, KISOLATE_STUB_FTRACE, FTRACE_ADDR, false);
	make_stub(stubs, KISOLATE_STUB_FTRACE_REGS, FTRACE_REGS_ADDR, false);
#endif
}

static int redirect_pointer(const struct kisolate_reference *reference, void *context)
{
	const struct linker *linker = context;
	const struct kisolate_placement *placement = linker->placement;
	const struct kisolate_entry *entry;
	struct elf64_rela *rela = reference->rela;

	if (reference->crossing == KISOLATE_CROSSING_POINTER) {
		entry = kisolate_entry_for(linker->survey, reference->key);
		if (WARN_ON_ONCE(!entry))
			return -ENOEXEC;

		rela->r_addend += reference->symbol->st_value +
				  (unsigned long)placement->entries.start + entry->offset -
				  placement->entries.targets[entry - linker->survey->entries];
		rela->r_info = ELF64_R_TYPE(rela->r_info);
	} else {
		/* No table is asked about the thunks, so there the row does no harm. */
		put_unaligned((void *)placement->stubs.thunks - place_of(reference),
			      (s32 *)place_of(reference));
		rela->r_info = R_X86_64_NONE;
	}
	return 0;
}

int kisolate_pic_prepare(struct module *mod, const struct load_info *info)
{
	struct kisolate_placement *placement = kisolate_placement_at(mod->mem[MOD_TEXT].base);
	struct kisolate_survey survey = { .info = info, .resolved = true };
	struct linker linker = { placement, &survey };
	const int err = kisolate_survey(&survey);

	placement->pending = survey.entries;
	if (err)
		return err;

	kisolate_pic_find_room(placement, mod, &survey);
	kisolate_emit_thunks(&placement->stubs);
	kisolate_emit_thunks(&placement->entries);
	make_fixed_stubs(&placement->stubs);

	for (unsigned int i = 0; i < survey.nr_entries; i++)
		placement->entries.targets[i] =
			(unsigned long)address_of(mod, survey.entries[i].key);

#ifdef CONFIG_HAVE_STATIC_CALL_INLINE
	/* A site cannot reach every function, so it keeps calling its trampoline. */
	mod->num_static_call_sites = 0;
#endif
	return kisolate_visit_crossings(&survey, KISOLATE_POINTERS | KISOLATE_ROWS,
					redirect_pointer, &linker);
}

/* If @target is the stub that labelled slabs put in front of an allocator, that allocator. */
static unsigned long allocator_at(const struct load_info *info,
				  const struct kisolate_reference *reference, unsigned long target)
{
	if (!kisolate_in_near_text(target, info->mod) || target == reference->symbol->st_value)
		return 0;
	return kisolate_allocator_behind(kisolate_import_name(info, reference->symbol));
}

/* Returns 0 if the survey did not count this one: relocations that overlap can do that. */
static unsigned int stub_for(struct linker *linker, const struct kisolate_reference *reference,
			     unsigned long target)
{
	unsigned int index = reference->key ? linker->stub_of[reference->key] : 0;
	struct kisolate_jumps *stubs = &linker->placement->stubs;
	unsigned long function;

	if (index || linker->nr_stubs == linker->placement->first_spare)
		return index;

	index = linker->nr_stubs++;
	linker->stub_of[reference->key] = index;

	function = allocator_at(linker->survey->info, reference, target);
	if (function && !reference->unpredicted) {
		stubs->targets[index] = target;
		kisolate_emit_stub_to(kisolate_stub(stubs, index), stubs, index, function,
				      kisolate_mitigations());
		return index;
	}

	/* A call to another far module has no need of its entry, unless that leads to a gate. */
	function = kisolate_function_at(target);
	make_stub(stubs, index, kisolate_moves(function) ? target : function,
		  reference->unpredicted);
	return index;
}

static int redirect_branch(const struct kisolate_reference *reference, void *context)
{
	struct linker *linker = context;
	const struct kisolate_jumps *stubs = &linker->placement->stubs;
	u8 *next = place_of(reference) + sizeof(s32);
	/* Labelled slabs may have changed this. It is cut to 32 bits, as a near address can be. */
	const unsigned long target = (s32)(unsigned long)(next + get_unaligned((s32 *)next - 1));
	const bool is_paravirt = reference->crossing == KISOLATE_CROSSING_PARAVIRT;
	unsigned int index;
	void *way;

	if (IS_ENABLED(CONFIG_MITIGATION_RETHUNK) && target == (unsigned long)__x86_return_thunk) {
		way = stubs->thunks + KISOLATE_THUNK_RETURN;
	} else if (target && target == stubs->targets[KISOLATE_STUB_FENTRY]) {
		way = kisolate_stub(stubs, KISOLATE_STUB_FENTRY);
	} else {
		index = stub_for(linker, reference,
				 is_paravirt ? kisolate_paravirt_function(reference) : target);
		if (!index) {
			pr_err("%s: refused: its relocations overlap\n",
			       linker->survey->info->name);
			return -ENOEXEC;
		}
		way = is_paravirt ? (void *)&stubs->targets[index] : kisolate_stub(stubs, index);
	}

	put_unaligned((u8 *)way - next, (s32 *)next - 1);
	return 0;
}

int kisolate_pic_link_branches(struct kisolate_placement *placement, const struct load_info *info)
{
	const struct kisolate_survey survey = { .info = info, .resolved = true };
	struct linker linker = { placement, &survey, .nr_stubs = KISOLATE_NR_FIXED_STUBS };
	int err;

	linker.stub_of = kvcalloc(kisolate_branch_keys(info), sizeof(*linker.stub_of), GFP_KERNEL);
	if (!linker.stub_of)
		return -ENOMEM;

	err = kisolate_visit_crossings(&survey, KISOLATE_BRANCHES, redirect_branch, &linker);
	kvfree(linker.stub_of);
	return err;
}

void kisolate_pic_make_entries(struct kisolate_placement *placement)
{
	const struct kisolate_jumps *entries = &placement->entries;

	for (unsigned int i = 0; i < entries->count; i++) {
		const struct kisolate_entry *entry = &placement->pending[i];
		struct kisolate_mitigations needs = kisolate_mitigations();
		u8 *code = entries->start + entry->offset;
		const u8 *preamble = (u8 *)entries->targets[i] - KISOLATE_PREAMBLE_SIZE;

		/* If the target is no function's start, those bytes can be any code. */
		if (KISOLATE_PREAMBLE_SIZE && !entry->is_label &&
		    (entry->key & SH_ENTSIZE_OFFSET_MASK) >= KISOLATE_PREAMBLE_SIZE &&
		    !kisolate_resembles_entry(preamble))
			memcpy(code - KISOLATE_PREAMBLE_SIZE, preamble, KISOLATE_PREAMBLE_SIZE);

		/* A VM exit comes to a label, with the predictors as the guest left them. */
		needs.retpoline |= entry->is_label;
		placement->has_labels |= entry->is_label;
		kisolate_emit_entry(code, entries, i, needs);
	}

	kvfree(placement->pending);
	placement->pending = NULL;
}
