// SPDX-License-Identifier: GPL-2.0
/*
 * The capability store, against a plain table of who holds what. The store never
 * touches the memory that it speaks of, so these addresses are made up.
 */

#include <kunit/test.h>
#include <linux/moduleparam.h>
#include <linux/prandom.h>

#include "attempt.h"
#include "caps/extent.h"
#include "caps/frame.h"
#include "caps/shadow.h"
#include "caps/sweep.h"
#include "log.h"

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of the model test");

#define STEPS		20000
#define MADE_UP_SPACE	0x50

/* Each region crosses from one page to the next, and the two share their buckets. */
#define REGIONS		2
#define REGION_SIZE	384
#define REGION_STRIDE	(KISOLATE_BUCKETS * PAGE_SIZE)

enum { SHARED, GLOBAL, FIRST, SECOND, STRANGER, HOLDERS };

static const enum kisolate_ref types[] = {
	KISOLATE_REF_kmalloc, KISOLATE_REF_vmalloc, KISOLATE_REF_call,
};

struct model {
	struct kisolate_confinement *module, *other_module;
	struct kisolate_principal *holders[HOLDERS];
	/* A bit for each holder. */
	u8 writers[REGIONS][REGION_SIZE];
	u8 refs[ARRAY_SIZE(types)][REGIONS][REGION_SIZE];
};

struct step {
	unsigned int holder, type, region, offset, size;
};

static void *address_of(const struct step *step)
{
	return kisolate_in_space(MADE_UP_SPACE, step->region * REGION_STRIDE + PAGE_SIZE -
				 REGION_SIZE / 2 + step->offset);
}

static unsigned long key_of(const struct step *step)
{
	return (unsigned long)address_of(step);
}

/* Whose capabilities a holder may use. */
static u8 usable_by(unsigned int holder)
{
	if (holder == STRANGER)
		return BIT(STRANGER);
	return holder == GLOBAL ? BIT(STRANGER) - 1 : BIT(holder) | BIT(SHARED);
}

static struct kisolate_principal *new_instance(struct kunit *test, struct model *model)
{
	struct kisolate_principal *instance =
		kisolate_instance_create(&model->module->shared, model, "test");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, instance);
	return instance;
}

static void destroy(void *confinement)
{
	kisolate_confinement_destroy(confinement);
}

static struct kisolate_confinement *new_module(struct kunit *test)
{
	struct kisolate_confinement *module = kisolate_confinement_create(NULL, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, module);
	KUNIT_ASSERT_EQ(test, 0, kunit_add_action_or_reset(test, destroy, module));
	return module;
}

static int store_init(struct kunit *test)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);

	kisolate_test_require(test, KISOLATE_FEATURE_CAPS);
	KUNIT_ASSERT_NOT_NULL(test, model);
	model->module = new_module(test);
	model->other_module = new_module(test);
	model->holders[SHARED] = &model->module->shared;
	model->holders[GLOBAL] = &model->module->global;
	model->holders[FIRST] = new_instance(test, model);
	model->holders[SECOND] = new_instance(test, model);
	model->holders[STRANGER] = &model->other_module->shared;
	test->priv = model;
	return 0;
}

/* Half of the ranges begin on a granule, and most are short. */
static struct step random_step(struct rnd_state *random)
{
	struct step step = {
		.holder = prandom_u32_state(random) % HOLDERS,
		.type = prandom_u32_state(random) % ARRAY_SIZE(types),
		.region = prandom_u32_state(random) % REGIONS,
		.offset = prandom_u32_state(random) % REGION_SIZE,
	};
	const unsigned int limit = prandom_u32_state(random) % 4 ? 24 : REGION_SIZE;

	if (prandom_u32_state(random) % 2)
		step.offset = round_down(step.offset, KISOLATE_GRANULE);
	step.size = 1 + prandom_u32_state(random) % min(limit, REGION_SIZE - step.offset);
	return step;
}

static void model_forget(struct model *model, const struct step *step)
{
	memset(&model->writers[step->region][step->offset], 0, step->size);
	for (int type = 0; type < ARRAY_SIZE(types); type++)
		memset(&model->refs[type][step->region][step->offset], 0, step->size);
}

