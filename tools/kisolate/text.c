// SPDX-License-Identifier: GPL-2.0
/* The status for a terminal. */

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "status.h"

#define LINE_WIDTH 80

static const char *const verdicts[] = {
	[VERDICT_CLEAN]		= "No violation since boot.",
	[VERDICT_VIOLATION]	= "VIOLATION since boot.",
	[VERDICT_UNKNOWN]	= "Cannot tell.",
	[VERDICT_ABSENT]	= "This kernel has no kisolate: nothing is protected by it.",
};

static const char *const consequences[] = {
	[POLICY_UNKNOWN]	= "violations may not be stopped",
	[POLICY_LOG]		= "violations are reported and NOT stopped",
	[POLICY_OOPS]		= "a violation is stopped, and its task killed",
	[POLICY_PANIC]		= "a violation halts the machine",
};

void print_escaped(FILE *out, const char *text)
{
	for (const unsigned char *byte = (const void *)text; *byte; byte++)
		fprintf(out, *byte < ' ' || *byte > '~' ? "\\x%02x" : "%c", *byte);
}

/* All that was read from the system is printed through this. */
static __printf(2, 3) void put_line(FILE *out, const char *pattern, ...)
{
	char *line;
	size_t size;
	FILE *draft = must_have(open_memstream(&line, &size));
	va_list args;

	va_start(args, pattern);
	vfprintf(draft, pattern, args);
	va_end(args);
	print_escaped(out, must_have(fclose(draft) ? NULL : line));
	fputc('\n', out);
	free(line);
}

static const char *with_reason(const char *text, const char *reason)
{
	return reason ? format("%s (%s)", text, reason) : text;
}

static size_t modules_like(const struct status *status, const struct feature *feature)
{
	size_t count = 0;

	for (size_t i = 0; i < status->modules.count; i++) {
		const struct features *own = &status->modules.items[i].features;

		for (size_t j = 0; j < own->count; j++)
			count += own->items[j].name == feature->name &&
				 own->items[j].state == feature->state;
	}
	return count;
}

static void print_features(const struct status *status)
{
	puts("\nFeatures:");
	for (size_t i = 0; i < status->features.count; i++) {
		const struct feature *feature = &status->features.items[i];
		const char *state = with_reason(state_names[feature->state], feature->reason);
		const char *also = covers_builtin_code(feature->name) ? "built-in code and " : "";

		if (feature->is_on)
			state = format("%s in %s%zu of %zu modules", state, also,
				       modules_like(status, feature), status->modules.count);
		put_line(stdout, "  %-15s %s", feature->name, state);
	}
}

/* One line for each state and reason. */
static void print_states(FILE *out, const struct features *features)
{
	bool *is_shown = must_have(calloc(features->count + 1, sizeof(*is_shown)));

	for (enum state state = STATE_ENFORCED; state <= STATE_OFF; state++) {
		for (size_t i = 0; i < features->count; i++) {
			const char *reason = features->items[i].reason, *names = "";

			if (is_shown[i] || features->items[i].state != state)
				continue;
			for (size_t j = i; j < features->count; j++) {
				const struct feature *other = &features->items[j];

				if (other->state != state ||
				    strcmp(other->reason ?: "", reason ?: ""))
					continue;
				names = format("%s %s", names, other->name);
				is_shown[j] = true;
			}
			if (state == STATE_OFF && !reason)
				reason = "the kernel does not say why";
			put_line(out, "    %s:%s", state_names[state], with_reason(names, reason));
		}
	}
	free(is_shown);
}

static void print_notes(FILE *out, const char *prefix, const struct notes *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		put_line(out, "    %s%s: %s", prefix, notes->items[i].name, notes->items[i].text);
}

static char *describe(const struct status *status, const struct module *module)
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	if (module->no_domain)
		put_line(out, "    no known protection: %s", module->no_domain);
	else if (!module->features.count)
		put_line(out, "    no feature is on");
	else if (module->policy != status->policy)
		put_line(out, "    policy: %s (%s)", policy_names[module->policy],
			 module->policy == POLICY_LOG ? "kisolate.log" : "kisolate.log may apply");
	print_states(out, &module->features);
	print_notes(out, "", &module->notes);
	print_notes(out, "gap in ", &module->gaps);
	if (module->violations)
		put_line(out, "    violations: %ju", (uintmax_t)module->violations);
	return must_have(fclose(out) ? NULL : text);
}

/* Modules with the same description share it, so that the exceptions stand out. */
static void print_modules(const struct status *status)
{
	struct lines descriptions = {};

	for (size_t i = 0; i < status->modules.count; i++)
		*append(&descriptions) = describe(status, &status->modules.items[i]);

	puts("\nModules:");
	for (size_t i = 0; i < descriptions.count; i++) {
		const char *description = descriptions.items[i], *names = "";

		if (!description)
			continue;
		for (size_t j = i; j < descriptions.count; j++) {
			const char *name = status->modules.items[j].name;

			if (!descriptions.items[j] || strcmp(descriptions.items[j], description))
				continue;
			if (*names && strlen(names) + strlen(name) + strlen("  ") > LINE_WIDTH) {
				put_line(stdout, " %s", names);
				names = "";
			}
			names = format("%s %s", names, name);
			descriptions.items[j] = NULL;
		}
		put_line(stdout, " %s", names);
		fputs(description, stdout);
	}
}

static void print_counters(const char *title, const struct counters *counters)
{
	printf("\n%s:\n", title);
	for (size_t i = 0; i < counters->count; i++) {
		if (counters->items[i].count)
			put_line(stdout, "  %6ju %s", (uintmax_t)counters->items[i].count,
				 counters->items[i].name);
	}
}

void print_text(const struct status *status)
{
	puts(verdicts[status->verdict]);
	for (size_t i = 0; i < status->problems.count; i++)
		put_line(stdout, "Problem: %s", status->problems.items[i]);

	if (status->features.count) {
		printf("Policy: %s (%s)\n", policy_names[status->policy],
		       consequences[status->policy]);
		print_features(status);
	}
	if (status->modules.count)
		print_modules(status);
	if (status->violations)
		print_counters("Violations", &status->kinds);
	if (status->sites.count)
		print_counters("Sites", &status->sites);
	if (status->recent.count)
		puts("\nRecent reports, oldest first:");
	for (size_t i = 0; i < status->recent.count; i++)
		put_line(stdout, "  %s", status->recent.items[i]);
}
