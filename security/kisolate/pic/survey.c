// SPDX-License-Identifier: GPL-2.0
/* Finds the entries that a module needs, and counts its stubs. */

#include <linux/bitmap.h>
#include <linux/bsearch.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "region.h"
#include "survey.h"

/* BTF_ID() leaves a symbol with this before a function's name, and "__" behind it. */
#define BTF_ID_PREFIX	"__BTF_ID__func__"

/* Each costs a pass over the symbols. BPF takes 256 kfuncs for a type of program. */
#define MOST_BTF_IDS	1024

struct surveyor {
	struct kisolate_survey *survey;
	unsigned int capacity;
	/* What follows BTF_ID_PREFIX, in the symbol that is being looked at. */
	const char *btf_id;
	/* The keys of the branches that have a stub. */
	unsigned long *branches;
	/* Where a function starts that is no longer than an entry, in units of that. */
	unsigned long *short_functions;
};

/* kmalloc() warns of a size that a large module can ask for. */
static unsigned long *new_bitmap(size_t bits)
{
	return kvcalloc(BITS_TO_LONGS(bits), sizeof(long), GFP_KERNEL);
}

static int add_entry(struct surveyor *surveyor, u64 key, bool is_label)
{
	struct kisolate_survey *survey = surveyor->survey;

	if (survey->nr_entries == surveyor->capacity) {
		const unsigned int capacity = 2 * surveyor->capacity + 64;
		void *larger = kvrealloc(survey->entries,
					 array_size(capacity, sizeof(*survey->entries)),
					 GFP_KERNEL);

		if (!larger)
			return -ENOMEM;
		survey->entries = larger;
		surveyor->capacity = capacity;
	}
	survey->entries[survey->nr_entries++] = (struct kisolate_entry){ key, 0, is_label };
	return 0;
}

/* Returns the place of a symbol in the text that stays loaded, or U64_MAX. */
static u64 text_offset(const struct kisolate_survey *survey, const struct elf64_sym *symbol)
{
	const struct load_info *info = survey->info;
	const struct elf64_shdr *section = &info->sechdrs[symbol->st_shndx];
	u64 offset;

	if (symbol->st_shndx >= info->hdr->e_shnum || !(section->sh_flags & SHF_ALLOC) ||
	    kisolate_type_of(section->sh_entsize) != MOD_TEXT)
		return U64_MAX;

	/* A key in that text is its offset. */
	BUILD_BUG_ON(MOD_TEXT != 0);
	offset = symbol->st_value - (survey->resolved ? section->sh_addr : 0);
	return offset < section->sh_size ? section->sh_entsize + offset : U64_MAX;
}

static int visit_functions(struct surveyor *surveyor,
			   int (*visit)(struct surveyor *surveyor, const struct elf64_sym *function,
					u64 offset))
{
	const struct load_info *info = surveyor->survey->info;
	const struct elf64_sym *symbols = kisolate_symbols(info);
	int err = 0;

	for (unsigned int i = 1; !err && i < kisolate_nr_symbols(info); i++) {
		const u64 offset = text_offset(surveyor->survey, &symbols[i]);

		if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && offset != U64_MAX)
			err = visit(surveyor, &symbols[i], offset);
	}
	return err;
}

static int mark_if_short(struct surveyor *surveyor, const struct elf64_sym *function, u64 offset)
{
	if (function->st_size <= KISOLATE_JUMP_SIZE && !(offset % KISOLATE_JUMP_SIZE))
		__set_bit(offset / KISOLATE_JUMP_SIZE, surveyor->short_functions);
	return 0;
}

/* KVM's emulator adds multiples of 16 to a label, to pick one of the functions behind it. */
static int add_table_of_code(struct surveyor *surveyor, const struct elf64_sym *label)
{
	const unsigned int text_size = surveyor->survey->info->mod->mem[MOD_TEXT].size;
	u64 offset = text_offset(surveyor->survey, label);
	int err = 0;

	if (offset % KISOLATE_JUMP_SIZE)
		return 0;

	if (!surveyor->short_functions) {
		surveyor->short_functions = new_bitmap(text_size / KISOLATE_JUMP_SIZE + 2);
		if (!surveyor->short_functions)
			return -ENOMEM;
		visit_functions(surveyor, mark_if_short);
	}

	for (; !err && __test_and_clear_bit(offset / KISOLATE_JUMP_SIZE, surveyor->short_functions);
	     offset += KISOLATE_JUMP_SIZE)
		err = add_entry(surveyor, offset, true);
	return err;
}

