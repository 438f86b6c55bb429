// SPDX-License-Identifier: GPL-2.0
/* Wall and system time, for a guest that runs on a real CPU. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "driver.h"

#define TIMED_SAMPLES		11
#define SAMPLE_NANOSECONDS	2e8
#define NANOSECONDS		1e9

bool is_timing;
double system_nanoseconds;

static double wall_time(void)
{
	struct timespec now;

	REQUIRE(!clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

/* Of the whole guest, since workers and interrupts do much of a driver's work. */
static double system_time(void)
{
	unsigned long system, irq, softirq;
	FILE *stat = fopen("/proc/stat", "r");

	REQUIRE(stat);
	REQUIRE(fscanf(stat, "cpu %*u %*u %lu %*u %*u %lu %lu", &system, &irq, &softirq) == 3);
	fclose(stat);
	return (system + irq + softirq) * NANOSECONDS / sysconf(_SC_CLK_TCK);
}

static double time_of(operation_fn operation, unsigned long count)
{
	const double start = wall_time();

	while (count--)
		operation();
	return wall_time() - start;
}

void take_time(operation_fn operation, unsigned int units)
{
	unsigned long count = 1;
	double before;

	while (time_of(operation, count) < SAMPLE_NANOSECONDS / 2)
		count *= 2;

	before = system_time();
	for (int i = 0; i < TIMED_SAMPLES; i++)
		report(time_of(operation, count) / count / units);
	system_nanoseconds = (system_time() - before) / TIMED_SAMPLES / count / units;
}
