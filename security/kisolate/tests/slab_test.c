// SPDX-License-Identifier: GPL-2.0
/* An owner's caches, with an owner that belongs to no module. */

#include <kisolate/slab.h>
#include <kisolate/slub.h>
#include <kunit/test.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "core/features.h"
#include "pks/keys.h"
#include "slab/owner.h"

#define NAME "kunit_owner"

static int slab_init(struct kunit *test)
{
	test->priv = kisolate_owner_create(NAME, KISOLATE_KEY_CORE);
	return test->priv ? 0 : -ENOMEM;
}

static void wait_for_caches(struct kisolate_owner *owner)
{
	irq_work_sync(&owner->kick);
	flush_work(&owner->fill);
}

/* Returns whether no cache is left. */
static bool reap(struct kisolate_owner *owner)
{
	wait_for_caches(owner);
	kisolate_caches_mark_drained(owner);
	return kisolate_caches_destroy_drained(owner);
}

static void slab_exit(struct kunit *test)
{
	struct kisolate_owner *owner = test->priv;

	if (!owner)
		return;
	if (reap(owner) && !atomic_long_read(&owner->page_bytes))
		kisolate_owner_destroy(owner);
	else
		KUNIT_FAIL(test, "the owner still has memory");
}

/* One call site, so that RANDOM_KMALLOC_CACHES keeps to one row. */
static void *allocate(struct kunit *test, size_t size, gfp_t flags)
{
	const bool atomic = !gfpflags_allow_blocking(flags);
	/* With PREEMPT_RT nothing may allocate while interrupts are off. */
	const bool masked = atomic && !IS_ENABLED(CONFIG_PREEMPT_RT);
	void *object;

	/* Or the worker could make the missing cache in the middle of the call. */
	if (atomic)
		mutex_lock(&slab_mutex);
	if (masked)
		local_irq_disable();
	object = kisolate_alloc(test->priv, size, flags, NUMA_NO_NODE, (unsigned long)allocate);
	if (masked)
		local_irq_enable();
	if (atomic)
		mutex_unlock(&slab_mutex);

	KUNIT_ASSERT_NOT_NULL(test, object);
	KUNIT_EXPECT_STREQ(test, kisolate_slab_owner(object) ?: "the core", NAME);
	return object;
}

/* The size class that serves a request, or 0 for whole pages. */
static size_t class_for(struct kunit *test, size_t size, gfp_t flags)
{
	void *object = allocate(test, size, flags);
	struct slab *slab = virt_to_slab(object);
	const size_t class = slab ? slab->slab_cache->object_size : 0;

	KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)object, size & -size));
	KUNIT_EXPECT_GE(test, ksize(object), size);
	kfree(object);
	return class;
}

static void every_size_gets_the_cores_class(struct kunit *test)
{
	for (size_t size = 1; size <= KMALLOC_MAX_CACHE_SIZE; size++)
		KUNIT_ASSERT_EQ(test, class_for(test, size, GFP_KERNEL),
				kmalloc_size_roundup(size));
}

static void sizes_beyond_the_classes(struct kunit *test)
{
	struct kisolate_owner *owner = test->priv;
	void *object = allocate(test, KMALLOC_MAX_CACHE_SIZE + 1, GFP_KERNEL);

	KUNIT_EXPECT_EQ(test, atomic_long_read(&owner->page_bytes), 2 * KMALLOC_MAX_CACHE_SIZE);
	kfree(object);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&owner->page_bytes), 0);

	KUNIT_EXPECT_PTR_EQ(test, kisolate_alloc(owner, 0, GFP_KERNEL, NUMA_NO_NODE, 0),
			    ZERO_SIZE_PTR);
	KUNIT_EXPECT_NULL(test, kisolate_alloc(owner, KMALLOC_MAX_SIZE + 1,
					       GFP_KERNEL | __GFP_NOWARN, NUMA_NO_NODE, 0));
}

static void atomic_takes_pages_until_the_cache_exists(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, class_for(test, 64, GFP_ATOMIC), 0);
	wait_for_caches(test->priv);
	KUNIT_EXPECT_EQ(test, class_for(test, 64, GFP_ATOMIC), 64);
}

