// SPDX-License-Identifier: GPL-2.0
/*
 * Each kind of branch into user space, with its clean twin. Choose the variant
 * that fits the boot with -v. All but "oops" need a CPU without SMEP and SMAP,
 * and pti=off.
 */
#include <pthread.h>

#include "fault.h"

#define MODULE	"kisolate_fault"
#define LKDTM	"/sys/kernel/debug/provoke-crash/DIRECT"
#define LOAD	"load of a code pointer from"

FIXTURE(ret2usr) {};

FIXTURE_VARIANT(ret2usr) {
	enum verdict verdict;
	/* The state in the features file; NULL without kisolate. */
	const char *feature;
};

FIXTURE_VARIANT_ADD(ret2usr, oops) { STOPPED, "on" };
FIXTURE_VARIANT_ADD(ret2usr, log) { LOGGED, "on" };
FIXTURE_VARIANT_ADD(ret2usr, off) { UNNOTICED, "off (kisolate.off)" };
FIXTURE_VARIANT_ADD(ret2usr, stock) { UNNOTICED, NULL };

FIXTURE_SETUP(ret2usr)
{
	long counted = violations();

	ASSERT_EQ(!!variant->feature, exists(SECURITYFS));
	if (variant->feature) {
		ASSERT_STREQ(variant->feature,
			     field_text(read_text(SECURITYFS "features"), "ret2usr"));
	}
	if (variant->verdict == LOGGED && counted && counted % LOG_BURST == 0)
		outwait_rate_limit();
	module_require(MODULE);
}

FIXTURE_TEARDOWN(ret2usr)
{
}

static long charged_to_module(void)
{
	return exists(SECURITYFS) ? atol(domain_text(MODULE, "violations")) : 0;
}

/* Whether they are in force or not. */
static bool has_return_checks(void)
{
	return exists(SECURITYFS) &&
	       !count_matches(read_text(SECURITYFS "features"), "^cfi-returns.*not built");
}

static void check_site(struct __test_metadata *_metadata, enum verdict verdict,
		       const char *fault, const char *function, const char *attempted)
{
	const struct site site = { function, MODULE, attempted };
	long charged = charged_to_module();

	check_fault(_metadata, MODULE, fault, &site, verdict);
	EXPECT_EQ(charged + (verdict != UNNOTICED), charged_to_module());
}

TEST_F(ret2usr, call)
{
	check_site(_metadata, variant->verdict, "CALL", "fault_call", "call to");
}

TEST_F(ret2usr, call_from_nocfi)
{
	check_site(_metadata, variant->verdict, "CALL_NOCFI", "fault_call_nocfi", "call to");
}

/* Under the oops policy this is a panic, and has a boot of its own. */
TEST_F(ret2usr, call_in_irq)
{
	check_site(_metadata, variant->verdict, "CALL_IN_IRQ", "fault_call", "call to");
}

/* A kernel with return checks has no tail calls. */
TEST_F(ret2usr, tail_jump)
{
	check_site(_metadata, variant->verdict, "TAIL_JUMP", "fault_tail_jump",
		   has_return_checks() ? "call to" : "jump to");
}

/* With retpolines Clang makes this a switch, with no indirect jump left. */
TEST_F(ret2usr, computed_goto)
{
	check_site(_metadata, variant->verdict, "COMPUTED_GOTO", "fault_computed_goto", "jump to");
}

TEST_F(ret2usr, return_from_c)
{
	check_site(_metadata, variant->verdict, "RETURN", "fault_return", "return to");
}

TEST_F(ret2usr, return_from_assembly)
{
	check_site(_metadata, variant->verdict, "RETURN_ASM", "fault_return_asm", "return to");
}

TEST_F(ret2usr, ops_table)
{
	check_site(_metadata, variant->verdict, "OPS_TABLE", "fault_ops_call", LOAD);
}

