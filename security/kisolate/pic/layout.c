// SPDX-License-Identifier: GPL-2.0
/*
 * Lays a module out for a far place:
 *
 *	MOD_TEXT	far	text sections, thunks, stubs
 *	MOD_FAR_RODATA	far	tables, the stubs' targets
 *	MOD_FAR_DATA	far	a moving module's key, on a page of its own, and private variables
 *	MOD_NEAR_TEXT		static call trampolines, thunks, entries
 *	MOD_RODATA		its sections, the entries' targets
 */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/slab.h>

#include "pic.h"

static enum mod_mem_type type_for(const struct load_info *info, const struct elf64_shdr *section)
{
	switch (kisolate_role_of(info, section)) {
	case KISOLATE_SECTION_NEAR_TEXT:
		return MOD_NEAR_TEXT;
	case KISOLATE_SECTION_FAR_TABLE:
		return MOD_FAR_RODATA;
	case KISOLATE_SECTION_FAR_DATA:
		return MOD_FAR_DATA;
	default:
		return kisolate_type_of(section->sh_entsize);
	}
}

/* The loader has put these types' sections, and nothing else, in the order of their numbers. */
static bool is_laid_out_anew(enum mod_mem_type type)
{
	return type == MOD_TEXT || type == MOD_NEAR_TEXT || type == MOD_RODATA ||
	       type == MOD_FAR_RODATA || type == MOD_FAR_DATA || type == MOD_RO_AFTER_INIT;
}

static void sort_sections(const struct load_info *info, const struct elf64_shdr *key)
{
	for_each_mod_mem_type(type) {
		if (is_laid_out_anew(type))
			info->mod->mem[type].size = 0;
	}
	if (key)
		info->mod->mem[MOD_FAR_DATA].size = PAGE_ALIGN(key->sh_size);

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		struct elf64_shdr *section = &info->sechdrs[i];
		const enum mod_mem_type type = type_for(info, section);

		if (section->sh_flags & SHF_ALLOC && is_laid_out_anew(type))
			section->sh_entsize =
				section == key ? (u64)type << SH_ENTSIZE_TYPE_SHIFT :
				module_get_offset_and_type(info->mod, type, section, i);
	}
}

static unsigned long sections_end(const struct load_info *info, enum mod_mem_type type)
{
	unsigned long end = 0;

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];

		if (section->sh_flags & SHF_ALLOC && kisolate_type_of(section->sh_entsize) == type)
			end = max_t(unsigned long, end,
				    (section->sh_entsize & SH_ENTSIZE_OFFSET_MASK) +
					    section->sh_size);
	}
	return end;
}

static unsigned long room_in(const struct load_info *info, enum mod_mem_type type)
{
	return ALIGN(sections_end(info, type), KISOLATE_THUNKS_SIZE);
}

static int reserve_room(const struct kisolate_survey *survey)
{
	const struct load_info *info = survey->info;
	const unsigned long nr_stubs = (unsigned long)survey->nr_stubs + survey->nr_spares;
	const unsigned long text = room_in(info, MOD_TEXT) + KISOLATE_THUNKS_SIZE +
				   nr_stubs * KISOLATE_JUMP_SIZE;
	const unsigned long tables = room_in(info, MOD_FAR_RODATA) + nr_stubs * sizeof(long);
	struct module_memory *mem = info->mod->mem;

	/* Each of the four is rounded up, and has a hole behind it. */
	if (text + tables + mem[MOD_FAR_DATA].size + mem[MOD_INIT_TEXT].size >
	    KISOLATE_MAX_FAR_SIZE - 8 * PAGE_SIZE) {
		pr_err("%s: refused: its text and tables take more than %lu MiB\n", info->name,
		       KISOLATE_MAX_FAR_SIZE / SZ_1M);
		return -EFBIG;
	}

	mem[MOD_TEXT].size = text;
	mem[MOD_FAR_RODATA].size = tables;
	mem[MOD_NEAR_TEXT].size = room_in(info, MOD_NEAR_TEXT) + KISOLATE_THUNKS_SIZE +
				  survey->entries_size;
	mem[MOD_RODATA].size = room_in(info, MOD_RODATA) + survey->nr_entries * sizeof(long);
	return 0;
}

unsigned int kisolate_pic_nr_entries(const struct load_info *info)
{
	return (info->mod->mem[MOD_RODATA].size - room_in(info, MOD_RODATA)) / sizeof(long);
}

int kisolate_pic_place(const struct load_info *info)
{
	const struct elf64_shdr *key =
		kisolate_find_table(info, KISOLATE_KEY_SECTION, sizeof(long));
	struct kisolate_survey survey = { info };
	int err;

	if (IS_ERR(key))
		return PTR_ERR(key);

	sort_sections(info, key);
	err = kisolate_survey(&survey) ?: reserve_room(&survey);
	kvfree(survey.entries);
	return err;
}

static struct kisolate_jumps jumps_in(const struct module *mod, const struct load_info *info,
				      enum mod_mem_type text, enum mod_mem_type table,
				      unsigned int count, unsigned int size)
{
	u8 *thunks = mod->mem[text].base + room_in(info, text);

	return (struct kisolate_jumps){
		.thunks = thunks,
		.start = thunks + KISOLATE_THUNKS_SIZE,
		.end = thunks + KISOLATE_THUNKS_SIZE + size,
		.targets = mod->mem[table].base + room_in(info, table),
		.count = count,
	};
}

void kisolate_pic_find_room(struct kisolate_placement *placement, const struct module *mod,
			    const struct kisolate_survey *survey)
{
	const unsigned int nr_stubs = survey->nr_stubs + survey->nr_spares;

	placement->stubs = jumps_in(mod, survey->info, MOD_TEXT, MOD_FAR_RODATA, nr_stubs,
				    nr_stubs * KISOLATE_JUMP_SIZE);
	placement->entries = jumps_in(mod, survey->info, MOD_NEAR_TEXT, MOD_RODATA,
				      survey->nr_entries, survey->entries_size);
	placement->first_spare = survey->nr_stubs;
}
