// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a module's imports and callbacks, and the contract of each.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdio.h>
#include <string.h>

#include "../../../include/kisolate/guards.h"
#include "gates.h"

/* From the UD2 of a tag check back to its negated tag. */
#define TRAP_TO_TAG 10

/* The module's struct module refers to these by name. */
static const char *const entry_points[] = { "init_module", "cleanup_module" };

bool takes_address(const struct object *object, const struct reference *reference)
{
	const char *section = section_name(object, reference->section);

	return !reference->is_branch && strcmp(section, "_error_injection_whitelist") &&
	       strcmp(section, "_kprobe_blacklist") && strcmp(section, KISOLATE_ARGUMENTS_SECTION);
}

bool is_export(const struct object *object, const struct reference *reference)
{
	return !strcmp(section_name(object, reference->section), ".export_symbol");
}

struct contract *use_contract(const struct survey *survey, const char *kinds, const char *name)
{
	for (struct contract *contract = survey->contracts; contract; contract = contract->next) {
		if (strchr(kinds, contract->kind) && !strcmp(contract->name, name)) {
			contract->is_used = true;
			return contract;
		}
	}
	return NULL;
}

static const struct contract *use_prototype(const struct survey *survey, enum contract_kind kind,
					    unsigned int tag)
{
	for (struct contract *contract = survey->contracts; contract; contract = contract->next) {
		if (contract->kind == kind && contract->tag == tag) {
			contract->is_used = true;
			return contract;
		}
	}
	return NULL;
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

static struct callback *note_callback(struct survey *survey, const Elf64_Sym *symbol, long offset)
{
	const struct object *module = survey->module;
	const Elf64_Sym *function;
	struct callback *callback;

	offset += symbol->st_value;
	function = tagged_function_at(module, symbol->st_shndx, offset);
	if (!function)
		return NULL;

	callback = callback_at(survey, section_name(module, symbol->st_shndx), offset);
	if (!callback) {
		callback = &survey->callbacks[survey->nr_callbacks++];
		callback->function = function;
	}
	return callback;
}

static void note_export(struct survey *survey, const struct reference *export)
{
	struct callback *callback;

	if (use_contract(survey, "U", symbol_name(survey->module, export->symbol)))
		return;

	callback = note_callback(survey, export->symbol, export->offset);
	if (callback) {
		callback->function = export->symbol;
		callback->is_exported = true;
	}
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
		if (is_export(module, reference))
			note_export(survey, reference);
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
	use_prototype(survey, CONTRACT_CALL_OUT, -negated_tag);
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		if (function_tag(module, survey->callbacks[i].function) == -negated_tag)
			survey->callbacks[i].is_called_inside = true;
	}
}

static void match_import(const struct survey *survey, const char *name, struct import *import)
{
	const struct contract *contract = use_contract(survey, "IDHSV", name);
	const struct object *module = survey->module;

	import->contract = contract;
	import->is_refined = use_contract(survey, "R", name);
	if (!contract)
		complain(module, "the import %s has no contract", name);
	else if (contract->kind == CONTRACT_DATA && import->is_called)
		complain(module, "it calls %s, whose contract is for data", name);
	else if (contract->kind == CONTRACT_DIRECT && import->is_taken)
		complain(module, "it takes the address of %s, which may only be called directly",
			 name);
}

static void match_callback(const struct survey *survey, struct callback *callback)
{
	const struct object *module = survey->module;
	const char *name = symbol_name(module, callback->function);
	const unsigned int tag = function_tag(module, callback->function);
	char entry[256];

	snprintf(entry, sizeof(entry), "entry_%s", name);
	callback->contract = use_contract(survey, "E", entry);
	if (callback->contract) {
		if (callback->contract->tag != tag)
			complain(module, "the ENTRY() of %s does not match its prototype", name);
		return;
	}
	if (callback->is_exported) {
		complain(module,
			 "the export %s has no contract; give it an ENTRY(), or UNEXPORT() it",
			 name);
		return;
	}

	/* If the kernel knows the prototype, the function keeps its gate. */
	callback->contract = use_prototype(survey, CONTRACT_CALLBACK, tag);
	if (!callback->contract && !use_contract(survey, "P", name))
		complain(module,
			 "the callback %s has no contract for its prototype; if only the module calls it, list it with PRIVATE()",
			 name);
}

struct survey survey_module(const struct object *module, struct contract *contracts)
{
	struct survey survey = {
		.module = module,
		.contracts = contracts,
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
			match_import(&survey, symbol_name(module, &module->symbols[i]), import);
	}
	for (unsigned int i = 0; i < survey.nr_callbacks; i++)
		match_callback(&survey, &survey.callbacks[i]);
	return survey;
}
