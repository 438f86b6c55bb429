// SPDX-License-Identifier: GPL-2.0
/* The boot parameter parser, on a scratch copy of the parameters. */

#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/prandom.h>

#include "core/features.h"
#include "core/params.h"
#include "log.h"

#define RET2USR	BIT(KISOLATE_FEATURE_RET2USR)
#define SLAB	BIT(KISOLATE_FEATURE_SLAB)

#define TEXT_SIZE 256

static unsigned int seed = 1, cases = 300;
module_param(seed, uint, 0);
module_param(cases, uint, 0);

static int params_init(struct kunit *test)
{
	struct kisolate_params *params = kunit_kzalloc(test, sizeof(*params), GFP_KERNEL);

	if (!params)
		return -ENOMEM;
	params->policy = KISOLATE_POLICY_OOPS;
	params->period_ms = 20;
	test->priv = params;
	return 0;
}

static void accept(struct kunit *test, const char *text)
{
	KUNIT_EXPECT_EQ_MSG(test, kisolate_parse_param(test->priv, text), 0, "%s", text);
}

static void the_last_policy_wins(struct kunit *test)
{
	struct kisolate_params *params = test->priv;

	accept(test, "violation=panic");
	KUNIT_EXPECT_EQ(test, params->policy, KISOLATE_POLICY_PANIC);
	accept(test, "violation=log");
	KUNIT_EXPECT_EQ(test, params->policy, KISOLATE_POLICY_LOG);
	accept(test, "violation=oops");
	KUNIT_EXPECT_EQ(test, params->policy, KISOLATE_POLICY_OOPS);
}

static void features_add_up(struct kunit *test)
{
	struct kisolate_params *params = test->priv;

	accept(test, "off=slab");
	KUNIT_EXPECT_EQ(test, params->off, SLAB);
	accept(test, "off=, ret2usr,,cfi_returns ");
	KUNIT_EXPECT_EQ(test, params->off, SLAB | RET2USR | BIT(KISOLATE_FEATURE_CFI_RETURNS));
}

static void all_spares_only_pic(struct kunit *test)
{
	struct kisolate_params *params = test->priv;

	accept(test, "off=all");
	KUNIT_EXPECT_EQ(test, params->off,
			BIT(KISOLATE_NR_FEATURES) - 1 - BIT(KISOLATE_FEATURE_PIC));
}

static void module_names_match_whole(struct kunit *test)
{
	static const char *const listed[] = { "e1000", "nvme_core", "dm_crypt", "ext4" };
	static const char *const others[] = { "", "e100", "e1000e", "nvme", "core", "jbd2" };
	struct kisolate_params *params = test->priv;

	accept(test, "log=e1000,nvme-core.ko dm_crypt");
	accept(test, "log=ext4");
	accept(test, "exempt=jbd2");

	for (int i = 0; i < ARRAY_SIZE(listed); i++) {
		KUNIT_EXPECT_TRUE(test, kisolate_module_listed(params->log, listed[i]));
		KUNIT_EXPECT_FALSE(test, kisolate_module_listed(params->exempt, listed[i]));
	}
	for (int i = 0; i < ARRAY_SIZE(others); i++)
		KUNIT_EXPECT_FALSE(test, kisolate_module_listed(params->log, others[i]));
	KUNIT_EXPECT_TRUE(test, kisolate_module_listed(params->exempt, "jbd2"));
}

