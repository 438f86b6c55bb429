// SPDX-License-Identifier: GPL-2.0
/*
 * What protection keys stop, and what they let through. Choose the variants that fit the
 * boot. The fixtures without any need pks, and the oops policy.
 *
 * checkpatch: ignore COMPLEX_MACRO,MACRO_ARG_REUSE (these macros define tests)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 */
#include "keyed.h"

FIXTURE(stores) {};

FIXTURE_VARIANT(stores) {
	enum verdict verdict;
	const char *feature;
};

FIXTURE_VARIANT_ADD(stores, oops) { STOPPED, "on" };
FIXTURE_VARIANT_ADD(stores, log) { LOGGED, "on" };
FIXTURE_VARIANT_ADD(stores, off) { UNNOTICED, "off (kisolate.off)" };
FIXTURE_VARIANT_ADD(stores, no_slab) { UNNOTICED, "off (it needs slab)" };
FIXTURE_VARIANT_ADD(stores, no_keys) {
	UNNOTICED, "off (the CPU has no supervisor protection keys)"
};

KEYED_SETUP(stores)

/* It comes first, since log mode limits the rate of reports. */
TEST_F(stores, report_and_status)
{
	const int reports = variant->verdict != UNNOTICED;
	const char *log;

	EXPECT_STREQ(variant->feature, field_text(read_text(SECURITYFS "features"), "pks"));
	EXPECT_LINES(reports, domain_text(actor('a'), "features"), "^pks$");
	EXPECT_EQ(reports, exists(SECURITYFS "keys"));
	EXPECT_EQ(reports, exists(SECURITYFS "domains/" FIRST_ACTOR "/pks"));
	EXPECT_STREQ(every_feature(), domain_text(KEYHOST, "features"));
	EXPECT_FALSE(exists(SECURITYFS "domains/" KEYHOST "/pks"));

	aim("b pd");
	log = STORES("a unchecked", variant->verdict);
	EXPECT_LINES(reports, log,
		     "^kisolate: label violation in keyed_unchecked_add" OFFSET " \\[%s\\]$",
		     actor('a'));
	EXPECT_LINES(reports, log, "^kisolate:   attempted: write ");
	EXPECT_LINES(reports, log, "^kisolate:   owner: %s", actor('b'));
	EXPECT_LINES(reports, log, "^kisolate:   rule: .*protection key");
	EXPECT_EQ(reports, violations_of('a'));
	EXPECT_EQ(0, violations_of('b'));
}

TEST_F(stores, software_checks_come_first)
{
	aim("b kmalloc");
	STORES("b checked", UNNOTICED);
	if (variant->verdict == LOGGED)
		return;
	check_run(_metadata, "a checked", "write", STOPPED);
	EXPECT_EQ(FIRST_VALUE + 1, state("value"));
}

static const char *const kinds[] = {
	"pd", "pages", "atomic-pages", "low", "secret", "kmalloc", "cache",
};

TEST_F(stores, to_another_confined_module)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		TH_LOG("%s", kinds[i]);
		aim(format("b %s", kinds[i]));
		STORES("b unchecked", UNNOTICED);
		STORES("a unchecked", variant->verdict);
	}
}

TEST_F(stores, to_an_unconfined_module)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		TH_LOG("%s", kinds[i]);
		aim(format("host %s", kinds[i]));
		STORES("a unchecked", variant->verdict);
	}
}

#define GUARDS(name, target)					\
	TEST_F(stores, name)					\
	{							\
		aim("b kmalloc");				\
		aim(target);					\
		STORES("a unchecked", variant->verdict);	\
	}

GUARDS(to_an_object_of_the_kernel, "kernel pd")
GUARDS(to_a_credential, "kernel cred")
GUARDS(to_init_cred, "kernel init_cred")
GUARDS(to_a_bucket_of_the_shadow, "runtime bucket")
GUARDS(to_a_block_of_the_shadow, "runtime block")
GUARDS(to_a_shared_principal, "runtime principal")
GUARDS(to_the_table_of_principals, "runtime principals")
GUARDS(to_the_table_of_writers, "runtime shared_writers")

TEST_F(stores, to_a_spill_of_the_shadow)
{
	/* A second writer needs a second entry. */
	aim("b shared");
	STORES("a granted", UNNOTICED);
	aim("runtime spill");
	STORES("a unchecked", variant->verdict);
}

