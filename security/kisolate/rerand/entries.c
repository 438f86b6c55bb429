// SPDX-License-Identifier: GPL-2.0
/*
 * Makes each entry into a module's text lead through the gate:
 *
 *	endbr64; leaq gate(%rip), %r11; jmp kisolate_gate
 */

#include <kisolate/guards.h>
#include <kisolate/rerand.h>
#include <linux/bsearch.h>
#include <linux/cache.h>
#include <linux/sort.h>
#include <linux/unaligned.h>

#include <asm/ibt.h>
#include <asm/text-patching.h>

#include "core/domain.h"
#include "core/features.h"
#include "movement.h"
#include "pic/pic.h"

static_assert(KISOLATE_LEA_START == KISOLATE_ENTRY_JUMP);
static_assert(KISOLATE_LEA_END + JMP32_INSN_SIZE == KISOLATE_JUMP_SIZE);

/* A KISOLATE_ARGUMENTS_ROW. */
struct arguments {
	unsigned long function;
	long words;
};

static int compare_functions(const void *left, const void *right)
{
	const struct arguments *a = left, *b = right;

	return (a->function > b->function) - (a->function < b->function);
}

static struct arguments *arguments_in(const struct load_info *info, size_t *count)
{
	const struct elf64_shdr *table = kisolate_find_section(info, KISOLATE_ARGUMENTS_SECTION);

	*count = 0;
	if (!table || !(table->sh_flags & SHF_ALLOC))
		return NULL;

	*count = table->sh_size / sizeof(struct arguments);
	return (void *)table->sh_addr;
}

/* The compiler has made a row for each function that it did not know all callers of. */
static const struct arguments *arguments_of(const struct arguments *rows, size_t count,
					    unsigned long function)
{
	return __inline_bsearch(&(struct arguments){ function }, rows, count, sizeof(*rows),
				compare_functions);
}

static bool is_function(const struct load_info *info, unsigned long address)
{
	const struct elf64_shdr *table = &info->sechdrs[info->index.sym];
	const struct elf64_sym *symbols = (void *)table->sh_addr;

	for (size_t i = 1; i < table->sh_size / sizeof(*symbols); i++) {
		if (symbols[i].st_value == address && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC)
			return true;
	}
	return false;
}

static bool has_code_in(const struct load_info *info, const char *name)
{
	const struct elf64_shdr *section = kisolate_find_section(info, name);

	return section && section->sh_size;
}

const char *kisolate_find_obstacle(const struct kisolate_domain *domain,
				   const struct load_info *info)
{
	const struct kisolate_jumps *entries = &domain->pic->entries;
	size_t count;
	struct arguments *rows = arguments_in(info, &count);

	if (is_livepatch_module(domain->module))
		return "ftrace sends calls straight to a livepatch's functions";
	if (has_code_in(info, ".cpuidle.text") || has_code_in(info, ".noinstr.text"))
		return "some of its code runs where a gate must not";

	sort(rows, count, sizeof(*rows), compare_functions, NULL);
	for (unsigned int i = 0; i < entries->count; i++) {
		const unsigned long target = entries->targets[i];
		const struct arguments *row = arguments_of(rows, count, target);

		if (domain->pic->has_labels || (!row && !is_function(info, target)))
			return "it has a pointer to a label, which no gate can stand for";
		if (row && row->words == KISOLATE_OTHER_CONVENTION)
			return "one of its functions has a calling convention of its own";
	}
	return NULL;
}

void kisolate_reserve_gates(const struct load_info *info)
{
	info->mod->mem[MOD_RODATA].size +=
		kisolate_pic_nr_entries(info) * sizeof(struct kisolate_gate);
}

static void emit_entry(u8 *entry, const struct kisolate_gate *gate)
{
	u8 *jump = entry + KISOLATE_LEA_END;

	put_unaligned(KISOLATE_LEA_R11, (u32 *)(entry + KISOLATE_LEA_START));
	put_unaligned((const u8 *)gate - jump, (s32 *)jump - 1);
	__text_gen_insn(jump, JMP32_INSN_OPCODE, jump,
			gate->words || gate->detours ? kisolate_wide_gate : kisolate_gate,
			JMP32_INSN_SIZE);
}

void kisolate_make_gates(struct kisolate_movement *movement, const struct load_info *info)
{
	const struct kisolate_domain *domain = movement->domain;
	const struct kisolate_jumps *entries = &domain->pic->entries;
	const struct module_memory *rodata = &domain->module->mem[MOD_RODATA];
	struct kisolate_gate *gate = rodata->base + rodata->size;
	/* A confined module has return checks whatever the boot parameters say. */
	const bool checks_returns =
		IS_ENABLED(CONFIG_KISOLATE_CFI_RETURNS) &&
		domain->attached & (BIT(KISOLATE_FEATURE_CFI_RETURNS) | BIT(KISOLATE_FEATURE_CAPS));
	size_t count;
	const struct arguments *rows = arguments_in(info, &count);

	for (u8 *entry = entries->start; entry < entries->end; entry += KISOLATE_JUMP_SIZE) {
		const unsigned long function = kisolate_entry_target(entries, (unsigned long)entry);
		const struct arguments *row;

		if (!within_module_mem_type(function, domain->module, MOD_TEXT))
			continue;

		row = arguments_of(rows, count, function);
		*--gate = (struct kisolate_gate){
			.function = function,
			.movement = movement,
			.checked_as = checks_returns ? entry : NULL,
			.words = row && row->words >= 0 ? row->words : KISOLATE_UNKNOWN_WORDS,
			.detours = kisolate_mitigations().ibt &&
				   get_unaligned((u32 *)function) != gen_endbr(),
		};
		emit_entry(entry, gate);
		movement->nr_gates++;
	}
}
