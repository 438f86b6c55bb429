// SPDX-License-Identifier: GPL-2.0
/* A domain's memory: how it is counted, and what becomes of it at unload. */
#include "moving.h"
#include "slab.h"
#include "usage.h"

#define RETIRED		SECURITYFS "retired"
#define PROBE		"kisolate_probe_c"
#define LARGE_SIZE	16384
#define IDLE_BUDGET	(64 * 1024)
#define WARM_UP		20
#define RELOADS		500
#define MOVES		10000

FIXTURE(lifetime) {};

FIXTURE_SETUP(lifetime)
{
	start_fresh(ALLOC);
}

FIXTURE_TEARDOWN(lifetime)
{
}

TEST_F(lifetime, memory_follows_allocations)
{
	long objects = domain_memory(ALLOC, "slab_objects");
	long bytes = domain_memory(ALLOC, "slab_bytes");
	long pages = domain_memory(ALLOC, "page_bytes");
	long caches = domain_memory(ALLOC, "caches");
	long peak;

	allocate(ALLOC, "core", 512, "kernel", 50);
	EXPECT_EQ(objects, domain_memory(ALLOC, "slab_objects"));

	allocate(ALLOC, "kmalloc", 1024, "kernel", 1000);
	allocate(ALLOC, "own_cache", 64, "kernel", 7);
	allocate(ALLOC, "kmalloc", LARGE_SIZE, "kernel", 3);
	EXPECT_EQ(objects + 1007, domain_memory(ALLOC, "slab_objects"));
	peak = domain_memory(ALLOC, "slab_bytes");
	EXPECT_LE(bytes + 1000 * 1024, peak);
	EXPECT_EQ(pages + 3 * LARGE_SIZE, domain_memory(ALLOC, "page_bytes"));
	EXPECT_EQ(caches + 1, domain_memory(ALLOC, "caches"));

	must(ALLOC, "FREE");
	EXPECT_EQ(objects, domain_memory(ALLOC, "slab_objects"));
	/* A cache keeps a few empty slabs. */
	EXPECT_GT(peak / 2, domain_memory(ALLOC, "slab_bytes"));
	EXPECT_EQ(pages, domain_memory(ALLOC, "page_bytes"));
}

TEST_F(lifetime, an_idle_module_costs_little)
{
	module_reload("kisolate_idle");
	EXPECT_EQ(0, domain_memory("kisolate_idle", "caches"));
	EXPECT_EQ(0, domain_memory("kisolate_idle", "slab_bytes"));
	EXPECT_EQ(0, domain_memory("kisolate_idle", "page_bytes"));
	EXPECT_LT(0, domain_memory("kisolate_idle", "metadata_bytes"));
	EXPECT_GE(IDLE_BUDGET, domain_memory("kisolate_idle", "metadata_bytes"));
}

TEST_F(lifetime, core_code_frees_a_modules_objects)
{
	long objects = domain_memory(ALLOC, "slab_objects");

	allocate(ALLOC, "kmalloc", 128, "kernel", 10);
	allocate(ALLOC, "kmalloc", LARGE_SIZE, "kernel", 1);
	must(ALLOC, "GIVE");
	EXPECT_EQ(objects + 10, domain_memory(ALLOC, "slab_objects"));

	must(KEEPER, "FREE core");
	EXPECT_EQ(objects, domain_memory(ALLOC, "slab_objects"));
	EXPECT_EQ(0, domain_memory(ALLOC, "page_bytes"));
}

TEST_F(lifetime, caches_go_at_unload)
{
	allocate(ALLOC, "kmalloc", 128, "kernel", 10);
	ASSERT_LT(0, count_matches(read_text("/proc/slabinfo"), "@" ALLOC " "));
	ASSERT_EQ(0, module_unload(ALLOC));
	/* Unprompted: reading the retired file would reap them. */
	EXPECT_TRUE(eventually(has_no_caches, ALLOC));
	EXPECT_LINES(0, read_text(RETIRED), "^" ALLOC " ");
}

static void leave_behind(struct __test_metadata *_metadata, int size, int count)
{
	allocate(ALLOC, "kmalloc", size, "kernel", count);
	must(ALLOC, "GIVE");
	ASSERT_EQ(0, module_unload(ALLOC));
	EXPECT_FALSE(exists(SECURITYFS "domains/" ALLOC));
}

