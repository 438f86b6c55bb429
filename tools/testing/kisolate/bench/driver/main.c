// SPDX-License-Identifier: GPL-2.0
/* "kbench ROW" prints one line: "kbench: samples ROW" and the samples. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "driver.h"

static double samples[SAMPLES];
static unsigned int sample_count;

/* Printing waits until the end, since the console raises interrupts. */
void report(double sample)
{
	if (sample_count == SAMPLES)
		errx(1, "more than %d samples", SAMPLES);
	samples[sample_count++] = sample;
}

static const struct row *find_row(const char *name)
{
	static const struct row *const lists[] = {
		calibration_rows, syscall_rows, device_rows, disk_rows, protocol_rows,
		kmalloc_rows, memory_rows, loading_rows, moving_rows, job_rows, NULL
	};

	for (const struct row *const *list = lists; *list; list++)
		for (const struct row *row = *list; row->name; row++)
			if (!strcmp(row->name, name))
				return row;
	errx(2, "no row is named %s", name);
}

int main(int argc, char **argv)
{
	is_timing = argc == 3 && !strcmp(argv[1], "--time");
	argv += is_timing;
	if (argc != 2 + is_timing)
		errx(2, "usage: kbench [--time] ROW");
	/* What the fork-exec row executes. */
	if (!strcmp(argv[1], "--exit"))
		return 0;

	/* Lets earlier work finish, and the shell leave the run queue. */
	sleep(1);
	find_row(argv[1])->run();
	if (is_timing)
		printf("kbench: system %s %.9g\n", argv[1], system_nanoseconds);
	printf("kbench: samples %s", argv[1]);
	for (unsigned int i = 0; i < sample_count; i++)
		printf(" %.9g", samples[i]);
	putchar('\n');
	return 0;
}
