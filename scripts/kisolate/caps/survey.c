// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a module's imports and callbacks, and the contract of each.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdlib.h>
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

struct callback *callback_at(const struct survey *survey, const char *section, Elf64_Addr offset)
{
	return map_find(&survey->callbacks_by_place, KEY(section, 0, offset));
}

/* Code with no tag cannot be called through a pointer. */
static void find_tagged_functions(struct survey *survey)
{
	const struct object *module = survey->module;

	for (unsigned int i = 1; i < module->nr_symbols; i++) {
		Elf64_Sym *symbol = &module->symbols[i];

		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && function_tag(module, symbol) &&
		    module->sections[symbol->st_shndx].sh_flags & SHF_EXECINSTR)
			map_add(&survey->tagged, KEY(NULL, symbol->st_shndx, symbol->st_value),
				symbol);
	}
}

static struct callback *note_callback(struct survey *survey, const Elf64_Sym *symbol,
				      Elf64_Addr offset)
{
	const char *section = section_name(survey->module, symbol->st_shndx);
	struct callback *callback, *next = &survey->callbacks[survey->nr_callbacks];
	const Elf64_Sym *function;

	offset += symbol->st_value;
	function = map_find(&survey->tagged, KEY(NULL, symbol->st_shndx, offset));
	if (!function)
		return NULL;

	callback = map_add(&survey->callbacks_by_place, KEY(section, 0, offset), next);
	if (callback == next) {
		callback->function = function;
		survey->nr_callbacks++;
	}
	return callback;
}

static void note_export(struct survey *survey, const struct reference *export)
{
	const struct object *module = survey->module;
	struct callback *callback;

	if (use_contract(survey->contracts, CONTRACT_UNEXPORT, symbol_name(module, export->symbol)))
		return;

	callback = note_callback(survey, export->symbol, export->offset);
	if (!callback)
		return;
	if (export->offset)
		refuse(module, "the export of %s does not name it (is it static?)",
		       symbol_name(module, callback->function));
	callback->function = export->symbol;
	callback->is_exported = true;
}

static void note_reference(const struct reference *reference, void *context)
{
	struct survey *survey = context;
	const struct object *module = survey->module;
	struct import *import = &survey->imports[reference->symbol - module->symbols];

	if (reference->symbol->st_shndx == SHN_UNDEF && reference->symbol != module->symbols) {
		import->is_called |= reference->is_branch;
		import->is_taken |= !reference->is_branch;
	} else if (!is_defined(module, reference->symbol)) {
		if (reference->is_branch)
			complain(module, "%s calls a fixed address, which can have no contract",
				 section_name(module, reference->section));
	} else if (takes_address(module, reference)) {
		if (is_export(module, reference))
			note_export(survey, reference);
		else
			note_callback(survey, reference->symbol, reference->offset);
	}
}

static void note_indirect_call(const struct reference *trap, void *context)
{
	struct survey *survey = context;
	const struct object *module = survey->module;
	const unsigned char *check;
	unsigned int negated_tag;

	if (strcmp(section_name(module, trap->section), ".kcfi_traps"))
		return;

	check = bytes_at(module, trap->symbol->st_shndx,
			 trap->symbol->st_value + trap->offset - TRAP_TO_TAG, TRAP_TO_TAG);
	if (!check)
		refuse(module, ".kcfi_traps lists a place that has no check of a call before it");

	memcpy(&negated_tag, check, sizeof(negated_tag));
	use_prototype(survey->contracts, CONTRACT_CALL_OUT, -negated_tag);
	map_add(&survey->calls, KEY(NULL, -negated_tag), trap->rela);
}

static void match_import(const struct survey *survey, const char *name, struct import *import)
{
	const struct contract *contract = use_contract(survey->contracts, CONTRACT_IMPORT, name);
	const struct object *module = survey->module;

	import->contract = contract;
	import->is_refined = use_contract(survey->contracts, CONTRACT_REFINED, name);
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
	char *entry = prefixed("entry_", name);

	callback->is_called_inside = map_find(&survey->calls, KEY(NULL, tag));
	callback->contract = use_contract(survey->contracts, CONTRACT_ENTRY, entry);
	free(entry);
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
	callback->contract = use_prototype(survey->contracts, CONTRACT_CALLBACK, tag);
	if (!callback->contract && !use_contract(survey->contracts, CONTRACT_PRIVATE, name))
		complain(module,
			 "the callback %s has no contract for its prototype; if only the module calls it, list it with PRIVATE()",
			 name);
}

struct survey survey_module(const struct object *module, const struct contracts *contracts)
{
	struct survey survey = {
		.module = module,
		.contracts = contracts,
		.imports = allocate(module->nr_symbols, sizeof(*survey.imports)),
		.callbacks = allocate(module->nr_symbols, sizeof(*survey.callbacks)),
	};

	find_tagged_functions(&survey);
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
