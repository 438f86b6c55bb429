/* SPDX-License-Identifier: GPL-2.0 */
/* Splits GNU assembly for x86 into labels and statements. */
#ifndef KISOLATE_PIC_STATEMENTS_H
#define KISOLATE_PIC_STATEMENTS_H

#include <stdbool.h>

/* A part of the file's text. */
struct span {
	const char *start;
	const char *end;
};

struct visitor {
	void (*label)(struct span name);
	/* @word is the directive, the mnemonic or the macro, without any prefix. */
	void (*statement)(struct span word, struct span operands);
};

/* A quoted argument of a macro, as of ALTERNATIVE, counts as statements of its own. */
void for_each_statement(const char *text, const struct visitor *visitor);

bool span_is(struct span span, const char *text);
bool starts_with(struct span word, const char *prefix);

const char *skip_blanks(const char *at);

/* Returns the end of a (%rip) at @at, or NULL. */
const char *skip_rip(const char *at);

/* Takes the next name or number, quoted or not, off @rest. At the end that is empty. */
struct span next_word(struct span *rest);

#endif /* KISOLATE_PIC_STATEMENTS_H */