static void change(struct kunit *test, const struct step *step, unsigned int operation)
{
	struct model *model = test->priv;
	const struct kisolate_principal *holder = model->holders[step->holder];
	const enum kisolate_ref type = types[step->type];
	u8 *writers = &model->writers[step->region][step->offset];
	u8 *ref = &model->refs[step->type][step->region][step->offset];
	const bool has_ref = *ref & usable_by(step->holder);

	switch (operation % 8) {
	case 0:
	case 1:
		KUNIT_ASSERT_TRUE(test, kisolate_give_write(holder, address_of(step), step->size,
							    GFP_KERNEL));
		for (unsigned int i = 0; i < step->size; i++)
			writers[i] |= BIT(step->holder);
		break;
	case 2:
		KUNIT_ASSERT_TRUE(test, kisolate_give_object(holder, address_of(step), step->size,
							     type, GFP_KERNEL));
		model_forget(model, step);
		memset(writers, BIT(step->holder), step->size);
		*ref = BIT(step->holder);
		break;
	case 3:
		kisolate_revoke_write(address_of(step), step->size);
		memset(writers, 0, step->size);
		break;
	case 4:
		kisolate_forget(address_of(step), step->size);
		model_forget(model, step);
		break;
	case 5:
		KUNIT_ASSERT_TRUE(test, kisolate_give_ref(holder, type, key_of(step)));
		*ref |= BIT(step->holder);
		break;
	case 6:
		KUNIT_ASSERT_EQ(test, has_ref, kisolate_take_ref(holder, type, key_of(step)));
		*ref = has_ref ? 0 : *ref;
		break;
	case 7:
		kisolate_drop_ref(holder, type, key_of(step));
		*ref &= ~BIT(step->holder);
	}
}

/* Returns a bit for each sort of capability that the holder has. */
static unsigned int compare(struct kunit *test, const struct step *step, int number)
{
	const struct model *model = test->priv;
	const struct kisolate_principal *holder = model->holders[step->holder];
	const u8 refs = model->refs[step->type][step->region][step->offset];
	const bool has_ref = refs & usable_by(step->holder);
	bool has_write = true, is_written = false;

	for (unsigned int i = 0; i < step->size; i++) {
		const u8 writers = model->writers[step->region][step->offset + i];

		has_write &= !!(writers & usable_by(step->holder));
		is_written |= writers;
	}

	if (has_write != kisolate_has_write(holder, address_of(step), step->size) ||
	    is_written != !!kisolate_find_writer(address_of(step), step->size) ||
	    has_ref != kisolate_has_ref(holder, types[step->type], key_of(step)) ||
	    !!(refs & usable_by(GLOBAL)) !=
	    !!kisolate_ref_holder(&model->module->shared, types[step->type], key_of(step)))
		KUNIT_FAIL_AND_ABORT(test, "seed %u, step %d: holder %u, %u bytes at %u", seed,
				     number, step->holder, step->size, step->offset);
	return has_write | has_ref << 1;
}

static void the_store_agrees_with_the_model(struct kunit *test)
{
	unsigned int answers[4] = {};
	struct rnd_state random;

	prandom_seed_state(&random, seed);
	for (int number = 0; number < STEPS; number++) {
		struct step step = random_step(&random);

		change(test, &step, prandom_u32_state(&random));
		answers[compare(test, &step, number)]++;
		step.holder = prandom_u32_state(&random) % HOLDERS;
		answers[compare(test, &step, number)]++;
		step = random_step(&random);
		answers[compare(test, &step, number)]++;
		if (number % (STEPS / 4) == 0)
			kisolate_sweep_now();
	}

	/* Or the two would have agreed on too little. */
	for (int i = 0; i < ARRAY_SIZE(answers); i++)
		KUNIT_EXPECT_GT(test, answers[i], STEPS / 100);
}

/* The model's pages soon have spills, which keep the store from its short ways. */
static void an_object_in_a_plain_page_is_exact(struct kunit *test)
{
	struct model *model = test->priv;
	const struct kisolate_principal *first = model->holders[FIRST];
	void *start = address_of(&(struct step){ .offset = KISOLATE_GRANULE });
	const unsigned long key = (unsigned long)start;

	for (size_t size = 1; size <= 5 * KISOLATE_GRANULE; size++) {
		KUNIT_ASSERT_TRUE(test, kisolate_give_object(first, start, size,
							     KISOLATE_REF_kmalloc, GFP_KERNEL));
		KUNIT_EXPECT_TRUE(test, kisolate_has_ref(first, KISOLATE_REF_kmalloc, key));
		KUNIT_EXPECT_FALSE(test, kisolate_has_write(model->holders[SECOND], start, size));
		KUNIT_EXPECT_FALSE(test, kisolate_has_write(first, start - 1, size));
		for (void *end = start + size, *at = start; at < end; at++) {
			KUNIT_EXPECT_TRUE(test, kisolate_has_write(first, at, end - at));
			KUNIT_EXPECT_FALSE(test, kisolate_has_write(first, at, end - at + 1));
		}
		kisolate_forget(start, round_up(size, KISOLATE_GRANULE));
		KUNIT_EXPECT_EQ(test, 0, kisolate_find_writer(start, size));
	}
}

