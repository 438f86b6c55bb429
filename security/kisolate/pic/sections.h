/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What becomes of each section of a module. The build's check includes this file
 * too, so its includer provides bool, strcmp() and <kisolate/guards.h>.
 */
#ifndef _KISOLATE_PIC_SECTIONS_H
#define _KISOLATE_PIC_SECTIONS_H

enum kisolate_section_role {
	/* Stays. Its pointers to code lead to entries. */
	KISOLATE_SECTION_DATA,
	/* Stays, and lists places in the code itself. */
	KISOLATE_SECTION_LIST,
	/* Stays, since the kernel points it at any function with a 32-bit jump. */
	KISOLATE_SECTION_NEAR_TEXT,
	KISOLATE_SECTION_FAR_TEXT,
	/* Goes with the text, to which it holds 32-bit distances. */
	KISOLATE_SECTION_FAR_TABLE,
	/* Goes with the text, which alone refers to it, by distances. */
	KISOLATE_SECTION_FAR_DATA,
};

/* The loader asks for every section, and two characters rule most names out. */
static inline bool kisolate_is_listed(const char *name, const char *const *list)
{
	while (*list && ((*list)[0] != name[0] || (*list)[1] != name[1] || strcmp(*list, name)))
		list++;
	return *list;
}

static inline enum kisolate_section_role kisolate_section_role(const char *name, bool executable)
{
	static const char *const far_tables[] = {
		".altinstructions", ".call_sites", ".cfi_sites", ".ibt_endbr_seal", ".kcfi_traps",
		".kisolate_guards", ".orc_unwind_ip", ".retpoline_sites", ".return_sites",
		".smp_locks", "__ex_table", "__jump_table", "__kcfi_traps", NULL
	};
	static const char *const lists[] = {
		".static_call_sites", "__bug_table", "__mcount_loc", "__patchable_function_entries",
		"_error_injection_whitelist", "_kprobe_blacklist", KISOLATE_ARGUMENTS_SECTION, NULL
	};
	static const char *const far_data[] = {
		KISOLATE_KEY_SECTION, KISOLATE_PRIVATE_SECTION, NULL
	};

	if (executable)
		return strcmp(name, ".static_call.text") ? KISOLATE_SECTION_FAR_TEXT :
							   KISOLATE_SECTION_NEAR_TEXT;
	if (kisolate_is_listed(name, far_tables))
		return KISOLATE_SECTION_FAR_TABLE;
	if (kisolate_is_listed(name, far_data))
		return KISOLATE_SECTION_FAR_DATA;
	return kisolate_is_listed(name, lists) ? KISOLATE_SECTION_LIST : KISOLATE_SECTION_DATA;
}

/*
 * objtool makes these for all code, also for what stays near: static calls' trampolines, and
 * the function that LKDTM moves to .rodata. The loader does without such rows.
 */
static inline bool kisolate_row_may_be_lost(const char *table)
{
	static const char *const tables[] = {
		".call_sites", ".orc_unwind_ip", ".return_sites", NULL
	};

	return kisolate_is_listed(table, tables);
}

/* Whether the distance at @offset in @code is a branch's. No %rip operand follows such a byte. */
static inline bool kisolate_is_branch(const unsigned char *code, unsigned long offset)
{
	return (offset >= 1 && (code[offset - 1] | 1) == 0xe9) ||
	       (offset >= 2 && code[offset - 2] == 0x0f && code[offset - 1] >> 4 == 8);
}

/* The kernel patches call *pv_ops(%rip), and insists on this form. */
static inline bool kisolate_is_paravirt_call(const unsigned char *code, unsigned long offset,
					     const char *symbol)
{
	return offset >= 2 && code[offset - 2] == 0xff && code[offset - 1] == 0x15 &&
	       !strcmp(symbol, "pv_ops");
}

#endif /* _KISOLATE_PIC_SECTIONS_H */
