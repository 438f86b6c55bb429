// SPDX-License-Identifier: GPL-2.0
/* What is left open of a module's devices, keys and labelled objects, and why. */

#include <string.h>

#include "status.h"

static void add_gap(struct module *module, const char *name, const char *text)
{
	*append(&module->gaps) = (struct note){ name, text };
}

static bool has_prefix(const struct lines *lines, const char *prefix)
{
	for (size_t i = 0; i < lines->count; i++) {
		if (after(lines->items[i], prefix))
			return true;
	}
	return false;
}

/* "<device> <state>". A state that we do not know is a gap too. */
static void judge_device(struct module *module, char *line)
{
	const char *device = strsep(&line, " "), *state = line ?: "", *reason;

	if (!strcmp(state, "confined"))
		return;

	reason = after(state, "unconfined ");
	if (reason)
		state = format("reaches all memory %s", reason);
	reason = after(state, "pages ");
	if (reason)
		state = format("reaches the rest of each mapped page %s", reason);
	add_gap(module, "dma", format("%s %s", device, state));
}

static void find_dma_gaps(struct status *status, struct module *module)
{
	struct lines lines;

	read_domain_file(status, module, "dma", &lines);
	for (size_t i = 0; i < lines.count; i++)
		judge_device(module, lines.items[i]);

	/* Only a confined module has that file. */
	read_names(path_in(status, format("/sys/module/%s/drivers", module->name)), &lines);
	if (has_prefix(&lines, "pci:") && !is_on(&module->features, "caps"))
		add_gap(module, "dma", "it can map any memory for its devices (it lacks caps)");
}

static void find_key_gaps(struct status *status, struct module *module)
{
	struct lines lines;

	read_domain_file(status, module, "pks", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *reason = after(lines.items[i], "key none ");
		const char *lent = after(lines.items[i], "lent_pages ");

		if (reason)
			add_gap(module, "pks", format("its own pages have no key %s", reason));
		if (lent && strcmp(lent, "0"))
			add_gap(module, "pks", format("%s lent page(s) lost their key", lent));
	}
}

/* "object <address> <size> <integrity> ..." */
static bool is_secret(const char *line)
{
	char integrity[8];

	if (sscanf(line, "object %*s %*s %7s", integrity) != 1)
		return false;
	return !strcmp(integrity, "secret");
}

static void find_label_gaps(struct status *status, struct module *module)
{
	struct lines objects, entries;
	bool has_secret = false;

	read_domain_file(status, module, "objects", &objects);
	read_domain_file(status, module, "entries", &entries);
	if ((has_prefix(&objects, "object ") || has_prefix(&entries, "service ")) &&
	    !is_on(&module->features, "caps"))
		add_gap(module, "labels", "it can write any domain's objects (it lacks caps)");

	for (size_t i = 0; i < objects.count; i++)
		has_secret |= is_secret(objects.items[i]);
	if (has_secret && !is_on(&status->features, "pks"))
		add_gap(module, "labels", "any module can read its secrets (pks is off)");
}

void find_gaps(struct status *status, struct module *module)
{
	find_dma_gaps(status, module);
	find_key_gaps(status, module);
	find_label_gaps(status, module);
}