TEST_F(lifetime, objects_outlive_their_module)
{
	leave_behind(_metadata, 128, 10);
	EXPECT_LINES(10, module_state(KEEPER), "^" ALLOC " intact$");
	expect_retired(_metadata, ALLOC, 10, 10 * 128);

	must(KEEPER, "FREE core");
	EXPECT_TRUE(is_forgotten(ALLOC));
}

TEST_F(lifetime, large_objects_outlive_their_module)
{
	leave_behind(_metadata, LARGE_SIZE, 2);
	EXPECT_LINES(2, module_state(KEEPER), "^" ALLOC " intact$");
	EXPECT_LINES(1, read_text(RETIRED), "^" ALLOC " [0-9]+ %d$", 2 * LARGE_SIZE);

	must(KEEPER, "FREE core");
	EXPECT_TRUE(is_forgotten(ALLOC));
}

TEST_F(lifetime, orphans_can_be_freed_through_rcu)
{
	leave_behind(_metadata, 128, 10);
	ASSERT_FALSE(is_forgotten(ALLOC));
	must(KEEPER, "FREE rcu");
	EXPECT_TRUE(eventually(is_forgotten, ALLOC));
}

TEST_F(lifetime, unload_with_rcu_frees_pending)
{
	allocate(ALLOC, "kmalloc", 128, "kernel", 100);
	allocate(ALLOC, "kmalloc", LARGE_SIZE, "kernel", 1);
	must(ALLOC, "FREE_RCU");
	ASSERT_EQ(0, module_unload(ALLOC));
	EXPECT_TRUE(eventually(is_forgotten, ALLOC));
}

TEST_F(lifetime, a_reloaded_module_takes_its_caches_back)
{
	leave_behind(_metadata, 128, 10);
	module_require(ALLOC);
	EXPECT_LINES(0, read_text(RETIRED), "^" ALLOC " ");
	EXPECT_EQ(10, domain_memory(ALLOC, "slab_objects"));

	allocate(ALLOC, "kmalloc", 128, "kernel", 1);
	EXPECT_EQ(11, domain_memory(ALLOC, "slab_objects"));
	EXPECT_LINES(10, module_state(KEEPER), "^" ALLOC " intact$");

	must(KEEPER, "FREE core");
	ASSERT_EQ(0, module_unload(ALLOC));
	EXPECT_TRUE(is_forgotten(ALLOC));
}

static void reload(const char *module, int times)
{
	while (times--) {
		module_require(module);
		if (module_unload(module))
			die("cannot unload %s", module);
	}
}

static void check_reloads(struct __test_metadata *_metadata, const char *module)
{
	struct usage before;

	reload(module, WARM_UP);
	ASSERT_TRUE(is_forgotten(module));
	before = settled_usage();
	reload(module, RELOADS);
	EXPECT_TRUE(is_forgotten(module));
	expect_no_growth(_metadata, before, RELOADS);
}

TEST(reloads_leak_nothing)
{
	module_require(PROBE);
	ASSERT_LE(2, domain_memory(PROBE, "caches"));
	check_reloads(_metadata, PROBE);
}

FIXTURE(long_run) {};

FIXTURE_SETUP(long_run)
{
	ASSERT_EQ(0, write_text("/sys/kernel/rcu_expedited", "1"));
}

FIXTURE_TEARDOWN(long_run)
{
}

TEST_F(long_run, confined_reloads_leak_nothing)
{
	module_require("can");
	ASSERT_EQ(1, count_matches(domain_text("can", "features"), "^caps$"));
	check_reloads(_metadata, "can");
}

/* Each sleeper takes a pooled stack, and is parked. The child takes its strings along. */
static void sleep_through_moves(struct __test_metadata *_metadata, long moves)
{
	const long end = status(MOVING, "moves") + moves;
	int result;

	while (status(MOVING, "moves") < end) {
		if (!fork()) {
			start_sleeper(MOVING, SLEEPER);
			while (!status(SLEEPER, "parked"))
				wait_rounds(1);
			usleep(100000);
			_exit(wake_sleepers(SLEEPER) != 1);
		}
		wait(&result);
		ASSERT_EQ(0, result);
	}
}

TEST_F(long_run, moves_leak_nothing)
{
	struct usage before;

	require_moving();
	sleep_through_moves(_metadata, MOVES / 10);
	before = settled_usage();
	sleep_through_moves(_metadata, MOVES);
	EXPECT_EQ(0, status(MOVING, "skipped"));
	expect_no_growth(_metadata, before, RELOADS);
}

TEST_HARNESS_MAIN
