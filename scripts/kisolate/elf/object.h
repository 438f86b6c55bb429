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

struct object {
	const char *path;
	unsigned char *bytes;
	Elf64_Shdr *sections;
	unsigned int nr_sections;
	const char *section_names;
	Elf64_Sym *symbols;
	unsigned int nr_symbols;
	const char *symbol_names;
};

/* Prints a message about @object, and makes the tool fail in the end. */
__attribute__((format(printf, 2, 3)))
void complain(const struct object *object, const char *format, ...);

extern bool complained;

void *allocate(size_t count, size_t size);

/* Exits if @path is no such object. */
struct object open_object(const char *path, bool writable);

const char *section_name(const struct object *object, unsigned int section);
const char *symbol_name(const struct object *object, const Elf64_Sym *symbol);

/* These return 0 or NULL if there is none. */
unsigned int find_section(const struct object *object, const char *name);
Elf64_Sym *find_symbol(const struct object *object, const char *name);

unsigned char *section_bytes(const struct object *object, unsigned int section);

/* The kCFI tag of a function, or 0. */
unsigned int function_tag(const struct object *object, const Elf64_Sym *function);

/* One relocation, and what it means. */
struct reference {
	Elf64_Rela *rela;
	/* Where it is. */
	unsigned int section;
	Elf64_Sym *symbol;
	/* What the code or data gets, as an offset from @symbol. */
	long offset;
	/* It is the target of a call or a jump. */
	bool is_branch;
};

/* Goes through the relocations of the sections that are loaded. */
void for_each_reference(const struct object *object,
			void (*visit)(const struct reference *reference, void *context),
			void *context);

#endif /* KISOLATE_ELF_OBJECT_H */
