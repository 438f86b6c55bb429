// SPDX-License-Identifier: GPL-2.0
/* Who gets the pages that an owner frees, and when. Choose the variant that fits the boot. */
#include <time.h>

#include "slab.h"

#define MIB		(1024L * 1024)
#define ROUND_SECONDS	0.9
#define TRIES		30

/* Both fill slabs of one page. They differ so that, without labels, no cache is common. */
#define FREED_SIZE	192
#define TAKEN_SIZE	128
#define SMALL_COUNT	1024
#define LARGE_SIZE	16384
#define LARGE_COUNT	32

struct owner {
	const char *module, *allocator;
};

static const struct owner module = { ALLOC, "kmalloc" }, peer = { PEER, "kmalloc" };
static const struct owner freeing_core = { ALLOC, "core" }, taking_core = { PEER, "core" };

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/*
 * Pages are held for a second, so a round says nothing if a busy host made it last longer.
 * Returns whether to run it again.
 */
static bool was_too_slow(double since)
{
	static int tries;

	if (now() - since < ROUND_SECONDS)
		return false;
	if (++tries == TRIES)
		die("no round of %d took less than a second", TRIES);
	return true;
}

static void start(void)
{
	pin_to_cpu(0);
	start_empty(ALLOC);
	start_empty(PEER);
	apply_pressure();
}

static void stop(void)
{
	must(ALLOC, "FREE");
	must(PEER, "FREE");
}

/* Pairs of an object that @from had freed and one that @to then got in the same place. */
static int count_handed_on(const struct owner *from, int freed_size,
			   const struct owner *to, int taken_size, int count)
{
	struct objects *freed;
	double since;

	do {
		stop();
		allocate(from->module, from->allocator, freed_size, "kernel", count);
		freed = held(from->module);
		since = now();
		must(from->module, "FREE");
		allocate(to->module, to->allocator, taken_size, "kernel", count);
	} while (was_too_slow(since));
	return count_shared_slabs(freed, held(to->module));
}

static bool hands_on_slabs(const struct owner *from, const struct owner *to)
{
	return count_handed_on(from, FREED_SIZE, to, TAKEN_SIZE, SMALL_COUNT);
}

static bool hands_on_large_objects(const struct owner *from, const struct owner *to)
{
	return count_handed_on(from, LARGE_SIZE, to, LARGE_SIZE, LARGE_COUNT);
}

FIXTURE(freed) {};

FIXTURE_VARIANT(freed) {
	bool handed_on;
};

FIXTURE_VARIANT_ADD(freed, labelled) { false };
FIXTURE_VARIANT_ADD(freed, shared) { true };

FIXTURE_SETUP(freed)
{
	start();
}

FIXTURE_TEARDOWN(freed)
{
	stop();
}

TEST_F(freed, slabs_and_another_module)
{
	EXPECT_EQ(variant->handed_on, hands_on_slabs(&module, &peer));
}

TEST_F(freed, slabs_and_the_core)
{
	EXPECT_EQ(variant->handed_on, hands_on_slabs(&module, &taking_core));
}

TEST_F(freed, slabs_of_the_core_and_a_module)
{
	EXPECT_EQ(variant->handed_on, hands_on_slabs(&freeing_core, &peer));
}

TEST_F(freed, large_objects_and_another_module)
{
	EXPECT_EQ(variant->handed_on, hands_on_large_objects(&module, &peer));
}

TEST_F(freed, large_objects_and_the_core)
{
	EXPECT_EQ(variant->handed_on, hands_on_large_objects(&module, &taking_core));
}

TEST_F(freed, slabs_serve_their_owner_again)
{
	EXPECT_TRUE(hands_on_slabs(&module, &module));
}

static long free_while_held;

/* Frees that many MiB of objects, and returns when it began to. */
static double churn(int size, int mib)
{
	double since;

	apply_pressure();
	allocate(ALLOC, "kmalloc", size, "kernel", mib * MIB / size);
	free_while_held = free_bytes();
	since = now();
	must(ALLOC, "FREE");
	return since;
}

static long mib_returned(void)
{
	return (free_bytes() - free_while_held) / MIB;
}

static bool has_returned(const char *mib)
{
	return mib_returned() >= atol(mib);
}

FIXTURE(memory) {};

FIXTURE_SETUP(memory)
{
	start();
}

FIXTURE_TEARDOWN(memory)
{
	stop();
}

/* SLUB keeps some empty slabs, and the rest of the guest is not quite still. */
TEST_F(memory, of_slabs_returns_when_idle)
{
	long spare, returned;
	double since;

	do {
		since = churn(8192, 16);
		spare = domain_memory(ALLOC, "guard_bytes");
		returned = mib_returned();
	} while (was_too_slow(since));
	EXPECT_LE(14 * MIB, spare);
	EXPECT_GE(2, returned);

	EXPECT_TRUE(eventually(has_returned, "14"));
}

TEST_F(memory, of_slabs_returns_under_pressure)
{
	long spare, returned;
	double since;

	do {
		since = churn(8192, 16);
		apply_pressure();
		spare = domain_memory(ALLOC, "guard_bytes");
		returned = mib_returned();
	} while (was_too_slow(since));
	EXPECT_GE(2 * MIB, spare);
	EXPECT_LE(14, returned);
}

TEST_F(memory, of_large_objects_returns_when_idle)
{
	churn(MIB / 4, 6);
	EXPECT_TRUE(eventually(has_returned, "5"));
}

TEST_F(memory, of_large_objects_returns_under_pressure)
{
	long before, after;
	double since;

	do {
		since = churn(MIB / 4, 6);
		before = mib_returned();
		apply_pressure();
		after = mib_returned();
	} while (was_too_slow(since));
	EXPECT_GE(1, before);
	EXPECT_LE(5, after);
}

TEST_F(memory, of_large_objects_is_held_up_to_8_mib)
{
	long returned;
	double since;

	do {
		since = churn(MIB / 4, 24);
		returned = mib_returned();
	} while (was_too_slow(since));
	EXPECT_LE(15, returned);
}

TEST_F(memory, returns_with_its_module)
{
	churn(8192, 16);
	ASSERT_EQ(0, module_unload(ALLOC));
	EXPECT_TRUE(eventually(has_returned, "15"));
	module_require(ALLOC);
}

TEST_HARNESS_MAIN
