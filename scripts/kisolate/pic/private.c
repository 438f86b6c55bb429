// SPDX-License-Identifier: GPL-2.0
/*
 * A private variable is a static scalar in .data or .bss that its file mentions only as
 * the name(%rip) operand of loads and stores. Any other mention keeps it where it is.
 */

#include <ctype.h>
#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "private.h"

/* By name, and by the start of their directive. */
static void *variables, *definitions;

/* Only a compiler's own directives lead into these, and it does not nest them. */
static bool in_data, in_debug;

/* The label that the next statement follows directly. */
static struct variable *labelled;

static struct variable *variable_for(struct span name)
{
	return find_or_add(&variables, name, sizeof(struct variable));
}

static int compare_directives(const void *left, const void *right)
{
	const struct variable *a = left, *b = right;

	return (a->directive > b->directive) - (a->directive < b->directive);
}

static void define(struct variable *variable, struct span definition, struct span directive,
		   unsigned long size)
{
	/* Of two definitions, only the assembler knows which one counts. */
	variable->escapes |= variable->is_defined;
	if (variable->is_defined)
		return;
	variable->is_defined = true;
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return;

	variable->definition = definition;
	variable->directive = directive.start;
	variable->size = size;
	if (!tsearch(variable, &definitions, compare_directives))
		err(1, "tsearch");
}

static unsigned long bytes_of(struct span directive, struct span operands)
{
	if (memchr(operands.start, ',', operands.end - operands.start))
		return 0;
	if (span_is(directive, ".zero"))
		return strtoul(operands.start, NULL, 0);
	return span_is(directive, ".byte") ? 1 :
	       span_is(directive, ".value") || span_is(directive, ".short") ? 2 :
	       span_is(directive, ".long") ? 4 :
	       span_is(directive, ".quad") ? 8 : 0;
}

static void note_label(struct span name)
{
	/* A second label for the same bytes would stay behind. */
	if (labelled)
		variable_for(name)->escapes = true;
	labelled = in_data ? variable_for(name) : NULL;
	if (!labelled)
		return;
	labelled->escapes |= labelled->is_defined;
	labelled->definition.start = name.start;
}

static bool note_section(struct span word, struct span operands)
{
	const bool is_named = span_is(word, ".section") || span_is(word, ".pushsection");

	if (!is_named && !span_is(word, ".text") && !span_is(word, ".data") &&
	    !span_is(word, ".bss") && !span_is(word, ".popsection") && !span_is(word, ".previous"))
		return false;

	if (is_named)
		word = next_word(&operands);
	in_data = span_is(word, ".data") || span_is(word, ".bss");
	in_debug = starts_with(word, ".debug_");
	return true;
}

/* Returns whether the statement only describes a symbol. */
static bool note_declaration(struct span word, struct span operands)
{
	const struct span statement = { word.start, operands.end };
	const struct span name = next_word(&operands);
	const unsigned long size = strtoul(next_word(&operands).start, NULL, 0);

	if (span_is(word, ".local")) {
		variable_for(name)->is_local = true;
	} else if (span_is(word, ".comm")) {
		variable_for(name)->is_common = true;
		define(variable_for(name), statement, word, size);
		variable_for(name)->stated_size = size;
	} else if (span_is(word, ".size")) {
		variable_for(name)->stated_size = size;
	} else {
		return span_is(word, ".type") || span_is(word, ".addrsig_sym");
	}
	return true;
}

/* Whether what follows a name is an offset, if any, and then (%rip). */
static bool is_relative(const char *at)
{
	return skip_rip(at + strspn(at, "+-0123456789"));
}

static void note_mentions(struct span word, struct span operands)
{
	const bool accesses = *word.start != '.' && !starts_with(word, "lea") &&
			      !memchr(operands.start, ':', operands.end - operands.start);

	for (struct span name; name = next_word(&operands), name.start != name.end;) {
		const bool is_immediate = *name.start == '$';

		name.start += is_immediate;
		/* No variable has a number for a name, and a long sum must be read only once. */
		if (isdigit((unsigned char)*name.start))
			continue;
		if (is_immediate || !accesses || !is_relative(name.end))
			variable_for(name)->escapes = true;
	}
}

static void note_statement(struct span word, struct span operands)
{
	if (labelled)
		define(labelled, (struct span){ labelled->definition.start, operands.end }, word,
		       bytes_of(word, operands));
	labelled = NULL;

	if (!note_section(word, operands) && !note_declaration(word, operands) && !in_debug)
		note_mentions(word, operands);
}

void find_private_variables(const char *text)
{
	for_each_statement(text, &(struct visitor){ note_label, note_statement });
}

/* A .globl or a .weak is a mention too. */
static bool qualifies(const struct variable *variable)
{
	return variable->size && variable->size == variable->stated_size && !variable->escapes &&
	       (variable->is_local || !variable->is_common) &&
	       !isdigit((unsigned char)*variable->name.start);
}

bool is_private(struct span name)
{
	const struct variable *variable = find(&variables, name);

	return variable && qualifies(variable);
}

const struct variable *private_variable_in(struct span directive)
{
	struct variable **found = tfind(&(struct variable){ .directive = directive.start },
					&definitions, compare_directives);

	return found && qualifies(*found) ? *found : NULL;
}
