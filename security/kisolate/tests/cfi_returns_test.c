// SPDX-License-Identifier: GPL-2.0
/* The return rules that need no tracer: what each allows, and what it does not. */

#include <kisolate/cfi.h>
#include <linux/module.h>
#include <linux/static_call.h>

#include <asm/switch_to.h>

#include "cfi_returns.h"
#include "log.h"

unsigned long kisolate_test_last_site;

int kisolate_test_returns_init(struct kunit *test)
{
	kisolate_test_require(test, KISOLATE_FEATURE_CFI_RETURNS);
	kisolate_test_last_site = 0;
	return 0;
}

void kisolate_test_callee(void)
{
	kisolate_test_last_site = _RET_IP_;
}

void kisolate_test_stranger(void)
{
	kisolate_test_last_site = 0;
}

static void check_stopped(struct kunit *test, const void *site)
{
	const unsigned long before = kisolate_violations(KISOLATE_KIND_CFI_RETURN);
	struct kmsg_dump_iter window;
	const char *log;

	KUNIT_EXPECT_TRUE(test, kisolate_test_survives(test, kisolate_test_return_site, NULL));

	kisolate_test_log_begin(&window);
	KUNIT_EXPECT_FALSE(test, kisolate_test_survives(test, kisolate_test_return_site, site));
	log = kisolate_test_log_end(test, &window);

	KUNIT_EXPECT_EQ(test, kisolate_violations(KISOLATE_KIND_CFI_RETURN), before + 1);
	kisolate_test_expect_text(test, log, "cfi-return violation in kisolate_test_return_site+");
	kisolate_test_expect_text(test, log, "attempted: return to %pS\n", site);
}

static noinline void note_site(void)
{
	kisolate_test_last_site = _RET_IP_;
	asm volatile("nop");
}

static void another_functions_site_is_refused(struct kunit *test)
{
	note_site();
	check_stopped(test, (void *)kisolate_test_last_site);
}

static void a_site_of_another_prototype_is_refused(struct kunit *test)
{
	kisolate_test_call_site(kisolate_test_callee);
	check_stopped(test, (void *)kisolate_test_last_site);
}

static void only_a_context_switch_starts_a_task(struct kunit *test)
{
	check_stopped(test, ret_from_fork_asm);
}

static __alias(kisolate_test_callee) void callee_alias(void);

__weak void kisolate_test_default(void)
{
	kisolate_test_last_site++;
}

/* cfi_calls_test.c has the one that counts. */
__weak void kisolate_test_overridden(void)
{
	kisolate_test_last_site = 0;
}

static void call_by_other_names(void *unused)
{
	callee_alias();
	kisolate_test_overridden();
	kisolate_test_last_site = !!kisolate_test_last_site;
	kisolate_test_default();
}

static void aliases_and_weak_functions_return(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, kisolate_test_survives(test, call_by_other_names, NULL));
	KUNIT_EXPECT_EQ(test, kisolate_test_last_site, 2);
}

static void retarget(void *next);
DEFINE_STATIC_CALL(kisolate_test_static, retarget);

static void retarget(void *next)
{
	kisolate_test_last_site = _RET_IP_;
	__static_call_update(&STATIC_CALL_KEY(kisolate_test_static),
			     STATIC_CALL_TRAMP_ADDR(kisolate_test_static), next);
}

static void call_statically(void *next)
{
	static_call_update(kisolate_test_static, retarget);
	static_call(kisolate_test_static)(next);
}

static void a_static_call_changes_under_its_target(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test,
			  kisolate_test_survives(test, call_statically, kisolate_test_call_site));
	KUNIT_EXPECT_TRUE(test, kisolate_test_survives(test, call_statically, NULL));

	/* Of the same prototype, but never its target. */
	check_stopped(test, (void *)kisolate_test_last_site);
}

#ifdef CONFIG_MODULES
static void a_redirection_holds_for_one_pair_until_an_unload(struct kunit *test)
{
	struct module *mod = kunit_kzalloc(test, sizeof(*mod), GFP_KERNEL);
	const void *entry = note_site;

	KUNIT_ASSERT_NOT_NULL(test, mod);
	note_site();
	KUNIT_EXPECT_FALSE(test, rules_allow(kisolate_test_last_site, kisolate_test_callee));

	kisolate_cfi_redirect(entry, kisolate_test_callee);
	KUNIT_EXPECT_TRUE(test, rules_allow(kisolate_test_last_site, kisolate_test_callee));
	KUNIT_EXPECT_FALSE(test, rules_allow(kisolate_test_last_site, kisolate_test_stranger));
	KUNIT_EXPECT_FALSE(test, rules_allow(_RET_IP_, kisolate_test_callee));

	mod->mem[MOD_TEXT].base = (void *)entry;
	mod->mem[MOD_TEXT].size = 1;
	kisolate_cfi_forget(mod);
	KUNIT_EXPECT_FALSE(test, rules_allow(kisolate_test_last_site, kisolate_test_callee));
}
#endif

static struct kunit_case returns_cases[] = {
	KUNIT_CASE(another_functions_site_is_refused),
	KUNIT_CASE(a_site_of_another_prototype_is_refused),
	KUNIT_CASE(only_a_context_switch_starts_a_task),
	KUNIT_CASE(aliases_and_weak_functions_return),
	KUNIT_CASE(a_static_call_changes_under_its_target),
#ifdef CONFIG_MODULES
	KUNIT_CASE(a_redirection_holds_for_one_pair_until_an_unload),
#endif
	{}
};

static struct kunit_suite returns_suite = {
	.name = "kisolate_cfi_returns",
	.init = kisolate_test_returns_init,
	.test_cases = returns_cases,
};

kunit_test_suite(returns_suite);