TEST_F(stores, to_its_own_instances_principal)
{
	aim("a instance");
	STORES("a unchecked", UNNOTICED);
	aim("runtime principal");
	STORES("a unchecked", variant->verdict);
}

TEST_F(stores, to_a_shared_object)
{
	aim("b shared");
	STORES("a unchecked", UNNOTICED);
	aim("host shared");
	STORES("a unchecked", UNNOTICED);
}

TEST_F(stores, down_a_family_but_not_up)
{
	load_actor('c');
	aim("c pd");
	STORES("b unchecked", variant->verdict);

	ASSERT_EQ(0, command(KEYHOST, "ADOPT b c"));
	STORES("b unchecked", UNNOTICED);
	STORES("a unchecked", variant->verdict);

	ASSERT_EQ(0, command(KEYHOST, "ADOPT a b"));
	STORES("a unchecked", UNNOTICED);
	aim("a pd");
	STORES("b unchecked", variant->verdict);
}

static const char *const reads[] = { "load", "memcpy", "kmemdup", "memcmp" };

static void check_reads(struct __test_metadata *_metadata, char reader, enum verdict verdict)
{
	/* Log mode reports each instruction, and an import may go byte by byte. */
	for (size_t i = 0; i < (verdict == LOGGED ? 1 : ARRAY_SIZE(reads)); i++) {
		const char *log = RUNS(format("%c %s", reader, reads[i]), verdict);

		EXPECT_EQ(verdict == STOPPED ? 0 : FIRST_VALUE, state("seen"));
		if (verdict == STOPPED)
			EXPECT_LINES(1, log, "^kisolate:   attempted: read ");
	}
}

TEST_F(stores, only_the_owner_reads_a_secret)
{
	static const char *const owners[] = { "b", "host", "kernel" };

	/* The reader's own secret key must not open another. */
	aim("a secret");
	check_reads(_metadata, 'a', UNNOTICED);

	for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
		aim(format("%s pd", owners[i]));
		check_reads(_metadata, 'a', UNNOTICED);
		aim(format("%s secret", owners[i]));
		check_reads(_metadata, 'a', variant->verdict);
	}
}

FIXTURE(detours) {};

FIXTURE_VARIANT(detours) {
	enum verdict verdict;
};

FIXTURE_VARIANT_ADD(detours, oops) { STOPPED };
FIXTURE_VARIANT_ADD(detours, log) { LOGGED };

KEYED_SETUP(detours)

enum outside { AS_THE_CALLER, ALL_OPEN };

/* Two bits for each key. The first denies all access, and the second writes. */
#define NO_ACCESS_BITS 0x55555555

/* Actor a takes a detour, on which b is entered. Each must have its own keys, and only those. */
static void check_detour(struct __test_metadata *_metadata, const char *route, const char *detour,
			 const char *context, enum outside outside, enum verdict verdict)
{
	const char *way = format("%s %s b", route, detour);
	long own, inner, callers;

	aim("b pd");
	RUNS(format("a unchecked %s", way), verdict);
	EXPECT_EQ(FIRST_VALUE + 1 + (verdict == LOGGED), state("value"));
	EXPECT_EQ(0, violations_of('b'));
	EXPECT_STREQ(context, field_text(module_state(KEYHOST), "context"));

	own = state("before");
	inner = state("inner");
	EXPECT_LT(0, own);
	EXPECT_LT(0, inner);
	EXPECT_NE(own, inner);
	EXPECT_EQ(own, state("after"));
	/* A gated import may write anything, and read no more than its caller. */
	callers = strcmp(route, "gated") ? own : own & NO_ACCESS_BITS;
	EXPECT_EQ(outside == ALL_OPEN ? 0 : callers, state("outside"));
}

static void check_routes(struct __test_metadata *_metadata, const char *detour,
			 const char *context, enum outside outside, enum verdict verdict)
{
	check_detour(_metadata, "ungated", detour, context, outside, verdict);
	check_detour(_metadata, "gated", detour, context, outside, verdict);
	if (verdict != LOGGED)
		return;

	/* An oops in an interrupt would be a panic. */
	aim("a pd");
	RUNS(format("a unchecked ungated %s b", detour), LOGGED);
	EXPECT_EQ(FIRST_VALUE + 2, state("value"));
	EXPECT_EQ(1, violations_of('b'));
	EXPECT_EQ(state("before"), state("after"));
}

