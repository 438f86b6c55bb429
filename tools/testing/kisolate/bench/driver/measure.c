// SPDX-License-Identifier: GPL-2.0
/* Ways to count the instructions of an operation. */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "driver.h"
#include "marks.h"

#define WARM_UP 16
/*
 * A million instructions or more lie between timer ticks. Batches are much
 * shorter, so most hold no tick, and neither does their median.
 */
#define BATCH_INSTRUCTIONS 100000
#define INSTRUCTIONS_PER_SPIN 2
#define WAIT_ATTEMPTS (1000 * SAMPLES)
#define SLEEP_ATTEMPTS 100
#define SLEEPING_BATCH 20
#define SLOW_SAMPLES 11
/* Several of the longest period that is measured. */
#define LONG_INSTRUCTIONS 100000000
#define LONG_SAMPLES 5
#define JOB_SAMPLES 3
#define SETTLE_MICROSECONDS 50000
#define CALIBRATION_LOOP 100000
#define CALIBRATION_SAMPLES 11

static uint64_t *spins;

void set_policy(int policy)
{
	REQUIRE(!sched_setscheduler(0, policy, &(struct sched_param){}));
}

/*
 * The counter runs on while the CPU is idle. So a process of the lowest
 * priority takes all idle time, in a loop that counts its own instructions.
 */
