// SPDX-License-Identifier: GPL-2.0
/* The boot parameter parser, on a scratch copy of the parameters. */

#include <linux/module.h>

#include "core/features.h"
#include "core/params.h"
#include "log.h"

#define RET2USR	BIT(KISOLATE_FEATURE_RET2USR)
#define SLAB	BIT(KISOLATE_FEATURE_SLAB)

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

static struct kunit_case params_cases[] = {
	KUNIT_CASE(the_last_policy_wins),
	KUNIT_CASE(features_add_up),
	KUNIT_CASE(all_spares_only_pic),
	KUNIT_CASE(module_names_match_whole),
	KUNIT_CASE(mistakes_are_logged_and_change_nothing),
	KUNIT_CASE(a_mistake_spoils_only_its_word),
	KUNIT_CASE(a_full_list_refuses_whole_names),
	{}
};

static struct kunit_suite params_suite = {
	.name = "kisolate_params",
	.init = params_init,
	.test_cases = params_cases,
};

kunit_test_suite(params_suite);