struct store {
	u32 writer;
	void *address;
};

/* With no frame, check.c refuses everything, so what passes was settled in thunk.S. */
static void check_word(void *pointer)
{
	const struct store *store = pointer;

	kisolate_set_writer(store->writer);
	asm volatile("pushq %1; pushq $8; call __kisolate_check_store; addq $16, %%rsp"
		     : ASM_CALL_CONSTRAINT : "r"(store->address) : "memory");
	kisolate_set_writer(KISOLATE_NO_WRITER);
}

/* The last page has no block. Each of the others gives another word. */
static void pages_that_share_a_bucket_are_kept_apart(struct kunit *test)
{
	const struct kisolate_principal *first = ((struct model *)test->priv)->holders[FIRST];
	void *start = kisolate_in_space(MADE_UP_SPACE, 2 * PAGE_SIZE);
	const int pages = 4;
	struct kmsg_dump_iter window;

	for (int page = 0; page < pages - 1; page++) {
		void *word = start + page * REGION_STRIDE + page % 2 * 8;

		KUNIT_ASSERT_TRUE(test, kisolate_give_write(first, word, 8, GFP_KERNEL));
	}
	KUNIT_EXPECT_PTR_EQ(test, kisolate_find_block((unsigned long)start + REGION_STRIDE),
			    kisolate_find_block((unsigned long)start)->next);

	kisolate_test_log_begin(&window);
	for (int i = 0; i < 2 * pages; i++) {
		const int page = i / 2, word = i % 2;
		struct store store = { first->writer, start + page * REGION_STRIDE + word * 8 };

		KUNIT_EXPECT_EQ_MSG(test, page < pages - 1 && word == page % 2,
				    kisolate_test_survives(test, check_word, &store),
				    "page %d, word %d", page, word);
	}
	kisolate_test_log_end(test, &window);
}

