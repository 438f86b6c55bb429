// SPDX-License-Identifier: GPL-2.0
/*
 * Turns sym(%rip) into sym. In the kernel's code model, all but the module's text
 * has a 32-bit address, and a function's is that of its entry. So only a label in
 * the text needs %rip.
 */

#define _GNU_SOURCE

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../../../include/kisolate/guards.h"
#include "../elf/object.h"
#include "names.h"
#include "pic.h"
#include "private.h"

#define MAX_NESTING	64
#define MAX_FILE_MIB	256

static const char *file_name;

/* Sets of names. */
static void *code_sections, *code_labels, *functions, *constants;

/* A label that is a number. The next one has the same number. */
struct local_label {
	bool in_code;
	struct local_label *next;
};

/* The labels with one number: the last of all, and the two around the statement at hand. */
struct number {
	struct span name;
	struct local_label *last, *behind, *ahead;
};

static void *numbers;

/* Whether the current section holds code, and whether .previous would lead to one that does. */
static struct section_state {
	bool current, previous;
} sections[MAX_NESTING] = { { true, true } }, *section = sections;

/* Whether the code loads the address of one of its labels, and whether it needs a key. */
static bool loads_label, uses_key;

/* All before this has been printed. */
static const char *printed;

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

static bool is_number(struct span word)
{
	return isdigit((unsigned char)*word.start);
}

/* Whether a word that starts with a digit is like 1f or 2b. */
static bool is_local_reference(struct span word)
{
	return word.start + strspn(word.start, "0123456789") + 1 == word.end &&
	       strchr("bf", word.end[-1]);
}

/* A name for a plain number is no address, so with %rip it is a distance. */
static void note_assignment(struct span name, struct span value)
{
	for (struct span word; word = next_word(&value), word.start != word.end;) {
		if (is_number(word) ? is_local_reference(word) : !has(&constants, word))
			return;
	}
	add(&constants, name);
}

/* Defining a macro changes no section. */
static void note_macro(bool begins)
{
	static struct section_state saved, *outside;
	static unsigned int depth;

	if (begins && !depth++) {
		outside = section;
		saved = *section;
		section->current = true;
	} else if (!begins && depth && !--depth) {
		section = outside;
		*section = saved;
	}
}

static void note_directive(struct span word, struct span operands)
{
	if (*operands.start == '=') {
		note_assignment(word, operands);
	} else if (*word.start != '.') {
		return;
	} else if (span_is(word, ".pushsection")) {
		if (++section == sections + MAX_NESTING)
			errx(1, "%s: sections are nested more than %d deep", file_name,
			     MAX_NESTING - 1);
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
	} else if (span_is(word, ".subsection")) {
		enter_section(section->current);
	} else if (span_is(word, ".macro") || span_is(word, ".endm")) {
		note_macro(span_is(word, ".macro"));
	} else if (span_is(word, ".type")) {
		note_type(operands);
	} else if (span_is(word, ".set") || span_is(word, ".equ")) {
		const struct span name = next_word(&operands);

		note_assignment(name, operands);
	}
}

static void note_local_label(struct span name)
{
	struct number *number = find_or_add(&numbers, name, sizeof(*number));
	struct local_label *label = allocate(1, sizeof(*label));

	label->in_code = section->current;
	if (number->last)
		number->last->next = label;
	else
		number->ahead = label;
	number->last = label;
}

static void note_label(struct span name)
{
	if (is_number(name))
		note_local_label(name);
	else if (section->current)
		add(&code_labels, name);
}

static void pass_label(struct span name)
{
	struct number *number = find(&numbers, name);

	if (!number)
		return;
	number->behind = number->ahead;
	number->ahead = number->ahead->next;
}

/* Returns the label that a word such as 1f or 2b means, or NULL. */
static const struct local_label *find_local_label(struct span word)
{
	const struct span name = { word.start, word.end - 1 };
	const struct number *number = is_local_reference(word) ? find(&numbers, name) : NULL;

	if (!number)
		return NULL;
	/* In a macro, 1b can mean a label that comes later in the file. */
	return *name.end == 'b' && number->behind ? number->behind : number->ahead;
}

static bool refers_to_label(struct span mnemonic)
{
	loads_label |= starts_with(mnemonic, "lea");
	return true;
}

