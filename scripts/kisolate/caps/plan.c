// SPDX-License-Identifier: GPL-2.0
/* Prints the source of a module's gates, in the macros of contracts/gates.h. */

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "gates.h"

/* Two static functions can have one name, so a gate has its number too. */
const char *gate_name(const struct survey *survey, const struct callback *callback)
{
	static char name[256];

	if (callback->is_exported)
		return symbol_name(survey->module, callback->function);

	snprintf(name, sizeof(name), "kisolate_gate_%.200s_%td",
		 symbol_name(survey->module, callback->function), callback - survey->callbacks);
	for (char *letter = name; *letter; letter++) {
		if (!isalnum((unsigned char)*letter))
			*letter = '_';
	}
	return name;
}

/* Modpost lets nothing that stays refer to these, and no pointer to them is kept. */
static const char *passing_section(const struct survey *survey, const struct callback *callback)
{
	const char *section = section_name(survey->module, callback->function->st_shndx);

	return !strcmp(section, ".init.text") || !strcmp(section, ".exit.text") ? section : NULL;
}

static bool is_taken_function(const struct import *import)
{
	return import->is_taken && (import->contract->kind == CONTRACT_IMPORT ||
				    import->contract->kind == CONTRACT_HARMLESS);
}

static void print_gates(const struct survey *survey)
{
	for (unsigned int i = 1; i < survey->module->nr_symbols; i++) {
		if (has_gate(&survey->imports[i]))
			printf("IMPORT_GATE(%s%s);\n", gate_prefix(&survey->imports[i]),
			       survey->imports[i].contract->name);
	}

	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		const struct callback *callback = &survey->callbacks[i];

		if (callback->is_exported) {
			printf("EXPORT_GATE(kisolate_export_%u, __kisolate_body_%u, ", i, i);
			printf("\"%s\", %s, %s);\n", gate_name(survey, callback),
			       callback->contract->name, callback->contract->signature);
		} else if (callback->contract) {
			printf("CALLBACK_GATE(%s, __kisolate_body_%u, \"%s\", %s, %s);\n",
			       gate_name(survey, callback), i,
			       passing_section(survey, callback) ?: ".text",
			       callback->contract->name, callback->contract->signature);
		}
	}
}

/* What the module may offer to the kernel. */
static void print_callable(const struct survey *survey)
{
	puts("TABLE(kisolate_callable,");
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		const struct callback *callback = &survey->callbacks[i];

		if (callback->contract && !passing_section(survey, callback))
			printf("\tROW(\"%s\")\n", gate_name(survey, callback));
	}
	for (unsigned int i = 1; i < survey->module->nr_symbols; i++) {
		if (is_taken_function(&survey->imports[i]))
			printf("\tROW(\"%s\")\n", survey->imports[i].contract->name);
	}
	puts(");");
}

/*
 * Where the module's own indirect calls go. They pass by a callback's gate, which
 * would grant what the arguments name, and through the gate of an import.
 */
static void print_routes(const struct survey *survey)
{
	puts("TABLE(kisolate_routes,");
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		const struct callback *callback = &survey->callbacks[i];

		if (!callback->contract && !passing_section(survey, callback))
			printf("\tROW(\"__kisolate_body_%u, __kisolate_body_%u\")\n", i, i);
	}
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		const struct callback *callback = &survey->callbacks[i];

		if (callback->contract && callback->is_called_inside &&
		    !passing_section(survey, callback))
			printf("\tROW(\"%s, __kisolate_body_%u\")\n",
			       gate_name(survey, callback), i);
	}
	for (unsigned int i = 1; i < survey->module->nr_symbols; i++) {
		const struct import *import = &survey->imports[i];

		if (is_taken_function(import))
			printf("\tROW(\"%s, %s%s\")\n", import->contract->name,
			       has_gate(import) ? gate_prefix(import) : "", import->contract->name);
	}
	puts(");");
}

static void print_call_outs(const struct survey *survey)
{
	const struct contract *contract;

	for (contract = survey->contracts->list; contract; contract = contract->next) {
		if (contract->kind == CONTRACT_CALL_OUT && contract->is_used)
			printf("IMPORT_GATE(kisolate_%s);\n", contract->name);
	}

	puts("TABLE(kisolate_call_outs,");
	for (contract = survey->contracts->list; contract; contract = contract->next) {
		if (contract->kind == CONTRACT_CALL_OUT && contract->is_used)
			printf("\tROW(\"kisolate_%s\")\n", contract->name);
	}
	puts(");");
}

void print_plan(const struct survey *survey)
{
	puts("#include \"contracts/gates.h\"");
	print_gates(survey);
	print_callable(survey);
	print_routes(survey);
	print_call_outs(survey);
	for (const struct contract *used = survey->contracts->list; used; used = used->next) {
		if (used->is_used)
			printf("USES(\"%c%s\");\n", used->kind, used->name);
	}
}

/* Objtool finds a function's preamble and its cold part by their names. */
void print_names(const struct survey *survey)
{
	puts("# Each of these names goes to a gate.");
	for (unsigned int i = 0; i < survey->nr_callbacks; i++) {
		const char *name = symbol_name(survey->module, survey->callbacks[i].function);

		if (!survey->callbacks[i].is_exported)
			continue;
		printf("%1$s %1$s.confined\n", name);
		printf("__cfi_%1$s __cfi_%1$s.confined\n", name);
		printf("%1$s.cold %1$s.confined.cold\n", name);
	}
}
