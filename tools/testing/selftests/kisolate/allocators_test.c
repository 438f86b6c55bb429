// SPDX-License-Identifier: GPL-2.0
/*
 * Every allocator and helper: the right contents, in the right owner's slabs.
 * Run "-t labelled" with labelled slabs, and "-t shared" without them.
 */
#include "slab.h"

#define SIZE		64
#define LARGE_SIZE	20000
#define ROUNDS		8

#define ANY	NULL
#define ZERO	"zero"
#define COPY	"copy"

#define FIXED_SIZE	1
#define SLEEPS		2
/* SLAB_BUCKETS or HARDENED_USERCOPY keeps it out of the kmalloc caches anyway. */
#define APART		4

FIXTURE(allocator) {};

FIXTURE_VARIANT(allocator) {
	const char *name;
	const char *contents;
	int traits;
};

FIXTURE_VARIANT_ADD(allocator, kmalloc) { "kmalloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kmalloc_const) { "kmalloc_const", ANY, FIXED_SIZE };
FIXTURE_VARIANT_ADD(allocator, kmalloc_const_flags) { "kmalloc_const_flags", ANY, FIXED_SIZE };
FIXTURE_VARIANT_ADD(allocator, kmalloc_node) { "kmalloc_node", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kmalloc_node_const) { "kmalloc_node_const", ANY, FIXED_SIZE };
FIXTURE_VARIANT_ADD(allocator, kmalloc_track_caller) { "kmalloc_track_caller", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kmalloc_array) { "kmalloc_array", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kzalloc) { "kzalloc", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, kzalloc_const) { "kzalloc_const", ZERO, FIXED_SIZE };
FIXTURE_VARIANT_ADD(allocator, kcalloc) { "kcalloc", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, krealloc_null) { "krealloc_null", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, krealloc_grow) { "krealloc_grow", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kvmalloc) { "kvmalloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kvzalloc) { "kvzalloc", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, kvrealloc_null) { "kvrealloc_null", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kvrealloc_grow) { "kvrealloc_grow", COPY, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, kmemdup) { "kmemdup", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kmemdup_array) { "kmemdup_array", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kmemdup_nul) { "kmemdup_nul", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kvmemdup) { "kvmemdup", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kstrdup) { "kstrdup", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kstrdup_const) { "kstrdup_const", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kstrndup) { "kstrndup", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kstrdup_and_replace) { "kstrdup_and_replace", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kstrdup_quotable) { "kstrdup_quotable", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kstrdup_quotable_cmdline) {
	"kstrdup_quotable_cmdline", ANY, FIXED_SIZE | SLEEPS
};

FIXTURE_VARIANT_ADD(allocator, kstrdup_quotable_file) {
	"kstrdup_quotable_file", ANY, FIXED_SIZE | SLEEPS
};

FIXTURE_VARIANT_ADD(allocator, match_strdup) { "match_strdup", COPY, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, argv_split) { "argv_split", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kasprintf_strarray) { "kasprintf_strarray", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, kasprintf) { "kasprintf", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kvasprintf) { "kvasprintf", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, kvasprintf_const) { "kvasprintf_const", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, memdup_user) { "memdup_user", COPY, SLEEPS | APART };
FIXTURE_VARIANT_ADD(allocator, memdup_user_nul) { "memdup_user_nul", COPY, SLEEPS | APART };
FIXTURE_VARIANT_ADD(allocator, vmemdup_user) { "vmemdup_user", COPY, SLEEPS | APART };
FIXTURE_VARIANT_ADD(allocator, strndup_user) { "strndup_user", COPY, SLEEPS | APART };
FIXTURE_VARIANT_ADD(allocator, bitmap_alloc) { "bitmap_alloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, bitmap_zalloc) { "bitmap_zalloc", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, bitmap_alloc_node) { "bitmap_alloc_node", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, bitmap_zalloc_node) { "bitmap_zalloc_node", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kmalloc) { "devm_kmalloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kzalloc) { "devm_kzalloc", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_krealloc) { "devm_krealloc", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kmemdup) { "devm_kmemdup", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kstrdup) { "devm_kstrdup", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kstrdup_const) { "devm_kstrdup_const", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kasprintf) { "devm_kasprintf", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_kvasprintf) { "devm_kvasprintf", COPY, 0 };
FIXTURE_VARIANT_ADD(allocator, devm_bitmap_alloc) { "devm_bitmap_alloc", ANY, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, devm_bitmap_zalloc) { "devm_bitmap_zalloc", ZERO, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, devres_alloc) { "devres_alloc", ZERO, 0 };
FIXTURE_VARIANT_ADD(allocator, kfifo_alloc) { "kfifo_alloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, sg_alloc_table) { "sg_alloc_table", ANY, FIXED_SIZE };
FIXTURE_VARIANT_ADD(allocator, mempool_kmalloc) { "mempool_kmalloc", ANY, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, mempool_reserve) { "mempool_reserve", ANY, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, mempool_kvmalloc) { "mempool_kvmalloc", ANY, SLEEPS };
FIXTURE_VARIANT_ADD(allocator, mempool_init) { "mempool_init", ANY, SLEEPS };
/* These two need NET. */
FIXTURE_VARIANT_ADD(allocator, sock_kmalloc) { "sock_kmalloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, proto_cache) { "proto_cache", ANY, FIXED_SIZE | APART };
FIXTURE_VARIANT_ADD(allocator, own_cache) { "own_cache", ANY, FIXED_SIZE | APART };
FIXTURE_VARIANT_ADD(allocator, tail_kmalloc) { "tail_kmalloc", ANY, 0 };
FIXTURE_VARIANT_ADD(allocator, tail_kmalloc_const) { "tail_kmalloc_const", ANY, FIXED_SIZE };
FIXTURE_VARIANT_ADD(allocator, tail_kmemdup) { "tail_kmemdup", COPY, 0 };

FIXTURE_SETUP(allocator)
{
	/* On one CPU, owners that share a cache take turns in the same slab. */
	pin_to_cpu(0);
	start_empty(ALLOC);
	start_empty(PEER);
}

FIXTURE_TEARDOWN(allocator)
{
	must(ALLOC, "FREE");
	must(PEER, "FREE");
}

struct neighbours {
	struct objects *own, *peer, *core;
};

static struct neighbours allocate_in_turns(const char *allocator)
{
	/* A helper may add a header, or choose the size itself. */
	static const int core_sizes[] = { 32, 64, 96, 128, 192, 256 };
	struct neighbours result = { .core = calloc(1, sizeof(*result.core)) };
	struct objects *mixed;

	for (int round = 0; round < ROUNDS; round++) {
		allocate(ALLOC, allocator, SIZE, "kernel", 1);
		allocate(PEER, allocator, SIZE, "kernel", 1);
		for (size_t i = 0; i < ARRAY_SIZE(core_sizes); i++)
			allocate(PEER, "core", core_sizes[i], "kernel", 1);
	}
	result.own = release(ALLOC);
	mixed = release(PEER);

	result.peer = calloc(1, sizeof(*result.peer));
	for (int i = 0; i < mixed->count; i++) {
		struct objects *set = i % (1 + ARRAY_SIZE(core_sizes)) ? result.core : result.peer;

		set->at[set->count++] = mixed->at[i];
	}
	return result;
}

static void expect_objects(struct __test_metadata *_metadata, const struct objects *objects,
			   int count, const char *owner, const char *contents)
{
	EXPECT_EQ(count, objects->count);
	EXPECT_EQ(count, count_owned(objects, owner))
		TH_LOG("the first belongs to %s", objects->at[0].owner);
	if (contents)
		EXPECT_EQ(count, count_contents(objects, contents));
}

static void check_way(struct __test_metadata *_metadata,
		      const struct _fixture_variant_allocator *variant,
		      const char *owner, int size, const char *how)
{
	/* The second time round, the memory is dirty. */
	for (int i = 0; i < 2; i++) {
		allocate(ALLOC, variant->name, size, how, 2);
		expect_objects(_metadata, release(ALLOC), 2, owner, variant->contents);
	}
}

static void check_ways(struct __test_metadata *_metadata,
		       const struct _fixture_variant_allocator *variant, const char *owner)
{
	check_way(_metadata, variant, owner, SIZE, "account");
	if (!(variant->traits & SLEEPS))
		check_way(_metadata, variant, owner, SIZE, "atomic");
	if (variant->traits & FIXED_SIZE)
		return;
	check_way(_metadata, variant, owner, 1000, "reclaimable");
	check_way(_metadata, variant, owner, LARGE_SIZE, "kernel");
}

TEST_F(allocator, labelled)
{
	struct neighbours objects = allocate_in_turns(variant->name);

	expect_objects(_metadata, objects.own, ROUNDS, ALLOC, variant->contents);
	expect_objects(_metadata, objects.peer, ROUNDS, PEER, variant->contents);
	EXPECT_EQ(objects.core->count, count_owned(objects.core, CORE));

	EXPECT_EQ(0, count_shared_slabs(objects.own, objects.peer));
	EXPECT_EQ(0, count_shared_slabs(objects.own, objects.core));
	EXPECT_EQ(0, count_shared_slabs(objects.peer, objects.core));

	check_ways(_metadata, variant, ALLOC);
}

TEST_F(allocator, shared)
{
	struct neighbours objects = allocate_in_turns(variant->name);

	expect_objects(_metadata, objects.own, ROUNDS, CORE, variant->contents);
	expect_objects(_metadata, objects.peer, ROUNDS, CORE, variant->contents);
	if (!has_random_caches()) {
		EXPECT_LT(0, count_shared_slabs(objects.own, objects.peer));
		if (!(variant->traits & APART))
			EXPECT_LT(0, count_shared_slabs(objects.own, objects.core));
	}

	check_ways(_metadata, variant, CORE);
}

TEST_HARNESS_MAIN
