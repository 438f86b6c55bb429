/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An x86-64 relocatable object, mapped so that it can be changed in place.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 * checkpatch: ignore PREFER_DEFINED_ATTRIBUTE_MACRO (this is a host program)
 */
#ifndef KISOLATE_ELF_OBJECT_H
#define KISOLATE_ELF_OBJECT_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

#include "map.h"

struct object {
	const char *path;
	unsigned char *bytes;
	size_t size;
	Elf64_Shdr *sections;
	unsigned int nr_sections;
	const char *section_names;
	Elf64_Sym *symbols;
	unsigned int nr_symbols;
	const char *symbol_names;
	void *sections_by_name, *symbols_by_name;
};

/* Prints a message about @object, and makes the tool fail in the end. */
__attribute__((format(printf, 2, 3)))
void complain(const struct object *object, const char *format, ...);

/* Complains and exits. */
__attribute__((format(printf, 2, 3), noreturn))
void refuse(const struct object *object, const char *format, ...);

/* The tool's exit status. Its output must have been written. */
int finish(void);

extern bool complained;

void *allocate(size_t count, size_t size);

/* Returns @prefix and @name as one string, which the caller frees. */
char *prefixed(const char *prefix, const char *name);

/* Exits unless @path is a regular file of at most @max_mib MiB, with no NUL. @what is its kind. */
char *read_text(const char *path, unsigned int max_mib, const char *what);

/*
 * Exits if @path is no such object. Otherwise each name and index in its tables can be followed,
 * but for a symbol's section, which needs is_defined(). Values and addends may be anything.
 */
struct object open_object(const char *path, bool writable);
void close_object(const struct object *object);

/* For open_object(). */
void read_tables(struct object *object);

/* Whether a symbol is in a section. */
static inline bool is_defined(const struct object *object, const Elf64_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < object->nr_sections;
}

const char *section_name(const struct object *object, unsigned int section);
const char *symbol_name(const struct object *object, const Elf64_Sym *symbol);

/* These return the first, or 0 or NULL. A global symbol comes before a local one. */
unsigned int find_section(const struct object *object, const char *name);
Elf64_Sym *find_symbol(const struct object *object, const char *name);

unsigned char *section_bytes(const struct object *object, unsigned int section);

/* Returns NULL unless there is such a section, and it holds all of those bytes. */
const unsigned char *bytes_at(const struct object *object, unsigned int section, Elf64_Addr offset,
			      size_t size);

/* The kCFI tag of a function, or 0. */
unsigned int function_tag(const struct object *object, const Elf64_Sym *function);

/* One relocation, and what it means. */
struct reference {
	Elf64_Rela *rela;
	/* Where it is. */
	unsigned int section;
	Elf64_Sym *symbol;
	/* What the code or data gets, as an offset from @symbol. It wraps around. */
	Elf64_Addr offset;
	/* It is the target of a call or a jump. */
	bool is_branch;
};

/* Goes through the relocations of the sections that are loaded. */
void for_each_reference(const struct object *object,
			void (*visit)(const struct reference *reference, void *context),
			void *context);

#endif /* KISOLATE_ELF_OBJECT_H */
