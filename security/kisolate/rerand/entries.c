// SPDX-License-Identifier: GPL-2.0
/*
 * Makes each entry into a module's text lead through the gate:
 *
 *	endbr64; leaq gate(%rip), %r11; jmp kisolate_gate
 */

#include <kisolate/guards.h>
#include <kisolate/rerand.h>
#include <linux/bitmap.h>
#include <linux/bsearch.h>
#include <linux/cache.h>
#include <linux/slab.h>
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

/* Returns the rows, NULL, or an ERR_PTR(). */
static struct arguments *arguments_in(const struct load_info *info, size_t *count)
{
	const struct elf64_shdr *table =
		kisolate_find_table(info, KISOLATE_ARGUMENTS_SECTION, sizeof(struct arguments));

	*count = 0;
	if (IS_ERR_OR_NULL(table))
		return ERR_CAST(table);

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

static int compare_targets(const void *left, const void *right)
{
	const unsigned long *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Clears the bits of the entries that lead to a function's symbol. Their targets ascend. */
static void clear_functions(unsigned long *bits, const struct kisolate_jumps *entries,
			    const struct load_info *info)
{
	const struct elf64_sym *symbols = kisolate_symbols(info);

	for (unsigned int i = 1; i < kisolate_nr_symbols(info); i++) {
		const unsigned long address = symbols[i].st_value, *target;

		if (ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC)
			continue;
		target = __inline_bsearch(&address, entries->targets, entries->count,
					  sizeof(*target), compare_targets);
		if (target)
			__clear_bit(target - entries->targets, bits);
	}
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

	if (IS_ERR(rows))
		return ERR_CAST(rows);
	if (is_livepatch_module(domain->module))
		return "ftrace sends calls straight to a livepatch's functions";
	if (has_code_in(info, ".cpuidle.text") || has_code_in(info, ".noinstr.text"))
		return "some of its code runs where a gate must not";

	unsigned long *rowless __free(kvfree) =
		kvcalloc(BITS_TO_LONGS(entries->count), sizeof(long), GFP_KERNEL);
	if (!rowless)
		return ERR_PTR(-ENOMEM);

	sort(rows, count, sizeof(*rows), compare_functions, NULL);
	for (unsigned int i = 0; i < entries->count; i++) {
		const struct arguments *row = arguments_of(rows, count, entries->targets[i]);

		if (!row)
			__set_bit(i, rowless);
		else if (row->words == KISOLATE_OTHER_CONVENTION)
			return "one of its functions has a calling convention of its own";
		else if (row->words < KISOLATE_VARIADIC || row->words > KISOLATE_MAX_WORDS)
			return "one of its functions has more arguments than a gate copies";
	}

	if (!bitmap_empty(rowless, entries->count))
		clear_functions(rowless, entries, info);
	if (domain->pic->has_labels || !bitmap_empty(rowless, entries->count))
		return "it has a pointer to a label, which no gate can stand for";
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