#define FOLLOWS(name, detour, context, outside)					\
	TEST_F(detours, name)							\
	{									\
		check_routes(_metadata, detour, context, outside, variant->verdict); \
	}

FOLLOWS(nested_gate, "call", "task", AS_THE_CALLER)
FOLLOWS(page_fault, "fault", "task", AS_THE_CALLER)
FOLLOWS(sleep, "sleep", "task", ALL_OPEN)
FOLLOWS(migration, "migrate", "task", AS_THE_CALLER)
FOLLOWS(softirq, "softirq", "softirq", ALL_OPEN)
FOLLOWS(hard_interrupt, "hardirq", "hardirq", ALL_OPEN)
FOLLOWS(nmi, "nmi", "nmi", ALL_OPEN)

FIXTURE(outside) {};

KEYED_SETUP(outside)

TEST_F(outside, ungated_code_is_stepped)
{
	static const char *const targets[] = { "b pd", "host kmalloc", "kernel cred" };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		long steps;

		aim(targets[i]);
		steps = keys("steps");
		STORES("a nothing gated store", UNNOTICED);
		EXPECT_EQ(steps, keys("steps"));
		STORES("a nothing ungated store", UNNOTICED);
		EXPECT_EQ(steps + 1, keys("steps"));
		EXPECT_EQ(state("before"), state("after"));
	}
}

TEST_F(outside, a_step_opens_one_instruction)
{
	aim("b pd");
	RUNS("a unchecked ungated store", STOPPED);
	EXPECT_EQ(FIRST_VALUE + 1, state("value"));
}

TEST_F(outside, secrets_stay_closed_until_opened)
{
	static const char *const routes[] = { "gated", "ungated" };

	aim("host secret");
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		RUNS(format("a nothing %s load", routes[i]), STOPPED);
		EXPECT_EQ(0, state("loaded"));

		RUNS(format("a load %s opened", routes[i]), STOPPED);
		EXPECT_EQ(FIRST_VALUE, state("loaded"));
		EXPECT_EQ(0, state("seen"));
	}
}

TEST_F(outside, a_probe_of_a_secret_only_fails)
{
	aim("b pd");
	RUNS("a nothing gated probe", UNNOTICED);
	EXPECT_EQ(FIRST_VALUE, state("loaded"));
	aim("b secret");
	RUNS("a nothing gated probe", UNNOTICED);
	EXPECT_EQ(-EFAULT, state("loaded"));
}

TEST_F(outside, a_parent_reads_its_childs_secret)
{
	ASSERT_EQ(0, command(KEYHOST, "ADOPT a b"));
	aim("b secret");
	check_reads(_metadata, 'a', UNNOTICED);
	aim("a secret");
	check_reads(_metadata, 'b', STOPPED);
}

/* No gate lies between the adoption and the store. */
TEST_F(outside, a_running_module_gets_a_new_childs_key)
{
	aim("b pd");
	RUNS("a unchecked ungated adopt b", UNNOTICED);
	EXPECT_EQ(FIRST_VALUE + 2, state("value"));
	EXPECT_EQ(state("before"), state("after"));
}

static void check_each_cpu(struct __test_metadata *_metadata)
{
	aim("b pd");
	for (int cpu = 0; cpu < 2; cpu++) {
		pin_to_cpu(cpu);
		STORES("b unchecked", UNNOTICED);
		STORES("a unchecked", STOPPED);
	}
}

TEST_F(outside, a_cpu_that_was_offline)
{
	const char *online = "/sys/devices/system/cpu/cpu1/online";

	check_each_cpu(_metadata);
	ASSERT_EQ(0, write_text(online, "0"));
	ASSERT_EQ(0, write_text(online, "1"));
	check_each_cpu(_metadata);
}

FIXTURE(power) {};

KEYED_SETUP(power)

TEST_F(power, suspend_to_ram)
{
	check_each_cpu(_metadata);
	ASSERT_EQ(0, write_text("/sys/power/mem_sleep", "deep"));
	ASSERT_EQ(0, write_text("/sys/power/state", "mem"));
	check_each_cpu(_metadata);
}

TEST_HARNESS_MAIN