static void atomic_borrows_only_an_aligned_larger_class(struct kunit *test)
{
	class_for(test, 32, GFP_KERNEL);
	class_for(test, 96, GFP_KERNEL);
	class_for(test, 192, GFP_KERNEL);
	class_for(test, 256, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, class_for(test, 64, GFP_ATOMIC), 256);
}

static void ignore_kick(struct irq_work *kick)
{
}

/* Making a cache can enter reclaim, which these callers forbid. */
static void restricted_contexts_wait_for_no_cache(struct kunit *test)
{
	struct kisolate_owner *owner = test->priv;
	unsigned int saved;

	/* With the background route cut, only a caller that waits gets a cache. */
	init_irq_work(&owner->kick, ignore_kick);
	KUNIT_EXPECT_EQ(test, class_for(test, 8, GFP_NOFS), 0);
	KUNIT_EXPECT_EQ(test, class_for(test, 16, GFP_NOIO), 0);

	saved = memalloc_nofs_save();
	KUNIT_EXPECT_EQ(test, class_for(test, 32, GFP_KERNEL), 0);
	memalloc_nofs_restore(saved);
}

static void only_empty_caches_are_destroyed(struct kunit *test)
{
	struct kisolate_memory memory = {};
	void *object = allocate(test, 64, GFP_KERNEL);

	class_for(test, 128, GFP_KERNEL);
	KUNIT_EXPECT_FALSE(test, reap(test->priv));
	kisolate_caches_count(test->priv, &memory);
	KUNIT_EXPECT_EQ(test, memory.caches, 1);
	KUNIT_EXPECT_EQ(test, memory.slab_objects, 1);

	kfree(object);
	KUNIT_EXPECT_TRUE(test, reap(test->priv));
}

/* Such as a page fault's allocations, in the middle of a module's memdup_user(). */
static void a_lender_gets_only_marked_allocations(struct kunit *test)
{
	struct kisolate_lender lender = { .owner = test->priv };
	char *marked, *unmarked, *afterwards;

	current->kisolate_lender = &lender;
	marked = kstrdup(NAME, GFP_KERNEL | __GFP_KISOLATE_CALLER);
	unmarked = kstrdup(NAME, GFP_KERNEL);
	current->kisolate_lender = NULL;
	afterwards = kstrdup(NAME, GFP_KERNEL | __GFP_KISOLATE_CALLER);

	KUNIT_ASSERT_TRUE(test, marked && unmarked && afterwards);
	KUNIT_EXPECT_STREQ(test, kisolate_slab_owner(marked) ?: "the core", NAME);
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(unmarked));
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(afterwards));
	kfree(marked);
	kfree(unmarked);
	kfree(afterwards);
}

static void other_memory_has_no_owner(struct kunit *test)
{
	struct page *page = alloc_page(GFP_KERNEL);
	void *area = vmalloc(PAGE_SIZE);

	KUNIT_ASSERT_TRUE(test, page && area);
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(NULL));
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(ZERO_SIZE_PTR));
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(area));
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(&page));
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(kunit_kmalloc(test, 64, GFP_KERNEL)));
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(kunit_kmalloc(test, SZ_64K, GFP_KERNEL)));

	/* A driver's private data is no label, even if it points to an owner. */
	set_page_private(page, (unsigned long)test->priv);
	page->index = 0;
	KUNIT_EXPECT_NULL(test, kisolate_slab_owner(page_address(page)));
	set_page_private(page, 0);

	__free_page(page);
	vfree(area);
}

static struct kunit_case slab_cases[] = {
	KUNIT_CASE(every_size_gets_the_cores_class),
	KUNIT_CASE(sizes_beyond_the_classes),
	KUNIT_CASE(atomic_takes_pages_until_the_cache_exists),
	KUNIT_CASE(atomic_borrows_only_an_aligned_larger_class),
	KUNIT_CASE(restricted_contexts_wait_for_no_cache),
	KUNIT_CASE(only_empty_caches_are_destroyed),
	KUNIT_CASE(a_lender_gets_only_marked_allocations),
	KUNIT_CASE(other_memory_has_no_owner),
	{}
};

static struct kunit_suite slab_suite = {
	.name = "kisolate_slab",
	.init = slab_init,
	.exit = slab_exit,
	.test_cases = slab_cases,
};

kunit_test_suite(slab_suite);
