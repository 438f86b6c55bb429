// SPDX-License-Identifier: GPL-2.0
/*
 * What the boot parameters do to three identical modules. Each variant belongs
 * to the boot in boots.toml that runs it.
 */
#include "fault.h"

#define ON	"on"
#define OFF	"off (kisolate.off)"

static const char *const probes[] = {
	"kisolate_probe_a", "kisolate_probe_b", "kisolate_probe_c",
};

FIXTURE(parameters) {};

FIXTURE_VARIANT(parameters) {
	const char *ret2usr, *slab;
	bool logged[ARRAY_SIZE(probes)];
	bool exempt[ARRAY_SIZE(probes)];
	/* Words that the kernel must say it ignores. */
	const char *ignored[8];
};

FIXTURE_VARIANT_ADD(parameters, lists) {
	ON, ON, .logged = { true, false, false }, .exempt = { false, true, false },
};

FIXTURE_VARIANT_ADD(parameters, repeated) {
	ON, ON, .logged = { true, true, false }, .exempt = { false, true, true },
};

FIXTURE_VARIANT_ADD(parameters, mistyped) {
	ON, ON, .ignored = { "lgo", "slub", "ret2user", "violaton", "exmept" },
};

FIXTURE_VARIANT_ADD(parameters, ret2usr_off) { OFF, ON };
FIXTURE_VARIANT_ADD(parameters, slab_off) { ON, OFF };
FIXTURE_VARIANT_ADD(parameters, both_off) { OFF, OFF };

FIXTURE_SETUP(parameters)
{
}

FIXTURE_TEARDOWN(parameters)
{
}

static void check_probes(struct __test_metadata *_metadata,
			 const struct _fixture_variant_parameters *variant, bool tightened)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		enum verdict verdict = variant->logged[i] && !tightened ? LOGGED : STOPPED;

		check_probe(_metadata, probes[i],
			    strcmp(variant->ret2usr, ON) ? UNNOTICED : verdict,
			    !strcmp(variant->slab, ON) && !variant->exempt[i]);
	}
}

TEST_F(parameters, mistakes_are_logged)
{
	char *log = log_since_boot();
	int count;

	for (count = 0; variant->ignored[count]; count++)
		EXPECT_LINES(1, log, "^kisolate: ignoring .*%s", variant->ignored[count]);
	EXPECT_LINES(count, log, "^kisolate: ignoring ");
}

TEST_F(parameters, features_tell_the_truth)
{
	char *features = read_text(SECURITYFS "features");

	EXPECT_STREQ(variant->ret2usr, field_text(features, "ret2usr"));
	EXPECT_STREQ(variant->slab, field_text(features, "slab"));
	EXPECT_STREQ("oops\n", read_text(SECURITYFS "policy"));
	check_probes(_metadata, variant, false);
}

TEST_F(parameters, a_policy_write_ends_log_mode)
{
	ASSERT_EQ(0, write_text(SECURITYFS "policy", "oops"));
	check_probes(_metadata, variant, true);

	/* For modules loaded afterwards, too. */
	module_reload(probes[0]);
	check_probes(_metadata, variant, true);
}

TEST_HARNESS_MAIN
