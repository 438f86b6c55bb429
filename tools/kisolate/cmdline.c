// SPDX-License-Identifier: GPL-2.0
/* Reads the kisolate.* boot parameters as the kernel does. */

#include <string.h>

#include "status.h"

/* The kernel's isspace() takes in Latin-1's no-break space. */
#define SPACES		" \t\n\v\f\r\xa0"
#define SEPARATORS	", \t\r\n"

/* As next_arg() in lib/cmdline.c, but the name and the value stay joined. */
static char *next_parameter(char **rest)
{
	char *start = *rest + strspn(*rest, SPACES), *end, *value;
	bool in_quote = false, is_quoted = *start == '"';

	if (!*start)
		return NULL;
	for (end = start; *end && (in_quote || !strchr(SPACES, *end)); end++)
		in_quote ^= *end == '"';
	*rest = end + !!*end;
	*end = '\0';

	start += is_quoted;
	value = strchr(start, '=');
	if (value && value[1] == '"') {
		memmove(value + 1, value + 2, end-- - value - 1);
		is_quoted = true;
	}
	if (is_quoted && end > start && end[-1] == '"')
		end[-1] = '\0';
	return start;
}

static void add_modules(struct lines *modules, const char *value)
{
	char *list = format("%s", value), *name;

	while ((name = strsep(&list, SEPARATORS))) {
		char *suffix = strrchr(name, '.');

		if (suffix && !strcmp(suffix, ".ko"))
			*suffix = '\0';
		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		*append(modules) = name;
	}
}

static void take_parameter(struct boot *boot, const char *parameter)
{
	const char *policy = after(parameter, "kisolate.violation=");
	const char *log = after(parameter, "kisolate.log=");
	const char *exempt = after(parameter, "kisolate.exempt=");

	if (policy && parse_policy(policy) != POLICY_UNKNOWN)
		boot->policy = parse_policy(policy);
	if (log)
		add_modules(&boot->log_modules, log);
	if (exempt)
		add_modules(&boot->exempt_modules, exempt);
}

void read_parameters(struct status *status, struct boot *boot)
{
	char *rest, *parameter;
	struct lines lines;

	boot->has_parameters = read_required(status, "/proc/cmdline", &lines);
	rest = join_lines(&lines, 0, lines.count);

	/* What follows "--" is for init. */
	while ((parameter = next_parameter(&rest)) && strcmp(parameter, "--"))
		take_parameter(boot, parameter);
}
