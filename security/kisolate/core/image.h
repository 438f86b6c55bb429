/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a module's image while it is being loaded. */
#ifndef _KISOLATE_CORE_IMAGE_H
#define _KISOLATE_CORE_IMAGE_H

#include <linux/string.h>

#include "../../../kernel/module/internal.h"

/**
 * kisolate_check_image() - Check what the loader takes on trust, and the mechanisms rely on.
 * @info: the image, laid out but not yet copied to its place
 *
 * From then on every name ends within its table, and every relocation has a symbol and
 * lies within its section. No relocation changes a symbol or another relocation, so each
 * pass over them finds the same. No size that a mechanism reserves wraps.
 *
 * Return: 0, or a negative error after a message.
 */
int kisolate_check_image(const struct load_info *info);

/**
 * kisolate_refuse_section() - Log that a module is refused for one of its sections.
 * @info: the image
 * @section: the section
 * @problem: what follows its name in the message
 *
 * Return: -ENOEXEC.
 */
int kisolate_refuse_section(const struct load_info *info, const struct elf64_shdr *section,
			    const char *problem);

/**
 * kisolate_find_section() - Find a section, whether it is loaded or not.
 * @info: the image
 * @name: the section's name
 *
 * Return: its header, or NULL. Unless it is SHT_NOBITS, it lies within the file.
 */
struct elf64_shdr *kisolate_find_section(const struct load_info *info, const char *name);

/**
 * kisolate_find_table() - Find a section of read-only rows that is loaded.
 * @info: the image
 * @name: the section's name
 * @row_size: the size of a row
 *
 * Return: its header, or NULL. After a message, an ERR_PTR() if the section with that
 * name is anything else, or is not the only one.
 */
struct elf64_shdr *kisolate_find_table(const struct load_info *info, const char *name,
				       size_t row_size);

static inline const char *kisolate_section_name(const struct load_info *info,
						const struct elf64_shdr *section)
{
	return info->secstrings + section->sh_name;
}

static inline const struct elf64_sym *kisolate_symbols(const struct load_info *info)
{
	return (void *)info->sechdrs[info->index.sym].sh_addr;
}

static inline unsigned int kisolate_nr_symbols(const struct load_info *info)
{
	return info->sechdrs[info->index.sym].sh_size / sizeof(struct elf64_sym);
}

/* Returns NULL if the module defines the symbol itself. */
static inline const char *kisolate_import_name(const struct load_info *info,
					       const struct elf64_sym *symbol)
{
	return symbol->st_shndx == SHN_UNDEF ? info->strtab + symbol->st_name : NULL;
}

/* Whether a section holds relocations for one that is loaded. */
static inline bool kisolate_has_relocations(const struct load_info *info,
					    const struct elf64_shdr *table)
{
	return table->sh_type == SHT_RELA && table->sh_info < info->hdr->e_shnum &&
	       info->sechdrs[table->sh_info].sh_flags & SHF_ALLOC;
}

/* Whether it holds those that the loader itself applies. */
static inline bool kisolate_is_applied(const struct load_info *info,
				       const struct elf64_shdr *table)
{
	return kisolate_has_relocations(info, table) && !(table->sh_flags & SHF_RELA_LIVEPATCH);
}

static inline bool kisolate_lies_in(const struct module_memory *memory, const void *start,
				    size_t size)
{
	const unsigned long offset = (unsigned long)start - (unsigned long)memory->base;

	return offset < memory->size && size <= memory->size - offset;
}

/* Whether the @size bytes that a table's row points to are all in a module's text. */
static inline bool kisolate_is_text(const struct module *mod, const void *start, size_t size)
{
	return kisolate_lies_in(&mod->mem[MOD_TEXT], start, size) ||
	       kisolate_lies_in(&mod->mem[MOD_INIT_TEXT], start, size);
}

#endif /* _KISOLATE_CORE_IMAGE_H */
