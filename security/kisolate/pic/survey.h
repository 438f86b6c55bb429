/* SPDX-License-Identifier: GPL-2.0 */
/* Which references of a module cross between its far and its near memory. */
#ifndef _KISOLATE_PIC_SURVEY_H
#define _KISOLATE_PIC_SURVEY_H

#include <kisolate/guards.h>
#include <linux/string.h>

#include "core/image.h"
#include "jumps.h"
#include "sections.h"

/* An entry has a copy of what lies in front of its function. */
#define KISOLATE_PREAMBLE_SIZE	(IS_ENABLED(CONFIG_CFI_CLANG) ? 16 : 0)

enum kisolate_crossing {
	/* Takes an address in the far text, and gets an entry's. */
	KISOLATE_CROSSING_POINTER,
	/* Branches out of the far text, and gets a stub. */
	KISOLATE_CROSSING_BRANCH,
	/* The same through pv_ops. */
	KISOLATE_CROSSING_PARAVIRT,
	/* A far table's row for code that stays near. */
	KISOLATE_CROSSING_ROW,
};

#define KISOLATE_POINTERS	BIT(KISOLATE_CROSSING_POINTER)
#define KISOLATE_BRANCHES	(BIT(KISOLATE_CROSSING_BRANCH) | BIT(KISOLATE_CROSSING_PARAVIRT))
#define KISOLATE_ROWS		BIT(KISOLATE_CROSSING_ROW)

/**
 * struct kisolate_reference - A relocation that crosses.
 * @crossing: how
 * @rela: the relocation
 * @section: the section that it applies to
 * @symbol: its symbol
 * @key: for a pointer, the place in the text, as in a section's sh_entsize. For a
 *	branch, a number that all have which can share a stub, or else 0
 * @unpredicted: a branch that must be a retpoline on any CPU
 */
struct kisolate_reference {
	enum kisolate_crossing crossing;
	struct elf64_rela *rela;
	const struct elf64_shdr *section;
	const struct elf64_sym *symbol;
	u64 key;
	bool unpredicted;
};

/**
 * struct kisolate_entry - A place in the far text that needs an entry.
 * @key: the place
 * @offset: of the entry, from the first one's preamble
 * @is_label: it has no preamble, so that a table of code keeps its spacing
 */
struct kisolate_entry {
	u64 key;
	u32 offset;
	bool is_label;
};

/**
 * struct kisolate_survey - What a module needs.
 * @info: its image, laid out
 * @resolved: its symbols' values are addresses by now
 * @entries: sorted by key
 * @nr_entries: their number
 * @entries_size: the bytes that they take
 * @nr_stubs: for its branches, the fixed ones included
 * @nr_spares: further stubs, for a livepatch's relocations
 */
struct kisolate_survey {
	const struct load_info *info;
	bool resolved;
	struct kisolate_entry *entries;
	unsigned int nr_entries;
	unsigned int entries_size;
	unsigned int nr_stubs;
	unsigned int nr_spares;
};

static inline enum mod_mem_type kisolate_type_of(u64 place)
{
	return place >> SH_ENTSIZE_TYPE_SHIFT;
}

static inline enum kisolate_section_role kisolate_role_of(const struct load_info *info,
							  const struct elf64_shdr *section)
{
	return kisolate_section_role(info->secstrings + section->sh_name,
				     section->sh_flags & SHF_EXECINSTR);
}

/* Fills in all but the first two fields. The caller frees the entries, even after an error. */
int kisolate_survey(struct kisolate_survey *survey);

/* All keys of branches are below this. */
size_t kisolate_branch_keys(const struct load_info *info);

/* What a reference of the kind KISOLATE_CROSSING_PARAVIRT calls. */
unsigned long kisolate_paravirt_function(const struct kisolate_reference *reference);

typedef int (*kisolate_visitor)(const struct kisolate_reference *reference, void *context);

/* Visits those of the @kinds, stops at the first error, and refuses what cannot work far away. */
int kisolate_visit_crossings(const struct kisolate_survey *survey, unsigned long kinds,
			     kisolate_visitor visit, void *context);

const struct kisolate_entry *kisolate_entry_for(const struct kisolate_survey *survey, u64 key);

#endif /* _KISOLATE_PIC_SURVEY_H */
