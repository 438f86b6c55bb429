// SPDX-License-Identifier: GPL-2.0
/*
 * Modules whose files are damaged in one known way each. fuzz_test.c does it at random.
 *
 * checkpatch: ignore COMPLEX_MACRO,MACRO_ARG_REUSE (these macros define tests)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 */
#include "seed.h"
#include "usage.h"

#define FAR_AWAY	0x40000000L
#define WARM_UP		20
#define ROUNDS		500

#define MISMATCH	" does not match its code"
#define NO_TABLE	" is not a read-only table"
#define NO_GUARD	"its guard table" MISMATCH

static struct elf64_shdr *header(struct seed *seed, const char *section)
{
	return find_section(seed->image, section);
}

static struct elf64_rela *first_relocation(struct seed *seed, const char *section)
{
	return content(seed, format(".rela%s", section));
}

static struct elf64_sym *find_symbol(struct seed *seed, const char *name)
{
	struct elf64_sym *symbol = content(seed, ".symtab");
	const char *names = content(seed, ".strtab");

	for (size_t left = header(seed, ".symtab")->sh_size / sizeof(*symbol); left; left--) {
		if (!strcmp(names + symbol->st_name, name))
			return symbol;
		symbol++;
	}
	die("%s has no symbol %s", seed->name, name);
}

/* Moves a section to the end of the file, where it can grow to a page. */
static char *resize(struct seed *seed, const char *name, size_t size)
{
	struct elf64_shdr *section = header(seed, name);
	char *end = memset(seed->image + seed->size, 0, PAGE);

	memcpy(end, content(seed, name), section->sh_size);
	section->sh_offset = seed->size;
	section->sh_size = size;
	seed->size += size;
	return end;
}

/* Makes a relocation mean an @offset from the function @name. */
static void point_at(struct seed *seed, struct elf64_rela *rela, const char *name, long offset)
{
	const size_t index = find_symbol(seed, name) - (struct elf64_sym *)content(seed, ".symtab");

	rela->r_info = index << 32 | ELF64_R_TYPE(rela->r_info);
	rela->r_addend = offset;
}

/* Nothing is mapped behind that byte. */
static void point_at_last_byte(struct seed *seed, const char *section, char byte)
{
	resize(seed, ".init.text", PAGE)[PAGE - 1] = byte;
	point_at(seed, first_relocation(seed, section), "early",
		 PAGE - 1 - find_symbol(seed, "early")->st_value);
}

static void name_twice(struct seed *seed, const char *section)
{
	header(seed, ".comment")->sh_name = header(seed, section)->sh_name;
}

static void check_refused(struct __test_metadata *_metadata, const char *name,
			  void (*damage)(struct seed *seed), const char *reason)
{
	struct seed seed = read_seed(name);
	int mark, err;
	char *log;

	damage(&seed);
	mark = log_mark();
	err = load_seed(&seed);
	log = log_since(mark);

	EXPECT_TRUE(err == -ENOEXEC || err == -EFBIG) TH_LOG("the result is %d", err);
	EXPECT_LINES(1, log, "^kisolate: .*: refused: %s", reason);
	EXPECT_FALSE(left_a_trace(name));
	module_unload(name);
}

#define DAMAGE_FIXTURE(suite)								\
	FIXTURE(suite) {};								\
	FIXTURE_VARIANT(suite) {							\
		const char *name;							\
		void (*damage)(struct seed *seed);					\
		const char *reason;							\
	};										\
	FIXTURE_SETUP(suite) {}								\
	FIXTURE_TEARDOWN(suite) {}							\
	TEST_F(suite, is_refused)							\
	{										\
		check_refused(_metadata, variant->name, variant->damage, variant->reason); \
	}

#define DAMAGE(suite, damage, name, reason)				\
	static void damage(struct seed *seed);				\
	FIXTURE_VARIANT_ADD(suite, damage) { name, damage, reason };	\
	static void damage(struct seed *seed)

/* These hold wherever the text is. */
DAMAGE_FIXTURE(any)

DAMAGE(any, name_with_a_slash, PLAIN_SEED, "that is not a module name")
{
	name_in(seed)[1] = '/';
}

