// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: nvme_io exercise DISK REGION	direct I/O in many shapes, within 4 MiB
 *        nvme_io write|compare DISK SEED	a block, by passthrough commands
 *        nvme_io protect DISK		formats it with protection information
 *        nvme_io identify CONTROLLER	prints its serial number
 *        nvme_io stall CONTROLLER		a command that times out
 * Exits with WRONG_DATA if something comes back changed, and with 1 if a call fails.
 */

#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#define WRONG_DATA	3

#define SECTOR		512
#define PAGE		4096
#define REGION_SIZE	(4 << 20)
#define MOST_PIECES	256
#define LAST_BLOCK	((64 << 20) - PAGE)

enum { NVM_WRITE = 1, NVM_READ = 2 };
enum { ADMIN_IDENTIFY = 6, ADMIN_ASYNC_EVENT = 12, ADMIN_FORMAT = 128 };

struct shape {
	int pieces;
	size_t size;
	size_t offset;
};

static const struct shape shapes[] = {
	{ 1, SECTOR, 0 },
	/* One segment, with one address and with two. */
	{ 1, PAGE, 0 },
	{ 1, PAGE, SECTOR },
	/* A list with no descriptor block, with a small one, and with a page. */
	{ 2, PAGE, 0 },
	{ 12, PAGE, 0 },
	{ 100, PAGE, 0 },
	/* Several requests in one plug. */
	{ 8, 3 * SECTOR, SECTOR },
	{ MOST_PIECES, PAGE, 0 },
	{ 1, 1 << 20, 0 },
};

static unsigned char *arena;

static unsigned char byte_at(size_t position, unsigned int seed)
{
	return (uint32_t)(position + seed * 40503) * 2654435761u >> 24;
}

static void fill(unsigned char *to, size_t size, size_t position, unsigned int seed)
{
	for (size_t i = 0; i < size; i++)
		to[i] = byte_at(position + i, seed);
}

static void compare(const unsigned char *found, size_t size, size_t position, unsigned int seed)
{
	for (size_t i = 0; i < size; i++) {
		if (found[i] != byte_at(position + i, seed))
			errx(WRONG_DATA, "byte %zu came back changed", position + i);
	}
}

/* With gaps, and backwards for a read, so that no two pieces merge. */
static void scatter(struct iovec *vector, const struct shape *shape, int backwards)
{
	const size_t stride = (shape->offset + shape->size) / PAGE * PAGE + PAGE;

	for (int i = 0; i < shape->pieces; i++) {
		const int place = backwards ? shape->pieces - 1 - i : i;

		vector[i] = (struct iovec){ arena + place * stride + shape->offset, shape->size };
	}
}

static void exercise(int disk, const struct shape *shape, off_t start, unsigned int seed)
{
	const ssize_t size = shape->pieces * shape->size;
	struct iovec vector[MOST_PIECES];

	scatter(vector, shape, 0);
	for (int i = 0; i < shape->pieces; i++)
		fill(vector[i].iov_base, shape->size, i * shape->size, seed);
	if (pwritev(disk, vector, shape->pieces, start) != size || fdatasync(disk))
		err(1, "write");

	scatter(vector, shape, 1);
	for (int i = 0; i < shape->pieces; i++)
		memset(vector[i].iov_base, 0, shape->size);
	if (preadv(disk, vector, shape->pieces, start) != size)
		err(1, "read");
	for (int i = 0; i < shape->pieces; i++)
		compare(vector[i].iov_base, shape->size, i * shape->size, seed);
}

static void pass_block(int disk, int opcode)
{
	struct nvme_passthru_cmd command = {
		.opcode = opcode,
		.nsid = 1,
		.addr = (uintptr_t)arena,
		.data_len = PAGE,
		.cdw10 = LAST_BLOCK / SECTOR,
		.cdw12 = PAGE / SECTOR - 1,
	};

	if (ioctl(disk, NVME_IOCTL_IO_CMD, &command))
		err(1, "passthrough");
}

static void identify(int controller)
{
	struct nvme_passthru_cmd command = {
		.opcode = ADMIN_IDENTIFY, .addr = (uintptr_t)arena, .data_len = PAGE, .cdw10 = 1
	};

	if (ioctl(controller, NVME_IOCTL_ADMIN_CMD, &command))
		err(1, "identify");
	printf("%.20s\n", arena + 4);
}

/* QEMU's format 1 has eight bytes of metadata for each sector. */
static void protect(int disk)
{
	const unsigned int format = 1, protection_type = 1;
	struct nvme_passthru_cmd command = {
		.opcode = ADMIN_FORMAT, .nsid = 1, .cdw10 = format | protection_type << 5
	};

	if (ioctl(disk, NVME_IOCTL_ADMIN_CMD, &command))
		err(1, "format");
}

/* The controller answers this only when something happens to it. */
static void stall(int controller)
{
	struct nvme_passthru_cmd command = { .opcode = ADMIN_ASYNC_EVENT, .timeout_ms = 200 };

	if (!ioctl(controller, NVME_IOCTL_ADMIN_CMD, &command))
		errx(1, "the command was answered");
}

int main(int argc, char **argv)
{
	const unsigned int number = argc > 3 ? atoi(argv[3]) : 0;
	int device;

	if (argc < 3)
		errx(2, "usage: nvme_io COMMAND DEVICE [NUMBER]");
	arena = aligned_alloc(PAGE, REGION_SIZE);
	device = open(argv[2], O_RDWR | (strcmp(argv[1], "exercise") ? 0 : O_DIRECT));
	if (!arena || device < 0)
		err(1, "%s", argv[2]);

	if (!strcmp(argv[1], "exercise")) {
		for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++)
			exercise(device, &shapes[i], (off_t)number * REGION_SIZE, getpid() + i);
	} else if (!strcmp(argv[1], "write")) {
		fill(arena, PAGE, 0, number);
		pass_block(device, NVM_WRITE);
	} else if (!strcmp(argv[1], "compare")) {
		pass_block(device, NVM_READ);
		compare(arena, PAGE, 0, number);
	} else if (!strcmp(argv[1], "protect")) {
		protect(device);
	} else if (!strcmp(argv[1], "identify")) {
		identify(device);
	} else if (!strcmp(argv[1], "stall")) {
		stall(device);
	} else {
		errx(2, "no such command: %s", argv[1]);
	}
	return 0;
}
