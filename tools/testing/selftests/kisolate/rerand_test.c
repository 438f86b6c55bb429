// SPDX-License-Identifier: GPL-2.0
/* Modules that move, their stacks and their return addresses. */
#include <time.h>

#include "moving.h"

#define MAX_MAPPINGS	256
#define MANY_SLEEPERS	100
#define PLACES		200

/* These hold whether the module moves or not. */
MOVING_FIXTURE(anyhow)
TEST_COMMAND(anyhow, arguments_pass_the_gate, "ARGUMENTS")
TEST_COMMAND(anyhow, stored_addresses_do_not_move, "STORED_ADDRESSES")
TEST_COMMAND(anyhow, a_right_return_arrives, "RETURN_RIGHTLY")

TEST_F(anyhow, variables_keep_their_values)
{
	module_reload(MOVING);
	for (int i = 0; i < 20; i++) {
		ASSERT_EQ(0, command(MOVING, "COUNT"));
		usleep(2000);
	}
	EXPECT_EQ(20, field(module_state(MOVING), "counted"));
	EXPECT_EQ(27, field(module_state(MOVING), "counted_from_seven"));
}

MOVING_FIXTURE(code)
TEST_COMMAND(code, cannot_run_where_it_was_loaded, "HOME")

TEST_F(code, is_unmapped_three_periods_after_a_leak)
{
	EXPECT_LINES(1, domain_text(MOVING, "features"), "^rerand$");
	for (int i = 0; i < 20; i++) {
		const unsigned long address = leaked("code");

		wait_rounds(3);
		EXPECT_FALSE(is_mapped(address));
	}
}

TEST_F(code, stays_while_the_moves_are_paused)
{
	unsigned long address;
	long moves;

	ASSERT_EQ(0, write_text(PERIOD, "0\n"));
	EXPECT_STREQ("off (paused)", field_text(read_text(SECURITYFS "features"), "rerand"));
	EXPECT_LINES(0, read_text(SECURITYFS "features"), "^rerand.* on$");
	EXPECT_LINES(0, domain_text(MOVING, "features"), "^rerand");
	wait_rounds(1);
	address = leaked("code");
	moves = atol(domain_text(MOVING, "moves"));
	wait_rounds(1);
	EXPECT_TRUE(is_mapped(address));
	EXPECT_EQ(moves, atol(domain_text(MOVING, "moves")));

	ASSERT_EQ(0, write_text(PERIOD, "1"));
	wait_rounds(3);
	EXPECT_LE(moves + 2, atol(domain_text(MOVING, "moves")));
	EXPECT_TRUE(is_on("rerand"));
	EXPECT_LINES(1, domain_text(MOVING, "features"), "^rerand$");
}

TEST_F(code, goes_to_random_places)
{
	unsigned long seen[PLACES], ones = 0, zeroes = 0;

	for (int i = 0; i < PLACES; i++) {
		wait_rounds(1);
		seen[i] = (leaked("code") - leaked("code_start")) >> 12;
		ones |= seen[i];
		zeroes |= ~seen[i];
		for (int j = 0; j < i; j++)
			ASSERT_NE(seen[j], seen[i]);
	}
	EXPECT_LE(strstr(read_text("/proc/cpuinfo"), " la57") ? 38 : 30,
		  __builtin_popcountl(ones & zeroes));
}

TEST_F(code, takes_one_shootdown_a_period_for_all_modules)
{
	const char *before = read_text(SECURITYFS "mover"), *after;

	wait_rounds(50);
	after = read_text(SECURITYFS "mover");
	EXPECT_LE(2, field(after, "modules"));
	EXPECT_EQ(field(after, "rounds") - field(before, "rounds"),
		  field(after, "shootdowns") - field(before, "shootdowns"));
}

TEST_F(code, refuses_a_bad_period)
{
	static const char *const nonsense[] = { "\n", "60001", "-1", "1.5", "20ms", "0x10", "1 2" };

	for (size_t i = 0; i < ARRAY_SIZE(nonsense); i++) {
		EXPECT_EQ(-EINVAL, write_text(PERIOD, nonsense[i]))
			TH_LOG("%s", nonsense[i]);
	}
	EXPECT_STREQ("1\n", read_text(PERIOD));
	EXPECT_EQ(0, write_text(PERIOD, " 60000\r\n"));
	EXPECT_STREQ("60000\n", read_text(PERIOD));
}

