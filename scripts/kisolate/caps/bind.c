// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the gates in the way. The module came first in the link that added them, so
 * each of its sections begins as it was.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdlib.h>
#include <string.h>

#include "gates.h"

static const char body_prefix[] = "__kisolate_body_";

struct binding {
	const struct survey *survey;
	const struct object *gated;
	/* The number of each section's symbol, or 0. */
	unsigned int *section_symbols;
};

static const Elf64_Sym *required(const struct object *gated, const char *name)
{
	const Elf64_Sym *symbol = find_symbol(gated, name);

	if (!symbol || !is_defined(gated, symbol))
		refuse(gated, "%s is missing", name);
	return symbol;
}

static unsigned int *find_section_symbols(const struct object *gated)
{
	unsigned int *numbers = allocate(gated->nr_sections, sizeof(*numbers));

	for (unsigned int i = 1; i < gated->nr_symbols; i++) {
		const Elf64_Sym *symbol = &gated->symbols[i];

		if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION && !numbers[symbol->st_shndx])
			numbers[symbol->st_shndx] = i;
	}
	return numbers;
}

/* By its section's symbol, as assemblers do, since a function's own may come to mean its gate. */
static void point_at(const struct binding *binding, const struct reference *reference,
		     unsigned int section, Elf64_Addr offset)
{
	Elf64_Rela *rela = reference->rela;
	unsigned int type = ELF64_R_TYPE(rela->r_info);

	if (!binding->section_symbols[section])
		refuse(binding->gated, "%s has no symbol", section_name(binding->gated, section));
	if (type == R_X86_64_PLT32)
		type = R_X86_64_PC32;
	rela->r_info = ELF64_R_INFO(binding->section_symbols[section], type);
	rela->r_addend += offset - reference->offset;
}

static void point_at_function(const struct binding *binding, const struct reference *reference,
			      const char *name)
{
	const Elf64_Sym *function = required(binding->gated, name);

	point_at(binding, reference, function->st_shndx, function->st_value);
}

static bool is_modules_own(const struct binding *binding, const struct reference *reference)
{
	const struct object *module = binding->survey->module;
	const unsigned int section =
		find_section(module, section_name(binding->gated, reference->section));

	return section && reference->rela->r_offset < module->sections[section].sh_size;
}

static const struct callback *gated_callback(const struct binding *binding,
					     const Elf64_Sym *symbol, Elf64_Addr offset)
{
	const struct callback *callback;

	if (!is_defined(binding->gated, symbol))
		return NULL;
	callback = callback_at(binding->survey, section_name(binding->gated, symbol->st_shndx),
			       symbol->st_value + offset);
	return callback && callback->contract ? callback : NULL;
}

static void bind_body(const struct binding *binding, const struct reference *reference,
		      const char *name)
{
	const char *digits = name + strlen(body_prefix), *section_of_body;
	const struct survey *survey = binding->survey;
	const Elf64_Sym *function;
	unsigned long number;
	unsigned int section;
	char *end;

	number = strtoul(digits, &end, 10);
	if (end == digits || *end || number >= survey->nr_callbacks)
		refuse(binding->gated, "%s stands for no callback of %s", name,
		       survey->module->path);

	function = survey->callbacks[number].function;
	section_of_body = section_name(survey->module, function->st_shndx);
	section = find_section(binding->gated, section_of_body);
	if (!section)
		refuse(binding->gated, "the section %s is missing", section_of_body);
	point_at(binding, reference, section, function->st_value);
}

static void bind_call_out(const struct binding *binding, const struct reference *reference,
			  const char *name)
{
	const struct survey *survey = binding->survey;
	const Elf64_Sym *symbol = find_symbol(survey->module, name);
	const struct import *import =
		symbol ? &survey->imports[symbol - survey->module->symbols] : NULL;
	char *gate;

	if (!import || !import->contract)
		refuse(binding->gated, "it calls %s, which is no import of %s", name,
		       survey->module->path);
	if (!has_gate(import))
		return;

	gate = prefixed(gate_prefix(import), name);
	point_at_function(binding, reference, gate);
	free(gate);
}

/* Modpost wants an export to name its symbol. bind_gates() removes those that it drops. */
static void bind_export(const struct binding *binding, const struct reference *reference,
			const struct callback *callback)
{
	const struct object *gated = binding->gated;
	const char *name = symbol_name(gated, reference->symbol);
	const Elf64_Sym *gate;

	if (ELF64_R_TYPE(reference->rela->r_info) != R_X86_64_64)
		refuse(gated, "the export of %s is no 64-bit address", name);

	if (use_contract(binding->survey->contracts, CONTRACT_UNEXPORT, name)) {
		reference->rela->r_info = 0;
	} else if (callback) {
		gate = required(gated, gate_name(binding->survey, callback));
		reference->rela->r_info = ELF64_R_INFO(gate - gated->symbols, R_X86_64_64);
	}
}

static void remove_dropped_exports(const struct object *gated)
{
	const unsigned int table = find_section(gated, ".rela.export_symbol");
	Elf64_Rela *relas;
	size_t kept = 0;

	if (!table)
		return;
	if (gated->sections[table].sh_type != SHT_RELA)
		refuse(gated, "%s holds no relocations", section_name(gated, table));

	relas = (void *)section_bytes(gated, table);
	for (size_t i = 0; i < gated->sections[table].sh_size / sizeof(*relas); i++) {
		if (relas[i].r_info)
			relas[kept++] = relas[i];
	}
	gated->sections[table].sh_size = kept * sizeof(*relas);
}

static void bind_reference(const struct reference *reference, void *context)
{
	const struct binding *binding = context;
	const struct object *gated = binding->gated;
	const Elf64_Sym *symbol = reference->symbol;
	const char *name = symbol_name(gated, symbol);
	const struct callback *callback = gated_callback(binding, symbol, reference->offset);

	if (!is_modules_own(binding, reference)) {
		if (!strncmp(name, body_prefix, strlen(body_prefix)))
			bind_body(binding, reference, name);
	} else if (is_export(gated, reference)) {
		bind_export(binding, reference, callback);
	} else if (symbol->st_shndx == SHN_UNDEF && reference->is_branch) {
		bind_call_out(binding, reference, name);
	} else if (callback && takes_address(gated, reference)) {
		point_at_function(binding, reference, gate_name(binding->survey, callback));
	} else if (callback) {
		point_at(binding, reference, symbol->st_shndx,
			 symbol->st_value + reference->offset);
	}
}

/* A later link refers to these by name. */
static void bind_entry_point(const struct binding *binding, const char *name)
{
	Elf64_Sym *symbol = find_symbol(binding->gated, name);
	const struct callback *callback = symbol ? gated_callback(binding, symbol, 0) : NULL;
	const Elf64_Sym *gate;

	if (!callback)
		return;

	gate = required(binding->gated, gate_name(binding->survey, callback));
	if (callback->function == find_symbol(binding->survey->module, name))
		complain(binding->survey->module,
			 "define %s with module_init() or module_exit()", name);
	symbol->st_shndx = gate->st_shndx;
	symbol->st_value = gate->st_value;
	symbol->st_size = gate->st_size;
}

void bind_gates(const struct survey *survey, const struct object *gated)
{
	struct binding binding = { survey, gated, find_section_symbols(gated) };

	for_each_reference(gated, bind_reference, &binding);
	remove_dropped_exports(gated);
	bind_entry_point(&binding, "init_module");
	bind_entry_point(&binding, "cleanup_module");
}
