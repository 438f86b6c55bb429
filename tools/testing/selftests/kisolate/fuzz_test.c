// SPDX-License-Identifier: GPL-2.0
/*
 * Modules whose files are damaged at random. What only the kernel's own loader reads is left
 * alone: that trusts a module's struct module, the names of its own symbols, and its size.
 */
#include <dirent.h>

#include "fault.h"
#include "random.h"
#include "seed.h"

#define USUAL_CASES	150
#define MAX_MUTATIONS	3
#define MIN_REASONS	10
#define MAX_TARGETS	32
#define RELA_LIVEPATCH	0x100000

/* The loader itself applies the rows of the last, so no other gets its name, nor it new bytes. */
static const char *const targets[] = {
	NOTE, GUARDS, GATES, KEY, ARGUMENTS, ".text", ".init.text", ".static_call.text", ".data",
	".init.data", ".rodata", ".retpoline_sites", ".return_sites", ".cfi_sites",
	".ibt_endbr_seal", ALTERNATIVES,
};

/* Every refusal must give one of these. */
static const char *const reasons[] = {
	"that is not a module name", "cannot be code", "has no type", "has no valid alignment",
	"take 2 GiB or more", "overlap in the file", "first symbol is not the null one",
	"name of a symbol is out of bounds", "has a relocation that is out of bounds",
	"is not a read-only table", "ends within a row", "is there twice",
	"not built for a kisolate kernel", "note is damaged", "built with another version",
	"has no CFI tags", "not built for pic", "holds its distance to", "holds an address beyond",
	"holds the address of", "relocation of an unknown type", "its relocations overlap",
	"guard table does not match", "does not match its code", "gates were built for another",
	"leads to no list of gates", "refused: it has ", "it is named for rerand",
};

/* Or one of these, from the kernel's own loader. */
static const char *const loaders_reasons[] = {
	"Invalid ELF", "Unknown symbol", "invalid section index", "Invalid relocation target",
	"overflow in relocation", "WRITE|EXEC", "-fno-common", "incorrectly formatted name",
};

/* Places are looked up in the seed, so that one mutation cannot lead the next astray. */
struct mutant {
	struct seed seed;
	char *image;
	const struct elf64_shdr *targets[MAX_TARGETS];
	size_t nr_targets;
	/* Without the alternatives. */
	size_t nr_plain;
	const struct elf64_shdr *tables[MAX_TARGETS];
	size_t nr_tables;
	const struct elf64_shdr *symbols;
	const char *name;
};

static void *in_mutant(const struct mutant *mutant, const void *in_seed)
{
	return mutant->image + ((const char *)in_seed - mutant->seed.image);
}

static const struct elf64_shdr *pick_target(const struct mutant *mutant)
{
	return mutant->targets[below(mutant->nr_targets)];
}

static void *pick_row(const struct mutant *mutant, const struct elf64_shdr *section, size_t size)
{
	return mutant->image + section->sh_offset + below(section->sh_size / size) * size;
}

static uint64_t near(uint64_t value)
{
	return value + (below(2) ? below(9) - 4 : (below(9) - 4) * 8);
}

/* Nothing in between, since a size that merely takes all memory is the loader's to refuse. */
static uint64_t near_or_huge(uint64_t value)
{
	static const uint64_t edges[] = { 0, 1UL << 31, UINT32_MAX, 1UL << 32, 1UL << 63, -1 };

	return below(2) ? near(value) : PICK(edges) + below(2) * value;
}

static uint64_t anything(uint64_t value)
{
	return below(3) ? near_or_huge(value) : value ^ 1UL << below(below(2) ? 16 : 64);
}

/* A name is there twice only if that is refused, since sysfs would complain of it. */
static void rename_section(const struct mutant *mutant, const struct elf64_shdr *original)
{
	struct elf64_shdr *other = in_mutant(mutant, mutant->targets[below(mutant->nr_plain)]);
	struct elf64_shdr *section = in_mutant(mutant, original);
	const unsigned int name = section->sh_name;

	if (below(2) || original == section_or_null(mutant->seed.image, ALTERNATIVES)) {
		section->sh_name = find_section(mutant->seed.image, GUARDS)->sh_name;
	} else {
		section->sh_name = other->sh_name;
		other->sh_name = name;
	}
}

static void mutate_header(const struct mutant *mutant, const struct elf64_shdr *original)
{
	static const unsigned int types[] = { SHT_NULL, SHT_PROGBITS, SHT_NOTE, SHT_NOBITS };
	static const uint64_t flags[] = { SHF_ALLOC, SHF_WRITE, SHF_EXECINSTR };
	static const uint64_t alignments[] = { 0, 1, 3, 24, PAGE, 16 * PAGE, 1UL << 31, 1UL << 32 };
	struct elf64_shdr *section = in_mutant(mutant, original);

	switch (below(7)) {
	case 0:
		section->sh_type = PICK(types);
		break;
	case 1:
	case 2:
		section->sh_flags ^= PICK(flags);
		break;
	case 3:
		section->sh_size = near_or_huge(original->sh_size);
		break;
	case 4:
		section->sh_offset = below(2) ? anything(original->sh_offset) :
						pick_target(mutant)->sh_offset;
		break;
	case 5:
		section->sh_addralign = PICK(alignments);
		break;
	default:
		rename_section(mutant, original);
	}
}