TEST_F(code, that_cannot_move_says_so_or_is_refused)
{
	const int mark = log_mark();
	const char *log;

	module_require("kisolate_far_peer");
	module_reload("kisolate_far");
	module_reload("kisolate_optout");
	module_reload("kisolate_fault");
	EXPECT_EQ(-ENOEXEC, module_load("kisolate_unmovable", ""));
	log = log_since(mark);
	EXPECT_LINES(1, log, "^kisolate: kisolate_far: rerand is not in force: .* a label");
	EXPECT_LINES(0, domain_text("kisolate_far", "features"), "^rerand");
	EXPECT_LINES(1, log, "^kisolate: kisolate_unmovable: refused: it is named for rerand");
	EXPECT_LINES(1, log, "^kisolate: kisolate_optout: rerand is not in force: .* opts out");
	EXPECT_LINES(0, log, "^kisolate: kisolate_optout: rerand-");
	EXPECT_LINES(is_on("rerand-retaddr"), log,
		     "^kisolate: kisolate_fault: rerand-retaddr is not in force: .* opts out");
}

static bool is_parked(const char *module)
{
	return status(module, "parked");
}

static bool is_unpinned(const char *module)
{
	return !strcmp(field_text(domain_text(module, "rerand"), "pinned"), "no") &&
	       status(module, "mappings") <= 2;
}

MOVING_FIXTURE(sleeper)

TEST_F(sleeper, holds_no_mapping_and_wakes_in_a_new_one)
{
	unsigned long slept_at;

	start_sleeper(MOVING, SLEEPER);
	slept_at = address_in(module_state(SLEEPER), "slept_at");
	ASSERT_TRUE(eventually(is_parked, SLEEPER));
	/* The file's write function, and the command that it calls through a pointer. */
	EXPECT_EQ(2, status(MOVING, "parked"));
	wait_rounds(3);
	EXPECT_FALSE(is_mapped(slept_at));

	EXPECT_EQ(1, wake_sleepers(SLEEPER));
	EXPECT_TRUE(is_secret(leaked("woken_at"), module_state(MOVING)));
	EXPECT_EQ(0, status(SLEEPER, "parked"));
}

TEST_F(sleeper, that_cannot_be_parked_shows_as_pinned)
{
	unsigned long slept_at;
	long moves;

	module_require(PINNED);
	start_sleeper(PINNED, PINNED);
	slept_at = address_in(module_state(PINNED), "slept_at");
	moves = status(PINNED, "moves");
	wait_rounds(20);
	EXPECT_TRUE(is_mapped(slept_at));
	EXPECT_STREQ("yes", field_text(domain_text(PINNED, "rerand"), "pinned"));
	EXPECT_LE(15, status(PINNED, "pinned_ms"));
	EXPECT_LE(15, status(PINNED, "oldest_ms"));
	EXPECT_LE(moves + 20, status(PINNED, "moves"));

	EXPECT_EQ(1, wake_sleepers(PINNED));
	wait_rounds(2);
	EXPECT_FALSE(is_mapped(slept_at));
	EXPECT_TRUE(eventually(is_unpinned, PINNED));
}

TEST_F(sleeper, too_many_pins_skip_moves_of_that_module_only)
{
	module_reload(PINNED);
	for (int i = 0; i < MAX_MAPPINGS; i++) {
		start_sleeper(PINNED, PINNED);
		wait_rounds(1);
	}
	wait_rounds(2);
	EXPECT_EQ(MAX_MAPPINGS, status(PINNED, "mappings"));
	EXPECT_LT(0, status(PINNED, "skipped"));
	EXPECT_EQ(0, status(MOVING, "skipped"));

	EXPECT_EQ(MAX_MAPPINGS, wake_sleepers(PINNED));
	EXPECT_TRUE(eventually(is_unpinned, PINNED));
	EXPECT_EQ(0, module_unload(PINNED));
}

TEST_F(sleeper, that_exits_in_the_module_lets_go)
{
	ASSERT_EQ(0, command(MOVING, "THREAD_EXITS"));
	wait_rounds(3);
	EXPECT_TRUE(eventually(is_unpinned, MOVING));
}

static bool has_at_most_stacks(const char *count)
{
	return mover("stacks") <= atol(count);
}

MOVING_FIXTURE(stacks)
TEST_COMMAND(stacks, are_pooled_and_guarded_in_each_context, "STACKS")

TEST_F(stacks, are_unmapped_three_periods_after_a_leak)
{
	EXPECT_LINES(1, domain_text(MOVING, "features"), "^rerand-stack$");
	for (int i = 0; i < 20; i++) {
		const unsigned long address = leaked("stack");

		EXPECT_TRUE(is_secret(address, module_state(MOVING)));
		wait_rounds(3);
		EXPECT_FALSE(is_mapped(address));
	}
}

TEST_F(stacks, grow_with_the_sleepers_and_shrink_again)
{
	/* An emulator can keep the mover's CPU waiting while this one empties the reserve. */
	for (int i = 0; i < MANY_SLEEPERS; i++) {
		start_sleeper(MOVING, SLEEPER);
		wait_rounds(1);
	}
	EXPECT_LT(MANY_SLEEPERS, mover("stacks"));
	EXPECT_EQ(0, mover("stack_misses"));

	EXPECT_EQ(MANY_SLEEPERS, wake_sleepers(SLEEPER));
	EXPECT_TRUE(eventually(has_at_most_stacks, "50"));
}

