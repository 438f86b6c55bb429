// SPDX-License-Identifier: GPL-2.0
/* The report path, given made-up violations. Needs the oops policy. */

#include <linux/seq_file.h>

#include "core/report.h"
#include "log.h"

#define USER_ADDRESS 0x7f0012345000UL

static int report_init(struct kunit *test)
{
	if (kisolate_policy() != KISOLATE_POLICY_OOPS)
		kunit_skip(test, "needs kisolate.violation=oops");
	return 0;
}

static noinline void kisolate_test_site(void)
{
	barrier();
}

/* The caller of the report path does the oops, so here there is none. */
static const char *report(struct kunit *test, enum kisolate_kind kind, unsigned long target)
{
	const struct kisolate_violation violation = {
		.kind = kind,
		.ip = (unsigned long)kisolate_test_site,
		.attempted = "test of",
		.target = target,
		.rule = "a made-up rule",
	};
	struct kmsg_dump_iter window;

	kisolate_test_log_begin(&window);
	KUNIT_EXPECT_FALSE(test, kisolate_report(&violation));
	return kisolate_test_log_end(test, &window);
}

static void a_report_says_what_where_and_why(struct kunit *test)
{
	const char *log = report(test, KISOLATE_KIND_RET2USR, USER_ADDRESS);

	kisolate_test_expect_text(test, log, "kisolate: ret2usr violation in %pS [kernel]\n",
				  kisolate_test_site);
	kisolate_test_expect_text(test, log, "kisolate:   attempted: test of user address %#lx\n",
				  USER_ADDRESS);
	kisolate_test_expect_text(test, log, "kisolate:   owner: user space\n");
	kisolate_test_expect_text(test, log, "kisolate:   rule: a made-up rule\n");
	kisolate_test_expect_text(test, log, "kisolate:   action: oops\n");
}

static void each_kind_has_its_name_and_counter(struct kunit *test)
{
	static const char *const names[KISOLATE_NR_KINDS] = {
		"ret2usr", "cfi-call", "cfi-return", "write", "call", "ref", "label",
	};
	unsigned long expected[KISOLATE_NR_KINDS];

	for (int kind = 0; kind < KISOLATE_NR_KINDS; kind++)
		expected[kind] = kisolate_violations(kind);

	for (int kind = 0; kind < KISOLATE_NR_KINDS; kind++) {
		kisolate_test_expect_text(test, report(test, kind, USER_ADDRESS),
					  "kisolate: %s violation in ", names[kind]);
		expected[kind]++;
		for (int other = 0; other < KISOLATE_NR_KINDS; other++)
			KUNIT_EXPECT_EQ(test, kisolate_violations(other), expected[other]);
	}
}

static void kernel_addresses_are_not_printed_raw(struct kunit *test)
{
	const unsigned long targets[] = {
		(unsigned long)kisolate_test_site,
		(unsigned long)kunit_kzalloc(test, 8, GFP_KERNEL),
	};
	char raw[20];

	for (int i = 0; i < ARRAY_SIZE(targets); i++) {
		const char *log = report(test, KISOLATE_KIND_WRITE, targets[i]);

		snprintf(raw, sizeof(raw), "%lx", targets[i]);
		kisolate_test_expect_text(test, log, "kisolate:   owner: kernel\n");
		KUNIT_EXPECT_NULL(test, strstr(log, raw));
	}
}

static void the_policy_does_not_loosen(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, kisolate_tighten_policy(KISOLATE_POLICY_LOG), -EPERM);
	KUNIT_EXPECT_EQ(test, kisolate_policy(), KISOLATE_POLICY_OOPS);
}

static void recent_keeps_the_newest_in_order(struct kunit *test)
{
	const size_t size = (KISOLATE_RECENT_LINES + 1) * KISOLATE_RECENT_LINE_SIZE;
	struct seq_file seq = { .buf = kunit_kzalloc(test, size, GFP_KERNEL), .size = size };
	char *expected = kunit_kzalloc(test, size, GFP_KERNEL);
	const int dropped = 5;
	size_t used = 0;
	char line[32];

	KUNIT_ASSERT_TRUE(test, seq.buf && expected);
	for (int i = 0; i < dropped + KISOLATE_RECENT_LINES; i++) {
		snprintf(line, sizeof(line), "KUnit line %d", i);
		kisolate_recent_add(line);
		if (i >= dropped)
			used += scnprintf(expected + used, size - used, "%s\n", line);
	}
	KUNIT_EXPECT_EQ(test, kisolate_recent_show(&seq, NULL), 0);
	KUNIT_EXPECT_STREQ(test, seq.buf, expected);
}

static struct kunit_case report_cases[] = {
	KUNIT_CASE(a_report_says_what_where_and_why),
	KUNIT_CASE(each_kind_has_its_name_and_counter),
	KUNIT_CASE(kernel_addresses_are_not_printed_raw),
	KUNIT_CASE(the_policy_does_not_loosen),
	KUNIT_CASE(recent_keeps_the_newest_in_order),
	{}
};

static struct kunit_suite report_suite = {
	.name = "kisolate_report",
	.init = report_init,
	.test_cases = report_cases,
};

kunit_test_suite(report_suite);
