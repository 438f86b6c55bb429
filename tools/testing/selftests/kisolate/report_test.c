// SPDX-License-Identifier: GPL-2.0
/*
 * The report path, in a boot with kisolate.violation=log. The tests run in
 * order: the first needs an untainted kernel, and the last tightens the policy.
 */
#include "fault.h"

#define MODULE		"kisolate_fault"
#define POLICY		SECURITYFS "policy"
#define TRACEFS		"/sys/kernel/tracing/"
#define EVENT		TRACEFS "events/kisolate/kisolate_violation/enable"
#define TAINT_WARN	0x200
#define FLOOD_CPUS	2
#define FLOOD		1000000

static const struct site call_site = { "fault_call", MODULE, "call to" };

static bool has_warn_taint(void)
{
	return atol(read_text("/proc/sys/kernel/tainted")) & TAINT_WARN;
}

TEST(a_violation_taints)
{
	module_require(MODULE);
	check_twin(_metadata, MODULE, "CALL");
	ASSERT_FALSE(has_warn_taint());
	check_fault(_metadata, MODULE, "CALL", &call_site, LOGGED);
	EXPECT_TRUE(has_warn_taint());
}

/* More than the log takes: the trace is not rate-limited. */
TEST(tracepoint)
{
	const int planted = 3 * LOG_BURST;
	char *trace;

	module_require(MODULE);
	ASSERT_EQ(0, write_text(EVENT, "1"));
	check_twin(_metadata, MODULE, "CALL");
	EXPECT_LINES(0, read_text(TRACEFS "trace"), " kisolate_violation: ");

	plant(control_path(MODULE), format("CALL user %d", planted));
	trace = read_text(TRACEFS "trace");
	EXPECT_LINES(planted, trace, " kisolate_violation: .*ret2usr");
	EXPECT_LINES(planted, trace, " kisolate_violation: .*fault_call");
	EXPECT_LINES(planted, trace, " kisolate_violation: .*" MODULE);
	EXPECT_EQ(0, write_text(EVENT, "0"));
}

static long seconds_since_boot(void)
{
	return atol(read_text("/proc/uptime"));
}

static void flood_from(int cpu)
{
	pin_to_cpu(cpu);
	_exit(!!command(MODULE, "CALL user %d", FLOOD / FLOOD_CPUS));
}

TEST(a_flood_is_counted_exactly_and_logged_sparingly)
{
	long counted, started, intervals;
	int mark, status, logged;

	module_reload(MODULE);
	outwait_rate_limit();
	counted = violations();
	started = seconds_since_boot();

	mark = expect_begin();
	for (int cpu = 0; cpu < FLOOD_CPUS; cpu++) {
		if (!fork())
			flood_from(cpu);
	}
	while (wait(&status) > 0)
		EXPECT_EQ(0, status);
	logged = count_matches(expect_end(mark), REPORT_HEADING);
	intervals = (seconds_since_boot() + 1 - started) / LOG_SECONDS + 1;

	EXPECT_EQ(FLOOD, landings(MODULE));
	EXPECT_EQ(counted + FLOOD, violations());
	EXPECT_EQ(FLOOD, atol(domain_text(MODULE, "violations")));
	EXPECT_LT(0, logged);
	EXPECT_GE(intervals * LOG_BURST, logged);
	EXPECT_LINES(1, last_line(read_text(SECURITYFS "recent")),
		     "^ret2usr violation in fault_call" OFFSET " \\[" MODULE "\\]$");
}

/* Straight after a flood: the rate limit must not hide an enforced report. */
TEST(policy_only_tightens)
{
	module_require(MODULE);
	ASSERT_STREQ("log\n", read_text(POLICY));
	EXPECT_EQ(0, write_text(POLICY, "log"));
	plant(control_path(MODULE), format("CALL user %d", 2 * LOG_BURST));

	ASSERT_EQ(0, write_text(POLICY, "oops\n"));
	EXPECT_EQ(-EPERM, write_text(POLICY, "log"));
	EXPECT_STREQ("oops\n", read_text(POLICY));
	check_fault(_metadata, MODULE, "CALL", &call_site, STOPPED);

	ASSERT_EQ(0, write_text(POLICY, "panic"));
	EXPECT_EQ(-EPERM, write_text(POLICY, "oops"));
	EXPECT_EQ(-EPERM, write_text(POLICY, "log"));
	EXPECT_STREQ("panic\n", read_text(POLICY));
}

TEST_HARNESS_MAIN
