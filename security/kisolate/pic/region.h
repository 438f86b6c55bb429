/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the address space that holds modules' text. */
#ifndef _KISOLATE_PIC_REGION_H
#define _KISOLATE_PIC_REGION_H

#include <linux/pgtable.h>

#include "jumps.h"

struct kisolate_entry;

/* A module's far memory lies in a zone of this size, whose page tables are its own. */
#define KISOLATE_ZONE_SIZE	PUD_SIZE

/* So that at least half of a zone's addresses can be its start. */
#define KISOLATE_MAX_FAR_SIZE	(KISOLATE_ZONE_SIZE / 2)

/* The stubs that every module has. */
enum {
	KISOLATE_STUB_FENTRY,
	KISOLATE_STUB_FTRACE,
	KISOLATE_STUB_FTRACE_REGS,
	KISOLATE_NR_FIXED_STUBS
};

/**
 * struct kisolate_placement - A module's far memory.
 * @parts: how many of its text, tables, private data and init text are mapped
 * @stubs: the ways out of its text
 * @entries: the ways in, which stay in the module area
 * @pending: where each entry goes, until they are made
 * @first_spare: from here on, stubs are for a livepatch's relocations
 * @has_labels: one of its entries is for a label
 */
struct kisolate_placement {
	unsigned int parts;
	struct kisolate_jumps stubs;
	struct kisolate_jumps entries;
	struct kisolate_entry *pending;
	unsigned int first_spare;
	bool has_labels;
};

/* Reserves the region, and returns whether it could. */
bool kisolate_region_init(void);

/* The base-2 logarithm of the number of pages in the region, rounded down. */
unsigned int kisolate_region_bits(void);

/* The pages that the region's page tables take now. */
unsigned long kisolate_region_tables(void);

/* Returns the placement of a module that cannot go away meanwhile, or NULL. */
struct kisolate_placement *kisolate_placement_at(const void *address);

#endif /* _KISOLATE_PIC_REGION_H */
