// SPDX-License-Identifier: GPL-2.0
/* An allocation and its kfree(), from the loops in the kbench module. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "../modules/kbench.h"
#include "driver.h"

#define PAIRS 500

int kbench_file(void)
{
	static int fd = -1;

	if (fd < 0)
		fd = open(KBENCH_FILE, O_RDONLY);
	if (fd < 0)
		err(1, KBENCH_FILE);
	return fd;
}

static double loop_cost(unsigned long loop)
{
	int fd = kbench_file();
	uint64_t start = instructions();

	REQUIRE(!ioctl(fd, loop, PAIRS));
	return instructions() - start;
}

/* The system call and the loop would dilute the ratio, so they are taken off. */
static void measure_loop(unsigned long loop)
{
	loop_cost(loop);
	for (int i = 0; i < SAMPLES; i++)
		report((loop_cost(loop) - loop_cost(KBENCH_EMPTY_LOOP)) / PAIRS);
}

static void constant_row(void)
{
	measure_loop(KBENCH_KMALLOC_CONSTANT);
}

static void variable_row(void)
{
	measure_loop(KBENCH_KMALLOC_VARIABLE);
}

static void kmemdup_row(void)
{
	measure_loop(KBENCH_KMEMDUP);
}

static void labelled_row(void)
{
	int labelled = ioctl(kbench_file(), KBENCH_COUNT_LABELLED, 0);

	REQUIRE(labelled >= 0);
	report(labelled);
}

const struct row kmalloc_rows[] = {
	{ "kmalloc-constant", constant_row },
	{ "kmalloc-variable", variable_row },
	{ "kmemdup", kmemdup_row },
	{ "labelled", labelled_row },
	{}
};