DAMAGE(any, name_without_an_end, PLAIN_SEED, "that is not a module name")
{
	memset(name_in(seed), 'a', NAME_SIZE);
}

/* The loader would copy it, and the search for instructions pass over it. */
DAMAGE(any, text_without_a_type, CONFINED_SEED, "its section .text has no type")
{
	header(seed, ".text")->sh_type = SHT_NULL;
}

DAMAGE(any, odd_alignment, PLAIN_SEED, "its section .text has no valid alignment")
{
	header(seed, ".text")->sh_addralign = 24;
}

DAMAGE(any, alignment_that_wraps, PLAIN_SEED, "its sections take 2 GiB or more")
{
	header(seed, ".text")->sh_addralign = 1UL << 32;
}

DAMAGE(any, section_over_the_headers, PLAIN_SEED, "its sections overlap")
{
	header(seed, ".comment")->sh_offset = ((struct elf64_hdr *)seed->image)->e_shoff;
}

DAMAGE(any, relocations_in_two_sections, PLAIN_SEED, "its sections overlap")
{
	*header(seed, ".comment") = *header(seed, ".rela.data");
}

DAMAGE(any, relocations_as_code, PLAIN_SEED, "its section .rela.text cannot be code")
{
	header(seed, ".rela.text")->sh_flags |= SHF_ALLOC | SHF_EXECINSTR;
}

DAMAGE(any, import_with_a_wild_name, PLAIN_SEED, "the name of a symbol is out of bounds")
{
	find_symbol(seed, "kstrdup")->st_name = FAR_AWAY;
}

DAMAGE(any, names_without_an_end, PLAIN_SEED, "its section .strtab does not end with a NUL")
{
	header(seed, ".strtab")->sh_size--;
}

DAMAGE(any, first_symbol_in_the_text, PLAIN_SEED, "its first symbol is not the null one")
{
	*(struct elf64_sym *)content(seed, ".symtab") = *find_symbol(seed, "patched");
}

DAMAGE(any, relocation_of_a_symbol, PLAIN_SEED, "its section .symtab has a relocation")
{
	header(seed, ".rela.init.data")->sh_info = header(seed, ".symtab") - sections_of(seed);
}

DAMAGE(any, wild_relocation, PLAIN_SEED, "its section .data has a relocation that is out of")
{
	first_relocation(seed, ".data")->r_offset = -FAR_AWAY;
}

DAMAGE(any, note_without_bytes, PLAIN_SEED, "it was not built for a kisolate kernel")
{
	header(seed, NOTE)->sh_type = SHT_NOBITS;
	header(seed, NOTE)->sh_offset = FAR_AWAY;
}

DAMAGE(any, guards_without_bytes, PLAIN_SEED, "its section " GUARDS NO_TABLE)
{
	header(seed, ".rela" GUARDS)->sh_size = 0;
	header(seed, GUARDS)->sh_type = SHT_NOBITS;
}

DAMAGE(any, half_a_guard, PLAIN_SEED, "its section " GUARDS " ends within a row")
{
	resize(seed, GUARDS, header(seed, GUARDS)->sh_size + 2);
}

DAMAGE(any, guards_twice, PLAIN_SEED, "its section " GUARDS " is there twice")
{
	name_twice(seed, GUARDS);
}

DAMAGE(any, wild_guard, PLAIN_SEED, NO_GUARD)
{
	first_relocation(seed, GUARDS)->r_addend += FAR_AWAY;
}

/* That is how the longest of the armed instructions starts. */
DAMAGE(any, guard_at_the_last_byte, PLAIN_SEED, NO_GUARD)
{
	point_at_last_byte(seed, GUARDS, 0x49);
}

/* It would run unconfined. */
DAMAGE(any, gates_without_bytes, CONFINED_SEED, "its section " GATES NO_TABLE)
{
	header(seed, ".rela" GATES)->sh_size = 0;
	header(seed, GATES)->sh_type = SHT_NOBITS;
}

DAMAGE(any, writable_gates, CONFINED_SEED, "its section " GATES NO_TABLE)
{
	header(seed, GATES)->sh_flags |= SHF_WRITE;
}

