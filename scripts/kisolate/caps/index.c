// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the list of contracts from the object that the compiler made of them.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "gates.h"

#define INDEX_SECTION	".kisolate_index"

/* As letters of enum contract_kind. */
#define IMPORT_KINDS	"IDHSV"
#define LISTED_KINDS	IMPORT_KINDS "PRU"
#define PROTOTYPE_KINDS	"CEO"

/* Names go into the source of the gates as they are. */
static bool is_name(const char *name)
{
	const unsigned char *at = (void *)name;

	while (isalnum(*at) || *at >= 0x80 || (*at && strchr("_.$", *at)))
		at++;
	return *name && !*at;
}

static struct contract *add(const struct object *index, struct contracts *contracts, char kind,
			    const char *name)
{
	struct contract *contract = allocate(1, sizeof(*contract));

	if (!is_name(name))
		complain(index, "a contract is for \"%.200s\", which is no name", name);
	*contract = (struct contract){ .kind = kind, .name = name, .next = contracts->list };
	contracts->list = contract;
	return contract;
}

/* @text is a name and, but for a call out, a colon and a signature. */
static void add_prototype(const struct object *index, struct contracts *contracts, char kind,
			  char *text)
{
	struct contract *contract = add(index, contracts, kind, strsep(&text, ":"));
	char *name = prefixed("kisolate_prototype_", contract->name);
	const Elf64_Sym *prototype = find_symbol(index, name);
	const struct contract *first;

	free(name);
	contract->signature = text;
	if (kind != CONTRACT_CALL_OUT && (!text || !*text))
		complain(index, "the contract %.200s has no signature", contract->name);

	contract->tag = prototype ? function_tag(index, prototype) : 0;
	if (!contract->tag) {
		complain(index, "the contract %.200s has no CFI tag", contract->name);
		return;
	}

	first = map_add(&contracts->by_tag, KEY(NULL, kind, contract->tag), contract);
	if (first != contract && kind != CONTRACT_ENTRY)
		complain(index, "the contracts %s and %s are for the same prototype", first->name,
			 contract->name);
}

/* An entry is its kind, and then a list of names, or one prototype. */
static void add_entry(const struct object *index, struct contracts *contracts, char *entry)
{
	if (strchr(PROTOTYPE_KINDS, entry[0])) {
		add_prototype(index, contracts, entry[0], entry + 1);
	} else if (strchr(LISTED_KINDS, entry[0])) {
		for (char *name = strtok(entry + 1, ", "); name; name = strtok(NULL, ", "))
			add(index, contracts, entry[0], name);
	} else {
		complain(index, "the contract \"%.200s\" is of no known kind", entry);
	}
}

struct contracts read_index(const struct object *index)
{
	const unsigned int section = find_section(index, INDEX_SECTION);
	const size_t size = index->sections[section].sh_size;
	const unsigned char *bytes = bytes_at(index, section, 0, size);
	struct contracts contracts = {};
	char *entry;

	if (!bytes)
		refuse(index, "this is no index of contracts: it lacks %s", INDEX_SECTION);
	if (size && bytes[size - 1])
		refuse(index, "its last contract has no end");

	entry = memcpy(allocate(size, 1), bytes, size);
	for (char *end = entry + size, *next; entry < end; entry = next) {
		next = entry + strlen(entry) + 1;
		if (entry[0])
			add_entry(index, &contracts, entry);
	}

	for (struct contract *contract = contracts.list; contract; contract = contract->next) {
		const int kind = strchr(IMPORT_KINDS, contract->kind) ? CONTRACT_IMPORT :
									contract->kind;

		map_add(&contracts.by_name, KEY(contract->name, kind), contract);
	}
	return contracts;
}

static struct contract *use(struct contract *contract)
{
	if (contract)
		contract->is_used = true;
	return contract;
}

struct contract *use_contract(const struct contracts *contracts, enum contract_kind kind,
			      const char *name)
{
	return use(map_find(&contracts->by_name, KEY(name, kind)));
}

struct contract *use_prototype(const struct contracts *contracts, enum contract_kind kind,
			       unsigned int tag)
{
	return use(map_find(&contracts->by_tag, KEY(NULL, kind, tag)));
}