static int note_reference(const struct kisolate_reference *reference, void *context)
{
	struct surveyor *surveyor = context;

	if (reference->crossing != KISOLATE_CROSSING_POINTER) {
		if (!reference->key || !__test_and_set_bit(reference->key, surveyor->branches))
			surveyor->survey->nr_stubs++;
		return 0;
	}

	if (ELF64_ST_TYPE(reference->symbol->st_info) != STT_NOTYPE)
		return add_entry(surveyor, reference->key, false);
	return add_entry(surveyor, reference->key, true) ?:
	       add_table_of_code(surveyor, reference->symbol);
}

static int add_if_global(struct surveyor *surveyor, const struct elf64_sym *function, u64 offset)
{
	return ELF64_ST_BIND(function->st_info) == STB_LOCAL ? 0 :
							       add_entry(surveyor, offset, false);
}

static int add_if_named(struct surveyor *surveyor, const struct elf64_sym *function, u64 offset)
{
	const char *name = surveyor->survey->info->strtab + function->st_name;
	const size_t length = str_has_prefix(surveyor->btf_id, name);

	return length && strstarts(surveyor->btf_id + length, "__") ?
	       add_entry(surveyor, offset, false) : 0;
}

/*
 * BPF finds a kfunc or a destructor by its name, and no relocation says which those are.
 * Stripping may take the symbols of BTF_ID() away, and then leaves only the global functions.
 */
static int add_kfuncs(struct surveyor *surveyor)
{
	const struct load_info *info = surveyor->survey->info;
	const struct elf64_shdr *table = &info->sechdrs[info->index.sym];
	const struct elf64_sym *symbols = (void *)table->sh_addr;
	const unsigned int count = table->sh_size / sizeof(*symbols);
	int err = visit_functions(surveyor, add_if_global);

	for (unsigned int i = 1, ids = 0; !err && i < count && ids < MOST_BTF_IDS; i++) {
		const char *name = info->strtab + symbols[i].st_name;

		if (!strstarts(name, BTF_ID_PREFIX))
			continue;
		ids++;
		surveyor->btf_id = name + strlen(BTF_ID_PREFIX);
		err = visit_functions(surveyor, add_if_named);
		cond_resched();
	}
	return err;
}

static int compare_entries(const void *left, const void *right)
{
	const struct kisolate_entry *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static void arrange_entries(struct kisolate_survey *survey)
{
	struct kisolate_entry *entries = survey->entries;
	unsigned int count = 0;

	sort(entries, survey->nr_entries, sizeof(*entries), compare_entries, NULL);
	for (unsigned int i = 0; i < survey->nr_entries; i++) {
		if (count && entries[count - 1].key == entries[i].key)
			entries[count - 1].is_label |= entries[i].is_label;
		else
			entries[count++] = entries[i];
	}
	survey->nr_entries = count;

	for (struct kisolate_entry *entry = entries; entry < entries + count; entry++) {
		entry->offset =
			survey->entries_size + (entry->is_label ? 0 : KISOLATE_PREAMBLE_SIZE);
		survey->entries_size = entry->offset + KISOLATE_JUMP_SIZE;
	}
}

static unsigned int count_livepatch_relocations(const struct load_info *info)
{
	unsigned int count = 0;

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		if (info->sechdrs[i].sh_type == SHT_RELA &&
		    info->sechdrs[i].sh_flags & SHF_RELA_LIVEPATCH)
			count += info->sechdrs[i].sh_size / sizeof(struct elf64_rela);
	}
	return count;
}

int kisolate_survey(struct kisolate_survey *survey)
{
	struct surveyor surveyor = {
		.survey = survey,
		.branches = new_bitmap(kisolate_branch_keys(survey->info)),
	};
	int err = -ENOMEM;

	survey->nr_stubs = KISOLATE_NR_FIXED_STUBS;
	survey->nr_spares = count_livepatch_relocations(survey->info);

	if (surveyor.branches)
		err = kisolate_visit_crossings(survey, KISOLATE_POINTERS | KISOLATE_BRANCHES,
					       note_reference, &surveyor);
	if (!err && kisolate_find_section(survey->info, ".BTF_ids"))
		err = add_kfuncs(&surveyor);
	if (!err)
		arrange_entries(survey);

	kvfree(surveyor.branches);
	kvfree(surveyor.short_functions);
	return err;
}

const struct kisolate_entry *kisolate_entry_for(const struct kisolate_survey *survey, u64 key)
{
	const struct kisolate_entry wanted = { key };

	return __inline_bsearch(&wanted, survey->entries, survey->nr_entries, sizeof(wanted),
				compare_entries);
}
