// SPDX-License-Identifier: GPL-2.0
/*
 * What it costs to load a module, and how much text modules have once loaded.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "driver.h"

static const char *name;
static int file;

/* A module's name has underscores where its file's has dashes. */
static int open_module(const char *module)
{
	struct utsname system;
	char *path;
	int fd;

	REQUIRE(!uname(&system));
	REQUIRE(asprintf(&path, "/lib/modules/%s/%s.ko", system.release, module) > 0);
	fd = open(path, O_RDONLY);
	if (fd >= 0)
		return fd;

	for (char *at = strrchr(path, '/'); (at = strchr(at, '_'));)
		*at = '-';
	return open(path, O_RDONLY);
}

static void load(void)
{
	REQUIRE(!syscall(SYS_finit_module, file, "", 0));
}

static void unload(void)
{
	REQUIRE(!syscall(SYS_delete_module, name, 0));
}

/* It is loaded already, with what it needs, and stays so. */
static void measure_load(const char *module)
{
	name = module;
	file = open_module(module);
	REQUIRE(file >= 0);
	measure_after(load, unload);
}

static void small_row(void)
{
	measure_load("vcan");
}

static void driver_row(void)
{
	measure_load("pcnet32");
}

static void large_row(void)
{
	measure_load("ext4");
}

static long text_in_file(int fd)
{
	const Elf64_Ehdr *header;
	const Elf64_Shdr *sections;
	struct stat status;
	const char *image;
	long bytes = 0;

	REQUIRE(!fstat(fd, &status));
	image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	REQUIRE(image != MAP_FAILED);
	header = (const void *)image;
	sections = (const void *)(image + header->e_shoff);

	for (int i = 0; i < header->e_shnum; i++) {
		const char *section = image + sections[header->e_shstrndx].sh_offset +
				      sections[i].sh_name;

		if (sections[i].sh_flags & SHF_EXECINSTR &&
		    strncmp(section, ".init", strlen(".init")))
			bytes += sections[i].sh_size;
	}
	return bytes;
}

static long text_from_loader(const char *module)
{
	char line[128];
	long bytes = 0;
	FILE *figures;

	snprintf(line, sizeof(line), "/sys/kernel/security/kisolate/domains/%s/pic", module);
	figures = fopen(line, "r");
	while (figures && fgets(line, sizeof(line), figures)) {
		if (sscanf(line, "jump_bytes %ld", &bytes) == 1)
			break;
	}
	return bytes;
}

/* Of the kernel's own modules that are loaded. */
static void text_row(void)
{
	FILE *modules = fopen("/proc/modules", "r");
	char module[64];
	long bytes = 0;

	REQUIRE(modules);
	while (fscanf(modules, "%63s%*[^\n]", module) == 1) {
		const int fd = open_module(module);

		if (fd >= 0)
			bytes += text_in_file(fd) + text_from_loader(module);
	}
	report(bytes / 1024.0);
}

const struct row loading_rows[] = {
	{ "load-small", small_row },
	{ "load-driver", driver_row },
	{ "load-large", large_row },
	{ "module-text", text_row },
	{}
};
