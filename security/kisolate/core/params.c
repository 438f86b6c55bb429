// SPDX-License-Identifier: GPL-2.0
/* The kisolate.* boot parameters. A mistake never switches anything off. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/cache.h>
#include <linux/ctype.h>
#include <linux/init.h>
#include <linux/module.h>
#include <linux/printk.h>
#include <linux/string.h>

#include "features.h"
#include "params.h"

#define PREFIX		"kisolate."
#define SEPARATORS	", \t\r\n"

struct kisolate_params kisolate_params __ro_after_init = {
	.policy = IS_ENABLED(CONFIG_KISOLATE_VIOLATION_PANIC) ? KISOLATE_POLICY_PANIC :
		  IS_ENABLED(CONFIG_KISOLATE_VIOLATION_LOG) ? KISOLATE_POLICY_LOG :
		  KISOLATE_POLICY_OOPS,
#ifdef CONFIG_KISOLATE_RERAND
	.period_ms = CONFIG_KISOLATE_RERAND_PERIOD_MS,
#endif
};

/* Whether the @len bytes at @word spell @name, with - and _ alike. */
static bool word_is(const char *word, size_t len, const char *name)
{
	return strlen(name) == len && parameqn(word, name, len);
}

/* These take in one word of a value, and return NULL or what is wrong with it. */

static const char *set_policy(struct kisolate_params *params, const char *word, size_t len)
{
	for (int policy = 0; policy < KISOLATE_NR_POLICIES; policy++) {
		if (word_is(word, len, kisolate_policy_names[policy])) {
			params->policy = policy;
			return NULL;
		}
	}
	return "expected oops, panic or log";
}

static const char *add_off(struct kisolate_params *params, const char *word, size_t len)
{
	if (word_is(word, len, "all")) {
		params->off |= GENMASK(KISOLATE_NR_FEATURES - 1, 0) & ~BIT(KISOLATE_FEATURE_PIC);
		return NULL;
	}

	for (int feature = 0; feature < KISOLATE_NR_FEATURES; feature++) {
		if (!word_is(word, len, kisolate_feature_names[feature]))
			continue;
		if (feature == KISOLATE_FEATURE_PIC)
			return "pic cannot be turned off";
		params->off |= BIT(feature);
		return NULL;
	}
	return "no such feature";
}

static const char *add_module(char *list, const char *word, size_t len)
{
	const size_t used = strlen(list);

	if (len > strlen(".ko") && !strncmp(word + len - strlen(".ko"), ".ko", strlen(".ko")))
		len -= strlen(".ko");

	if (len >= MODULE_NAME_LEN)
		return "too long for a module name";
	for (size_t i = 0; i < len; i++) {
		if (!isascii(word[i]) || (!isalnum(word[i]) && word[i] != '-' && word[i] != '_'))
			return "not a module name";
	}
	if (used + len + sizeof(",") > KISOLATE_LIST_SIZE)
		return "the list is longer than " __stringify(KISOLATE_LIST_SIZE) " bytes";

	snprintf(list + used, KISOLATE_LIST_SIZE - used, "%.*s,", (int)len, word);
	return NULL;
}

static const char *add_log(struct kisolate_params *params, const char *word, size_t len)
{
	return add_module(params->log, word, len);
}

static const char *add_exempt(struct kisolate_params *params, const char *word, size_t len)
{
	return add_module(params->exempt, word, len);
}

int kisolate_parse_period(const char *text)
{
	unsigned int period;

	return kstrtouint(text, 10, &period) || period > KISOLATE_MAX_PERIOD_MS ? -EINVAL : period;
}

static const char *set_period(struct kisolate_params *params, const char *word, size_t len)
{
	const int period = kisolate_parse_period(word);

	if (!IS_ENABLED(CONFIG_KISOLATE_RERAND))
		return "rerand is not built";
	if (period < 0)
		return "expected 1 to " __stringify(KISOLATE_MAX_PERIOD_MS) ", or 0 for a pause";

	params->period_ms = period;
	return NULL;
}

static const struct parameter {
	const char *name;
	/* A value that is no list is one word, whatever it holds. */
	const char *separators;
	const char *(*take)(struct kisolate_params *params, const char *word, size_t len);
} parameters[] = {
	{ "violation",	"",		set_policy },
	{ "off",	SEPARATORS,	add_off },
	{ "log",	SEPARATORS,	add_log },
	{ "exempt",	SEPARATORS,	add_exempt },
	{ "period_ms",	"",		set_period },
};

static int parse_value(struct kisolate_params *params, const struct parameter *parameter,
		       const char *value)
{
	int mistakes = 0;

	value += strspn(value, parameter->separators);
	if (!*value) {
		pr_warn("ignoring kisolate.%s: it has no value\n", parameter->name);
		return 1;
	}

	while (*value) {
		const size_t len = strcspn(value, parameter->separators);
		const char *mistake = parameter->take(params, value, len);

		if (mistake) {
			pr_warn("ignoring \"%*pE\" in kisolate.%s: %s\n", (int)len, value,
				parameter->name, mistake);
			mistakes++;
		}
		value += len;
		value += strspn(value, parameter->separators);
	}
	return mistakes;
}

int kisolate_parse_param(struct kisolate_params *params, const char *text)
{
	const size_t len = strcspn(text, "=");

	for (int i = 0; i < ARRAY_SIZE(parameters); i++) {
		if (word_is(text, len, parameters[i].name))
			return parse_value(params, &parameters[i], text[len] ? text + len + 1 : "");
	}

	pr_warn("ignoring kisolate.%*pE: no such parameter\n", (int)len, text);
	return 1;
}

bool kisolate_module_listed(const char *list, const char *name)
{
	for (const char *end; (end = strchr(list, ',')); list = end + 1) {
		if (word_is(list, end - list, name))
			return true;
	}
	return false;
}

/* One handler takes the whole prefix, or the kernel would drop a mistyped name unseen. */
static int __init take_param(char *text)
{
	kisolate_parse_param(&kisolate_params, text);
	return 1;
}
__setup(PREFIX, take_param);