static void a_range_that_wraps_is_nobodys(struct kunit *test)
{
	struct model *model = test->priv;
	void *start = address_of(&(struct step){});

	KUNIT_ASSERT_TRUE(test, kisolate_give_write(model->holders[FIRST], start, 8, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, kisolate_has_write(model->holders[FIRST], start, 8));
	KUNIT_EXPECT_FALSE(test, kisolate_has_write(model->holders[FIRST], start, SIZE_MAX));
}

/* In the second round another's entry has the granule's own slot. */
static void a_held_structure_is_found_exactly(struct kunit *test)
{
	struct model *model = test->priv;
	void *start = address_of(&(struct step){}), *held = start + 3 * KISOLATE_GRANULE + 8;
	const size_t size = 8 * KISOLATE_GRANULE;

	for (int crowded = 0; crowded < 2; crowded++) {
		KUNIT_ASSERT_TRUE(test, kisolate_give_write(model->holders[SECOND], start,
							    crowded * size, GFP_KERNEL));
		KUNIT_EXPECT_FALSE(test, kisolate_is_any_held(start, size));
		KUNIT_ASSERT_TRUE(test, kisolate_give_ref(model->holders[FIRST],
							  KISOLATE_REF_timer_list,
							  (unsigned long)held));
		KUNIT_EXPECT_TRUE(test, kisolate_is_any_held(start, size));
		KUNIT_EXPECT_TRUE(test, kisolate_is_any_held(held, 1));
		KUNIT_EXPECT_FALSE(test, kisolate_is_any_held(start, held - start));
		KUNIT_EXPECT_FALSE(test, kisolate_is_any_held(held + 1, size));
		kisolate_forget(start, size);
	}
}

static void an_extent_is_exact_and_is_taken_once(struct kunit *test)
{
	struct model *model = test->priv;
	const struct kisolate_principal *first = model->holders[FIRST];
	void *start = address_of(&(struct step){}), *last = start + REGION_SIZE - 4;
	const u32 extent = kisolate_extent_entry(KISOLATE_EXTENT_FRAGMENT, REGION_SIZE - 3);

	KUNIT_ASSERT_TRUE(test, kisolate_give_extent(first, start, extent));
	KUNIT_EXPECT_TRUE(test, kisolate_owns(first, start, REGION_SIZE - 3));
	KUNIT_EXPECT_TRUE(test, kisolate_owns(first, last, 1));
	KUNIT_EXPECT_FALSE(test, kisolate_owns(first, last, 2));
	KUNIT_EXPECT_TRUE(test, kisolate_owns(first, start + 64, REGION_SIZE - 67));
	KUNIT_EXPECT_FALSE(test, kisolate_owns(first, start + 64, REGION_SIZE - 66));
	KUNIT_EXPECT_FALSE(test, kisolate_owns(first, start - 1, 1));
	KUNIT_EXPECT_FALSE(test, kisolate_owns(model->holders[SECOND], start, 1));

	KUNIT_EXPECT_EQ(test, 0, kisolate_take_extent(first, KISOLATE_EXTENT_SKB, &last));
	KUNIT_EXPECT_EQ(test, REGION_SIZE - 3,
			kisolate_take_extent(first, KISOLATE_EXTENT_FRAGMENT, &last));
	KUNIT_EXPECT_PTR_EQ(test, start, last);
	KUNIT_EXPECT_EQ(test, 0, kisolate_take_extent(first, KISOLATE_EXTENT_FRAGMENT, &last));

	KUNIT_ASSERT_TRUE(test, kisolate_give_extent(first, start, extent));
	kisolate_forget(start, 1);
	KUNIT_EXPECT_FALSE(test, kisolate_owns(first, start + 64, 1));
}

static void a_principal_is_reused_only_when_it_holds_nothing(struct kunit *test)
{
	struct model *model = test->priv;
	struct kisolate_principal *first = model->holders[FIRST];
	void *start = address_of(&(struct step){});

	KUNIT_ASSERT_TRUE(test, kisolate_give_write(first, start, 1, GFP_KERNEL));
	kisolate_instance_retire(first);
	kisolate_sweep_now();
	KUNIT_EXPECT_EQ(test, 1, kisolate_count_holdings(model->module).leftovers);
	KUNIT_EXPECT_PTR_NE(test, first, new_instance(test, model));

	kisolate_forget(start, 1);
	kisolate_sweep_now();
	KUNIT_EXPECT_PTR_EQ(test, first, new_instance(test, model));
}

static void a_module_takes_its_capabilities_along(struct kunit *test)
{
	struct model *model = test->priv;
	void *start = address_of(&(struct step){});

	KUNIT_ASSERT_TRUE(test,
			  kisolate_give_write(model->holders[STRANGER], start, 8, GFP_KERNEL));
	KUNIT_ASSERT_TRUE(test,
			  kisolate_give_write(model->holders[FIRST], start + 8, 8, GFP_KERNEL));
	kunit_release_action(test, destroy, model->other_module);
	kisolate_sweep_now();
	KUNIT_EXPECT_EQ(test, 0, kisolate_find_writer(start, 8));
	KUNIT_EXPECT_TRUE(test, kisolate_has_write(model->holders[FIRST], start + 8, 8));

	kunit_release_action(test, destroy, model->module);
	kisolate_sweep_now();
	KUNIT_EXPECT_NULL(test, kisolate_find_block((unsigned long)start));
}

static void too_many_principals_are_refused(struct kunit *test)
{
	struct model *model = test->priv;
	struct kisolate_principal *instance;
	unsigned int count = 0;

	while (!IS_ERR(instance = kisolate_instance_create(&model->module->shared, model, "test")))
		count++;
	KUNIT_EXPECT_EQ(test, -ENOSPC, PTR_ERR(instance));
	KUNIT_EXPECT_GT(test, count, 14000);

	/* Some are left for a module that has few. */
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, kisolate_instance_create(&model->other_module->shared,
								    model, "test"));

	/* One that has gone is found again, without waiting for a sweep. */
	kisolate_instance_retire(list_last_entry(&model->module->instances,
						 struct kisolate_principal, node));
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, kisolate_instance_create(&model->module->shared, model,
								    "test"));
}

static struct kunit_case store_cases[] = {
	KUNIT_CASE_SLOW(the_store_agrees_with_the_model),
	KUNIT_CASE(an_object_in_a_plain_page_is_exact),
	KUNIT_CASE(pages_that_share_a_bucket_are_kept_apart),
	KUNIT_CASE(a_range_that_wraps_is_nobodys),
	KUNIT_CASE(a_held_structure_is_found_exactly),
	KUNIT_CASE(an_extent_is_exact_and_is_taken_once),
	KUNIT_CASE(a_principal_is_reused_only_when_it_holds_nothing),
	KUNIT_CASE(a_module_takes_its_capabilities_along),
	KUNIT_CASE_SLOW(too_many_principals_are_refused),
	{}
};

static struct kunit_suite store_suite = {
	.name = "kisolate_caps_store",
	.init = store_init,
	.test_cases = store_cases,
};

kunit_test_suite(store_suite);