static void start_idle_counter(void)
{
	pid_t child;

	spins = mmap(NULL, sizeof(*spins), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	REQUIRE(spins != MAP_FAILED);
	child = fork();
	REQUIRE(child >= 0);
	if (!child) {
		REQUIRE(!prctl(PR_SET_PDEATHSIG, SIGKILL));
		set_policy(SCHED_IDLE);
		asm volatile("1: incq %0; jmp 1b" : "+m" (*spins));
	}
	usleep(10000);
}

static uint64_t idle_instructions(void)
{
	return __atomic_load_n(spins, __ATOMIC_RELAXED) * INSTRUCTIONS_PER_SPIN;
}

static uint64_t busy_instructions(void)
{
	return instructions() - idle_instructions();
}

static double cost(uint64_t (*counter)(void), operation_fn operation, unsigned int batch)
{
	uint64_t start = counter();

	for (unsigned int i = 0; i < batch; i++)
		operation();
	return (double)(int64_t)(counter() - start) / batch;
}

static void take_samples(uint64_t (*counter)(void), operation_fn operation, unsigned int batch)
{
	MARK(MARK_BEGIN);
	for (int i = 0; i < SAMPLES; i++)
		report(cost(counter, operation, batch));
	MARK(MARK_END);
	printf("kbench: operations all %u\n", SAMPLES * batch);
}

/* For an operation that leaves the CPU no idle time. */
void measure(operation_fn operation)
{
	unsigned int batch;

	if (is_timing)
		return take_time(operation, 1);
	cost(instructions, operation, WARM_UP);
	batch = 1 + BATCH_INSTRUCTIONS / cost(instructions, operation, WARM_UP);
	take_samples(instructions, operation, batch);
}

/* For one that may wait. A batch should span several of the device's interrupts. */
void measure_busy(operation_fn operation, unsigned int batch)
{
	if (is_timing)
		return take_time(operation, 1);
	start_idle_counter();
	cost(busy_instructions, operation, WARM_UP * batch);
	take_samples(busy_instructions, operation, batch);
}

static void sleep_a_millisecond(void)
{
	usleep(1000);
}

static long sleeps_so_far(void)
{
	struct rusage usage;

	REQUIRE(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_nvcsw;
}

/*
 * Each card paces its interrupts. If two get out of step, a datagram can be there before it is
 * awaited, which is much cheaper. A pause puts them in step again. Adds to @operations.
 */
static double sleeping_cost(operation_fn operation, unsigned int sleeps, unsigned int *operations)
{
	for (int attempt = 0; attempt < SLEEP_ATTEMPTS; attempt++) {
		double sample;
		long before;

		sleep_a_millisecond();
		operation();
		before = sleeps_so_far();
		sample = cost(busy_instructions, operation, SLEEPING_BATCH);
		*operations += 1 + SLEEPING_BATCH;
		if (sleeps_so_far() - before == sleeps * SLEEPING_BATCH)
			return sample;
	}
	errx(1, "in none of %d batches did each operation sleep %u times", SLEEP_ATTEMPTS, sleeps);
}

/* For one that goes to sleep @sleeps times, until a card's interrupt. */
void measure_sleeping(operation_fn operation, unsigned int sleeps)
{
	unsigned int operations = 0;

	if (is_timing)
		return take_time(operation, 1);
	start_idle_counter();
	cost(busy_instructions, operation, WARM_UP * SLEEPING_BATCH);
	MARK(MARK_BEGIN);
	for (int i = 0; i < SAMPLES; i++)
		report(sleeping_cost(operation, sleeps, &operations));
	MARK(MARK_END);
	printf("kbench: operations all %u\n", operations);
}

/* For what one that sleeps once does beyond @part, whose @batch is as in measure_busy(). */
void measure_beyond(operation_fn operation, operation_fn part, unsigned int batch)
{
	unsigned int operations = 0;

	start_idle_counter();
	cost(busy_instructions, operation, WARM_UP * SLEEPING_BATCH);
	for (int i = 0; i < SAMPLES; i++) {
		const double whole = sleeping_cost(operation, 1, &operations);

		cost(busy_instructions, part, batch);
		report(whole - cost(busy_instructions, part, batch));
	}
}

/* For a slow one, before each of which something else has to be done. */
void measure_after(operation_fn operation, operation_fn preparation)
{
	start_idle_counter();
	MARK(MARK_BEGIN);
	for (int i = 0; i < SLOW_SAMPLES; i++) {
		preparation();
		usleep(SETTLE_MICROSECONDS);
		report(cost(busy_instructions, operation, 1));
	}
	MARK(MARK_END);
	printf("kbench: operations all %d\n", SLOW_SAMPLES);
}

/*
 * For one that waits for a host thread. That thread sometimes answers before
 * the guest has gone to sleep, which is cheaper; those rounds are left out.
 */
static void sample_waiting(operation_fn operation, double scale)
{
	int taken = 0, attempt;

	cost(busy_instructions, operation, WARM_UP);
	MARK(MARK_BEGIN);
	for (attempt = 0; taken < SAMPLES; attempt++) {
		uint64_t idle = idle_instructions();
		double sample = cost(busy_instructions, operation, 1);

		if (attempt == WAIT_ATTEMPTS)
			errx(1, "only %d of %d operations waited", taken, attempt);
		if (idle_instructions() != idle) {
			report(sample * scale);
			taken++;
		}
	}
	MARK(MARK_END);
	printf("kbench: operations all %d\n", attempt);
}

void measure_waiting(operation_fn operation)
{
	if (is_timing)
		return take_time(operation, 1);
	start_idle_counter();
	sample_waiting(operation, 1);
}

/* For one that lasts many ticks and moves, which count towards it. */
void measure_job(operation_fn operation)
{
	if (is_timing)
		return take_time(operation, 1);
	start_idle_counter();
	operation();
	MARK(MARK_BEGIN);
	for (int i = 0; i < JOB_SAMPLES; i++)
		report(cost(busy_instructions, operation, 1));
	MARK(MARK_END);
	printf("kbench: operations all %d\n", JOB_SAMPLES);
}

/* Returns the busy instructions, and sets how many operations and instructions there were. */
static double run_for_long(operation_fn operation, double *operations, double *elapsed)
{
	const uint64_t start = instructions(), busy = busy_instructions();

	for (*operations = 0; instructions() - start < LONG_INSTRUCTIONS; ++*operations)
		operation();
	*elapsed = instructions() - start;
	return busy_instructions() - busy;
}

/* With its share of all that recurs meanwhile, such as ticks and moves. */
void measure_periods(operation_fn operation)
{
	double operations, elapsed;

	start_idle_counter();
	cost(busy_instructions, operation, WARM_UP);
	for (int i = 0; i < LONG_SAMPLES; i++) {
		const double busy = run_for_long(operation, &operations, &elapsed);

		report(busy / operations);
	}
}

/* The busy instructions in each billion, while @operation sleeps most of the time. */
void measure_background(operation_fn operation)
{
	double operations, elapsed;

	start_idle_counter();
	MARK(MARK_BEGIN);
	for (int i = 0; i < LONG_SAMPLES; i++) {
		const double busy = run_for_long(operation, &operations, &elapsed);

		report(busy / elapsed * 1e9);
	}
	MARK(MARK_END);
	printf("kbench: operations all %.0f\n", LONG_SAMPLES * operations);
}

static void sleep_for_long(void)
{
	usleep(LONG_INSTRUCTIONS / 1000);
}

/* Over a long run the share of rounds that wait would vary, so the background is taken apart. */
void measure_waiting_periods(operation_fn operation)
{
	double operations, elapsed, busy;

	start_idle_counter();
	busy = run_for_long(sleep_for_long, &operations, &elapsed);
	sample_waiting(operation, elapsed / (elapsed - busy));
}

static void known_loop(void)
{
	unsigned long rounds = CALIBRATION_LOOP / 2;

	asm volatile("1: dec %0; jnz 1b" : "+r" (rounds) : : "cc");
}

/* Reads 1 if the counter counts instructions. */
static void counter_row(void)
{
	for (int i = 0; i < CALIBRATION_SAMPLES; i++)
		report(cost(instructions, known_loop, 1) / CALIBRATION_LOOP);
}

/* The share of a sleep that is counted as work: near 0 if idle time is taken off. */
static void idle_row(void)
{
	start_idle_counter();
	for (int i = 0; i < CALIBRATION_SAMPLES; i++)
		report(cost(busy_instructions, sleep_a_millisecond, 1) / 1000000);
}

const struct row calibration_rows[] = {
	{ "counter", counter_row },
	{ "idle", idle_row },
	{}
};
