// SPDX-License-Identifier: GPL-2.0
/* What lies beside a module's slabs. Choose the variant that fits the boot. */
#include "slab.h"

#define MODULE "kisolate_neighbours"

static void start(void)
{
	pin_to_cpu(0);
	module_require("kisolate_tenant_a");
	module_require("kisolate_tenant_b");
	module_require(MODULE);
}

static void check_neighbours(struct __test_metadata *_metadata, bool apart)
{
	const char *state;

	must(MODULE, "SURVEY");
	state = module_state(MODULE);
	EXPECT_LE(8, field(state, "slabs"));
	if (apart) {
		EXPECT_EQ(0, field(state, "foreign_before"));
		EXPECT_EQ(0, field(state, "foreign_after"));
		EXPECT_EQ(0, field(state, "unguarded"));
	} else {
		EXPECT_LT(0, field(state, "foreign_before"));
		EXPECT_LT(0, field(state, "foreign_after"));
	}

	must(MODULE, "OVERFLOW");
	state = module_state(MODULE);
	EXPECT_LT(0, field(state, "overflows"));
	EXPECT_EQ(apart, !field(state, "foreign_hits"));
}

/* Pages that go back must leave guards behind, and the holes must fill without harm. */
static void check_with_holes(struct __test_metadata *_metadata, const char *first,
			     const char *second, bool apart)
{
	must(MODULE, format("FILL %s", first));
	check_neighbours(_metadata, apart);

	must(MODULE, "THIN");
	apply_pressure();
	if (apart)
		check_neighbours(_metadata, apart);

	must(MODULE, format("FILL %s", second));
	check_neighbours(_metadata, apart);
}

FIXTURE(slabs) {};

FIXTURE_VARIANT(slabs) {
	bool apart;
};

FIXTURE_VARIANT_ADD(slabs, labelled) { true };
FIXTURE_VARIANT_ADD(slabs, shared) { false };

FIXTURE_SETUP(slabs)
{
	start();
}

FIXTURE_TEARDOWN(slabs)
{
	must(MODULE, "FREE");
}

TEST_F(slabs, of_one_page)
{
	check_with_holes(_metadata, "kmalloc 192", "kmalloc 128", variant->apart);
}

TEST_F(slabs, of_several_pages)
{
	check_with_holes(_metadata, "kmalloc 4096", "kmalloc 1024", variant->apart);
}

TEST_F(slabs, of_a_modules_own_cache)
{
	check_with_holes(_metadata, "cache 256", "cache 256", variant->apart);
}

/* Whoever allocates next would get a free neighbour. */
TEST_F(slabs, whose_neighbours_are_freed)
{
	must(MODULE, "FILL kmalloc 4096");
	must(MODULE, "THIN");
	apply_pressure();
	must(MODULE, "SURVEY");
	EXPECT_EQ(variant->apart, !field(module_state(MODULE), "unguarded"));
}

FIXTURE(objects) {};

FIXTURE_SETUP(objects)
{
	start();
}

FIXTURE_TEARDOWN(objects)
{
	must(MODULE, "FREE");
}

TEST_F(objects, in_slabs)
{
	check_with_holes(_metadata, "pd 512", "pd 2048", true);
}

TEST_F(objects, of_whole_pages)
{
	check_with_holes(_metadata, "pd 4096", "pd 8192", true);
}

TEST_HARNESS_MAIN
