// SPDX-License-Identifier: GPL-2.0
/* The status as one line of JSON, which has the same keys whatever the verdict. */

#include "status.h"

/* Raised when a key goes or changes its meaning, and not when one is added. */
#define FORMAT 1

static const char *const verdict_names[] = {
	[VERDICT_CLEAN]		= "clean",
	[VERDICT_VIOLATION]	= "violation",
	[VERDICT_UNKNOWN]	= "unknown",
	[VERDICT_ABSENT]	= "absent",
};

/* @before is the JSON that leads up to the value. */
static void put_string(const char *before, const char *text)
{
	fputs(before, stdout);
	if (!text) {
		fputs("null", stdout);
		return;
	}

	putchar('"');
	for (const unsigned char *byte = (const void *)text; *byte; byte++) {
		if (*byte < ' ' || *byte > '~')
			printf("\\\\x%02x", *byte);
		else
			printf("%s%c", *byte == '"' || *byte == '\\' ? "\\" : "", *byte);
	}
	putchar('"');
}

static void put_count(const char *before, uint64_t count, bool is_known)
{
	if (is_known)
		printf("%s%ju", before, (uintmax_t)count);
	else
		put_string(before, NULL);
}

static const char *comma(size_t index)
{
	return index ? "," : "";
}

static void put_lines(const char *key, const struct lines *lines)
{
	printf(",\"%s\":[", key);
	for (size_t i = 0; i < lines->count; i++)
		put_string(comma(i), lines->items[i]);
	putchar(']');
}

static void put_features(const struct features *features)
{
	fputs(",\"features\":{", stdout);
	for (size_t i = 0; i < features->count; i++) {
		put_string(comma(i), features->items[i].name);
		put_string(":{\"state\":", state_names[features->items[i].state]);
		put_string(",\"reason\":", features->items[i].reason);
		putchar('}');
	}
	putchar('}');
}

static void put_module(const struct module *module)
{
	put_string(":{\"no_domain\":", module->no_domain);
	put_string(",\"policy\":", policy_names[module->policy]);
	put_count(",\"violations\":", module->violations, !module->no_domain);
	put_features(&module->features);
	fputs(",\"notes\":{", stdout);
	for (size_t i = 0; i < module->notes.count; i++) {
		put_string(comma(i), module->notes.items[i].name);
		put_string(":", module->notes.items[i].text);
	}
	fputs("},\"gaps\":[", stdout);
	for (size_t i = 0; i < module->gaps.count; i++) {
		fputs(comma(i), stdout);
		put_string("{\"in\":", module->gaps.items[i].name);
		put_string(",\"text\":", module->gaps.items[i].text);
		putchar('}');
	}
	fputs("]}", stdout);
}

static void put_violations(const struct status *status)
{
	put_count(",\"violations\":", status->violations, status->is_counted);
	fputs(",\"kinds\":{", stdout);
	for (size_t i = 0; i < status->kinds.count; i++) {
		put_string(comma(i), status->kinds.items[i].name);
		put_count(":", status->kinds.items[i].count, true);
	}
	fputs("},\"sites\":[", stdout);
	for (size_t i = 0; i < status->sites.count; i++) {
		fputs(comma(i), stdout);
		put_count("{\"count\":", status->sites.items[i].count, true);
		put_string(",\"text\":", status->sites.items[i].name);
		putchar('}');
	}
	putchar(']');
	put_lines("recent", &status->recent);
}

void print_json(const struct status *status)
{
	put_count("{\"format\":", FORMAT, true);
	put_string(",\"verdict\":", verdict_names[status->verdict]);
	put_lines("problems", &status->problems);
	put_string(",\"policy\":", policy_names[status->policy]);
	put_features(&status->features);
	fputs(",\"modules\":{", stdout);
	for (size_t i = 0; i < status->modules.count; i++) {
		put_string(comma(i), status->modules.items[i].name);
		put_module(&status->modules.items[i]);
	}
	putchar('}');
	put_violations(status);
	puts("}");
}
