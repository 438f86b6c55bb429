// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the gates in the way. The module came first in the link that added them, so
 * each of its sections begins as it was.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gates.h"

static const char body_prefix[] = "__kisolate_body_";

struct binding {
	const struct survey *survey;
	const struct object *gated;
};

static Elf64_Sym *required(const struct object *gated, const char *name)
{
	Elf64_Sym *symbol = find_symbol(gated, name);

	if (!symbol) {
		complain(gated, "%s is missing", name);
		exit(1);
	}
	return symbol;
}

static Elf64_Sym *section_symbol(const struct object *gated, unsigned int section)
{
	for (unsigned int i = 1; i < gated->nr_symbols; i++) {
		if (ELF64_ST_TYPE(gated->symbols[i].st_info) == STT_SECTION &&
		    gated->symbols[i].st_shndx == section)
			return &gated->symbols[i];
	}
	complain(gated, "%s has no symbol", section_name(gated, section));
	exit(1);
}

/* By its section's symbol, as assemblers do, since a function's own may come to mean its gate. */
static void point_at(const struct object *gated, const struct reference *reference,
		     unsigned int section, long offset)
{
	Elf64_Rela *rela = reference->rela;
	unsigned int type = ELF64_R_TYPE(rela->r_info);

	if (type == R_X86_64_PLT32)
		type = R_X86_64_PC32;
	rela->r_info = ELF64_R_INFO(section_symbol(gated, section) - gated->symbols, type);
	rela->r_addend += offset - reference->offset;
}

static void point_at_function(const struct object *gated, const struct reference *reference,
			      const char *name)
{
	const Elf64_Sym *function = required(gated, name);

	point_at(gated, reference, function->st_shndx, function->st_value);
}

static bool is_modules_own(const struct binding *binding, const struct reference *reference)
{
	const struct object *module = binding->survey->module;
	const unsigned int section =
		find_section(module, section_name(binding->gated, reference->section));

	return section && reference->rela->r_offset < module->sections[section].sh_size;
}

static const struct callback *gated_callback(const struct binding *binding,
					     const Elf64_Sym *symbol, long offset)
{
	const struct callback *callback;

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= binding->gated->nr_sections)
		return NULL;
	callback = callback_at(binding->survey, section_name(binding->gated, symbol->st_shndx),
			       symbol->st_value + offset);
	return callback && callback->contract ? callback : NULL;
}

static void bind_body(const struct binding *binding, const struct reference *reference,
		      unsigned int number)
{
	const struct survey *survey = binding->survey;
	const Elf64_Sym *function = survey->callbacks[number].function;
	const char *section = section_name(survey->module, function->st_shndx);

	point_at(binding->gated, reference, find_section(binding->gated, section),
		 function->st_value);
}

static void bind_call_out(const struct binding *binding, const struct reference *reference,
			  const char *name)
{
	const struct survey *survey = binding->survey;
	const struct import *import =
		&survey->imports[required(survey->module, name) - survey->module->symbols];
	char gate[256];

	if (!has_gate(import))
		return;
	snprintf(gate, sizeof(gate), "%s%s", gate_prefix(import), name);
	point_at_function(binding->gated, reference, gate);
}

/* Modpost wants an export to name its symbol. bind_gates() removes those that it drops. */
static void bind_export(const struct binding *binding, const struct reference *reference,
			const struct callback *callback)
{
	const struct object *gated = binding->gated;
	const Elf64_Sym *gate;

	if (use_contract(binding->survey, "U", symbol_name(gated, reference->symbol))) {
		reference->rela->r_info = 0;
	} else if (callback) {
		gate = required(gated, gate_name(binding->survey, callback));
		reference->rela->r_info = ELF64_R_INFO(gate - gated->symbols, R_X86_64_64);
	}
}

static void remove_dropped_exports(const struct object *gated)
{
	const unsigned int table = find_section(gated, ".rela.export_symbol");
	Elf64_Rela *relas = (void *)section_bytes(gated, table);
	size_t kept = 0;

	if (!table)
		return;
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
			bind_body(binding, reference, atoi(name + strlen(body_prefix)));
	} else if (is_export(gated, reference)) {
		bind_export(binding, reference, callback);
	} else if (symbol->st_shndx == SHN_UNDEF && reference->is_branch) {
		bind_call_out(binding, reference, name);
	} else if (callback && takes_address(gated, reference)) {
		point_at_function(gated, reference, gate_name(binding->survey, callback));
	} else if (callback) {
		point_at(gated, reference, symbol->st_shndx, symbol->st_value + reference->offset);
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
	struct binding binding = { survey, gated };

	for_each_reference(gated, bind_reference, &binding);
	remove_dropped_exports(gated);
	bind_entry_point(&binding, "init_module");
	bind_entry_point(&binding, "cleanup_module");
}
