// SPDX-License-Identifier: GPL-2.0
/*
 * Memory is counted at the page allocator, so that slabs, per-CPU chunks,
 * vmalloc areas and page tables all show.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"

#define PAGE_KIB 4
#define COPIES 256
#define NAME_DIGITS 3
#define CONFINED "kbench_confined"

/* Lets deferred frees finish, then folds the per-CPU counts into the totals. */
static void settle(void)
{
	int fd = open("/proc/sys/vm/stat_refresh", O_WRONLY);

	sleep(2);
	REQUIRE(write(fd, "1", 1) == 1);
	close(fd);
}

/* All RAM, but for free pages (per-CPU lists too) and the initramfs's files. */
static long used_kib(void)
{
	long used = 0, pages;
	char line[256];
	FILE *zones;

	settle();
	zones = fopen("/proc/zoneinfo", "r");
	REQUIRE(zones);
	while (fgets(line, sizeof(line), zones)) {
		if (sscanf(line, " present %ld", &pages) == 1)
			used += pages;
		else if (sscanf(line, " pages free %ld", &pages) == 1 ||
			 sscanf(line, " count: %ld", &pages) == 1 ||
			 sscanf(line, " nr_file_pages %ld", &pages) == 1)
			used -= pages;
	}
	fclose(zones);
	return used * PAGE_KIB;
}

static void boot_row(void)
{
	report(used_kib());
}

/* Loads the module file @image under the name @stem followed by @number. */
static void load_copy(char *image, size_t size, const char *stem, unsigned int number)
{
	char digits[16];
	char *name = image;

	snprintf(digits, sizeof(digits), "%0*u", NAME_DIGITS, number);
	while ((name = memmem(name, image + size - name, stem, strlen(stem)))) {
		name += strlen(stem);
		memcpy(name, digits, NAME_DIGITS);
	}
	if (syscall(SYS_init_module, image, size, ""))
		err(1, "loading %s%s", stem, digits);
}

void load_copies(const char *stem, unsigned int first, unsigned int count)
{
	struct stat status;
	char path[64];
	char *image;
	int fd;

	snprintf(path, sizeof(path), "/bench/%s000.ko", stem);
	fd = open(path, O_RDONLY);
	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	image = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_POPULATE, fd, 0);
	REQUIRE(image != MAP_FAILED);

	for (unsigned int i = first; i < first + count; i++)
		load_copy(image, status.st_size, stem, i);
	munmap(image, status.st_size);
}

static void measure_copies(const char *stem)
{
	const long before = used_kib();

	load_copies(stem, 0, COPIES);
	report((double)(used_kib() - before) / COPIES);
}

static void bare_module_row(void)
{
	measure_copies("kbench_bare_");
}

static void idle_module_row(void)
{
	measure_copies("kbench_idle_");
}

static unsigned int count_modules(void)
{
	FILE *modules = fopen("/proc/modules", "r");
	unsigned int count = 0;
	int letter;

	REQUIRE(modules);
	while ((letter = getc(modules)) != EOF)
		count += letter == '\n';
	fclose(modules);
	return count;
}

/* The drivers are loaded by now. Small modules make up the number. */
static void many_modules_row(void)
{
	REQUIRE(count_modules() <= MANY_MODULES);
	load_copies("kbench_idle_", 0, MANY_MODULES - count_modules());
	REQUIRE(count_modules() == MANY_MODULES);
	report(used_kib());
}

static void reload_confined(const char *parameters)
{
	const int fd = open("/bench/" CONFINED ".ko", O_RDONLY);

	REQUIRE(!syscall(SYS_delete_module, CONFINED, 0));
	REQUIRE(!syscall(SYS_finit_module, fd, parameters, 0));
	close(fd);
}

static void measure_principals(const char *parameters)
{
	unsigned int cost;
	FILE *file;

	reload_confined(parameters);
	file = fopen("/sys/module/" CONFINED "/parameters/cost", "r");
	REQUIRE(file && fscanf(file, "%u", &cost) == 1);
	report(cost);
	reload_confined("");
}

static void few_principals_row(void)
{
	measure_principals("principals=10");
}

static void many_principals_row(void)
{
	measure_principals("principals=10000");
}

static void dense_row(void)
{
	const long before = used_kib();

	reload_confined("objects=131072 size=256");
	report(used_kib() - before);
	reload_confined("");
}

const struct row memory_rows[] = {
	{ "principals-10", few_principals_row },
	{ "principals-10000", many_principals_row },
	{ "dense-memory", dense_row },
	{ "boot-memory", boot_row },
	{ "memory-100", many_modules_row },
	{ "module-bare", bare_module_row },
	{ "module-idle", idle_module_row },
	{}
};
