// SPDX-License-Identifier: GPL-2.0
/*
 * Reads relocatable objects.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 * checkpatch: ignore OPEN_BRACE (it takes for_each_reference for a loop)
 */

#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../../include/kisolate/guards.h"
#include "object.h"

#define OPCODE_MOV_EAX	0xb8
#define OPCODE_NOP	0x90
#define MODRM_RIP_MASK	0xc7
#define MODRM_RIP	0x05

bool complained;

void complain(const struct object *object, const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "kisolate: %s: ", object->path);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	complained = true;
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

static bool read_sections(struct object *object, size_t size)
{
	const Elf64_Ehdr *header = (void *)object->bytes;

	if (size < sizeof(*header) || memcmp(header->e_ident, ELFMAG, SELFMAG) ||
	    header->e_type != ET_REL || header->e_machine != EM_X86_64 ||
	    header->e_shstrndx >= header->e_shnum || header->e_shoff > size ||
	    header->e_shnum * sizeof(Elf64_Shdr) > size - header->e_shoff)
		return false;

	object->sections = (void *)(object->bytes + header->e_shoff);
	object->nr_sections = header->e_shnum;
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		const Elf64_Shdr *section = &object->sections[i];

		if (section->sh_type != SHT_NOBITS &&
		    (section->sh_offset > size || section->sh_size > size - section->sh_offset))
			return false;
		if (section->sh_type != SHT_SYMTAB || section->sh_link >= object->nr_sections)
			continue;
		object->symbols = (void *)section_bytes(object, i);
		object->nr_symbols = section->sh_size / sizeof(Elf64_Sym);
		object->symbol_names = (char *)section_bytes(object, section->sh_link);
	}
	object->section_names = (char *)section_bytes(object, header->e_shstrndx);
	return true;
}

struct object open_object(const char *path, bool writable)
{
	const int fd = open(path, writable ? O_RDWR : O_RDONLY);
	struct object object = { .path = path };
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);

	object.bytes = mmap(NULL, status.st_size, PROT_READ | (writable ? PROT_WRITE : 0),
			    MAP_SHARED, fd, 0);
	close(fd);
	if (object.bytes == MAP_FAILED || !read_sections(&object, status.st_size)) {
		complain(&object, "this is no relocatable x86-64 object");
		exit(1);
	}
	return object;
}

const char *section_name(const struct object *object, unsigned int section)
{
	return object->section_names + object->sections[section].sh_name;
}

const char *symbol_name(const struct object *object, const Elf64_Sym *symbol)
{
	return object->symbol_names + symbol->st_name;
}

unsigned char *section_bytes(const struct object *object, unsigned int section)
{
	return object->bytes + object->sections[section].sh_offset;
}

unsigned int find_section(const struct object *object, const char *name)
{
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		if (!strcmp(section_name(object, i), name))
			return i;
	}
	return 0;
}

Elf64_Sym *find_symbol(const struct object *object, const char *name)
{
	for (unsigned int i = 1; i < object->nr_symbols; i++) {
		if (!strcmp(symbol_name(object, &object->symbols[i]), name))
			return &object->symbols[i];
	}
	return NULL;
}

unsigned int function_tag(const struct object *object, const Elf64_Sym *function)
{
	const unsigned char *entry = section_bytes(object, function->st_shndx) + function->st_value;
	unsigned int tag;

	if (function->st_value <= KISOLATE_TAG_OFFSET || entry[-1] != OPCODE_NOP ||
	    entry[-KISOLATE_TAG_OFFSET - 1] != OPCODE_MOV_EAX)
		return 0;
	memcpy(&tag, entry - KISOLATE_TAG_OFFSET, sizeof(tag));
	return tag;
}

static struct reference interpret(const struct object *object, unsigned int section,
				  Elf64_Rela *rela)
{
	const unsigned int type = ELF64_R_TYPE(rela->r_info);
	struct reference reference = {
		.rela = rela,
		.section = section,
		.symbol = &object->symbols[ELF64_R_SYM(rela->r_info)],
		.offset = rela->r_addend,
	};

	/* In an instruction, a distance counts from behind itself. */
	if (object->sections[section].sh_flags & SHF_EXECINSTR && rela->r_offset &&
	    (type == R_X86_64_PC32 || type == R_X86_64_PLT32)) {
		const unsigned char before = section_bytes(object, section)[rela->r_offset - 1];

		reference.offset += sizeof(Elf32_Word);
		reference.is_branch = (before & MODRM_RIP_MASK) != MODRM_RIP;
	}
	return reference;
}

void for_each_reference(const struct object *object,
			void (*visit)(const struct reference *reference, void *context),
			void *context)
{
	for (unsigned int i = 1; i < object->nr_sections; i++) {
		const Elf64_Shdr *table = &object->sections[i];
		Elf64_Rela *relas = (void *)section_bytes(object, i);

		if (table->sh_type != SHT_RELA ||
		    !(object->sections[table->sh_info].sh_flags & SHF_ALLOC) ||
		    !strncmp(section_name(object, table->sh_info), ".discard", strlen(".discard")))
			continue;

		for (size_t n = 0; n < table->sh_size / sizeof(*relas); n++) {
			const struct reference reference = interpret(object, table->sh_info,
								     &relas[n]);

			visit(&reference, context);
		}
	}
}
