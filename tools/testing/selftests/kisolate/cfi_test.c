// SPDX-License-Identifier: GPL-2.0
/*
 * Wrong calls and returns within the kernel, each with its clean twin. Choose the
 * variant that fits the boot with -v.
 */
#include "fault.h"

#define MODULE	"kisolate_cfi"
#define LKDTM	"/sys/kernel/debug/provoke-crash/DIRECT"
#define SUFFIX	"[.a-z0-9]*"
#define HASHED	"kernel address "

struct fault {
	const char *name;
	const char *kind;
	/* Patterns for the report. */
	const char *function, *attempted;
	/* A wrong call that goes ahead ends in a wrong return. */
	bool returns_wrongly;
};

FIXTURE(cfi) {};

FIXTURE_VARIANT(cfi) {
	enum verdict calls, returns;
};

FIXTURE_VARIANT_ADD(cfi, oops) { STOPPED, STOPPED };
FIXTURE_VARIANT_ADD(cfi, log) { LOGGED, LOGGED };
FIXTURE_VARIANT_ADD(cfi, calls_only) { STOPPED, UNNOTICED };
FIXTURE_VARIANT_ADD(cfi, off) { UNNOTICED, UNNOTICED };

FIXTURE_SETUP(cfi)
{
	ASSERT_EQ(variant->calls != UNNOTICED, is_on("cfi"));
	ASSERT_EQ(variant->returns != UNNOTICED, is_on("cfi-returns"));
	if (variant->calls == LOGGED && violations() % LOG_BURST >= LOG_BURST - 2)
		outwait_rate_limit();
	module_require(MODULE);
}

FIXTURE_TEARDOWN(cfi)
{
}

static void expect_outcome(struct __test_metadata *_metadata, const struct outcome *outcome,
			   const char *module, const struct fault *fault, enum verdict verdict)
{
	const int first = verdict != UNNOTICED;
	const int second = verdict == LOGGED && fault->returns_wrongly;

	EXPECT_EQ(verdict == STOPPED ? SIGSEGV : 0, outcome->signal);
	EXPECT_EQ(0, outcome->error);
	EXPECT_EQ(first + second, outcome->violations);
	EXPECT_LINES(first + second, outcome->log, REPORT_HEADING);
	EXPECT_LINES(first, outcome->log, "^kisolate: %s violation in %s" OFFSET " \\[%s\\]$",
		     fault->kind, fault->function, module);
	EXPECT_LINES(first, outcome->log, "^kisolate:   attempted: %s", fault->attempted);
	EXPECT_LINES(0, outcome->log, "^(BUG:|WARNING:|CFI failure) ");
}

static void check(struct __test_metadata *_metadata, enum verdict verdict, struct fault fault)
{
	const long landed = landings(MODULE), counted = violations();
	struct outcome outcome;

	EXPECT_EQ(0, command(MODULE, "%s clean", fault.name));
	EXPECT_EQ(landed + 1, landings(MODULE));
	EXPECT_EQ(counted, violations());

	outcome = plant(control_path(MODULE), format("%s planted", fault.name));
	EXPECT_EQ(landed + 1 + (verdict != STOPPED), landings(MODULE));
	expect_outcome(_metadata, &outcome, MODULE, &fault, verdict);
}

TEST_F(cfi, call_of_another_prototype)
{
	check(_metadata, variant->calls, (struct fault){ "CALL_PROTOTYPE", "cfi-call",
	      "cfi_call_prototype", "call to land_with_argument\\+0x0/", true });
}

TEST_F(cfi, call_into_a_function)
{
	check(_metadata, variant->calls, (struct fault){ "CALL_MIDDLE", "cfi-call",
	      "cfi_call_middle", "call to cfi_two_entries\\+0x2[04]/" });
}

TEST_F(cfi, call_of_an_untaken_address)
{
	check(_metadata, variant->calls, (struct fault){ "CALL_SEALED", "cfi-call",
	      "cfi_call_sealed", "call to cfi_sealed\\+0x0/", true });
}

TEST_F(cfi, call_from_nocfi_is_no_violation)
{
	check(_metadata, UNNOTICED, (struct fault){ "CALL_UNCHECKED", "", "", "" });
}

