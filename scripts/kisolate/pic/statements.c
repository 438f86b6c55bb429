// SPDX-License-Identifier: GPL-2.0
/*
 * Splits GNU assembly for x86 into labels and statements.
 *
 * checkpatch: ignore OPEN_BRACE (it takes for_each_statement for a loop)
 */

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "statements.h"

bool span_is(struct span span, const char *text)
{
	return span.end - span.start == strlen(text) && !memcmp(span.start, text, strlen(text));
}

/* The backslash and the at sign are for macros' parameters. */
static bool is_word_byte(unsigned char byte)
{
	return isalnum(byte) || byte >= 0x80 || (byte && strchr("_.$\\@%", byte));
}

static const char *skip_word(const char *at)
{
	while (is_word_byte(*at))
		at++;
	return at;
}

struct span next_word(struct span *rest)
{
	struct span word = { rest->start };

	while (word.start < rest->end && !is_word_byte(*word.start))
		word.start++;
	word.end = word.start < rest->end ? skip_word(word.start) : word.start;
	rest->start = word.end;
	return word;
}

bool starts_with(struct span word, const char *prefix)
{
	return !strncmp(word.start, prefix, strlen(prefix));
}

const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t");
}

/* _ASM_RIP() spells it "(% rip)". */
const char *skip_rip(const char *at)
{
	if (*at != '(')
		return NULL;
	at = skip_blanks(at + 1);
	if (*at != '%')
		return NULL;
	at = skip_blanks(at + 1);
	if (strncasecmp(at, "rip", strlen("rip")))
		return NULL;
	at = skip_blanks(at + strlen("rip"));
	return *at == ')' ? at + 1 : NULL;
}

/* Returns @at if no comment starts there. One that ends with its line leaves the newline. */
static const char *skip_comment(const char *at)
{
	const char *end;

	if (at[0] == '#' || (at[0] == '/' && at[1] == '/'))
		return at + strcspn(at, "\n");
	if (at[0] != '/' || at[1] != '*')
		return at;

	end = strstr(at + 2, "*/");
	return end ? end + 2 : at + strlen(at);
}

static const char *skip_string(const char *at)
{
	for (at++; *at && *at != '"' && *at != '\n'; at++)
		at += *at == '\\' && at[1];
	return at + (*at == '"');
}

/* The closing quote is optional. */
static const char *skip_character(const char *at)
{
	at += 2 + (at[1] == '\\' && at[2]);
	return at + (*at == '\'');
}

/* Only a directive's strings are text. */
static const char *find_end(const char *at, bool is_directive)
{
	while (*at && *at != '\n' && *at != ';') {
		if (*at == '"' && !is_directive)
			break;
		if (*at == '"')
			at = skip_string(at);
		else if (*at == '\'' && at[1] && at[1] != '\n')
			at = skip_character(at);
		else if (skip_comment(at) == at)
			at++;
		else if (at[1] == '*')
			at = skip_comment(at);
		else
			break;
	}
	return at;
}

static bool is_prefix(struct span word)
{
	static const char *const prefixes[] = { "lock", "notrack", "bnd", "data16", "cs", "ds" };

	for (unsigned int i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++) {
		if (span_is(word, prefixes[i]))
			return true;
	}
	return false;
}

void for_each_statement(const char *text, const struct visitor *visitor)
{
	while (*text) {
		const struct span word = { text, skip_word(text) };
		const char *next = word.end + strspn(word.end, " \t");

		if (word.start == word.end) {
			next = skip_comment(text);
			text = next == text ? text + 1 : next;
		} else if (*next == ':' && *word.start != '%') {
			visitor->label(word);
			text = next + 1;
		} else if (is_prefix(word)) {
			text = next;
		} else {
			text = find_end(next, *word.start == '.');
			visitor->statement(word, (struct span){ next, text });
		}
	}
}
