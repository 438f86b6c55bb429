// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a module's imports and callbacks, and the contract of each.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <string.h>

#include "gates.h"

/* From the UD2 of a tag check back to its negated tag. */
#define TRAP_TO_TAG 10

/* The module's struct module refers to these by name. */
static const char *const entry_points[] = { "init_module", "cleanup_module" };

bool takes_address(const struct object *object, const struct reference *reference)
{
	const char *section = section_name(object, reference->section);

	return !reference->is_branch && strcmp(section, "_error_injection_whitelist") &&
	       strcmp(section, "_kprobe_blacklist");
}

static bool is_defined(const struct object *object, const Elf64_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < object->nr_sections;
}

struct callback *callback_at(const struct survey *survey, const char *section, long offset)
{
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		const Elf64_Sym *function = survey->callbacks[i].function;

		if ((long)function->st_value == offset &&
		    !strcmp(section_name(survey->module, function->st_shndx), section))
			return &survey->callbacks[i];
	}
	return NULL;
}

/* Code with no tag cannot be called through a pointer. */
static const Elf64_Sym *tagged_function_at(const struct object *module, unsigned int section,
					   long offset)
{
	if (!(module->sections[section].sh_flags & SHF_EXECINSTR))
		return NULL;

	for (unsigned int i = 1; i < module->nr_symbols; i++) {
		const Elf64_Sym *symbol = &module->symbols[i];

		if (symbol->st_shndx == section && (long)symbol->st_value == offset &&
		    ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && function_tag(module, symbol))
			return symbol;
	}
	return NULL;
}

static void note_callback(struct survey *survey, const Elf64_Sym *symbol, long offset)
{
	const struct object *module = survey->module;
	const Elf64_Sym *function;

	offset += symbol->st_value;
	function = tagged_function_at(module, symbol->st_shndx, offset);
	if (function && !callback_at(survey, section_name(module, symbol->st_shndx), offset))
		survey->callbacks[survey->nr_callbacks++].function = function;
}

static void check_export(const struct object *module, const struct reference *export)
{
	const Elf64_Sym *function = tagged_function_at(module, export->symbol->st_shndx,
						       export->symbol->st_value + export->offset);

	if (function)
		complain(module, "it exports %s, and a confined module cannot export functions",
			 symbol_name(module, function));
}

static void note_reference(const struct reference *reference, void *context)
{
	struct survey *survey = context;
	const struct object *module = survey->module;
	struct import *import = &survey->imports[reference->symbol - module->symbols];

	if (reference->symbol->st_shndx == SHN_UNDEF) {
		import->is_called |= reference->is_branch;
		import->is_taken |= !reference->is_branch;
	} else if (is_defined(module, reference->symbol) && takes_address(module, reference)) {
		if (!strcmp(section_name(module, reference->section), ".export_symbol"))
			check_export(module, reference);
		else
			note_callback(survey, reference->symbol, reference->offset);
	}
}

static void note_indirect_call(const struct reference *trap, void *context)
{
	const struct survey *survey = context;
	const struct object *module = survey->module;
	unsigned int negated_tag;

	if (strcmp(section_name(module, trap->section), ".kcfi_traps"))
		return;

	memcpy(&negated_tag, section_bytes(module, trap->symbol->st_shndx) +
	       trap->symbol->st_value + trap->offset - TRAP_TO_TAG, sizeof(negated_tag));
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		if (function_tag(module, survey->callbacks[i].function) == -negated_tag)
			survey->callbacks[i].is_called_inside = true;
	}
}

static void match_import(const struct object *module, const char *name, struct import *import,
			 const struct contract *contract)
{
	while (contract && (contract->kind == CONTRACT_CALLBACK ||
			    contract->kind == CONTRACT_PRIVATE || strcmp(contract->name, name)))
		contract = contract->next;

	import->contract = contract;
	if (!contract)
		complain(module, "the import %s has no contract", name);
	else if (contract->kind == CONTRACT_DATA && import->is_called)
		complain(module, "it calls %s, whose contract is for data", name);
	else if (contract->kind == CONTRACT_DIRECT && import->is_taken)
		complain(module, "it takes the address of %s, which may only be called directly",
			 name);
}

static void match_callback(const struct object *module, struct callback *callback,
			   const struct contract *contracts)
{
	const char *name = symbol_name(module, callback->function);
	bool is_private = false;

	for (const struct contract *contract = contracts; contract; contract = contract->next) {
		if (contract->kind == CONTRACT_CALLBACK &&
		    contract->tag == function_tag(module, callback->function))
			callback->contract = contract;
		is_private |= contract->kind == CONTRACT_PRIVATE && !strcmp(contract->name, name);
	}

	/* If the kernel knows the prototype, the function keeps its gate. */
	if (!callback->contract && !is_private)
		complain(module,
			 "the callback %s has no contract for its prototype; if only the module calls it, list it with PRIVATE()",
			 name);
}

struct survey survey_module(const struct object *module, const struct contract *contracts)
{
	struct survey survey = {
		.module = module,
		.imports = allocate(module->nr_symbols, sizeof(*survey.imports)),
		.callbacks = allocate(module->nr_symbols, sizeof(*survey.callbacks)),
	};

	for_each_reference(module, note_reference, &survey);
	for (size_t i = 0; i < sizeof(entry_points) / sizeof(*entry_points); i++) {
		const Elf64_Sym *symbol = find_symbol(module, entry_points[i]);

		if (symbol && is_defined(module, symbol))
			note_callback(&survey, symbol, 0);
	}
	for_each_reference(module, note_indirect_call, &survey);

	for (unsigned int i = 1; i < module->nr_symbols; i++) {
		struct import *import = &survey.imports[i];

		if (import->is_called || import->is_taken)
			match_import(module, symbol_name(module, &module->symbols[i]), import,
				     contracts);
	}
	for (unsigned int i = 0; i < survey.nr_callbacks; i++)
		match_callback(module, &survey.callbacks[i], contracts);
	return survey;
}
