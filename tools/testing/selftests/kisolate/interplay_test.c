// SPDX-License-Identifier: GPL-2.0
/*
 * The allocator's other defences still work on a module's objects. Each
 * fixture names what its boot must turn on; choose one with -f.
 */
#include <sys/stat.h>

#include "fault.h"
#include "slab.h"

#define CGROUPS	"/sys/fs/cgroup/"
#define CGROUP	CGROUPS "kisolate-test/"
#define CHARGE	(1024 * 4096L)

static void prepare(void)
{
	pin_to_cpu(0);
	start_empty(ALLOC);
}

/* slub_debug=FZPU */
FIXTURE(slub_debug) {};
FIXTURE_SETUP(slub_debug) { prepare(); }
FIXTURE_TEARDOWN(slub_debug) {}

TEST_F(slub_debug, traces_name_the_modules_function)
{
	static const char *const allocators[] = {
		"kmalloc", "kmalloc_const", "kmalloc_node", "kmemdup", "kstrdup", "own_cache",
	};

	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		allocate(ALLOC, allocators[i], 64, "kernel", 1);
		EXPECT_LINES(1, describe_last(ALLOC), "allocated at via_%s" OFFSET " \\[%s\\]",
			     allocators[i], ALLOC);
	}
}

/* A damaged object is never freed, so this uses the module that no one unloads. */
static void check_overrun(struct __test_metadata *_metadata, const char *allocator,
			  int size, const char *how, const char *report)
{
	char *log;
	int mark;

	start_empty(PEER);
	allocate(PEER, allocator, size, how, 1);
	mark = log_mark();
	EXPECT_EQ(1, count_owned(release(PEER), PEER));
	EXPECT_LINES(0, log_since(mark), "BUG");

	allocate(PEER, allocator, size, how, 1);
	mark = expect_begin();
	EXPECT_EQ(0, command(PEER, "OVERRUN"));
	EXPECT_EQ(0, command(PEER, "FREE"));
	log = expect_end(mark);
	EXPECT_LINES(1, log, "%s", report);
	EXPECT_LT(0, count_matches(log, "kmalloc-(rnd-[0-9]+-)?64@" PEER));
}

TEST_F(slub_debug, one_byte_past_the_object_is_caught)
{
	check_overrun(_metadata, "kmalloc_const", 64, "kernel", "Right Redzone overwritten");
}

TEST_F(slub_debug, one_byte_past_the_requested_size_is_caught)
{
	check_overrun(_metadata, "kmalloc", 60, "kernel", "kmalloc Redzone overwritten");
}

TEST_F(slub_debug, one_byte_past_a_helpers_copy_is_caught)
{
	check_overrun(_metadata, "kmemdup", 60, "kernel", "kmalloc Redzone overwritten");
}

/* kfence.sample_interval=1 */
FIXTURE(kfence) {};
FIXTURE_SETUP(kfence) { prepare(); }
FIXTURE_TEARDOWN(kfence) {}

TEST_F(kfence, a_sampled_object_has_its_owner)
{
	long objects = domain_memory(ALLOC, "slab_objects");

	allocate(ALLOC, "kmalloc", 60, "kfence", 1);
	allocate(ALLOC, "kmemdup", 60, "kfence", 1);
	allocate(ALLOC, "own_cache", 64, "kfence", 1);
	EXPECT_EQ(3, count_owned(held(ALLOC), ALLOC));
	EXPECT_EQ(objects + 3, domain_memory(ALLOC, "slab_objects"));
	must(ALLOC, "FREE");

	allocate(ALLOC, "core", 64, "kfence", 1);
	EXPECT_EQ(1, count_owned(held(ALLOC), CORE));
}

TEST_F(kfence, a_sampled_object_is_checked)
{
	check_overrun(_metadata, "kmalloc", 60, "kfence", "^BUG: KFENCE: memory corruption");
}

TEST_F(kfence, a_sampled_object_outlives_its_module)
{
	allocate(ALLOC, "kmalloc", 64, "kfence", 1);
	must(ALLOC, "GIVE");
	ASSERT_EQ(0, module_unload(ALLOC));
	expect_retired(_metadata, ALLOC, 1, 64);
	EXPECT_STREQ(ALLOC " intact\n", module_state(KEEPER));

	must(KEEPER, "FREE core");
	EXPECT_TRUE(is_forgotten(ALLOC));
}

static int count_wiped_on_reuse(void)
{
	allocate(ALLOC, "kmalloc", 256, "kernel", 8);
	must(ALLOC, "FREE");
	allocate(ALLOC, "kmalloc", 256, "kernel", 8);
	return count_contents(release(ALLOC), "zero");
}

/* init_on_free=1 */
FIXTURE(init_on_free) {};
FIXTURE_SETUP(init_on_free) { prepare(); }
FIXTURE_TEARDOWN(init_on_free) {}

TEST_F(init_on_free, freed_objects_are_wiped)
{
	EXPECT_EQ(8, count_wiped_on_reuse());
}

/* Default parameters, with MEMCG and HARDENED_USERCOPY. */
FIXTURE(defaults) {};
FIXTURE_SETUP(defaults) { prepare(); }
FIXTURE_TEARDOWN(defaults) {}

TEST_F(defaults, freed_objects_are_not_wiped)
{
	EXPECT_GT(8, count_wiped_on_reuse());
}

static long charged(void)
{
	return atol(read_text(CGROUP "memory.current"));
}

TEST_F(defaults, memcg_charges_accounted_objects_only)
{
	static const char *const allocators[] = { "kmalloc", "kmemdup" };
	long before;

	ASSERT_EQ(0, write_text(CGROUPS "cgroup.subtree_control", "+memory"));
	ASSERT_EQ(0, mkdir(CGROUP, 0700));
	ASSERT_EQ(0, write_text(CGROUP "cgroup.procs", "0"));
	before = charged();

	/* Charges are batched, hence the margins. */
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		allocate(ALLOC, allocators[i], 4096, "kernel", CHARGE / 4096);
		EXPECT_GT(before + CHARGE / 4, charged());
		must(ALLOC, "FREE");

		allocate(ALLOC, allocators[i], 4096, "account", CHARGE / 4096);
		EXPECT_LT(before + CHARGE * 3 / 4, charged());
		must(ALLOC, "FREE");
		EXPECT_GT(before + CHARGE / 4, charged());
	}

	EXPECT_EQ(0, write_text(CGROUPS "cgroup.procs", "0"));
	EXPECT_EQ(0, rmdir(CGROUP));
}

static void check_copy_refused(struct __test_metadata *_metadata, int length, const char *cache)
{
	struct outcome outcome = plant(control_path(ALLOC), format("COPY_OUT %d", length));

	EXPECT_EQ(SIGSEGV, outcome.signal);
	EXPECT_LINES(1, outcome.log, "^usercopy: .*exposure .* SLUB object '%s'", cache);
}

TEST_F(defaults, usercopy_allows_an_object_and_no_more)
{
	allocate(ALLOC, "kmalloc", 64, "kernel", 1);
	EXPECT_EQ(0, command(ALLOC, "COPY_OUT 64"));
	check_copy_refused(_metadata, 65, "kmalloc-(rnd-[0-9]+-)?64@" ALLOC);
}

TEST_F(defaults, usercopy_refuses_a_cache_with_no_user_window)
{
	allocate(ALLOC, "own_cache", 64, "kernel", 1);
	check_copy_refused(_metadata, 8, ALLOC "_own");
}

TEST_HARNESS_MAIN
