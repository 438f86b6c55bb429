// SPDX-License-Identifier: GPL-2.0
/* Which cache an object comes from, and what kmalloc() promises about it. */
#include "slab.h"

/* RANDOM_KMALLOC_CACHES has several copies of each ordinary cache. */
#define ORDINARY	"kmalloc-(rnd-[0-9]+-)?"
#define KIB		1024

static const int sizes[] = {
	8, 16, 24, 32, 64, 96, 128, 160, 192, 256, 384, 512,
	KIB, 2 * KIB, 3 * KIB, 4 * KIB, 8 * KIB, 12 * KIB, 16 * KIB,
};

FIXTURE(placement) {};

FIXTURE_SETUP(placement)
{
	pin_to_cpu(0);
	start_fresh(ALLOC);
}

FIXTURE_TEARDOWN(placement)
{
	must(ALLOC, "FREE");
}

static void expect_cache(struct __test_metadata *_metadata, const char *allocator,
			 int size, const char *how, const char *cache)
{
	allocate(ALLOC, allocator, size, how, 1);
	EXPECT_LINES(1, describe_last(ALLOC), " slab %s ", cache);
}

TEST_F(placement, caches_are_made_on_demand)
{
	const char *cache = "^" ORDINARY "2k@" ALLOC " ";

	EXPECT_LINES(0, read_text("/proc/slabinfo"), "%s", cache);
	expect_cache(_metadata, "kmalloc", 1500, "kernel", ORDINARY "2k@" ALLOC);
	EXPECT_LINES(1, read_text("/proc/slabinfo"), "%s", cache);
}

TEST_F(placement, reclaimable_objects_have_their_own_caches)
{
	expect_cache(_metadata, "kmalloc", 64, "reclaimable", "kmalloc-rcl-64@" ALLOC);
	expect_cache(_metadata, "kmalloc_const", 64, "reclaimable", "kmalloc-rcl-64@" ALLOC);
}

/* Needs MEMCG. */
TEST_F(placement, accounted_objects_have_their_own_caches)
{
	expect_cache(_metadata, "kmalloc", 64, "account", "kmalloc-cg-64@" ALLOC);
	expect_cache(_metadata, "kmalloc_const", 64, "account", "kmalloc-cg-64@" ALLOC);
}

/* Needs ZONE_DMA. */
TEST_F(placement, dma_objects_are_in_the_dma_zone)
{
	const unsigned long frames = 16 * KIB * KIB / getpagesize();
	struct objects *objects;

	allocate(ALLOC, "kmalloc", 64, "dma", 1);
	allocate(ALLOC, "kmalloc_const", 64, "dma", 1);
	allocate(ALLOC, "kmemdup", 64, "dma", 1);
	objects = held(ALLOC);
	EXPECT_EQ(3, count_owned(objects, ALLOC));
	for (int i = 0; i < objects->count; i++)
		EXPECT_GT(frames, objects->at[i].slab);
}

/* Needs RANDOM_KMALLOC_CACHES. All eight agree once in 16^7 boots. */
TEST_F(placement, call_sites_are_spread_over_random_caches)
{
	static const char *const sites[] = {
		"kmalloc", "kmalloc_node", "kmalloc_array", "kzalloc", "kcalloc",
		"kmalloc_const", "kmalloc_const_flags", "kzalloc_const",
	};

	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		allocate(ALLOC, sites[i], 64, "kernel", 1);
	EXPECT_EQ(ARRAY_SIZE(sites), count_owned(held(ALLOC), ALLOC));
	EXPECT_LT(1, count_matches(read_text("/proc/slabinfo"), "^" ORDINARY "64@" ALLOC " "));
}

TEST_F(placement, an_own_cache_is_not_merged)
{
	expect_cache(_metadata, "own_cache", 64, "kernel", ALLOC "_own");
	EXPECT_LINES(1, read_text("/proc/slabinfo"), "^" ALLOC "_own ");
}

/* Needs SLAB_BUCKETS, as does the next. */
TEST_F(placement, own_buckets_are_used_and_owned)
{
	expect_cache(_metadata, "own_buckets", 64, "kernel", ALLOC "_buckets-64");
	EXPECT_EQ(1, count_owned(held(ALLOC), ALLOC));
}

