// SPDX-License-Identifier: GPL-2.0
/*
 * Refuses a module whose file is damaged, before a mechanism reads it. The loader has checked
 * the names and the bounds of sections, but for SHT_NULL ones, and little else.
 */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "image.h"

/* A symbol or a relocation gets an entry, a gate or a stub of at most this many times its size. */
#define ROOM_PER_BYTE 3

struct extent {
	u64 start;
	u64 size;
};

static int refuse(const struct load_info *info, const char *problem)
{
	pr_err("%s: refused: %s\n", info->mod->name, problem);
	return -ENOEXEC;
}

int kisolate_refuse_section(const struct load_info *info, const struct elf64_shdr *section,
			    const char *problem)
{
	pr_err("%s: refused: its section %.64s %s\n", info->mod->name,
	       kisolate_section_name(info, section), problem);
	return -ENOEXEC;
}

/* It names the domain's directory. */
static int check_name(const struct load_info *info)
{
	const char *name = info->mod->name;
	const size_t length = strnlen(name, MODULE_NAME_LEN);

	if (length < MODULE_NAME_LEN && strspn(name, ".") < length && !strchr(name, '/'))
		return 0;

	pr_err("%*pE: refused: that is not a module name\n", (int)length, name);
	return -ENOEXEC;
}

static bool is_for_linking(const struct elf64_shdr *section)
{
	return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_STRTAB ||
	       section->sh_type == SHT_RELA;
}

static bool is_in_file(const struct elf64_shdr *section)
{
	return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS;
}

static int check_sections(const struct load_info *info)
{
	const u64 names_size = info->sechdrs[info->hdr->e_shstrndx].sh_size;
	u64 size = 0;

	if (info->hdr->e_shnum > SHN_LORESERVE)
		return refuse(info, "it has too many sections");

	for (unsigned int i = 0; i < info->hdr->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];

		if (section->sh_name >= names_size)
			return refuse(info, "the name of a section is out of bounds");
		if (section->sh_flags & SHF_EXECINSTR && is_for_linking(section))
			return kisolate_refuse_section(info, section, "cannot be code");
		if (section->sh_type == SHT_SYMTAB || kisolate_has_relocations(info, section))
			size += ROOM_PER_BYTE * min_t(u64, section->sh_size, SZ_2G);
		if (!(section->sh_flags & SHF_ALLOC))
			continue;

		if (section->sh_type == SHT_NULL)
			return kisolate_refuse_section(info, section, "has no type");
		if (section->sh_addralign && !is_power_of_2(section->sh_addralign))
			return kisolate_refuse_section(info, section, "has no valid alignment");
		size += min_t(u64, section->sh_size, SZ_2G) +
			min_t(u64, section->sh_addralign, SZ_2G);
	}

	/* The loader adds sizes up in 32 bits. */
	if (size >= SZ_2G) {
		refuse(info, "its sections take 2 GiB or more");
		return -EFBIG;
	}
	return 0;
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Parts of the file are changed in place, and no byte is to be worked on many times over. */
static int check_overlaps(const struct load_info *info)
{
	const struct elf64_hdr *header = info->hdr;
	struct extent *extents __free(kvfree) =
		kvmalloc_array(header->e_shnum + 2, sizeof(*extents), GFP_KERNEL);
	unsigned int count = 0;

	if (!extents)
		return -ENOMEM;

	extents[count++] = (struct extent){ 0, sizeof(*header) };
	extents[count++] = (struct extent){ header->e_shoff,
					    header->e_shnum * header->e_shentsize };
	for (unsigned int i = 1; i < header->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];

		if (is_in_file(section) && section->sh_size)
			extents[count++] = (struct extent){ section->sh_offset, section->sh_size };
	}

	sort(extents, count, sizeof(*extents), compare_extents, NULL);
	for (unsigned int i = 1; i < count; i++) {
		if (extents[i].start - extents[i - 1].start < extents[i - 1].size)
			return refuse(info, "its sections overlap in the file");
	}
	return 0;
}

static int check_symbols(const struct load_info *info)
{
	const struct elf64_shdr *names = &info->sechdrs[info->index.str];
	const struct elf64_sym *symbols = kisolate_symbols(info);
	const unsigned int count = kisolate_nr_symbols(info);

	if (!names->sh_size || info->strtab[names->sh_size - 1])
		return kisolate_refuse_section(info, names, "does not end with a NUL");

	/* The loader does not resolve this one. */
	if (!count || memchr_inv(symbols, 0, sizeof(*symbols)))
		return refuse(info, "its first symbol is not the null one");

	for (unsigned int i = 1; i < count; i++) {
		if (symbols[i].st_name >= names->sh_size)
			return refuse(info, "the name of a symbol is out of bounds");
	}
	return 0;
}

static int check_relocations(const struct load_info *info, const struct elf64_shdr *table)
{
	const struct elf64_shdr *section = &info->sechdrs[table->sh_info];
	const u64 size = is_in_file(section) && !is_for_linking(section) ? section->sh_size : 0;
	const unsigned int nr_symbols = kisolate_nr_symbols(info);
	const struct elf64_rela *rela = (void *)table->sh_addr;

	for (size_t left = table->sh_size / sizeof(*rela); left; left--, rela++) {
		const unsigned int type = ELF64_R_TYPE(rela->r_info);
		const size_t width = type == R_X86_64_64 || type == R_X86_64_PC64 ? 8 :
				     type == R_X86_64_NONE ? 0 : 4;

		if (ELF64_R_SYM(rela->r_info) >= nr_symbols || rela->r_offset > size ||
		    size - rela->r_offset < width)
			return kisolate_refuse_section(info, section,
						       "has a relocation that is out of bounds");
	}
	return 0;
}

int kisolate_check_image(const struct load_info *info)
{
	int err = check_name(info) ?: check_sections(info) ?: check_overlaps(info) ?:
		  check_symbols(info);

	for (unsigned int i = 1; !err && i < info->hdr->e_shnum; i++) {
		if (kisolate_has_relocations(info, &info->sechdrs[i]))
			err = check_relocations(info, &info->sechdrs[i]);
	}
	return err;
}

static struct elf64_shdr *find_behind(const struct load_info *info, struct elf64_shdr *section,
				      const char *name)
{
	while (++section < info->sechdrs + info->hdr->e_shnum) {
		if (section->sh_type != SHT_NULL &&
		    !strcmp(kisolate_section_name(info, section), name))
			return section;
	}
	return NULL;
}

struct elf64_shdr *kisolate_find_section(const struct load_info *info, const char *name)
{
	return find_behind(info, info->sechdrs, name);
}

struct elf64_shdr *kisolate_find_table(const struct load_info *info, const char *name,
				       size_t row_size)
{
	struct elf64_shdr *table = kisolate_find_section(info, name);
	const char *problem;

	if (!table)
		return NULL;

	if (find_behind(info, table, name))
		problem = "is there twice";
	else if (table->sh_type != SHT_PROGBITS ||
		 (table->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) != SHF_ALLOC)
		problem = "is not a read-only table";
	else if (table->sh_size % row_size)
		problem = "ends within a row";
	else
		return table;
	return ERR_PTR(kisolate_refuse_section(info, table, problem));
}