static void mutate_section(const struct mutant *mutant)
{
	mutate_header(mutant, pick_target(mutant));
}

static void mutate_table(const struct mutant *mutant)
{
	const struct elf64_shdr *original = mutant->tables[below(mutant->nr_tables)];
	const struct elf64_shdr *other = below(4) ? pick_target(mutant) : mutant->symbols;
	struct elf64_shdr *table = in_mutant(mutant, original);

	if (below(2))
		mutate_header(mutant, original);
	else if (below(8))
		table->sh_info = other - sections_of(&mutant->seed);
	else
		table->sh_flags |= RELA_LIVEPATCH;
}

static void mutate_bytes(const struct mutant *mutant)
{
	/* Branches, a paravirt call, prefixes, guards, and what a confined module may not have. */
	static const char *const pieces[] = {
		"\xe8", "\xe9", "\x0f\x85", "\xff\x15", "\xff\x25", "\x4c\x8d\x1d", "\x2e", "\x70",
		"\x49", "\x0f\x30", "\xff\xff\xff\xff\xff\xff\xff\xff",
	};
	const struct elf64_shdr *section = mutant->targets[below(4) ? below(mutant->nr_plain) : 0];
	const char *piece = PICK(pieces);
	char *byte;

	if (section->sh_size < strlen(piece))
		return;
	byte = mutant->image + section->sh_offset + below(section->sh_size - strlen(piece) + 1);
	if (below(2))
		*byte ^= 1 << below(8);
	else
		memcpy(byte, piece, strlen(piece));
}

static void mutate_relocation(const struct mutant *mutant)
{
	/* All that the loader knows, and two more. */
	static const unsigned int types[] = { 0, 1, 2, 4, 10, 11, 24, 9, -1 };
	const struct elf64_shdr *table = mutant->tables[below(mutant->nr_tables)];
	const size_t nr_symbols = mutant->symbols->sh_size / sizeof(struct elf64_sym);
	struct elf64_rela *rela = pick_row(mutant, table, sizeof(*rela));

	switch (below(6)) {
	case 0:
		rela->r_offset = anything(rela->r_offset);
		break;
	case 1:
		rela->r_info = rela->r_info >> 32 << 32 | PICK(types);
		break;
	case 2:
		rela->r_info = (below(8) ? below(nr_symbols) : anything(nr_symbols)) << 32 |
			       ELF64_R_TYPE(rela->r_info);
		break;
	case 3:
		*rela = *(struct elf64_rela *)pick_row(mutant, table, sizeof(*rela));
		rela->r_offset += below(4);
		break;
	default:
		rela->r_addend = anything(rela->r_addend);
	}
}

static void mutate_symbol(const struct mutant *mutant)
{
	static const unsigned short specials[] = { SHN_UNDEF, SHN_ABS, SHN_COMMON, 0xff20, 0x7fff };
	const struct elf64_shdr *sections = sections_of(&mutant->seed);
	const size_t names_size = sections[mutant->symbols->sh_link].sh_size;
	struct elf64_sym *symbol = pick_row(mutant, mutant->symbols, sizeof(*symbol));
	const struct elf64_sym *other = pick_row(mutant, mutant->symbols, sizeof(*symbol));
	const bool is_first = (char *)symbol == mutant->image + mutant->symbols->sh_offset;

	switch (below(6)) {
	case 0:
		if (symbol->st_shndx == SHN_UNDEF && !is_first)
			symbol->st_name = anything(symbol->st_name);
		break;
	case 1:
		if (symbol->st_name < names_size)
			symbol->st_shndx = below(2) ? PICK(specials) :
						      pick_target(mutant) - sections;
		break;
	case 2:
		if (!is_first || other->st_name < names_size)
			*symbol = *other;
		break;
	case 3:
		symbol->st_info = below(3) << 4 | below(5);
		symbol->st_size = anything(symbol->st_size);
		break;
	default:
		symbol->st_value = anything(symbol->st_value);
	}
}

/* Only into names that must be refused, so that what loads can be found again. */
static void mutate_name(const struct mutant *mutant)
{
	static const char *const names[] = { "", ".", "..", "/", "a/b" };

	snprintf(in_mutant(mutant, mutant->name), NAME_SIZE, "%s", PICK(names));
}

static void mutate(const struct mutant *mutant)
{
	static void (*const mutations[])(const struct mutant *mutant) = {
		mutate_section, mutate_section, mutate_table, mutate_bytes, mutate_bytes,
		mutate_relocation, mutate_relocation, mutate_relocation, mutate_symbol,
		mutate_symbol,
	};

	memcpy(mutant->image, mutant->seed.image, mutant->seed.size);
	for (int left = below(2) ? 1 : 1 + below(MAX_MUTATIONS); left; left--)
		(below(100) ? PICK(mutations) : mutate_name)(mutant);
}

