// SPDX-License-Identifier: GPL-2.0
/* Goes through a module's relocations, and picks those that cross. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <asm/paravirt.h>

#include "survey.h"

#ifdef CONFIG_PARAVIRT
#define NR_PARAVIRT_CALLS	(sizeof(pv_ops) / sizeof(long))
#else
#define NR_PARAVIRT_CALLS	0
#endif

/* A 32-bit distance in an instruction counts from behind itself. */
#define DISTANCE_BIAS		((s64)sizeof(s32))

/* What classify() returns, besides the problem with a reference. */
static const char stays[] = "stays", crosses[] = "crosses";

size_t kisolate_branch_keys(const struct load_info *info)
{
	return 2 * (kisolate_nr_symbols(info) + NR_PARAVIRT_CALLS);
}

static const char *name_of(const struct load_info *info, const struct elf64_sym *symbol)
{
	if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION && symbol->st_shndx < info->hdr->e_shnum)
		return info->secstrings + info->sechdrs[symbol->st_shndx].sh_name;
	return info->strtab + symbol->st_name;
}

/* Returns MOD_INVALID for a symbol in no section that is loaded. */
static __always_inline enum mod_mem_type memory_of(const struct load_info *info,
						   const struct elf64_sym *symbol)
{
	const struct elf64_shdr *section = &info->sechdrs[symbol->st_shndx];

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= info->hdr->e_shnum ||
	    !(section->sh_flags & SHF_ALLOC))
		return MOD_INVALID;
	return kisolate_type_of(section->sh_entsize);
}

static const char *classify_pointer(const struct kisolate_survey *survey,
				    struct kisolate_reference *reference, s64 bias)
{
	const struct elf64_shdr *text = &survey->info->sechdrs[reference->symbol->st_shndx];
	const u64 offset = reference->symbol->st_value - (survey->resolved ? text->sh_addr : 0) +
			   reference->rela->r_addend + bias;

	if (offset >= text->sh_size)
		return "holds an address beyond the text of";

	reference->crossing = KISOLATE_CROSSING_POINTER;
	reference->key = text->sh_entsize + offset;
	return crosses;
}

static const char *classify_branch(const struct load_info *info,
				   struct kisolate_reference *reference)
{
	const u8 *code = (u8 *)reference->section->sh_addr;
	const struct elf64_rela *rela = reference->rela;
	const u64 offset = rela->r_addend + DISTANCE_BIAS;
	const char *import = kisolate_import_name(info, reference->symbol);

	if (kisolate_is_branch(code, rela->r_offset)) {
		reference->crossing = KISOLATE_CROSSING_BRANCH;
		reference->key = offset ? 0 : ELF64_R_SYM(rela->r_info);
	} else if (import && kisolate_is_paravirt_call(code, rela->r_offset, import) &&
		   !(offset % sizeof(long)) && offset / sizeof(long) + 1 <= NR_PARAVIRT_CALLS) {
		reference->crossing = KISOLATE_CROSSING_PARAVIRT;
		reference->key = kisolate_nr_symbols(info) + offset / sizeof(long);
	} else {
		return "holds its distance to";
	}

	if (reference->key)
		reference->key = 2 * reference->key + reference->unpredicted;
	return crosses;
}

unsigned long kisolate_paravirt_function(const struct kisolate_reference *reference)
{
#ifdef CONFIG_PARAVIRT
	return *(unsigned long *)((void *)&pv_ops + reference->rela->r_addend + DISTANCE_BIAS);
#else
	return 0;
#endif
}

static const char *classify_row(const struct load_info *info, struct kisolate_reference *reference)
{
	reference->crossing = KISOLATE_CROSSING_ROW;
	return kisolate_row_may_be_lost(info->secstrings + reference->section->sh_name) ?
	       crosses : "holds its distance to";
}

static __always_inline const char *classify(const struct kisolate_survey *survey,
					    enum kisolate_section_role role,
					    struct kisolate_reference *reference)
{
	const enum mod_mem_type memory = memory_of(survey->info, reference->symbol);
	const bool to_far_text = memory == MOD_TEXT || memory == MOD_INIT_TEXT;