TEST_F(placement, user_data_stays_apart_from_ordinary_objects)
{
	struct objects *objects;

	allocate(ALLOC, "kmalloc", 64, "kernel", 1);
	allocate(ALLOC, "memdup_user", 64, "kernel", 1);
	allocate(ALLOC, "vmemdup_user", 64, "kernel", 1);
	allocate(ALLOC, "kmalloc", 64, "kernel", 1);
	objects = held(ALLOC);
	ASSERT_EQ(objects->at[0].slab, objects->at[3].slab);
	EXPECT_NE(objects->at[0].slab, objects->at[1].slab);
	EXPECT_NE(objects->at[0].slab, objects->at[2].slab);
}

TEST_F(placement, large_objects_are_owned)
{
	allocate(ALLOC, "kmalloc_const_large", 20000, "kernel", 1);
	allocate(ALLOC, "kmalloc_node_const_large", 20000, "kernel", 1);
	allocate(ALLOC, "kmalloc", 8 * KIB + 4, "atomic", 1);
	allocate(ALLOC, "kmalloc", KIB * KIB, "account", 1);
	EXPECT_EQ(4, count_owned(held(ALLOC), ALLOC));
}

TEST_F(placement, kvmalloc_still_falls_back_to_vmalloc)
{
	allocate(ALLOC, "kvmemdup", 5 * KIB * KIB, "kernel", 1);
	EXPECT_EQ(1, count_contents(held(ALLOC), "copy"));
}

/* kmalloc() aligns to the largest power of two that divides the size. */
static void check_sizes(struct __test_metadata *_metadata, int first, int step,
			const char *how)
{
	for (size_t i = first; i < ARRAY_SIZE(sizes); i += step) {
		struct objects *objects;

		allocate(ALLOC, "kzalloc", sizes[i], how, 5);
		objects = release(ALLOC);
		EXPECT_EQ(5, count_owned(objects, ALLOC)) TH_LOG("size %d", sizes[i]);
		EXPECT_EQ(5, count_contents(objects, "zero")) TH_LOG("size %d", sizes[i]);
		for (int j = 0; j < objects->count; j++) {
			EXPECT_EQ(0, objects->at[j].address % (sizes[i] & -sizes[i]))
				TH_LOG("size %d", sizes[i]);
		}
	}
}

TEST_F(placement, every_size_is_aligned)
{
	check_sizes(_metadata, 0, 1, "kernel");
}

/* Going up, no larger cache exists yet; going down, one may. */
TEST_F(placement, atomic_with_no_cache_at_all)
{
	check_sizes(_metadata, 0, 1, "atomic");
}

TEST_F(placement, atomic_with_only_larger_caches)
{
	check_sizes(_metadata, ARRAY_SIZE(sizes) - 1, -1, "atomic");
}

/* These classes are larger than 64 and 128 bytes, but less aligned. */
TEST_F(placement, atomic_does_not_borrow_a_misaligned_cache)
{
	allocate(ALLOC, "kzalloc", 96, "kernel", 1);
	allocate(ALLOC, "kzalloc", 192, "kernel", 1);
	must(ALLOC, "FREE");
	check_sizes(_metadata, 0, 1, "atomic");
}

TEST_F(placement, atomic_never_borrows_from_another_owner)
{
	start_empty(PEER);
	allocate(PEER, "kmalloc", 64, "kernel", 4);
	allocate(PEER, "core", 64, "kernel", 4);
	allocate(ALLOC, "kmalloc", 64, "atomic", 4);
	allocate(ALLOC, "kmalloc_const", 64, "atomic", 4);
	allocate(ALLOC, "kmemdup", 64, "atomic", 4);

	EXPECT_EQ(12, count_owned(held(ALLOC), ALLOC));
	EXPECT_EQ(0, count_shared_slabs(held(ALLOC), release(PEER)));
}

static bool atomic_gets_its_own_class(const char *module)
{
	allocate(module, "kmalloc", 2048, "atomic", 1);
	must(module, "FREE");
	return count_matches(read_text("/proc/slabinfo"), format("^" ORDINARY "2k@%s ", module));
}

/* Or a driver that allocates only in interrupts pays a page an object for ever. */
TEST_F(placement, atomic_demand_creates_the_cache_later)
{
	EXPECT_TRUE(eventually(atomic_gets_its_own_class, ALLOC));
}

TEST_HARNESS_MAIN
