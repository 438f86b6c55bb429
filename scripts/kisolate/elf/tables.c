// SPDX-License-Identifier: GPL-2.0
/*
 * Finds an object's tables, and refuses it unless each index in them can be followed.
 * A prebuilt object may be anything, and a full disk cuts any object short.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdlib.h>
#include <string.h>

#include "object.h"

/* Any number of symbols can share a name. The longest real one is a source file's path. */
#define MAX_NAME_LENGTH	4096
#define TABLE_ALIGNMENT	8

#define damaged(object, format, ...) refuse(object, "it is damaged: " format, ##__VA_ARGS__)

struct extent {
	size_t start, size;
};

static bool is_within(size_t start, size_t size, size_t whole)
{
	return start <= whole && size <= whole - start;
}

static const Elf64_Ehdr *read_header(const struct object *object)
{
	const Elf64_Ehdr *header = (void *)object->bytes;
	const char *cause = NULL;

	if (object->size < sizeof(*header))
		cause = "it is shorter than an ELF header";
	else if (memcmp(header->e_ident, ELFMAG, SELFMAG))
		cause = "it is not in ELF format";
	else if (header->e_ident[EI_CLASS] != ELFCLASS64 ||
		 header->e_ident[EI_DATA] != ELFDATA2LSB || header->e_machine != EM_X86_64)
		cause = "it is for another machine";
	else if (header->e_type != ET_REL)
		cause = "it is another type of ELF file";
	if (cause)
		refuse(object, "this is no relocatable x86-64 object: %s", cause);

	/* Nor does the module loader know the extended numbering. */
	if (!header->e_shnum || header->e_shnum >= SHN_LORESERVE)
		refuse(object, "it has no sections, or more than %d", SHN_LORESERVE - 1);
	if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % TABLE_ALIGNMENT)
		damaged(object, "the section headers have the wrong size or alignment");
	if (!is_within(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), object->size))
		damaged(object, "the file ends before the section headers do");
	return header;
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/* Without overlaps, a change to one table spoils no other, and no byte is gone through twice. */
static void check_extents(const struct object *object, const Elf64_Ehdr *header)
{
	struct extent *extents = allocate(object->nr_sections + 1, sizeof(*extents));
	size_t count = 0;

	extents[count++] = (struct extent){ 0, sizeof(*header) };
	extents[count++] = (struct extent){ header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr) };
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		const Elf64_Shdr *section = &object->sections[i];

		if (section->sh_type == SHT_NOBITS)
			continue;
		if (!is_within(section->sh_offset, section->sh_size, object->size))
			damaged(object, "the file ends before section %u does", i);
		if (section->sh_size)
			extents[count++] = (struct extent){ section->sh_offset, section->sh_size };
	}

	qsort(extents, count, sizeof(*extents), compare_extents);
	for (size_t i = 1; i < count; i++) {
		if (extents[i - 1].start + extents[i - 1].size > extents[i].start)
			damaged(object, "two sections or headers overlap at byte %zu",
				extents[i].start);
	}
	free(extents);
}

static const char *read_names(const struct object *object, unsigned int section, const char *whose)
{
	const char *names, *end;

	if (section >= object->nr_sections || object->sections[section].sh_type != SHT_STRTAB)
		damaged(object, "the names of its %s are in no string table", whose);

	names = (char *)section_bytes(object, section);
	end = names + object->sections[section].sh_size;
	if (names == end || end[-1])
		damaged(object, "the names of its %s have no end", whose);
	for (const char *name = names; name < end; name += strlen(name) + 1) {
		if (strnlen(name, MAX_NAME_LENGTH + 1) > MAX_NAME_LENGTH)
			refuse(object, "one of its %s has a name of more than %d bytes", whose,
			       MAX_NAME_LENGTH);
	}
	return names;
}

static void read_sections(struct object *object, const Elf64_Ehdr *header)
{
	object->sections = (void *)(object->bytes + header->e_shoff);
	object->nr_sections = header->e_shnum;
	if (memcmp(object->sections, &(Elf64_Shdr){}, sizeof(Elf64_Shdr)))
		damaged(object, "section 0 is not empty");
	check_extents(object, header);

	object->section_names = read_names(object, header->e_shstrndx, "sections");
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		if (object->sections[i].sh_name >= object->sections[header->e_shstrndx].sh_size)
			damaged(object, "the name of section %u is outside its table", i);
	}
}

