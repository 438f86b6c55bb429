// SPDX-License-Identifier: GPL-2.0
/* The kernel's check of where a code pointer came from, wherever its writer's entry lies. */

#include <kunit/test.h>

#include "attempt.h"
#include "caps/frame.h"
#include "caps/shadow.h"
#include "caps/sweep.h"
#include "log.h"

#define HOOKS		4
#define MADE_UP_SPACE	0x50UL

static const struct kisolate_gates may_call_nothing = {
	.callable = (const void *const[]){ NULL },
};

static void nothing(void)
{
}

static noinline void call_hook(void *slot)
{
	void (**hook)(void) = slot;

	(*hook)();
}

static void destroy(void *confinement)
{
	kisolate_confinement_destroy(confinement);
}

/* A bit for each hook whose call is stopped. */
static unsigned int stopped(struct kunit *test, void (**hooks)(void))
{
	struct kmsg_dump_iter window;
	unsigned int bits = 0;

	kisolate_test_log_begin(&window);
	for (int i = 0; i < HOOKS; i++)
		bits |= !kisolate_test_survives(test, call_hook, &hooks[i]) << i;
	kisolate_test_log_end(test, &window);
	return bits;
}

static void one_writable_byte_is_found(struct kunit *test)
{
	void (**hooks)(void) = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	struct kisolate_confinement *module;
	void *bytes = hooks, *twin;

	kisolate_test_require(test, KISOLATE_FEATURE_CAPS);
	KUNIT_ASSERT_NOT_NULL(test, hooks);
	module = kisolate_confinement_create(NULL, &may_call_nothing);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, module);
	KUNIT_ASSERT_EQ(test, 0, kunit_add_action_or_reset(test, destroy, module));
	for (int i = 0; i < HOOKS; i++)
		hooks[i] = nothing;

	/* In the first entry of the second granule. */
	KUNIT_ASSERT_TRUE(test, kisolate_give_write(&module->shared, bytes + 31, 1, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, BIT(3), stopped(test, hooks));

	/* In a spill. */
	KUNIT_ASSERT_TRUE(test, kisolate_give_write(&module->global, bytes + 16, 1, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, BIT(2) | BIT(3), stopped(test, hooks));

	/* With no block, in the bucket of a page whose same bytes can be written. */
	twin = (void *)(MADE_UP_SPACE << 56 | (u32)(unsigned long)hooks);
	KUNIT_ASSERT_TRUE(test, kisolate_give_write(&module->shared, twin, 16, GFP_KERNEL));
	kisolate_forget(hooks, PAGE_SIZE);
	kisolate_sweep_now();
	KUNIT_EXPECT_EQ(test, 0, stopped(test, hooks));

	/* In a block behind that page's. */
	KUNIT_ASSERT_TRUE(test, kisolate_give_write(&module->shared, bytes + 16, 1, GFP_KERNEL));
	KUNIT_EXPECT_PTR_NE(test, bytes, (void *)kisolate_head_block((unsigned long)hooks)->page);
	KUNIT_EXPECT_EQ(test, BIT(2), stopped(test, hooks));

	/* In a spill of that block. */
	KUNIT_ASSERT_TRUE(test, kisolate_give_write(&module->global, bytes + 31, 1, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, BIT(2) | BIT(3), stopped(test, hooks));
}

static struct kunit_case origin_cases[] = {
	KUNIT_CASE(one_writable_byte_is_found),
	{}
};

static struct kunit_suite origin_suite = {
	.name = "kisolate_caps_origin",
	.test_cases = origin_cases,
};

kunit_test_suite(origin_suite);
