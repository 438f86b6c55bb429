// SPDX-License-Identifier: GPL-2.0
/* The loaded modules and their domains, which can come and go between any two reads. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "status.h"

#define DOMAINS		KISOLATE_DIR "/domains"
#define PROC_MODULES	"/proc/modules"
/* How often a domain must be missing, each time with its module loaded. */
#define TRIES		3

static const char *const noted_files[] = { "pks", "dma" };

/* A file that was opened before its module went gives ENODEV. */
static bool is_gone(int err)
{
	return err == -ENOENT || err == -ENODEV;
}

static char *domain_file(const struct module *module, const char *file)
{
	return format(DOMAINS "/%s/%s", module->name, file);
}

int read_domain_file(struct status *status, const struct module *module, const char *file,
		     struct lines *lines)
{
	const char *path = domain_file(module, file);
	const int err = read_lines(path_in(status, path), 0, lines);

	if (err && !is_gone(err))
		cannot_read(status, path, err);
	return err;
}

static char *joined(const struct lines *lines)
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	for (size_t i = 0; i < lines->count; i++)
		fprintf(out, "%s%s", i ? ", " : "", lines->items[i]);
	return must_have(fclose(out) ? NULL : text);
}

static void read_notes(struct status *status, struct module *module)
{
	struct lines lines;

	for (size_t i = 0; i < ARRAY_SIZE(noted_files); i++) {
		read_domain_file(status, module, noted_files[i], &lines);
		if (lines.count)
			*append(&module->notes) = (struct note){ noted_files[i], joined(&lines) };
	}

	read_domain_file(status, module, "rerand", &lines);
	if (has_line(&lines, "pinned yes"))
		*append(&module->notes) = (struct note){ "pinned", "an old mapping is still open" };
}

/* Returns 0 or -errno. */
static int read_domain(struct status *status, const struct boot *boot, struct module *module)
{
	struct lines features, count;
	int err = read_domain_file(status, module, "features", &features);

	if (!err)
		err = read_domain_file(status, module, "violations", &count);
	if (err)
		return err;
	if (count.count != 1 || !parse_count(count.items[0], &module->violations)) {
		cannot_parse(status, domain_file(module, "violations"));
		return -EINVAL;
	}

	module->policy = policy_of(module->name, status->policy, boot);
	judge_features(status, boot, &features, module);
	read_notes(status, module);
	find_gaps(status, module);
	return 0;
}

/* Returns NULL if the module is not loaded. */
static const char *why_no_domain(const struct status *status, const char *name)
{
	const char *prefix = format("%s ", name);
	struct lines lines;

	read_lines(path_in(status, PROC_MODULES), 0, &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *fields = after(lines.items[i], prefix);

		if (!fields)
			continue;
		if (strstr(fields, " Loading "))
			return "it is being loaded";
		if (strstr(fields, " Unloading "))
			return "it is being unloaded";
		return "it has no domain";
	}
	return NULL;
}

static void add_module(struct status *status, const struct boot *boot, const char *name)
{
	struct module module = { .name = name };

	for (int try = 0; try < TRIES; try++) {
		const int err = read_domain(status, boot, &module);

		if (!is_gone(err)) {
			module.no_domain = err ? "its domain cannot be read" : NULL;
			break;
		}
		module.no_domain = why_no_domain(status, name);
		if (!module.no_domain)
			return;
	}
	*append(&status->modules) = module;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void read_modules(struct status *status, const struct boot *boot)
{
	struct lines names, loaded;
	int err = read_names(path_in(status, DOMAINS), &names);

	if (err)
		cannot_read(status, DOMAINS, err);

	/* A kernel without CONFIG_MODULES has no such file. */
	err = read_lines(path_in(status, PROC_MODULES), 0, &loaded);
	if (err && err != -ENOENT)
		cannot_read(status, PROC_MODULES, err);
	for (size_t i = 0; i < loaded.count; i++)
		*append(&names) = strsep(&loaded.items[i], " ");

	if (names.count)
		qsort(names.items, names.count, sizeof(*names.items), compare_names);
	for (size_t i = 0; i < names.count; i++) {
		if (!i || strcmp(names.items[i], names.items[i - 1]))
			add_module(status, boot, names.items[i]);
	}
}