static void mistakes_are_logged_and_change_nothing(struct kunit *test)
{
	static const char *const mistakes[] = {
		"", "=", "violation", "violation=", "violation=lo", "violation=logs",
		"violation=LOG", "violation=log,oops", "violatio=log", "violations=log",
		"off", "off=,", "off=al", "off=slabs", "off=pic", "off=1",
		"log=", "log=*", "log=.ko", "exempt=/lib/e1000.ko", "exempt=caf\xc3\xa9",
		"period_ms=", "period_ms=60001", "period_ms=-1", "period_ms=1,2", "period_ms=20ms",
		"exempt=a_name_that_is_longer_than_the_name_of_any_module_can_ever_be",
	};
	struct kisolate_params *params = test->priv;
	struct kmsg_dump_iter window;

	for (int i = 0; i < ARRAY_SIZE(mistakes); i++) {
		kisolate_test_log_begin(&window);
		KUNIT_EXPECT_EQ_MSG(test, kisolate_parse_param(params, mistakes[i]), 1,
				    "%s", mistakes[i]);
		kisolate_test_expect_text(test, kisolate_test_log_end(test, &window),
					  "kisolate: ignoring ");
	}
	KUNIT_EXPECT_EQ(test, params->policy, KISOLATE_POLICY_OOPS);
	KUNIT_EXPECT_EQ(test, params->off, 0);
	KUNIT_EXPECT_EQ(test, params->period_ms, 20);
	KUNIT_EXPECT_STREQ(test, params->log, "");
	KUNIT_EXPECT_STREQ(test, params->exempt, "");
}

static void a_mistake_spoils_only_its_word(struct kunit *test)
{
	struct kisolate_params *params = test->priv;

	KUNIT_EXPECT_EQ(test, kisolate_parse_param(params, "off=ret2user,slab,cap"), 2);
	KUNIT_EXPECT_EQ(test, params->off, SLAB);
}

/* A name cut short at the end of the list would name some other module. */
static void a_full_list_refuses_whole_names(struct kunit *test)
{
	struct kisolate_params *params = test->priv;
	char text[32];
	int count;

	for (count = 0; count < KISOLATE_LIST_SIZE; count++) {
		snprintf(text, sizeof(text), "log=module_%05d", count);
		if (kisolate_parse_param(params, text))
			break;
	}
	KUNIT_EXPECT_EQ(test, count, (KISOLATE_LIST_SIZE - 1) / strlen("module_00000,"));
	KUNIT_EXPECT_EQ(test, strlen(params->log), count * strlen("module_00000,"));
	KUNIT_EXPECT_TRUE(test, kisolate_module_listed(params->log, "module_00000"));
	KUNIT_EXPECT_STREQ(test, params->exempt, "");
}

static unsigned int below(struct rnd_state *random, unsigned int limit)
{
	return prandom_u32_state(random) % limit;
}

/* A parameter that is more or less right. */
static void make_text(struct rnd_state *random, char *text)
{
	static const char *const samples[] = {
		"violation=log", "violation=panic", "off=slab", "off=cfi-returns,pks", "off=all",
		"log=e1000", "log=a-b.ko c", "exempt=nvme,dm_crypt", "period_ms=0",
		"period_ms=6000",
	};
	static const char *const pieces[] = {
		",", " ", "\n", "=", "-", "_", "+", ".ko", "0", "1", "4294967296", "%s%n", "\xa0",
		"pic", ",pic", ",caps", "oops", "a_name_that_is_half_as_long_as_any",
	};

	strscpy(text, samples[below(random, ARRAY_SIZE(samples))], TEXT_SIZE);
	for (int edits = below(random, 4); edits; edits--) {
		const size_t length = strlen(text);
		const size_t back = below(random, length + 1);
		const size_t at = length - back / (1 + below(random, 3));
		const char *piece = pieces[below(random, ARRAY_SIZE(pieces))];

		switch (below(random, 4)) {
		case 0:
			if (at < length)
				text[at] = prandom_u32_state(random);
			break;
		case 1:
			if (at < length)
				memmove(text + at, text + at + 1, length - at);
			break;
		default:
			memmove(text + at + strlen(piece), text + at, length - at + 1);
			memcpy(text + at, piece, strlen(piece));
		}
	}
}

/* Whether the value in @text has the @len bytes at @word as a whole word, with or without .ko. */
static bool has_word(const char *text, const char *word, size_t len)
{
	for (const char *at = strchr(text, '='); at; at = strpbrk(at + 1, ", \t\r\n")) {
		const char *end;

		if (strlen(at + 1) < len || !parameqn(at + 1, word, len))
			continue;
		end = at + 1 + len;
		if (strchr(", \t\r\n", end[strstarts(end, ".ko") ? strlen(".ko") : 0]))
			return true;
	}
	return false;
}