TEST_F(cfi, return_to_another_functions_site)
{
	check(_metadata, variant->returns, (struct fault){ "RETURN_DIRECT", "cfi-return",
	      "hop" SUFFIX, "return to to_other_site" });
}

TEST_F(cfi, return_to_a_site_of_another_prototype)
{
	check(_metadata, variant->returns, (struct fault){ "RETURN_INDIRECT", "cfi-return",
	      "hop_by_pointer", "return to to_other_prototype" });
}

TEST_F(cfi, return_of_an_untaken_function_to_nocfi)
{
	check(_metadata, variant->returns, (struct fault){ "RETURN_UNCHECKED", "cfi-return",
	      "hop" SUFFIX, "return to untaken_to_unchecked" });
}

TEST_F(cfi, return_from_assembly)
{
	check(_metadata, variant->returns, (struct fault){ "RETURN_ASSEMBLY", "cfi-return",
	      "cfi_hop_asm", "return to assembly_to_other_site" });
}

TEST_F(cfi, return_from_an_assembly_helper)
{
	check(_metadata, variant->returns, (struct fault){ "RETURN_HELPER", "cfi-return",
	      "cfi_hop_helper", "return to helper_to_other_site" });
}

TEST_F(cfi, lkdtm_forward_proto)
{
	const struct fault fault = { "CFI_FORWARD_PROTO", "cfi-call", "lkdtm_indirect_call",
				     "call to lkdtm_increment_int\\+0x0/", true };
	struct outcome outcome;

	module_require("lkdtm");
	outcome = plant(LKDTM, fault.name);
	expect_outcome(_metadata, &outcome, "lkdtm", &fault, variant->calls);
	/* LKDTM's own twin comes before this line. */
	EXPECT_LINES(1, outcome.log, "Calling mismatched prototype");
	EXPECT_LINES(variant->calls != STOPPED, outcome.log, "FAIL: survived");
}

TEST_F(cfi, lkdtm_backward)
{
	/* It redirects twice; the first is meant to get past the defences of arm64. */
	const struct fault fault = { "CFI_BACKWARD", "cfi-return", "set_return_addr_unchecked",
				     "return to lkdtm_CFI_BACKWARD" };
	struct outcome outcome;

	module_require("lkdtm");
	outcome = plant(LKDTM, fault.name);
	EXPECT_EQ(variant->returns == LOGGED ? 2 : variant->returns == STOPPED, outcome.violations);
	if (variant->returns != LOGGED)
		expect_outcome(_metadata, &outcome, "lkdtm", &fault, variant->returns);
	EXPECT_LINES(variant->returns != STOPPED, outcome.log, "ok: redirected");
	EXPECT_LINES(variant->returns != STOPPED, outcome.log, "FAIL: .* was redirected");
}

/* These would be page faults if they went ahead, so they need the oops policy. */
FIXTURE(wild) {};

FIXTURE_SETUP(wild)
{
	ASSERT_STREQ("oops\n", read_text(SECURITYFS "policy"));
	module_require(MODULE);
}

FIXTURE_TEARDOWN(wild)
{
}

/* One guard, so one report: ret2usr's where that is on. */
TEST_F(wild, call_of_null)
{
	const char *kind = is_on("ret2usr") ? "ret2usr" : "cfi-call";

	check(_metadata, STOPPED, (struct fault){ "CALL_NULL", kind,
	      "cfi_call_null", "call to user address 0x0$" });
}

TEST_F(wild, call_of_unmapped_memory)
{
	check(_metadata, STOPPED, (struct fault){ "CALL_UNMAPPED", "cfi-call",
	      "cfi_call_unmapped", "call to " HASHED });
}

TEST_F(wild, return_to_unmapped_memory)
{
	check(_metadata, STOPPED, (struct fault){ "RETURN_UNMAPPED", "cfi-return",
	      "hop" SUFFIX, "return to " HASHED });
}

TEST_F(wild, return_from_a_helper_to_unmapped_memory)
{
	check(_metadata, STOPPED, (struct fault){ "RETURN_HELPER_UNMAPPED", "cfi-return",
	      "cfi_hop_helper", "return to " HASHED });
}

TEST_HARNESS_MAIN