/* The loader decodes any other replacement, and warns if that is no code. */
static bool has_only_paravirt_calls(const struct seed *seed)
{
	const struct elf64_shdr *table = section_or_null(seed->image, ALTERNATIVES);

	for (size_t row = 0; table && row < table->sh_size; row += ALTERNATIVE_SIZE) {
		if (!(seed->image[table->sh_offset + row + ALTERNATIVE_FLAGS] & DIRECT_CALL))
			return false;
	}
	return true;
}

static struct mutant new_mutant(const char *name)
{
	struct mutant mutant = { read_seed(name) };
	char *image = mutant.seed.image;

	if (!has_only_paravirt_calls(&mutant.seed))
		drop_section(&mutant.seed, ALTERNATIVES);

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		const struct elf64_shdr *section = section_or_null(image, targets[i]);
		const struct elf64_shdr *table =
			section_or_null(image, format(".rela%s", targets[i]));

		if (section)
			mutant.targets[mutant.nr_targets++] = section;
		if (table && table->sh_size)
			mutant.tables[mutant.nr_tables++] = table;
	}
	mutant.nr_plain = mutant.nr_targets - !!section_or_null(image, ALTERNATIVES);
	mutant.symbols = find_section(image, ".symtab");
	mutant.name = name_in(&mutant.seed);
	mutant.image = malloc(mutant.seed.size);
	return mutant;
}

static int index_in(const char *log, const char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (strstr(log, texts[i]))
			return i;
	}
	return -1;
}

/* They show what the loader made of the module. */
static void read_domain(const char *name)
{
	DIR *directory = opendir(format(SECURITYFS "domains/%s", name));
	const struct dirent *entry;

	if (!directory)
		die("%s has no domain", name);
	while ((entry = readdir(directory))) {
		if (entry->d_type == DT_REG)
			free(domain_text(name, entry->d_name));
	}
	closedir(directory);
}

FIXTURE(modules) {
	struct cases cases;
};

FIXTURE_VARIANT(modules) {
	const char *name;
};

FIXTURE_VARIANT_ADD(modules, plain) { PLAIN_SEED };
FIXTURE_VARIANT_ADD(modules, confined) { CONFINED_SEED };

FIXTURE_SETUP(modules)
{
	self->cases = chosen_cases(USUAL_CASES);
}

FIXTURE_TEARDOWN_PARENT(modules)
{
	name_failed_case(_metadata, &self->cases);
}

TEST_F(modules, load_or_are_refused_with_a_reason)
{
	const char *name = variant->name, *tables = format("%ld", far_page_tables());
	const char *features = read_text(SECURITYFS "features");
	const struct mutant mutant = new_mutant(name);
	const struct seed damaged = { name, mutant.image, mutant.seed.size };
	const unsigned int count = self->cases.end - self->cases.number;
	unsigned int seen[ARRAY_SIZE(reasons)] = {}, loaded = 0, nr_reasons = 0;

	ASSERT_EQ(0, load_seed(&mutant.seed));
	ASSERT_LE(count_matches(every_feature(), "."),
		  count_matches(domain_text(name, "features"), "."));
	ASSERT_EQ(!strcmp(name, CONFINED_SEED),
		  count_matches(domain_text(name, "features"), "^caps$"));
	ASSERT_EQ(0, module_unload(name));

	for_each_case(&self->cases) {
		const int mark = log_mark();
		int err, reason;
		char *log;

		mutate(&mutant);
		err = load_seed(&damaged);
		if (!err) {
			read_domain(name);
			ASSERT_EQ(0, module_unload(name));
			loaded++;
		}
		log = log_since(mark);

		ASSERT_EQ(NULL, strstr(log, "Call Trace:"));
		ASSERT_FALSE(left_a_trace(name));
		if (err && strstr(log, ": refused: ")) {
			reason = index_in(log, reasons, ARRAY_SIZE(reasons));
			ASSERT_TRUE(reason >= 0 && (err == -ENOEXEC || err == -EFBIG))
				TH_LOG("error %d: %s", err, log);
			nr_reasons += !seen[reason]++;
		} else if (err) {
			ASSERT_LE(0, index_in(log, loaders_reasons, ARRAY_SIZE(loaders_reasons)))
				TH_LOG("error %d: %s", err, log);
		} else {
			ASSERT_EQ(NULL, strstr(log, ": refused: "));
		}
		free(log);
	}

	TH_LOG("seed %u: %u of %u loaded", self->cases.seed, loaded, count);
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (seen[i])
			TH_LOG("%5u: %s", seen[i], reasons[i]);
	}
	if (count >= USUAL_CASES) {
		EXPECT_LE(MIN_REASONS, nr_reasons);
		EXPECT_LE(count / 10, loaded);
	}

	EXPECT_STREQ(features, read_text(SECURITYFS "features"));
	EXPECT_EQ(0, violations());
	EXPECT_TRUE(eventually(has_far_page_tables, tables));
}

TEST_HARNESS_MAIN