TEST_F(ret2usr, ops_table_tail_jump)
{
	check_site(_metadata, variant->verdict, "OPS_TABLE_JUMP", "fault_ops_jump", LOAD);
}

TEST_F(ret2usr, ops_table_at_null)
{
	check_site(_metadata, variant->verdict, "OPS_NULL", "fault_ops_call", LOAD);
}

TEST_F(ret2usr, ops_table_at_err_ptr)
{
	check_site(_metadata, variant->verdict, "OPS_ERR_PTR", "fault_ops_call", LOAD);
}

TEST_F(ret2usr, table_index)
{
	check_site(_metadata, variant->verdict, "TABLE_INDEX", "fault_table_index", LOAD);
}

TEST_F(ret2usr, call_from_built_in_code)
{
	const struct site site = { "bsearch", "kernel", "call to" };
	long charged = charged_to_module();

	check_fault(_metadata, MODULE, "CALL_BUILTIN", &site, variant->verdict);
	EXPECT_EQ(charged, charged_to_module());
}

static void check_lkdtm(struct __test_metadata *_metadata, enum verdict verdict,
			const char *fault, const char *function, const char *address)
{
	const struct site site = { function, "lkdtm", "call to" };
	struct outcome outcome;

	module_require("lkdtm");
	outcome = plant(LKDTM, fault);
	expect_verdict(_metadata, &outcome, &site, address, verdict);
	/* LKDTM's own twin, a call to kernel text, comes before this line. */
	EXPECT_LINES(1, outcome.log, "attempting bad execution");
	EXPECT_LINES(verdict != STOPPED, outcome.log, "FAIL: func returned");
}

TEST_F(ret2usr, lkdtm_exec_userspace)
{
	struct outcome outcome;

	if (variant->verdict == STOPPED || !has_return_checks()) {
		check_lkdtm(_metadata, variant->verdict, "EXEC_USERSPACE",
			    "(lkdtm_EXEC_USERSPACE|execute_user_location[.a-z0-9]*)", "7[0-9a-f]+");
		return;
	}

	/* LKDTM's copy of a function runs, up to the relative jump of its return check. */
	module_require("lkdtm");
	outcome = plant(LKDTM, "EXEC_USERSPACE");
	EXPECT_EQ(variant->verdict == LOGGED, outcome.violations);
	EXPECT_LINES(variant->verdict == LOGGED, outcome.log, "^kisolate: ret2usr violation in ");
	EXPECT_LT(0, count_matches(outcome.log, "^RIP: 0010:0x[78][0-9a-f]{11}$"));
}

/* The kernel takes no page fault on a user page that it executes. */
static void fault_in_null_page(void)
{
	if (madvise(NULL, getpagesize(), MADV_POPULATE_WRITE))
		die("cannot populate the null page: %m");
}

TEST_F(ret2usr, lkdtm_exec_null)
{
	/* incl 0x100; ret */
	static const unsigned char stub[] = { 0xff, 0x04, 0x25, 0, 1, 0, 0, 0xc3 };
	char path[] = "/null-page-XXXXXX";
	int marker = -1, fd = mkstemp(path);

	/* Through a file, so that this program never follows a null pointer. */
	ASSERT_LE(0, fd);
	ASSERT_EQ(0, unlink(path));
	ASSERT_EQ(0, ftruncate(fd, getpagesize()));
	ASSERT_EQ(sizeof(stub), write(fd, stub, sizeof(stub)));
	ASSERT_EQ(NULL, mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_SHARED | MAP_FIXED, fd, 0));
	ASSERT_EQ(0, pthread_atfork(NULL, NULL, fault_in_null_page));

	check_lkdtm(_metadata, variant->verdict, "EXEC_NULL",
		    "execute_location[.a-z0-9]*", "0");
	ASSERT_EQ(sizeof(marker), pread(fd, &marker, sizeof(marker), 0x100));
	EXPECT_EQ(variant->verdict != STOPPED, marker);
}

TEST_HARNESS_MAIN
