// SPDX-License-Identifier: GPL-2.0
/* Direct I/O to the NVMe disk, and to a dm-crypt device on it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "driver.h"

#define DISK "/dev/nvme0n1"
#define SECTOR_SIZE 512
#define BLOCK_SIZE 4096
#define DISK_BLOCKS 256
/* AES-256, as cryptsetup picks. The halves of an XTS key must differ. */
#define KEY	"000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f" \
		"202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f"

static alignas(BLOCK_SIZE) unsigned long sent[BLOCK_SIZE / sizeof(long)];
static alignas(BLOCK_SIZE) unsigned long received[BLOCK_SIZE / sizeof(long)];
static unsigned long operations;
static int fd;

static void open_disk(const char *path)
{
	fd = open(path, O_RDWR | O_DIRECT);
	if (fd < 0)
		err(1, "%s", path);
}

static off_t position(void)
{
	return operations % DISK_BLOCKS * BLOCK_SIZE;
}

static void read_block(void)
{
	REQUIRE(pread(fd, received, BLOCK_SIZE, position()) == BLOCK_SIZE);
	operations++;
}

operation_fn prepare_nvme(void)
{
	open_disk(DISK);
	return read_block;
}

static void nvme_row(void)
{
	measure_waiting(prepare_nvme());
}

/* Returns the device's minor number. */
static unsigned int ask_device_mapper(unsigned long command)
{
	struct {
		struct dm_ioctl header;
		struct dm_target_spec target;
		char parameters[256];
	} request = {
		.header = {
			.version = { DM_VERSION_MAJOR },
			.data_size = sizeof(request),
			.data_start = sizeof(request.header),
			.target_count = command == DM_TABLE_LOAD,
			.name = "kbench",
		},
		.target = {
			.length = DISK_BLOCKS * BLOCK_SIZE / SECTOR_SIZE,
			.target_type = "crypt",
		},
		.parameters = "aes-xts-plain64 " KEY " 0 " DISK " 0",
	};
	int control = open("/dev/mapper/control", O_RDWR);

	REQUIRE(control >= 0 && !ioctl(control, command, &request));
	close(control);
	return minor(request.header.dev);
}

static void write_and_read_block(void)
{
	sent[0] = operations;
	REQUIRE(pwrite(fd, sent, BLOCK_SIZE, position()) == BLOCK_SIZE);
	read_block();
	REQUIRE(received[0] == sent[0]);
}

static void dm_crypt_row(void)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/dm-%u", ask_device_mapper(DM_DEV_CREATE));
	ask_device_mapper(DM_TABLE_LOAD);
	/* Without DM_SUSPEND_FLAG, this resumes. */
	ask_device_mapper(DM_DEV_SUSPEND);
	open_disk(path);

	memset(sent, 0x5a, sizeof(sent));
	/* Beside the cipher, it hardly matters whether the disk made the CPU wait. */
	measure_busy(write_and_read_block, 1);
	REQUIRE(!memcmp(sent, received, BLOCK_SIZE));
}

const struct row disk_rows[] = {
	{ "nvme", nvme_row },
	{ "dm-crypt", dm_crypt_row },
	{}
};