static bool needs_rip(struct span mnemonic, struct span displacement)
{
	bool has_symbol = false;

	for (;;) {
		const struct span word = next_word(&displacement);
		const struct local_label *label;

		if (word.start == word.end)
			return !has_symbol;
		if (*word.start == '%' || has(&constants, word))
			continue;

		if (is_number(word)) {
			label = find_local_label(word);
			if (label && label->in_code)
				return refers_to_label(mnemonic);
			has_symbol |= !!label;
			continue;
		}

		if (span_is(word, ".") || (has(&code_labels, word) && !has(&functions, word)))
			return refers_to_label(mnemonic);
		uses_key |= span_is(word, KISOLATE_KEY);

		/* The loader sees to a paravirt call, and the module's check to the GOT. */
		if (span_is(word, KISOLATE_KEY) || is_private(word) ||
		    (span_is(word, "pv_ops") && !strncmp(mnemonic.start, "call", strlen("call"))) ||
		    memmem(word.start, word.end - word.start, "@GOT", strlen("@GOT")))
			return true;
		has_symbol = true;
	}
}

static void print_up_to(const char *at)
{
	fwrite(printed, 1, at - printed, stdout);
	printed = at;
}

/*
 * A compiler's &&label would get an entry, which can only be jumped to. In a register it
 * gets the real address, so that offsets can be added to it.
 */
static bool rewrite_label_address(struct span mnemonic, struct span operands)
{
	struct span label = next_word(&operands);
	const bool is_immediate = *label.start == '$';
	const bool is_sum = starts_with(mnemonic, "add") || starts_with(mnemonic, "sub");
	const char *behind = skip_blanks(label.end);

	label.start += is_immediate;
	if (!starts_with(label, ".L") || !has(&code_labels, label) || has(&functions, label))
		return false;

	if (is_immediate && *behind == ',' && span_is(mnemonic, "movq") &&
	    !strncmp(skip_blanks(behind + 1), "%r", strlen("%r"))) {
		print_up_to(mnemonic.start);
		printf("leaq %.*s(%%rip)", (int)(label.end - label.start), label.start);
		printed = label.end;
		loads_label = true;
		return true;
	}

	if (is_immediate ? is_sum && *behind == ',' : *behind == '(' && !skip_rip(behind)) {
		print_up_to(mnemonic.start);
		printf(".error \"kisolate: cannot be position-independent: %s %.*s\"; ",
		       "an offset is added to the 32-bit address of the label",
		       (int)(label.end - label.start), label.start);
	}
	return false;
}

/* The old section keeps the variable's padding, which does no harm. */
static void move_private_variable(struct span directive)
{
	const struct variable *variable = private_variable_in(directive);

	if (!variable)
		return;

	print_up_to(variable->definition.start);
	printf(".pushsection %s, \"aw\"; .balign %u; ", KISOLATE_PRIVATE_SECTION, variable->size);
	if (variable->is_common) {
		const int length = variable->name.end - variable->name.start;

		printf(".size %.*s, %u; ", length, variable->name.start, variable->size);
		printf("%.*s: .zero %u", length, variable->name.start, variable->size);
		printed = variable->definition.end;
	}
	print_up_to(variable->definition.end);
	printf("; .popsection");
}

static void rewrite_operands(struct span mnemonic, struct span operands)
{
	const char *operand = operands.start;
	int depth = 0;

	move_private_variable(mnemonic);
	if (*mnemonic.start == '.' && !span_is(mnemonic, ".irp") && !span_is(mnemonic, ".macro"))
		return;
	if (rewrite_label_address(mnemonic, operands))
		return;

	for (const char *at = operands.start; at < operands.end; at++) {
		const char *behind = skip_rip(at);

		if (*at == ',' && !depth)
			operand = at + 1;
		depth += (*at == '(') - (*at == ')');

		if (!behind)
			continue;
		if (!needs_rip(mnemonic, (struct span){ operand, at })) {
			print_up_to(at);
			printed = behind;
		}
		/* A macro's arguments need no commas between them. */
		operand = behind;
	}
}

/* The first of the module's files has the key that counts. */
static void print_moving_sections(void)
{
	if (uses_key)
		printf("\n.section %s, \"a\"\n.balign 8\n.weak %s\n%s: .quad 0\n",
		       KISOLATE_KEY_SECTION, KISOLATE_KEY, KISOLATE_KEY);
	if (loads_label)
		printf("\n.section %s, \"a\"\n.byte 1\n", KISOLATE_LABELS_SECTION);
}

void rewrite_assembly(const char *path, bool moves, bool privately)
{
	const char *text = read_text(path, MAX_FILE_MIB, "assembly file");

	file_name = path;
	for_each_statement(text, &(struct visitor){ note_label, note_directive });
	if (privately)
		find_private_variables(text);

	printed = text;
	for_each_statement(text, &(struct visitor){ pass_label, rewrite_operands });
	fputs(printed, stdout);
	if (moves)
		print_moving_sections();
}
