/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a module's image while it is being loaded. */
#ifndef _KISOLATE_CORE_IMAGE_H
#define _KISOLATE_CORE_IMAGE_H

#include <linux/string.h>

#include "../../../kernel/module/internal.h"

/**
 * kisolate_find_section() - Find a section, whether it is loaded or not.
 * @info: the image
 * @name: the section's name
 *
 * Return: its header, or NULL. The loader has checked its bounds.
 */
static inline const struct elf64_shdr *kisolate_find_section(const struct load_info *info,
							     const char *name)
{
	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];

		/* The loader checks the bounds of neither of these types. */
		if (section->sh_type == SHT_NULL || section->sh_type == SHT_NOBITS)
			continue;
		if (!strcmp(info->secstrings + section->sh_name, name))
			return section;
	}
	return NULL;
}

#endif /* _KISOLATE_CORE_IMAGE_H */