MOVING_FIXTURE(returns)

TEST_F(returns, have_a_new_key_at_each_move)
{
	unsigned long last = 0;

	EXPECT_LINES(1, domain_text(MOVING, "features"), "^rerand-retaddr$");
	for (int i = 0; i < 20; i++) {
		const unsigned long key = leaked("key");

		EXPECT_NE(0, key);
		EXPECT_NE(last, key);
		last = key;
		wait_rounds(1);
	}
}

TEST_F(returns, that_are_overwritten_miss_their_target)
{
	const long landed = landings(MOVING);
	const struct outcome outcome = plant(control_path(MOVING), "RETURN_ELSEWHERE");

	EXPECT_EQ(SIGSEGV, outcome.signal);
	EXPECT_EQ(landed, landings(MOVING));
	EXPECT_EQ(0, count_secrets(outcome.log));
	/* A key starts with 1d, and so an address that is combined with one with e2. */
	EXPECT_LINES(0, outcome.log, "[ x](1d|9d|e2)[0-9a-f]{14}\\b");

	/* The task that was killed holds nothing. */
	wait_rounds(3);
	EXPECT_TRUE(eventually(is_unpinned, MOVING));
}

/* Needs a kernel without CONFIG_LIVEPATCH. */
MOVING_FIXTURE(variables)

TEST_F(variables, that_are_private_go_with_the_code)
{
	const char *state = module_state(MOVING);

	EXPECT_EQ(0, command(MOVING, "COUNT"));
	EXPECT_LT(4096, field(state, "private_size"));
}

/* Needs a tick that stops. */
MOVING_FIXTURE(idle)

TEST_F(idle, systems_are_left_alone_until_a_module_is_called)
{
	unsigned long address;
	long rounds;

	leaked("code");
	usleep(200000);
	rounds = mover("rounds");
	sleep(2);
	EXPECT_GT(rounds + 200, mover("rounds"));

	address = leaked("code");
	usleep(200000);
	EXPECT_FALSE(is_mapped(address));
}

TEST_F(idle, ends_when_any_cpu_has_work)
{
	for (int round = 0; round < 4; round++) {
		long rounds;

		pin_to_cpu(round % 2);
		usleep(200000);
		rounds = mover("rounds");
		pin_to_cpu(!(round % 2));
		for (time_t end = time(NULL) + 30; mover("rounds") < rounds + 5;)
			ASSERT_LT(time(NULL), end);
	}
}

/* Needs kisolate.off=rerand-stack,rerand-retaddr, or that the module does not move at all. */
MOVING_FIXTURE(plain)

TEST_F(plain, stacks_and_returns_are_as_usual)
{
	const long landed = landings(MOVING);

	EXPECT_LINES(0, domain_text(MOVING, "features"), "^rerand-");
	EXPECT_EQ(-EIO, command(MOVING, "STACKS"));
	EXPECT_EQ(0, leaked("key"));
	EXPECT_EQ(0, command(MOVING, "RETURN_ELSEWHERE"));
	EXPECT_EQ(landed + 1, landings(MOVING));
}

/* Needs cfi-returns, and kisolate.off=rerand-retaddr. Every other command is a twin. */
MOVING_FIXTURE(gate)

TEST_F(gate, takes_a_return_only_from_the_function_that_it_called)
{
	check_wrong_return(_metadata, MOVING, "RETURN_TO_GATE", "return_to_gate");
}

TEST_F(gate, returns_only_to_a_call_of_that_function)
{
	check_wrong_return(_metadata, MOVING, "GATE_RETURNS_ELSEWHERE", "redirect_gate");
}

/* Needs kisolate.off=rerand, or kisolate.exempt= for the module. */
MOVING_FIXTURE(still)

TEST_F(still, code_stays)
{
	const unsigned long address = leaked("code");

	usleep(200000);
	EXPECT_EQ(address, leaked("code"));
	EXPECT_LINES(0, domain_text(MOVING, "features"), "^rerand");
	EXPECT_STREQ("0\n", domain_text(MOVING, "moves"));
	EXPECT_EQ(-EIO, command(MOVING, "HOME"));
}

/* Needs lockdown=integrity, which refuses unsigned modules. */
TEST(lockdown_only_shortens_the_period)
{
	ASSERT_STREQ("20\n", read_text(PERIOD));
	EXPECT_EQ(-EPERM, write_text(PERIOD, "21"));
	EXPECT_EQ(-EPERM, write_text(PERIOD, "0"));
	EXPECT_EQ(0, write_text(PERIOD, "19"));
	EXPECT_EQ(-EPERM, write_text(PERIOD, "20"));
	EXPECT_STREQ("19\n", read_text(PERIOD));
}

TEST_HARNESS_MAIN
