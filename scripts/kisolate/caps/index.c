// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the list of contracts from the object that the compiler made of them.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <stdio.h>
#include <string.h>

#include "gates.h"

static struct contract *add(struct contract *others, char kind, const char *name)
{
	struct contract *contract = allocate(1, sizeof(*contract));

	*contract = (struct contract){ .kind = kind, .name = name, .next = others };
	return contract;
}

static void find_tag(const struct object *index, struct contract *callback)
{
	const Elf64_Sym *prototype;
	char name[256];

	snprintf(name, sizeof(name), "kisolate_prototype_%s", callback->name);
	prototype = find_symbol(index, name);
	callback->tag = prototype ? function_tag(index, prototype) : 0;
	if (!callback->tag)
		complain(index, "the contract %s has no CFI tag", callback->name);

	for (const struct contract *other = callback->next; other; other = other->next) {
		if (other->kind == callback->kind && other->kind != CONTRACT_ENTRY &&
		    other->tag == callback->tag)
			complain(index, "the contracts %s and %s are for the same prototype",
				 other->name, callback->name);
	}
}

/* An entry is its kind, and then a list of names, or a callback's name, ':' and its signature. */
struct contract *read_index(const struct object *index)
{
	const unsigned int section = find_section(index, ".kisolate_index");
	const size_t size = index->sections[section].sh_size;
	char *entry = memcpy(allocate(size, 1), section_bytes(index, section), size);
	struct contract *contracts = NULL;

	for (char *end = entry + size, *next; entry < end; entry = next) {
		next = entry + strlen(entry) + 1;

		if (entry[0] == CONTRACT_CALLBACK || entry[0] == CONTRACT_ENTRY ||
		    entry[0] == CONTRACT_CALL_OUT) {
			contracts = add(contracts, entry[0], strtok(entry + 1, ":"));
			contracts->signature = strtok(NULL, "");
			find_tag(index, contracts);
		} else if (entry[0]) {
			for (char *name = strtok(entry + 1, ", "); name; name = strtok(NULL, ", "))
				contracts = add(contracts, entry[0], name);
		}
	}
	return contracts;
}
