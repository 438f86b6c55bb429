// SPDX-License-Identifier: GPL-2.0
/* How far each feature is in force, in the kernel and in a module, and why not. */

#include <string.h>

#include "status.h"

const char *const state_names[] = {
	[STATE_ENFORCED]	= "enforced",
	[STATE_LOG_ONLY]	= "log-only",
	[STATE_UNKNOWN]		= "unknown",
	[STATE_OFF]		= "off",
};

static const struct traits {
	const char *name;
	/* kisolate.exempt= does not apply. */
	bool whole_kernel;
	/* It changes where things are and refuses nothing, so it works under any policy. */
	bool is_layout;
	/* A module that lacks this one lacks it too. */
	const char *needs;
	/* The one case in which the kernel leaves it out and logs no reason. */
	const char *if_silent;
} known[] = {
	{ .name = "ret2usr", .whole_kernel = true },
	{ .name = "cfi", .whole_kernel = true },
	{ .name = "cfi-returns", .whole_kernel = true },
	{ .name = "slab", .is_layout = true },
	{ .name = "caps", .if_silent = "not built as a confined module" },
	{ .name = "pic", .is_layout = true },
	{ .name = "rerand", .is_layout = true },
	{ .name = "rerand-stack", .is_layout = true, .needs = "rerand" },
	{ .name = "rerand-retaddr", .is_layout = true, .needs = "rerand" },
	{ .name = "pks", .needs = "caps" },
};

/* Any other feature counts as a check on modules, which claims the least. */
static struct traits traits_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(known[i].name, name))
			return known[i];
	}
	return (struct traits){ .name = name };
}

bool covers_builtin_code(const char *feature)
{
	return traits_of(feature).whole_kernel;
}

static struct feature running(const char *name, enum policy policy)
{
	struct feature feature = { .name = name, .is_on = true, .state = STATE_ENFORCED };

	if (!traits_of(name).is_layout && policy <= POLICY_LOG)
		feature.state = policy == POLICY_LOG ? STATE_LOG_ONLY : STATE_UNKNOWN;
	return feature;
}

static struct feature stopped(const char *name, const char *reason)
{
	return (struct feature){ .name = name, .state = STATE_OFF, .reason = reason };
}

/* "<name> on", or "<name> off (<reason>)". */
static struct feature parse_feature(char *line, enum policy policy)
{
	const char *name = strsep(&line, " ");
	const char *reason = line ? after(line, "off (") : NULL;

	if (line && !strcmp(line, "on"))
		return running(name, policy);
	if (reason && line[strlen(line) - 1] == ')')
		return stopped(name, format("%.*s", (int)strlen(reason) - 1, reason));
	return (struct feature){ .name = name, .state = STATE_UNKNOWN, .reason = line };
}

bool is_on(const struct features *features, const char *name)
{
	for (size_t i = 0; i < features->count; i++) {
		if (!strcmp(features->items[i].name, name))
			return features->items[i].is_on;
	}
	return false;
}

void read_features(struct status *status)
{
	static const char path[] = KISOLATE_DIR "/features";
	struct lines lines;

	if (read_required(status, path, &lines) && !lines.count)
		cannot_parse(status, path);

	for (size_t i = 0; i < lines.count; i++) {
		struct feature feature = parse_feature(lines.items[i], status->policy);

		if (!feature.is_on && feature.state == STATE_UNKNOWN)
			cannot_parse(status, path);
		*append(&status->features) = feature;
	}
}

static bool is_livepatch(const struct status *status, const char *module)
{
	const char *path = path_in(status, format("/sys/module/%s/taint", module));
	struct lines taint;

	return !read_lines(path, 0, &taint) && taint.count && strchr(taint.items[0], 'K');
}

static const char *why_lacking(const char *feature, const char *module, const struct lines *listed,
			       const struct boot *boot)
{
	const char *prefix = format("%s: %s is not in force: ", module, feature);
	const char *logged = last_message(boot, prefix);
	const struct traits traits = traits_of(feature);

	if (logged)
		return logged;
	if (!traits.whole_kernel && has_line(&boot->exempt_modules, module))
		return "kisolate.exempt";
	if (traits.needs && !has_line(listed, traits.needs))
		return format("it lacks %s", traits.needs);
	return boot->has_parameters ? traits.if_silent : NULL;
}

void judge_features(const struct status *status, const struct boot *boot,
		    const struct lines *listed, struct module *module)
{
	for (size_t i = 0; i < status->features.count; i++) {
		const char *name = status->features.items[i].name;

		if (!status->features.items[i].is_on)
			continue;
		if (has_line(listed, name))
			*append(&module->features) = running(name, module->policy);
		else if (!strcmp(name, "rerand") && is_livepatch(status, module->name))
			*append(&module->features) = stopped(name, "it is a livepatch");
		else
			*append(&module->features) =
				stopped(name, why_lacking(name, module->name, listed, boot));
	}
}
