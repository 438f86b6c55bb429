// SPDX-License-Identifier: GPL-2.0
/* The violations since boot: their counts, their sites, and the last reports. */

#include <string.h>

#include "status.h"

/* Returns what follows "<count> ", or NULL. */
static char *skip_count(const char *line, uint64_t *count)
{
	char *text = format("%s", line);

	return parse_count(strsep(&text, " "), count) ? text : NULL;
}

/* "<count> <text>". The text may hold a newline, so a line without a count continues it. */
static void read_sites(struct status *status)
{
	static const char path[] = KISOLATE_DIR "/sites";
	struct lines lines;

	read_required(status, path, &lines);
	for (size_t first = 0, next; first < lines.count; first = next) {
		struct counter site;

		next = first + 1;
		while (next < lines.count && !skip_count(lines.items[next], &site.count))
			next++;
		site.name = skip_count(join_lines(&lines, first, next - first), &site.count);
		if (site.name)
			*append(&status->sites) = site;
		else
			cannot_parse(status, path);
	}
}

/* "<kind> <count>". */
static void read_kinds(struct status *status)
{
	static const char path[] = KISOLATE_DIR "/violations";
	struct lines lines;

	if (!read_required(status, path, &lines))
		return;

	for (size_t i = 0; i < lines.count; i++) {
		char *count = lines.items[i];
		struct counter kind = { .name = strsep(&count, " ") };

		if (!count || !parse_count(count, &kind.count))
			continue;
		*append(&status->kinds) = kind;
		if (__builtin_add_overflow(status->violations, kind.count, &status->violations))
			status->violations = UINT64_MAX;
	}

	status->is_counted = lines.count && status->kinds.count == lines.count;
	if (!status->is_counted)
		cannot_parse(status, path);
}

void read_violations(struct status *status)
{
	read_required(status, KISOLATE_DIR "/recent", &status->recent);
	read_sites(status);
	read_kinds(status);
}

/* Any trace of one will do, in case the counts could not be read. */
bool saw_violation(const struct status *status)
{
	for (size_t i = 0; i < status->modules.count; i++) {
		if (status->modules.items[i].violations)
			return true;
	}
	return status->violations || status->sites.count || status->recent.count;
}