/* Whether a list has only grown, and only by names that @text has. */
static bool list_follows(const char *before, const char *after, const char *text, const char *name)
{
	if (!memchr(after, 0, KISOLATE_LIST_SIZE) || !strstarts(after, before))
		return false;

	for (after += strlen(before); *after; after++) {
		const char *word = after;

		while (isascii(*after) && (isalnum(*after) || *after == '-' || *after == '_'))
			after++;
		if (*after != ',' || after == word || after - word >= MODULE_NAME_LEN ||
		    !strstarts(text, name) || !has_word(text, word, after - word))
			return false;
	}
	return true;
}

/* Whether @text asks for each difference, however many mistakes it has besides. */
static bool change_follows(const struct kisolate_params *before,
			   const struct kisolate_params *after, const char *text, int mistakes)
{
	const unsigned long off = after->off & ~before->off;
	unsigned long feature;
	unsigned int period;

	if (after->policy != before->policy &&
	    (mistakes || after->policy >= KISOLATE_NR_POLICIES || !strstarts(text, "violation=") ||
	     strcmp(text + strlen("violation="), kisolate_policy_names[after->policy])))
		return false;
	if (after->period_ms != before->period_ms &&
	    (mistakes || !parameqn(text, "period_ms=", strlen("period_ms=")) ||
	     kstrtouint(text + strlen("period_ms="), 10, &period) || period != after->period_ms ||
	     period > KISOLATE_MAX_PERIOD_MS))
		return false;

	if (before->off & ~after->off || off >> KISOLATE_NR_FEATURES ||
	    off & BIT(KISOLATE_FEATURE_PIC) || (off && !strstarts(text, "off=")))
		return false;
	for_each_set_bit(feature, &off, KISOLATE_NR_FEATURES) {
		const char *name = kisolate_feature_names[feature];

		if (!has_word(text, name, strlen(name)) && !has_word(text, "all", strlen("all")))
			return false;
	}

	return list_follows(before->log, after->log, text, "log=") &&
	       list_follows(before->exempt, after->exempt, text, "exempt=");
}

static void random_text_changes_only_what_it_names(struct kunit *test)
{
	struct kisolate_params *before = kunit_kzalloc(test, sizeof(*before), GFP_KERNEL);
	struct kisolate_params *params = test->priv;
	unsigned int changes = 0, refusals = 0;
	struct rnd_state random;
	char text[TEXT_SIZE];

	KUNIT_ASSERT_NOT_NULL(test, before);
	prandom_seed_state(&random, seed);

	for (unsigned int i = 0; i < cases; i++) {
		int mistakes;

		/* The lists have time to fill up. */
		params->off = 0;
		if (i % 4096 == 0) {
			params->log[0] = '\0';
			params->exempt[0] = '\0';
		}
		*before = *params;

		make_text(&random, text);
		mistakes = kisolate_parse_param(params, text);
		KUNIT_ASSERT_TRUE_MSG(test, change_follows(before, params, text, mistakes),
				      "seed %u, case %u: %*pE", seed, i, (int)strlen(text), text);
		refusals += !!mistakes;
		changes += !!memcmp(before, params, sizeof(*params));
		cond_resched();
	}

	kunit_info(test, "seed %u: %u changes, %u refusals\n", seed, changes, refusals);
	KUNIT_EXPECT_GT(test, changes, cases / 10);
	KUNIT_EXPECT_GT(test, refusals, cases / 10);
}

static struct kunit_case params_cases[] = {
	KUNIT_CASE(the_last_policy_wins),
	KUNIT_CASE(features_add_up),
	KUNIT_CASE(all_spares_only_pic),
	KUNIT_CASE(module_names_match_whole),
	KUNIT_CASE(mistakes_are_logged_and_change_nothing),
	KUNIT_CASE(a_mistake_spoils_only_its_word),
	KUNIT_CASE(a_full_list_refuses_whole_names),
	KUNIT_CASE(random_text_changes_only_what_it_names),
	{}
};

static struct kunit_suite params_suite = {
	.name = "kisolate_params",
	.init = params_init,
	.test_cases = params_cases,
};

kunit_test_suite(params_suite);
