// SPDX-License-Identifier: GPL-2.0
/*
 * The guards in built-in code. Each fault runs in a kernel thread of its own,
 * which the oops kills. Nothing is mapped at the user address.
 */

#include <kisolate/trap.h>
#include <linux/objtool.h>
#include <linux/unaligned.h>

#include "attempt.h"
#include "core/guards.h"
#include "core/report.h"
#include "log.h"

#define USER_ADDRESS 0x7f0012345000UL

struct test_ops {
	unsigned long padding[4];
	void (*run)(void);
};

static int ret2usr_init(struct kunit *test)
{
	kisolate_test_require(test, KISOLATE_FEATURE_RET2USR);
	return 0;
}

static void harmless(void)
{
}

static const struct test_ops harmless_ops = { .run = harmless };

static void load_site(void *pointer)
{
	((const struct test_ops *)pointer)->run();
	barrier();
}

static void check_site(struct kunit *test, void (*site)(void *pointer), const void *clean,
		       unsigned long planted, const char *attempted, unsigned long refused)
{
	const unsigned long before = kisolate_violations(KISOLATE_KIND_RET2USR);
	struct kmsg_dump_iter window;
	const char *log;

	KUNIT_EXPECT_TRUE(test, kisolate_test_survives(test, site, clean));
	KUNIT_EXPECT_EQ(test, kisolate_violations(KISOLATE_KIND_RET2USR), before);

	kisolate_test_log_begin(&window);
	KUNIT_EXPECT_FALSE(test, kisolate_test_survives(test, site, (void *)planted));
	log = kisolate_test_log_end(test, &window);

	KUNIT_EXPECT_EQ(test, kisolate_violations(KISOLATE_KIND_RET2USR), before + 1);
	kisolate_test_expect_text(test, log, "kisolate: ret2usr violation in %ps+", site);
	kisolate_test_expect_text(test, log, "attempted: %s user address 0x%lx\n",
				  attempted, refused);
}

static void a_call_is_stopped(struct kunit *test)
{
	check_site(test, kisolate_test_call_site, harmless, USER_ADDRESS, "call to", USER_ADDRESS);
}

static void a_call_to_null_is_stopped(struct kunit *test)
{
	check_site(test, kisolate_test_call_site, harmless, 0, "call to", 0);
}

static void a_return_is_stopped(struct kunit *test)
{
	check_site(test, kisolate_test_return_site, NULL, USER_ADDRESS, "return to",
		   USER_ADDRESS);
}

static void a_load_is_stopped(struct kunit *test)
{
	check_site(test, load_site, &harmless_ops, USER_ADDRESS, "load of a code pointer from",
		   USER_ADDRESS + offsetof(struct test_ops, run));
}

/* The boundary: the lowest base for which the offset wraps. */
static void a_load_that_wraps_to_null_is_stopped(struct kunit *test)
{
	check_site(test, load_site, &harmless_ops, -offsetof(struct test_ops, run),
		   "load of a code pointer from", 0);
}

static void every_guard_is_armed(struct kunit *test)
{
	unsigned int armed = 0, inert = 0;

	for (const s32 *guard = __start_kisolate_guards; guard < __stop_kisolate_guards; guard++) {
		const u8 *branch = offset_to_ptr(guard);

		/* Init text may be gone. */
		if (!core_kernel_text((unsigned long)branch))
			continue;
		if (*branch == KISOLATE_OPCODE_JGE || *branch == KISOLATE_OPCODE_JL ||
		    get_unaligned((u32 *)branch) == KISOLATE_BTS_R11)
			armed++;
		else
			inert++;
	}
	KUNIT_EXPECT_GT(test, armed, 1000);
	KUNIT_EXPECT_EQ(test, inert, 0);
}

/* Or in log mode, any bytes that look like a guard's trap would be a way to resume. */
static void a_trap_outside_the_table_is_no_guard(struct kunit *test)
{
	const unsigned long before = kisolate_violations(KISOLATE_KIND_RET2USR);
	struct pt_regs regs = { .cs = __KERNEL_CS, .ax = USER_ADDRESS };
	unsigned long flags;
	bool resume;

	/* "ud1 %eax, %edx" as the operand of a NOP, far from this function's guards. */
	asm volatile(".fill 32, 1, 0x90\n"
		     ".byte 0x0f, 0x1f, 0x80\n"
		     "1: .byte 0x0f, 0xb9, 0xd0, 0x00\n"
		     "lea 2f(%%rip), %0\n"
		     "2:" ANNOTATE_NOENDBR
		     "sub $2b - 1b, %0"
		     : "=r" (regs.ip));

	local_irq_save(flags);
	resume = kisolate_handle_trap(&regs);
	local_irq_restore(flags);

	KUNIT_EXPECT_EQ(test, *(u32 *)regs.ip, 0xd0b90f);
	KUNIT_EXPECT_FALSE(test, resume);
	KUNIT_EXPECT_EQ(test, kisolate_violations(KISOLATE_KIND_RET2USR), before);
}

static struct kunit_case ret2usr_cases[] = {
	KUNIT_CASE(a_call_is_stopped),
	KUNIT_CASE(a_call_to_null_is_stopped),
	KUNIT_CASE(a_return_is_stopped),
	KUNIT_CASE(a_load_is_stopped),
	KUNIT_CASE(a_load_that_wraps_to_null_is_stopped),
	KUNIT_CASE(every_guard_is_armed),
	KUNIT_CASE(a_trap_outside_the_table_is_no_guard),
	{}
};

static struct kunit_suite ret2usr_suite = {
	.name = "kisolate_ret2usr",
	.init = ret2usr_init,
	.test_cases = ret2usr_cases,
};

kunit_test_suite(ret2usr_suite);
