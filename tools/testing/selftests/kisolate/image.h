/* SPDX-License-Identifier: GPL-2.0 */
/* Loading a module whose file has been changed. */
#ifndef KISOLATE_SELFTEST_IMAGE_H
#define KISOLATE_SELFTEST_IMAGE_H

#include <fcntl.h>
#include <linux/elf.h>
#include <linux/module.h>
#include <sys/syscall.h>

#include "harness.h"

#define NOTE	".note.kisolate"
#define FORCE	(MODULE_INIT_IGNORE_MODVERSIONS | MODULE_INIT_IGNORE_VERMAGIC)

#define R_X86_64_PC32		2
#define R_X86_64_GOTPCREL	9
#define R_X86_64_32S		11

static inline struct elf64_shdr *section_or_null(char *image, const char *name)
{
	struct elf64_hdr *header = (struct elf64_hdr *)image;
	struct elf64_shdr *sections = (struct elf64_shdr *)(image + header->e_shoff);
	char *names = image + sections[header->e_shstrndx].sh_offset;

	for (int i = 0; i < header->e_shnum; i++) {
		if (!strcmp(names + sections[i].sh_name, name))
			return &sections[i];
	}
	return NULL;
}

static inline struct elf64_shdr *find_section(char *image, const char *name)
{
	struct elf64_shdr *section = section_or_null(image, name);

	if (!section)
		die("the module has no section %s", name);
	return section;
}

static inline void leave_alone(char *image)
{
}

static inline int load_image(const char *image, size_t size, int flags)
{
	char path[] = "/edited-module-XXXXXX";
	int fd = mkstemp(path);

	if (fd < 0 || write(fd, image, size) != (ssize_t)size)
		die("cannot write %s: %m", path);
	/* The kernel refuses a file that is open for writing. */
	close(fd);
	fd = open(path, O_RDONLY);
	unlink(path);

	return syscall(SYS_finit_module, fd, "", flags) ? -errno : 0;
}

static inline int load_edited(const char *module, void (*edit)(char *image), int flags)
{
	size_t size;
	char *image = read_file(module_path(module), &size);

	edit(image);
	module_unload(module);
	return load_image(image, size, flags);
}

#endif /* KISOLATE_SELFTEST_IMAGE_H */
