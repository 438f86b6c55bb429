// SPDX-License-Identifier: GPL-2.0
/* The tag checks in built-in code, whose tags are rehashed and sealed at boot. */

#include <linux/kallsyms.h>

#include "cfi_returns.h"
#include "log.h"

static int landings;

static int calls_init(struct kunit *test)
{
	kisolate_test_require(test, KISOLATE_FEATURE_CFI);
	landings = 0;
	return 0;
}

static void land(void)
{
	landings++;
}

static int land_with_result(void)
{
	return ++landings;
}

/* Global, so that the compiler gives it a tag. */
void kisolate_test_untaken(void);

void kisolate_test_untaken(void)
{
	landings += 2;
}

/* Overrides a weak function of cfi_returns_test.c. */
void kisolate_test_overridden(void)
{
}

static void check_refused(struct kunit *test, const void *target)
{
	const unsigned long before = kisolate_violations(KISOLATE_KIND_CFI_CALL);
	struct kmsg_dump_iter window;
	const char *log;

	KUNIT_EXPECT_TRUE(test, kisolate_test_survives(test, kisolate_test_call_site, land));
	KUNIT_EXPECT_EQ(test, kisolate_violations(KISOLATE_KIND_CFI_CALL), before);

	kisolate_test_log_begin(&window);
	KUNIT_EXPECT_FALSE(test, kisolate_test_survives(test, kisolate_test_call_site, target));
	log = kisolate_test_log_end(test, &window);

	KUNIT_EXPECT_EQ(test, landings, 1);
	KUNIT_EXPECT_EQ(test, kisolate_violations(KISOLATE_KIND_CFI_CALL), before + 1);
	kisolate_test_expect_text(test, log, "cfi-call violation in kisolate_test_call_site+");
	kisolate_test_expect_text(test, log, "attempted: call to %pS\n", target);
}

static void another_prototype_is_refused(struct kunit *test)
{
	check_refused(test, land_with_result);
}

static void the_middle_of_a_function_is_refused(struct kunit *test)
{
	void *entry = land;

	/* Or objtool would see a reference to code that has no ENDBR. */
	OPTIMIZER_HIDE_VAR(entry);
	check_refused(test, entry + 4);
}

static void an_untaken_function_is_refused(struct kunit *test)
{
	const unsigned long entry = kallsyms_lookup_name("kisolate_test_untaken");

	KUNIT_ASSERT_NE(test, entry, 0);
	check_refused(test, (void *)entry);
}

#ifdef CONFIG_MODULES
/* Nothing built in takes its address, but a module may. */
static void an_exported_function_is_a_target(struct kunit *test)
{
	const unsigned long entry = kallsyms_lookup_name("rcu_barrier");

	KUNIT_ASSERT_NE(test, entry, 0);
	KUNIT_EXPECT_TRUE(test,
			  kisolate_test_survives(test, kisolate_test_call_site, (void *)entry));
}
#endif

static struct kunit_case calls_cases[] = {
	KUNIT_CASE(another_prototype_is_refused),
	KUNIT_CASE(the_middle_of_a_function_is_refused),
	KUNIT_CASE(an_untaken_function_is_refused),
#ifdef CONFIG_MODULES
	KUNIT_CASE(an_exported_function_is_a_target),
#endif
	{}
};

static struct kunit_suite calls_suite = {
	.name = "kisolate_cfi_calls",
	.init = calls_init,
	.test_cases = calls_cases,
};

kunit_test_suite(calls_suite);