DAMAGE(any, wild_list_of_gates, CONFINED_SEED, "its section " GATES " leads to no list")
{
	first_relocation(seed, GATES)->r_addend += FAR_AWAY;
}

DAMAGE(any, endless_list_of_gates, CONFINED_SEED, "its section " GATES " leads to no list")
{
	const size_t size = header(seed, ".rodata")->sh_size;

	memset(resize(seed, ".rodata", size + 8) + size, 0xff, 8);
	point_at(seed, first_relocation(seed, GATES), "kisolate_callable",
		 size - find_symbol(seed, "kisolate_callable")->st_value);
}

/* These need pic and rerand. */
DAMAGE_FIXTURE(far)

DAMAGE(far, key_as_code, PLAIN_SEED, "its section " KEY NO_TABLE)
{
	header(seed, KEY)->sh_flags |= SHF_EXECINSTR;
}

/* A pointer to a label takes a bit for each 16 bytes of text. */
DAMAGE(far, label_in_huge_text, PLAIN_SEED, "its text and tables take more than")
{
	struct elf64_shdr *more = header(seed, ".comment");

	*more = (struct elf64_shdr){
		.sh_name = more->sh_name,
		.sh_type = SHT_NOBITS,
		.sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		.sh_size = FAR_AWAY,
	};
	find_symbol(seed, "patched")->st_info = STT_NOTYPE;
	point_at(seed, first_relocation(seed, ".data"), "patched", 0);
}

DAMAGE(far, wild_retpoline_site, PLAIN_SEED, "its section .retpoline_sites" MISMATCH)
{
	first_relocation(seed, ".retpoline_sites")->r_addend += FAR_AWAY;
}

DAMAGE(far, retpoline_sites_twice, PLAIN_SEED, "its section .retpoline_sites is there twice")
{
	name_twice(seed, ".retpoline_sites");
}

DAMAGE(far, wild_return_site, PLAIN_SEED, "its section .return_sites" MISMATCH)
{
	point_at(seed, first_relocation(seed, ".return_sites"), "patched", FAR_AWAY);
}

DAMAGE(far, return_site_at_the_last_byte, PLAIN_SEED, "its section .return_sites" MISMATCH)
{
	point_at_last_byte(seed, ".return_sites", 0xe9);
}

DAMAGE(far, wild_preamble, PLAIN_SEED, "its section .cfi_sites" MISMATCH)
{
	first_relocation(seed, ".cfi_sites")->r_addend += FAR_AWAY;
}

DAMAGE(far, preamble_without_a_tag, PLAIN_SEED, "its section .cfi_sites" MISMATCH)
{
	point_at(seed, first_relocation(seed, ".cfi_sites"), "patched", 0);
}

DAMAGE(far, wild_seal, PLAIN_SEED, "its section .ibt_endbr_seal" MISMATCH)
{
	first_relocation(seed, ".ibt_endbr_seal")->r_addend += FAR_AWAY;
}

DAMAGE(far, seal_without_an_endbr, PLAIN_SEED, "its section .ibt_endbr_seal" MISMATCH)
{
	first_relocation(seed, ".ibt_endbr_seal")->r_addend++;
}

DAMAGE(far, wild_alternative, PLAIN_SEED, "its section " ALTERNATIVES MISMATCH)
{
	first_relocation(seed, ALTERNATIVES)[0].r_addend += FAR_AWAY;
}

DAMAGE(far, wild_replacement, PLAIN_SEED, "its section " ALTERNATIVES MISMATCH)
{
	first_relocation(seed, ALTERNATIVES)[1].r_addend += FAR_AWAY;
}

DAMAGE(far, paravirt_call_that_is_none, PLAIN_SEED, "its section " ALTERNATIVES MISMATCH)
{
	((char *)content(seed, ALTERNATIVES))[ALTERNATIVE_FLAGS] |= DIRECT_CALL;
	point_at(seed, first_relocation(seed, ALTERNATIVES), "patched", 0);
}

