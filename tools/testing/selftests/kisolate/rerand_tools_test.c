// SPDX-License-Identifier: GPL-2.0
/* Debugging and tracing a module while it moves. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "moving.h"

#define RING_PAGES	64
#define PAGE		4096
#define MAX_TEXT	65536

MOVING_FIXTURE(debugging)
TEST_COMMAND(debugging, exception_fixups, "FIXUPS")
TEST_COMMAND(debugging, static_keys, "STATIC_KEYS")

TEST_F(debugging, a_warning_names_its_callers_and_no_address)
{
	const int mark = expect_begin();
	const int result = command(MOVING, "WARN");
	const char *log = expect_end(mark);

	EXPECT_EQ(0, result);
	EXPECT_LINES(1, log, "^WARNING: .*moving_warn" OFFSET " \\[" MOVING "\\]");
	EXPECT_LINES(1, log, "^RIP: 0010:moving_warn" OFFSET " \\[" MOVING "\\]");
	EXPECT_LINES(1, log, "^ command_write" OFFSET " \\[" MOVING "\\]");
	EXPECT_LINES(1, log, "^ vfs_write" OFFSET);
	EXPECT_EQ(0, count_secrets(log));
	EXPECT_LT(0, count_secrets(module_state(MOVING)));
}

TEST_F(debugging, files_show_no_address)
{
	EXPECT_EQ(0, count_secrets(read_text("/proc/modules")));
	EXPECT_EQ(0, count_secrets(read_text("/proc/kallsyms")));
	EXPECT_EQ(0, count_secrets(log_since_boot()));
}

static void check_stack_of(struct __test_metadata *_metadata, pid_t task)
{
	const char *stack = read_text(format("/proc/%d/stack", task));

	EXPECT_LINES(1, stack, " wait_for_waking" OFFSET " \\[" SLEEPER "\\]");
	EXPECT_LINES(1, stack, " sleeper_wait" OFFSET " \\[" SLEEPER "\\]");
	EXPECT_LINES(1, stack, " sleep_in_another_module" OFFSET " \\[" MOVING "\\]");
	EXPECT_LINES(1, stack, " vfs_write" OFFSET);
	EXPECT_LINES(0, stack, " kisolate_(wide_)?gate_call" OFFSET);
}

TEST_F(debugging, a_sleeper_has_its_stack_trace_before_and_after_parking)
{
	pid_t task;

	ASSERT_EQ(0, write_text(PERIOD, "60000"));
	task = start_sleeper(MOVING, SLEEPER);
	/* A task has its state before it has left the CPU, and until then no trace. */
	while (!strstr(read_text(format("/proc/%d/stat", task)), ") I ") ||
	       strstr(read_text(format("/proc/%d/syscall", task)), "running"))
		usleep(500);
	check_stack_of(_metadata, task);
	EXPECT_EQ(0, status(SLEEPER, "parked"));

	ASSERT_EQ(0, write_text(PERIOD, "1"));
	while (!status(SLEEPER, "parked"))
		wait_rounds(1);
	check_stack_of(_metadata, task);
	EXPECT_EQ(1, wake_sleepers(SLEEPER));
}

struct sample {
	struct perf_event_header header;
	__u64 ip;
	__u64 depth;
	__u64 chain[];
};

TEST_F(debugging, perf_samples_have_addresses_that_kallsyms_knows)
{
	const struct perf_event_attr wanted = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(wanted),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 4000000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN,
		.exclude_callchain_user = true,
	};
	const int event = syscall(SYS_perf_event_open, &wanted, 0, -1, -1, 0);
	const struct perf_event_mmap_page *ring =
		mmap(NULL, (1 + RING_PAGES) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	const unsigned long home = text_of(MOVING);
	const char *state = module_state(MOVING);
	const struct sample *sample;
	int with_callers = 0;

	ASSERT_NE(MAP_FAILED, (void *)ring);
	ASSERT_EQ(0, command(MOVING, "SPIN"));
	close(event);

	for (__u64 at = 0; at < ring->data_head; at += sample->header.size) {
		int in_module = 0;

		sample = (void *)ring + PAGE + at;
		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;
		EXPECT_FALSE(is_secret(sample->ip, state));
		for (__u64 i = 0; i < sample->depth; i++) {
			EXPECT_FALSE(is_secret(sample->chain[i], state));
			in_module += sample->chain[i] - home < MAX_TEXT;
		}
		with_callers += sample->ip - home < MAX_TEXT && in_module >= 3;
	}
	EXPECT_LT(0, with_callers);
}

MOVING_FIXTURE(traced)
TEST_COMMAND(traced, kprobes, "KPROBES")
TEST_COMMAND(traced, ftrace, "FTRACE")

TEST_HARNESS_MAIN
