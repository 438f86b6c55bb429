// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the references in a module that would not hold once its text is far away.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdlib.h>
#include <string.h>

#include "../elf/object.h"
#include "../../../include/kisolate/guards.h"
#include "../../../security/kisolate/pic/sections.h"
#include "pic.h"

/* Symbols, by address. */
struct places {
	const Elf64_Sym **symbols;
	size_t count;
};

struct module {
	struct object object;
	enum kisolate_section_role *roles;
	/* The named symbols in its text, and the functions among them. */
	struct places names, functions;
};

static enum kisolate_section_role role_of(const struct module *module, unsigned int section)
{
	if (section >= module->object.nr_sections)
		return KISOLATE_SECTION_DATA;
	return module->roles[section];
}

static bool is_far_text(const struct module *module, unsigned int section)
{
	return role_of(module, section) == KISOLATE_SECTION_FAR_TEXT;
}

static bool is_function(const Elf64_Sym *symbol)
{
	return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

static int compare_places(const Elf64_Sym *symbol, unsigned int section, size_t offset)
{
	return (int)symbol->st_shndx - (int)section ?:
	       (symbol->st_value > offset) - (symbol->st_value < offset);
}

/* Of several at one address, a function comes last. */
static int compare_symbols(const void *left, const void *right)
{
	const Elf64_Sym *a = *(const Elf64_Sym **)left, *b = *(const Elf64_Sym **)right;

	return compare_places(a, b->st_shndx, b->st_value) ?: is_function(a) - is_function(b);
}

/* Returns the last symbol that does not lie behind a place in the text, or NULL. */
static const Elf64_Sym *symbol_before(const struct places *places, unsigned int section,
				      size_t offset)
{
	size_t low = 0, high = places->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (compare_places(places->symbols[middle], section, offset) > 0)
			high = middle;
		else
			low = middle + 1;
	}
	if (!low || places->symbols[low - 1]->st_shndx != section)
		return NULL;
	return places->symbols[low - 1];
}

static const char *name_at(const struct module *module, unsigned int section, size_t offset)
{
	const Elf64_Sym *symbol = symbol_before(&module->names, section, offset);

	if (symbol)
		return symbol_name(&module->object, symbol);
	return section_name(&module->object, section);
}

/* The assembler refers to a local variable by its section. */
static const char *target_name(const struct module *module, const struct reference *reference)
{
	const struct object *object = &module->object;
	const Elf64_Sym *target = reference->symbol;

	if (ELF64_ST_TYPE(target->st_info) != STT_SECTION)
		return symbol_name(object, target);

	for (const Elf64_Sym *symbol = object->symbols + 1;
	     symbol < object->symbols + object->nr_symbols; symbol++) {
		if (symbol->st_shndx == target->st_shndx && symbol->st_name &&
		    reference->offset - symbol->st_value < (symbol->st_size ?: 1))
			return symbol_name(object, symbol);
	}
	return section_name(object, target->st_shndx);
}

static const char *distance_problem(const struct module *module, const struct reference *reference)
{
	const unsigned char *code = section_bytes(&module->object, reference->section);
	const size_t offset = reference->rela->r_offset;
	const char *name = symbol_name(&module->object, reference->symbol);

	if (is_far_text(module, reference->symbol->st_shndx) ||
	    role_of(module, reference->symbol->st_shndx) == KISOLATE_SECTION_FAR_DATA)
		return NULL;
	if (ELF64_R_TYPE(reference->rela->r_info) != R_X86_64_PC64 &&
	    (kisolate_is_branch(code, offset) || kisolate_is_paravirt_call(code, offset, name)))
		return NULL;
	return "by its distance from the code, which is not known (is this a prebuilt object?)";
}

/* The pointer is going to lead to an entry, which can be jumped to but not read. */
static const char *pointer_problem(const struct module *module, const struct reference *reference,
				   bool may_be_a_label)
{
	const unsigned int section = reference->symbol->st_shndx;
	const size_t offset = reference->symbol->st_value + reference->offset;
	const Elf64_Sym *function = symbol_before(&module->functions, section, offset);

	if (!function || offset - function->st_value >= (function->st_size ?: 1))
		return "by its address, but that is text and in no function (move data to .rodata)";
	if (offset != function->st_value && !may_be_a_label)
		return "by a 32-bit pointer into the function, from a table that stays near";
	return NULL;
}

static const char *find_problem(const struct module *module, const struct reference *reference)
{
	const enum kisolate_section_role role = module->roles[reference->section];
	const enum kisolate_section_role target = role_of(module, reference->symbol->st_shndx);
	const unsigned int type = ELF64_R_TYPE(reference->rela->r_info);

	switch (type) {
	case R_X86_64_NONE:
		return NULL;
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
	case R_X86_64_PC64:
		if (role == KISOLATE_SECTION_FAR_TEXT)
			return distance_problem(module, reference);
		if (role != KISOLATE_SECTION_FAR_TABLE)
			break;
		if (type == R_X86_64_PC64 || target == KISOLATE_SECTION_FAR_TEXT ||
		    kisolate_row_may_be_lost(section_name(&module->object, reference->section)))
			return NULL;
		return "by a 32-bit distance, from a table that goes with the code";
	case R_X86_64_32:
	case R_X86_64_32S:
	case R_X86_64_64:
		break;
	default:
		return "by a relocation that the loader does not know (was it built with -fPIC?)";
	}

	if (target == KISOLATE_SECTION_FAR_TABLE)
		return "by its address, but that is in a table that goes with the code";
	if (target == KISOLATE_SECTION_FAR_DATA)
		return "by its address, but that is in private data, which goes with the code";
	if (target != KISOLATE_SECTION_FAR_TEXT || role == KISOLATE_SECTION_LIST)
		return NULL;
	return pointer_problem(module, reference,
			       role == KISOLATE_SECTION_FAR_TEXT || type == R_X86_64_64);
}

static void check_reference(const struct reference *reference, void *context)
{
	const struct module *module = context;
	const char *problem = find_problem(module, reference);

	if (problem)
		complain(&module->object, "cannot be position-independent: %s refers to %s %s",
			 name_at(module, reference->section, reference->rela->r_offset),
			 target_name(module, reference), problem);
}

static struct places find_places(const struct module *module, bool functions_only)
{
	const struct object *object = &module->object;
	struct places places = { allocate(object->nr_symbols, sizeof(*places.symbols)) };

	for (unsigned int i = 1; i < object->nr_symbols; i++) {
		const Elf64_Sym *symbol = &object->symbols[i];

		if (is_far_text(module, symbol->st_shndx) && symbol->st_name &&
		    ELF64_ST_TYPE(symbol->st_info) != STT_SECTION &&
		    (!functions_only || is_function(symbol)))
			places.symbols[places.count++] = symbol;
	}
	qsort(places.symbols, places.count, sizeof(*places.symbols), compare_symbols);
	return places;
}

void check_module(const char *path)
{
	struct module module = { open_object(path, false) };
	const struct object *object = &module.object;

	module.roles = allocate(object->nr_sections, sizeof(*module.roles));
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		const bool executable = object->sections[i].sh_flags & SHF_EXECINSTR;

		module.roles[i] = kisolate_section_role(section_name(object, i), executable);
	}

	module.names = find_places(&module, false);
	module.functions = find_places(&module, true);
	for_each_reference(object, check_reference, &module);
}