DAMAGE(far, half_a_row_of_arguments, PLAIN_SEED, "its section " ARGUMENTS " ends within a row")
{
	resize(seed, ARGUMENTS, header(seed, ARGUMENTS)->sh_size + 8);
}

/* What is odd, but need not be refused. */
FIXTURE(odd) {
	struct seed seed;
};

FIXTURE_SETUP(odd)
{
	self->seed = read_seed(PLAIN_SEED);
}

FIXTURE_TEARDOWN(odd)
{
	EXPECT_EQ(0, module_unload(PLAIN_SEED));
}

TEST_F(odd, too_many_arguments_keep_it_from_moving)
{
	long *rows = content(&self->seed, ARGUMENTS);
	const int mark = log_mark();

	for (size_t i = 1; i < header(&self->seed, ARGUMENTS)->sh_size / sizeof(*rows); i += 2)
		rows[i] = 1 << 20;

	ASSERT_EQ(0, load_seed(&self->seed));
	EXPECT_LINES(1, log_since(mark), ": rerand is not in force: .* more arguments");
	EXPECT_LINES(0, domain_text(PLAIN_SEED, "features"), "^rerand");
}

TEST_F(odd, functions_without_rows_move)
{
	drop_section(&self->seed, ARGUMENTS);
	ASSERT_EQ(0, load_seed(&self->seed));
	EXPECT_LINES(1, domain_text(PLAIN_SEED, "features"), "^rerand$");
}

TEST_F(odd, nothing_is_read_behind_a_pointer_to_the_last_byte)
{
	point_at_last_byte(&self->seed, ".init.data", 0xc3);
	ASSERT_EQ(0, load_seed(&self->seed));
	EXPECT_LINES(0, domain_text(PLAIN_SEED, "features"), "^rerand");
}

TEST_F(odd, a_preamble_does_not_pass_for_an_entry)
{
	/* lea -0x70000000(%rip), %r11, where an entry that leads to a gate has its own. */
	static const char lea[] = { 0x4c, 0x8d, 0x1d, 0, 0, 0, 0x90 };
	struct seed *seed = &self->seed;
	long gates;

	ASSERT_EQ(0, load_seed(seed));
	gates = field(domain_text(PLAIN_SEED, "rerand"), "gates");
	ASSERT_EQ(0, module_unload(PLAIN_SEED));

	drop_section(seed, ".cfi_sites");
	memcpy(content(seed, ".text") + find_symbol(seed, "patched")->st_value - 12, lea,
	       sizeof(lea));
	ASSERT_EQ(0, load_seed(seed));
	EXPECT_EQ(gates, field(domain_text(PLAIN_SEED, "rerand"), "gates"));
}

static void unknown_import(struct seed *seed)
{
	find_symbol(seed, "kstrdup")->st_name++;
}

static void refuse_at_each_stage(int rounds)
{
	static const struct {
		const char *name;
		void (*damage)(struct seed *seed);
	} stages[] = {
		{ PLAIN_SEED, wild_relocation },
		{ PLAIN_SEED, label_in_huge_text },
		{ PLAIN_SEED, unknown_import },
		{ PLAIN_SEED, wild_guard },
		{ CONFINED_SEED, wild_list_of_gates },
		{ PLAIN_SEED, wild_seal },
		/* By then all other features are attached. */
		{ CONFINED_SEED, half_a_row_of_arguments },
	};

	for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
		struct seed seed = read_seed(stages[i].name);

		stages[i].damage(&seed);
		for (int round = 0; round < rounds; round++) {
			if (!load_seed(&seed))
				die("damage %zu was not refused", i);
		}
	}
}

TEST(refusals_leak_nothing)
{
	const char *tables = format("%ld", far_page_tables());
	struct usage before;

	refuse_at_each_stage(WARM_UP);
	ASSERT_TRUE(eventually(is_forgotten, PLAIN_SEED));
	before = settled_usage();
	refuse_at_each_stage(ROUNDS);
	EXPECT_TRUE(eventually(is_forgotten, PLAIN_SEED));
	expect_no_growth(_metadata, before, ROUNDS);
	EXPECT_TRUE(eventually(has_far_page_tables, tables));
}

TEST_HARNESS_MAIN
