// SPDX-License-Identifier: GPL-2.0
/*
 * Turns sym(%rip) into sym. In the kernel's code model, all but the module's text
 * has a 32-bit address, and a function's is that of its entry. So only a label in
 * the text needs %rip.
 */

#define _GNU_SOURCE

#include <ctype.h>
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pic.h"
#include "statements.h"

#define RIP		"(%rip)"
#define MAX_NESTING	64

/* Sets of names. */
static void *code_sections, *code_labels, *functions;

/* The labels that are numbers, the last first. */
static struct local_label {
	struct span name;
	bool in_code;
	struct local_label *before;
} *local_labels;

/* Whether the current section holds code, and whether .previous would lead to one that does. */
static struct {
	bool current, previous;
} sections[MAX_NESTING] = { { true, true } }, *section = sections;

/* All before this has been printed. */
static const char *printed;

static void *duplicate(const void *object, size_t size)
{
	void *copy = malloc(size);

	if (!copy)
		err(1, "malloc");
	return memcpy(copy, object, size);
}

static int compare_names(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->end - a->start) - (b->end - b->start) ?:
	       memcmp(a->start, b->start, a->end - a->start);
}

static void add(void **set, struct span name)
{
	if (!tsearch(duplicate(&name, sizeof(name)), set, compare_names))
		err(1, "tsearch");
}

static bool has(void **set, struct span name)
{
	return tfind(&name, set, compare_names);
}

/* Flags are given only where a section is first named, and never needed for .text*. */
static bool holds_code(struct span operands)
{
	const struct span name = next_word(&operands);
	const char *comma = memchr(operands.start, ',', operands.end - operands.start);
	struct span flags = { operands.end, operands.end };

	if (comma) {
		operands.start = comma;
		flags = next_word(&operands);
	}
	if (memchr(flags.start, 'x', flags.end - flags.start) || span_is(name, ".text") ||
	    !strncmp(name.start, ".text.", strlen(".text.")))
		add(&code_sections, name);
	return has(&code_sections, name);
}

static void enter_section(bool is_code)
{
	section->previous = section->current;
	section->current = is_code;
}

static void note_type(struct span operands)
{
	const struct span name = next_word(&operands), type = next_word(&operands);

	if (span_is(type, "@function") || span_is(type, "%function") || span_is(type, "STT_FUNC"))
		add(&functions, name);
}

static void note_directive(struct span word, struct span operands)
{
	if (*word.start != '.')
		return;

	if (span_is(word, ".pushsection")) {
		if (++section == sections + MAX_NESTING)
			errx(1, "sections are nested more than %d deep", MAX_NESTING - 1);
		*section = section[-1];
		enter_section(holds_code(operands));
	} else if (span_is(word, ".popsection")) {
		section -= section > sections;
	} else if (span_is(word, ".section")) {
		enter_section(holds_code(operands));
	} else if (span_is(word, ".text") || span_is(word, ".data") || span_is(word, ".bss")) {
		enter_section(span_is(word, ".text"));
	} else if (span_is(word, ".previous")) {
		enter_section(section->previous);
	} else if (span_is(word, ".type")) {
		note_type(operands);
	}
}

static void note_label(struct span name)
{
	const struct local_label label = { name, section->current, local_labels };

	if (isdigit((unsigned char)*name.start))
		local_labels = duplicate(&label, sizeof(label));
	else if (section->current)
		add(&code_labels, name);
}

/* Returns the label that a word such as 1f or 2b means, or NULL if it is a plain number. */
static const struct local_label *find_local_label(struct span word)
{
	const struct span name = { word.start, word.start + strspn(word.start, "0123456789") };
	const struct local_label *after = NULL;

	if (name.end + 1 != word.end || !strchr("bf", *name.end))
		return NULL;

	for (const struct local_label *label = local_labels; label; label = label->before) {
		if (compare_names(&label->name, &name))
			continue;
		if (label->name.start < word.start)
			return *name.end == 'b' ? label : after;
		after = label;
	}
	return after;
}

static bool needs_rip(struct span mnemonic, struct span displacement)
{
	bool has_symbol = false;

	for (;;) {
		const struct span word = next_word(&displacement);
		const struct local_label *label;

		if (word.start == word.end)
			return !has_symbol;
		if (*word.start == '%')
			continue;

		if (isdigit((unsigned char)*word.start)) {
			label = find_local_label(word);
			if (label && label->in_code)
				return true;
			has_symbol |= !!label;
			continue;
		}

		/* The loader sees to a paravirt call, and the module's check to the GOT. */
		if (span_is(word, ".") || (has(&code_labels, word) && !has(&functions, word)) ||
		    (span_is(word, "pv_ops") && !strncmp(mnemonic.start, "call", strlen("call"))) ||
		    memmem(word.start, word.end - word.start, "@GOT", strlen("@GOT")))
			return true;
		has_symbol = true;
	}
}

static void rewrite_operands(struct span mnemonic, struct span operands)
{
	const char *operand = operands.start;
	int depth = 0;

	if (*mnemonic.start == '.' && !span_is(mnemonic, ".irp"))
		return;

	for (const char *at = operands.start; at < operands.end; at++) {
		if (*at == ',' && !depth)
			operand = at + 1;
		depth += (*at == '(') - (*at == ')');

		if (strncmp(at, RIP, strlen(RIP)) || needs_rip(mnemonic, (struct span){ operand, at }))
			continue;
		fwrite(printed, 1, at - printed, stdout);
		printed = at + strlen(RIP);
	}
}

void rewrite_assembly(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size;

	if (!file)
		err(1, "%s", path);
	if (getdelim(&text, &size, '\0', file) < 0) {
		if (ferror(file))
			err(1, "%s", path);
		return;
	}
	if (!feof(file))
		errx(1, "%s: this is no assembly file: it has a NUL byte", path);

	for_each_statement(text, &(struct visitor){ note_label, note_directive });

	printed = text;
	for_each_statement(text, &(struct visitor){ NULL, rewrite_operands });
	fputs(printed, stdout);
}
