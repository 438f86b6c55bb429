// SPDX-License-Identifier: GPL-2.0
/*
 * Reads relocatable objects.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 * checkpatch: ignore OPEN_BRACE (it takes for_each_reference for a loop)
 */

#define _GNU_SOURCE

#include <ctype.h>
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

#define MAX_OBJECT_MIB	4096
#define MAX_COMPLAINTS	1000

bool complained;

static void print_complaint(const struct object *object, const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		err(1, "vasprintf");

	/* A damaged name must not break the line, or steer the terminal. */
	for (char *at = text; *at; at++) {
		if (iscntrl((unsigned char)*at))
			*at = '?';
	}
	fprintf(stderr, "kisolate: %s: %s\n", object->path, text);
	free(text);
}

void refuse(const struct object *object, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_complaint(object, format, arguments);
	va_end(arguments);
	exit(1);
}

void complain(const struct object *object, const char *format, ...)
{
	static unsigned int count;
	va_list arguments;

	/* A large prebuilt object has a million faults, and naming one can take a search. */
	if (++count > MAX_COMPLAINTS)
		refuse(object, "it has more than these %d faults", MAX_COMPLAINTS);

	va_start(arguments, format);
	print_complaint(object, format, arguments);
	va_end(arguments);
	complained = true;
}

int finish(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the result");
	return complained;
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

char *prefixed(const char *prefix, const char *name)
{
	char *text = allocate(strlen(prefix) + strlen(name), 1);

	return strcat(strcat(text, prefix), name);
}

static int open_file(const char *path, int flags, unsigned int max_mib, size_t *size)
{
	/* Opening a FIFO would wait for its writer. */
	const int fd = open(path, flags | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	if (!S_ISREG(status.st_mode))
		errx(1, "%s: this is no regular file", path);
	if (status.st_size > (long long)max_mib << 20)
		errx(1, "%s: it is larger than %u MiB", path, max_mib);
	*size = status.st_size;
	return fd;
}

char *read_text(const char *path, unsigned int max_mib, const char *what)
{
	size_t size;
	FILE *file = fdopen(open_file(path, O_RDONLY, max_mib, &size), "r");
	char *text = allocate(size, 1);

	if (!file || fread(text, 1, size, file) != size)
		errx(1, "%s: cannot read all of it", path);
	if (strlen(text) != size)
		errx(1, "%s: this is no %s: it has a NUL byte", path, what);
	fclose(file);
	return text;
}

static void map_symbols(struct object *object, bool locals)
{
	for (unsigned int i = 1; i < object->nr_symbols; i++) {
		Elf64_Sym *symbol = &object->symbols[i];

		if ((ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) == locals)
			map_add(&object->symbols_by_name, KEY(symbol_name(object, symbol)), symbol);
	}
}

struct object open_object(const char *path, bool writable)
{
	struct object object = { .path = path };
	const int fd = open_file(path, writable ? O_RDWR : O_RDONLY, MAX_OBJECT_MIB, &object.size);

	if (object.size)
		object.bytes = mmap(NULL, object.size, PROT_READ | (writable ? PROT_WRITE : 0),
				    MAP_SHARED, fd, 0);
	if (object.bytes == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	read_tables(&object);

	for (unsigned int i = 1; i < object.nr_sections; i++)
		map_add(&object.sections_by_name, KEY(section_name(&object, i)),
			&object.sections[i]);
	/* One file's static function can have the name of another file's import. */
	map_symbols(&object, false);
	map_symbols(&object, true);
	return object;
}

void close_object(const struct object *object)
{
	map_free(object->sections_by_name);
	map_free(object->symbols_by_name);
	munmap(object->bytes, object->size);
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
	const Elf64_Shdr *section = map_find(&object->sections_by_name, KEY(name));

	return section ? section - object->sections : 0;
}

Elf64_Sym *find_symbol(const struct object *object, const char *name)
{
	return map_find(&object->symbols_by_name, KEY(name));
}

unsigned int function_tag(const struct object *object, const Elf64_Sym *function)
{
	const size_t size = 1 + KISOLATE_TAG_OFFSET;
	const unsigned char *preamble =
		bytes_at(object, function->st_shndx, function->st_value - size, size);
	unsigned int tag;

	if (!preamble || preamble[0] != OPCODE_MOV_EAX || preamble[size - 1] != OPCODE_NOP)
		return 0;
	memcpy(&tag, preamble + 1, sizeof(tag));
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
		Elf64_Rela *relas;

		if (table->sh_type != SHT_RELA ||
		    !(object->sections[table->sh_info].sh_flags & SHF_ALLOC) ||
		    !strncmp(section_name(object, table->sh_info), ".discard", strlen(".discard")))
			continue;

		relas = (void *)section_bytes(object, i);
		for (size_t n = 0; n < table->sh_size / sizeof(*relas); n++) {
			const struct reference reference = interpret(object, table->sh_info,
								     &relas[n]);

			visit(&reference, context);
		}
	}
}
