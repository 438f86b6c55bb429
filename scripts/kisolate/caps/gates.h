/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the steps of the gate tool share.
 *
 * checkpatch: ignore CAMELCASE (the types of <elf.h>)
 */
#ifndef KISOLATE_GATES_H
#define KISOLATE_GATES_H

#include "../elf/object.h"

/* The first letter of an entry in the index. See contracts/notation.h. */
enum contract_kind {
	CONTRACT_IMPORT		= 'I',
	CONTRACT_DIRECT		= 'D',
	CONTRACT_HARMLESS	= 'H',
	CONTRACT_SUPPORT	= 'S',
	CONTRACT_DATA		= 'V',
	CONTRACT_PRIVATE	= 'P',
	CONTRACT_CALLBACK	= 'C',
	CONTRACT_REFINED	= 'R',
	CONTRACT_ENTRY		= 'E',
	CONTRACT_CALL_OUT	= 'O',
	CONTRACT_UNEXPORT	= 'U',
};

struct contract {
	enum contract_kind kind;
	const char *name;
	/* For a call into or out of the module: its prototype's tag, and its parameters as C. */
	unsigned int tag;
	const char *signature;
	bool is_used;
	struct contract *next;
};

struct contracts {
	/* The last in the index comes first. */
	struct contract *list;
	void *by_name, *by_tag;
};

struct contracts read_index(const struct object *index);

/*
 * These return a contract and mark it as used, or return NULL. By name, CONTRACT_IMPORT
 * stands for each kind that an import can have.
 */
struct contract *use_contract(const struct contracts *contracts, enum contract_kind kind,
			      const char *name);
struct contract *use_prototype(const struct contracts *contracts, enum contract_kind kind,
			       unsigned int tag);

struct import {
	const struct contract *contract;
	bool is_called;
	bool is_taken;
	bool is_refined;
};

/* A function whose address is taken, or that is exported. */
struct callback {
	const Elf64_Sym *function;
	/* NULL if it is private to the module. */
	const struct contract *contract;
	/* The module has an indirect call of its prototype. */
	bool is_called_inside;
	bool is_exported;
};

struct survey {
	const struct object *module;
	const struct contracts *contracts;
	/* By symbol number. */
	struct import *imports;
	struct callback *callbacks;
	unsigned int nr_callbacks;
	/* By place: the functions with a tag, and the callbacks. By tag: the indirect calls. */
	void *tagged, *callbacks_by_place, *calls;
};

/* Complains of each import and callback that has no contract. */
struct survey survey_module(const struct object *module, const struct contracts *contracts);

/* Whether a reference is an export. If so, the side file may have dropped it. */
bool is_export(const struct object *object, const struct reference *reference);

/* The callback whose entry is at @offset in the section of that name, or NULL. */
struct callback *callback_at(const struct survey *survey, const char *section, Elf64_Addr offset);

/* Whether a reference to a function's entry takes its address for calling it. */
bool takes_address(const struct object *object, const struct reference *reference);

static inline bool has_gate(const struct import *import)
{
	return import->contract && (import->is_called || import->is_taken) &&
	       (import->contract->kind == CONTRACT_IMPORT ||
		import->contract->kind == CONTRACT_DIRECT);
}

static inline const char *gate_prefix(const struct import *import)
{
	return import->is_refined ? "kisolate_refined_" : "kisolate_import_";
}

/* The symbol of a callback's gate, in a buffer that the next call reuses. */
const char *gate_name(const struct survey *survey, const struct callback *callback);

/* Prints the C source of the module's gates. */
void print_plan(const struct survey *survey);

/* Prints, for objcopy, the new names of the functions whose own go to their gates. */
void print_names(const struct survey *survey);

/* Rewires @gated, which is the surveyed module linked with its gates. */
void bind_gates(const struct survey *survey, const struct object *gated);

#endif /* KISOLATE_GATES_H */