	switch (ELF64_R_TYPE(reference->rela->r_info)) {
	case R_X86_64_NONE:
		return stays;
	case R_X86_64_PC64:
		if (!to_far_text || role == KISOLATE_SECTION_FAR_TABLE)
			return role == KISOLATE_SECTION_FAR_TEXT ? "holds its distance to" : stays;
		fallthrough;
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		if (role == KISOLATE_SECTION_FAR_TEXT)
			return to_far_text || memory == MOD_FAR_DATA ? stays :
			       classify_branch(survey->info, reference);
		if (role == KISOLATE_SECTION_FAR_TABLE)
			return to_far_text ? stays : classify_row(survey->info, reference);
		if (to_far_text && role == KISOLATE_SECTION_NEAR_TEXT)
			return classify_pointer(survey, reference, DISTANCE_BIAS);
		break;
	case R_X86_64_32:
	case R_X86_64_32S:
	case R_X86_64_64:
		break;
	default:
		return "has a relocation of an unknown type for";
	}

	if (to_far_text && role != KISOLATE_SECTION_LIST)
		return classify_pointer(survey, reference, 0);
	if (memory == MOD_FAR_DATA)
		return "holds the address of the private";
	return memory == MOD_FAR_RODATA ? "holds the address of the table" : stays;
}

static int refuse(const struct load_info *info, const struct kisolate_reference *reference,
		  const char *problem)
{
	pr_err("%s: refused: it is not position-independent: %s+%#llx %s %s\n", info->name,
	       info->secstrings + reference->section->sh_name, reference->rela->r_offset, problem,
	       name_of(info, reference->symbol));
	return -ENOEXEC;
}

/*
 * Most relocations are in tables that have no crossing. The loader fills the sh_entsize of
 * a section that it does not load with ones, so that can hold which kinds were found.
 */
static bool may_have(const struct elf64_shdr *table, unsigned long kinds)
{
	return table->sh_flags & SHF_ALLOC || table->sh_entsize & kinds;
}

static int visit_table(const struct kisolate_survey *survey, struct elf64_shdr *table,
		       unsigned long kinds, kisolate_visitor visit, void *context)
{
	const struct load_info *info = survey->info;
	const struct elf64_sym *symbols = kisolate_symbols(info);
	const struct elf64_shdr *section = &info->sechdrs[table->sh_info];
	const enum kisolate_section_role role = kisolate_role_of(info, section);
	const char *name = info->secstrings + section->sh_name;
	struct elf64_rela *rela = (void *)table->sh_addr;
	const struct elf64_rela *end = rela + table->sh_size / sizeof(*rela);
	unsigned long found = 0;
	struct kisolate_reference reference = {
		.section = section,
		/* After a VM exit, such code runs before the predictors are cleared. */
		.unpredicted = !strcmp(name, ".noinstr.text") ||
			       !strcmp(name, ".altinstr_replacement"),
	};

	for (; rela < end; rela++) {
		const char *verdict;
		int err;

		reference.rela = rela;
		reference.symbol = &symbols[ELF64_R_SYM(rela->r_info)];
		verdict = classify(survey, role, &reference);
		if (verdict == stays) {
			/* So does a run with the same symbol and type. */
			while (rela + 1 < end && rela[1].r_info == rela->r_info)
				rela++;
			continue;
		}
		if (verdict != crosses)
			return refuse(info, &reference, verdict);

		found |= BIT(reference.crossing);
		err = kinds & BIT(reference.crossing) ? visit(&reference, context) : 0;
		if (err)
			return err;
	}

	if (!(table->sh_flags & SHF_ALLOC))
		table->sh_entsize = found;
	return 0;
}

int kisolate_visit_crossings(const struct kisolate_survey *survey, unsigned long kinds,
			     kisolate_visitor visit, void *context)
{
	const struct load_info *info = survey->info;
	int err = 0;

	for (unsigned int i = 1; !err && i < info->hdr->e_shnum; i++) {
		struct elf64_shdr *table = &info->sechdrs[i];

		if (kisolate_is_applied(info, table) && may_have(table, kinds))
			err = visit_table(survey, table, kinds, visit, context);
	}
	return err;
}
