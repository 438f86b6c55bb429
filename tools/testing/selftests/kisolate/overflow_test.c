// SPDX-License-Identifier: GPL-2.0
/* The bug class of CVE-2010-2959. Choose the variant that fits the boot. */
#include "slab.h"

#define MODULE "kisolate_overflow"

FIXTURE(overflow) {};

FIXTURE_VARIANT(overflow) {
	bool reaches_core;
};

FIXTURE_VARIANT_ADD(overflow, labelled) { false };
FIXTURE_VARIANT_ADD(overflow, shared) { true };

FIXTURE_SETUP(overflow)
{
	pin_to_cpu(0);
	module_require(MODULE);
}

FIXTURE_TEARDOWN(overflow)
{
}

TEST_F(overflow, an_honest_size_damages_nothing)
{
	must(MODULE, "FILL honest");
	EXPECT_STREQ("core_hits 0\nown_hits 0\n", module_state(MODULE));
}

TEST_F(overflow, a_wrapped_size)
{
	must(MODULE, "FILL wrapped");
	/* The overflow happens either way: labels only decide what lies next. */
	EXPECT_LT(0, field(module_state(MODULE), "own_hits"));
	if (variant->reaches_core && has_random_caches())
		return;
	EXPECT_EQ(variant->reaches_core, field(module_state(MODULE), "core_hits") > 0);
}

TEST_HARNESS_MAIN
