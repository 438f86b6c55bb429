// SPDX-License-Identifier: GPL-2.0
/* The loops in the kbench module: an allocation and its free, or a call and its return. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "../modules/kbench.h"
#include "driver.h"
#include "marks.h"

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

	/* A profile has the loop in it. */
	MARK(MARK_BEGIN);
	loop_cost(loop);
	MARK(MARK_END);
	printf("kbench: operations all %d\n", PAIRS);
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

static void pd_row(void)
{
	measure_loop(KBENCH_PD_ALLOC);
}

static void call_in_row(void)
{
	measure_loop(KBENCH_CALL_IN);
}

static void call_out_row(void)
{
	measure_loop(KBENCH_CALL_OUT);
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
	{ "pd-alloc", pd_row },
	{ "call-in", call_in_row },
	{ "call-out", call_out_row },
	{ "labelled", labelled_row },
	{}
};