static size_t count_rows(const struct object *object, unsigned int section, size_t row_size)
{
	const Elf64_Shdr *table = &object->sections[section];

	if (table->sh_entsize != row_size || table->sh_size % row_size ||
	    table->sh_offset % TABLE_ALIGNMENT)
		damaged(object, "the rows of %s have the wrong size or alignment",
			section_name(object, section));
	return table->sh_size / row_size;
}

static bool has_valid_section(const struct object *object, const Elf64_Sym *symbol)
{
	if (is_defined(object, symbol))
		return true;
	return ELF64_ST_TYPE(symbol->st_info) != STT_SECTION && symbol->st_shndx != SHN_XINDEX &&
	       (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE);
}

static void read_symbols(struct object *object, unsigned int section)
{
	const unsigned int names = object->sections[section].sh_link;

	if (object->symbols)
		damaged(object, "it has two symbol tables");
	object->nr_symbols = count_rows(object, section, sizeof(Elf64_Sym));
	object->symbols = (void *)section_bytes(object, section);
	object->symbol_names = read_names(object, names, "symbols");
	if (!object->nr_symbols || memcmp(object->symbols, &(Elf64_Sym){}, sizeof(Elf64_Sym)))
		damaged(object, "its symbols do not begin with an empty one");

	for (unsigned int i = 1; i < object->nr_symbols; i++) {
		if (object->symbols[i].st_name >= object->sections[names].sh_size)
			damaged(object, "the name of symbol %u is outside its table", i);
		if (!has_valid_section(object, &object->symbols[i]))
			damaged(object, "symbol %u is in a section that does not exist", i);
	}
}

/* The module loader refuses the types that have no width here. */
static size_t width_of(const Elf64_Rela *rela)
{
	switch (ELF64_R_TYPE(rela->r_info)) {
	case R_X86_64_64:
	case R_X86_64_PC64:
		return sizeof(Elf64_Xword);
	case R_X86_64_32:
	case R_X86_64_32S:
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		return sizeof(Elf64_Word);
	default:
		return 0;
	}
}

static void check_relocations(const struct object *object, unsigned int section)
{
	const size_t count = count_rows(object, section, sizeof(Elf64_Rela));
	const Elf64_Rela *relas = (void *)section_bytes(object, section);
	const Elf64_Shdr *table = &object->sections[section];
	const char *name = section_name(object, section);

	if (!table->sh_info || table->sh_info >= object->nr_sections)
		damaged(object, "%s is for a section that does not exist", name);
	if (table->sh_link >= object->nr_sections ||
	    object->sections[table->sh_link].sh_type != SHT_SYMTAB)
		damaged(object, "%s has no symbol table", name);

	/* Debug information may be compressed, and is never looked at. */
	if (!(object->sections[table->sh_info].sh_flags & SHF_ALLOC))
		return;

	for (size_t i = 0; i < count; i++) {
		if (ELF64_R_SYM(relas[i].r_info) >= object->nr_symbols)
			damaged(object, "row %zu of %s has a symbol that does not exist", i, name);
		if (!bytes_at(object, table->sh_info, relas[i].r_offset, width_of(&relas[i])))
			damaged(object, "row %zu of %s is for a place outside its section", i,
				name);
	}
}

void read_tables(struct object *object)
{
	read_sections(object, read_header(object));
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		if (object->sections[i].sh_type == SHT_SYMTAB)
			read_symbols(object, i);
	}
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		if (object->sections[i].sh_type == SHT_RELA)
			check_relocations(object, i);
		else if (object->sections[i].sh_type == SHT_REL)
			refuse(object, "%s has relocations without addends, which x86-64 lacks",
			       section_name(object, i));
	}
}

const unsigned char *bytes_at(const struct object *object, unsigned int section, Elf64_Addr offset,
			      size_t size)
{
	if (!section || section >= object->nr_sections ||
	    object->sections[section].sh_type == SHT_NOBITS ||
	    !is_within(offset, size, object->sections[section].sh_size))
		return NULL;
	return section_bytes(object, section) + offset;
}
