// SPDX-License-Identifier: GPL-2.0
/* The gate, the mover, and drivers' work with all that the moves cost meanwhile. */
#include <fcntl.h>
#include <linux/random.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../modules/kbench.h"
#include "driver.h"

#define SECURITYFS	"/sys/kernel/security/kisolate/"
#define USUAL_PERIOD_MS	20
#define FEW_MODULES	5
#define STEM		"kbench_idle_"
/* The memory rows use lower numbers. */
#define FIRST_COPY	900

/* This guest has no source of entropy, and until it is seeded each random number costs a hash. */
void seed_random_numbers(void)
{
	const struct {
		int bits, size;
		char bytes[32];
	} entropy = { 256, sizeof(entropy.bytes), "kbench" };
	const int fd = open("/dev/urandom", O_WRONLY);

	REQUIRE(!ioctl(fd, RNDADDENTROPY, &entropy));
	close(fd);
}

static void cross(void)
{
	REQUIRE(!ioctl(kbench_file(), KBENCH_EMPTY_LOOP, 0));
}

static void crossing_row(void)
{
	measure(cross);
}

/* So that a stack has to move in each period too. */
static void cross_in_each_period(void)
{
	cross();
	usleep(USUAL_PERIOD_MS * 1000);
}

static void mover_row(void)
{
	FILE *mover = fopen(SECURITYFS "mover", "r");
	int modules;

	if (mover && (fscanf(mover, "modules %d", &modules) != 1 || modules != FEW_MODULES))
		errx(1, "the row is for %d moving modules", FEW_MODULES);
	seed_random_numbers();
	measure_background(cross_in_each_period);
}

/* A kernel in which nothing moves has no such file. */
static void set_period(int milliseconds)
{
	const int fd = open(SECURITYFS "period_ms", O_WRONLY);

	if (fd >= 0) {
		REQUIRE(dprintf(fd, "%d", milliseconds) > 0);
		close(fd);
	}
}

static void measure_at(void (*row)(void), int milliseconds)
{
	seed_random_numbers();
	set_period(milliseconds);
	row();
	set_period(USUAL_PERIOD_MS);
}

static void measure_among_many(void (*row)(void))
{
	char name[32];

	load_copies(STEM, FIRST_COPY, MANY_MODULES);
	measure_at(row, USUAL_PERIOD_MS);
	for (int i = FIRST_COPY; i < FIRST_COPY + MANY_MODULES; i++) {
		snprintf(name, sizeof(name), STEM "%d", i);
		REQUIRE(!syscall(SYS_delete_module, name, 0));
	}
}

static void tcp_row(void)
{
	measure_periods(prepare_tcp());
}

static void nvme_row(void)
{
	measure_waiting_periods(prepare_nvme());
}

static void tcp_1ms_row(void)
{
	measure_at(tcp_row, 1);
}

static void tcp_5ms_row(void)
{
	measure_at(tcp_row, 5);
}

static void tcp_20ms_row(void)
{
	measure_at(tcp_row, 20);
}

static void tcp_100_row(void)
{
	measure_among_many(tcp_row);
}

static void nvme_1ms_row(void)
{
	measure_at(nvme_row, 1);
}

static void nvme_5ms_row(void)
{
	measure_at(nvme_row, 5);
}

static void nvme_20ms_row(void)
{
	measure_at(nvme_row, 20);
}

static void nvme_100_row(void)
{
	measure_among_many(nvme_row);
}

const struct row moving_rows[] = {
	{ "crossing", crossing_row },
	{ "mover", mover_row },
	{ "tcp-1ms", tcp_1ms_row },
	{ "tcp-5ms", tcp_5ms_row },
	{ "tcp-20ms", tcp_20ms_row },
	{ "tcp-100", tcp_100_row },
	{ "nvme-1ms", nvme_1ms_row },
	{ "nvme-5ms", nvme_5ms_row },
	{ "nvme-20ms", nvme_20ms_row },
	{ "nvme-100", nvme_100_row },
	{}
};
