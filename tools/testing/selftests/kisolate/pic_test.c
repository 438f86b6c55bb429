// SPDX-License-Identifier: GPL-2.0
/*
 * Modules whose text is far from the kernel.
 *
 * checkpatch: ignore COMPLEX_MACRO,MACRO_ARG_REUSE (these macros define tests)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 */
#include "fault.h"
#include "image.h"

#define FAR		"kisolate_far"
#define PEER		"kisolate_far_peer"
#define PATCH		"kisolate_far_patch"

#define NEAR_START	0xffffffff80000000UL
#define PLACEMENTS	400

static void require_far(void)
{
	module_require(PEER);
	module_require(FAR);
}

/* Of the whole region. Init text is freed in the background, but keeps no table of its own. */
static long page_tables(void)
{
	module_require("kisolate_idle");
	return field(domain_text("kisolate_idle", "pic"), "page_tables");
}

static bool has_page_tables(const char *count)
{
	return page_tables() == atol(count);
}

#define TEST_COMMAND(suite, name, text)			\
	TEST_F(suite, name)				\
	{						\
		EXPECT_EQ(0, command(FAR, text));	\
	}

#define MODULE_FIXTURE(suite)				\
	FIXTURE(suite) {};				\
	FIXTURE_SETUP(suite) { require_far(); }		\
	FIXTURE_TEARDOWN(suite) {}

/* These hold wherever the text is. */
MODULE_FIXTURE(anywhere)
TEST_COMMAND(anywhere, function_pointers_are_equal_everywhere, "POINTERS")
TEST_COMMAND(anywhere, weak_symbols, "WEAK_SYMBOLS")
TEST_COMMAND(anywhere, labels_in_assembly, "LABELS")
TEST_COMMAND(anywhere, alternatives_and_paravirt_calls, "ALTERNATIVES")
TEST_COMMAND(anywhere, exception_tables, "FIXUPS")
TEST_COMMAND(anywhere, helpers_keep_registers, "HELPERS")
TEST_COMMAND(anywhere, variables_and_per_cpu_data, "VARIABLES")
TEST_COMMAND(anywhere, static_keys, "STATIC_KEYS")
TEST_COMMAND(anywhere, static_calls, "STATIC_CALLS")

TEST_F(anywhere, a_warning_names_its_line_and_its_callers)
{
	const int mark = expect_begin();
	const int result = command(FAR, "WARN");
	const char *log = expect_end(mark);

	EXPECT_EQ(0, result);
	EXPECT_LINES(1, log, "^WARNING: .*far_warn" OFFSET " \\[" FAR "\\]");
	EXPECT_LINES(1, log, "^ command_write" OFFSET " \\[" FAR "\\]");
	EXPECT_LINES(1, log, "^ vfs_write" OFFSET);
}

/* These need the tracers. */
MODULE_FIXTURE(traced)
TEST_COMMAND(traced, tracepoints, "TRACEPOINTS")
TEST_COMMAND(traced, kprobes, "KPROBES")
TEST_COMMAND(traced, ftrace, "FTRACE")
TEST_COMMAND(traced, direct_calls, "DIRECT_CALLS")

/* Does what the tools that build livepatches do. */
static void mark_livepatch_relocation(char *image)
{
	struct elf64_shdr *table = find_section(image, ".rela.text.klp.rela." PEER ".text");
	const struct elf64_rela *rela = (void *)image + table->sh_offset;
	struct elf64_sym *symbols = (void *)image + find_section(image, ".symtab")->sh_offset;

	table->sh_name += strlen(".rela.text");
	table->sh_flags |= SHF_RELA_LIVEPATCH | SHF_ALLOC;
	symbols[ELF64_R_SYM(rela->r_info)].st_shndx = SHN_LIVEPATCH;
}

static bool answers(const char *answer)
{
	return field(module_state(PEER), "answer") == atol(answer);
}

static bool is_patched(const char *patch)
{
	return !strcmp(read_text(format("/sys/kernel/livepatch/%s/transition", patch)), "0\n");
}

static bool unloads(const char *module)
{
	return !module_unload(module);
}

/* The patch has one spare stub, which must follow the module to each new place. */
TEST_F(traced, livepatch)
{
	ASSERT_TRUE(answers("1"));
	ASSERT_EQ(0, load_edited(PATCH, mark_livepatch_relocation, 0));
	ASSERT_TRUE(eventually(is_patched, PATCH));
	EXPECT_TRUE(answers("2"));

	ASSERT_EQ(0, module_unload(FAR));
	for (int i = 0; i < 3; i++) {
		module_reload(PEER);
		EXPECT_TRUE(answers("2"));
		/* The patch calls into it at a fixed address. */
		EXPECT_LINES(0, domain_text(PEER, "features"), "^rerand");
	}

	ASSERT_EQ(0, write_text("/sys/kernel/livepatch/" PATCH "/enabled", "0"));
	EXPECT_TRUE(eventually(unloads, PATCH));
	EXPECT_TRUE(answers("1"));
}

MODULE_FIXTURE(far)
TEST_COMMAND(far, text_holds_no_address_of_itself, "NO_ADDRESS")
TEST_COMMAND(far, tables_are_read_only, "READ_ONLY")
TEST_COMMAND(far, an_interrupt_in_a_stub_or_an_entry_unwinds, "UNWINDING")

TEST_F(far, a_pointer_names_a_function_and_hides_its_place)
{
	const char *state = module_state(FAR);
	const char *symbols = read_text("/proc/kallsyms");
	const char *symbol = strstr(symbols, " far_triple\t[" FAR "]");
	const unsigned long function =
		symbol ? strtoul(symbol - strlen("0123456789abcdef t"), NULL, 16) : 0;

	EXPECT_LINES(1, domain_text(FAR, "features"), "^pic$");
	EXPECT_STREQ("far_triple [" FAR "]", field_text(state, "name"));
	EXPECT_GE(address_in(state, "pointer"), NEAR_START);
	EXPECT_LT(text_of(FAR), NEAR_START - (1UL << 32));
	EXPECT_LT(function - text_of(FAR), 1UL << 16);
	EXPECT_LT(address_in(state, "here") - text_of(FAR), 1UL << 16);
}

/* These need cfi-returns. Every other test is a twin: its calls return through stubs. */
MODULE_FIXTURE(returns)

TEST_F(returns, the_kernel_returns_to_no_call_of_another_stub)
{
	check_wrong_return(_metadata, FAR, "KERNEL_RETURNS_ELSEWHERE", "ktime_get_real_seconds");
}

TEST_F(returns, nor_does_a_helper)
{
	check_wrong_return(_metadata, FAR, "HELPER_RETURNS_ELSEWHERE", "__sw_hweight64");
}

/* The number of bits that no combination of the others explains. */
static int rank(unsigned long *values, int count)
{
	int found = 0;

	for (int i = 0; i < count; i++) {
		const unsigned long lowest = values[i] & -values[i];

		found += !!lowest;
		for (int j = i + 1; j < count; j++)
			values[j] ^= values[j] & lowest ? values[i] : 0;
	}
	return found;
}

/* How many of the low bits are each set about half of the time: within six deviations. */
static int balanced_bits(const unsigned long *values, int count)
{
	for (int bit = 0;; bit++) {
		int ones = 0;

		for (int i = 0; i < count; i++)
			ones += values[i] >> bit & 1;
		if (abs(2 * ones - count) > 3 * count / 10)
			return bit;
	}
}

TEST(places_have_entropy_and_leave_no_page_tables)
{
	const int wanted = strstr(read_text("/proc/cpuinfo"), " la57") ? 38 : 30;
	const char *tables = format("%ld", page_tables());
	static unsigned long pages[PLACEMENTS];
	int balanced, independent;

	for (int i = 0; i < PLACEMENTS; i++) {
		ASSERT_EQ(0, module_load("kisolate_probe_c", ""));
		pages[i] = text_of("kisolate_probe_c") >> 12;
		ASSERT_GE(page_tables(), atol(tables) + 2);
		ASSERT_EQ(0, module_unload("kisolate_probe_c"));

		/* A step that repeats would be as bad as a place that does. */
		for (int j = 1; j < i; j++) {
			ASSERT_NE(pages[j], pages[i]);
			ASSERT_NE(pages[j] - pages[j - 1], pages[i] - pages[i - 1]);
		}
	}
	EXPECT_TRUE(eventually(has_page_tables, tables));

	balanced = balanced_bits(pages, PLACEMENTS);
	for (int i = PLACEMENTS - 1; i >= 0; i--)
		pages[i] = (pages[i] ^ pages[0]) & ((1UL << balanced) - 1);
	independent = rank(pages, PLACEMENTS);

	TH_LOG("%d placements show %d bits", PLACEMENTS, independent);
	EXPECT_GE(independent, wanted);
	EXPECT_GE(independent, field(domain_text("kisolate_idle", "pic"), "entropy_bits") - 1);
}

static struct elf64_rela *find_relocation(char *image, unsigned int type)
{
	const struct elf64_shdr *table = find_section(image, ".rela.text");
	const struct elf64_sym *symbols = (void *)image + find_section(image, ".symtab")->sh_offset;
	const struct elf64_shdr *sections = (void *)image + ((struct elf64_hdr *)image)->e_shoff;
	struct elf64_rela *rela = (void *)image + table->sh_offset;

	for (size_t left = table->sh_size / sizeof(*rela); left; left--, rela++) {
		if (ELF64_R_TYPE(rela->r_info) == type &&
		    sections[symbols[ELF64_R_SYM(rela->r_info)].st_shndx].sh_flags & SHF_WRITE)
			return rela;
	}
	die("the module's text has no relocation of type %u for a variable", type);
}

static void make_relative(char *image)
{
	find_relocation(image, R_X86_64_32S)->r_info += R_X86_64_PC32 - R_X86_64_32S;
}

static void make_unknown(char *image)
{
	find_relocation(image, R_X86_64_32S)->r_info += R_X86_64_GOTPCREL - R_X86_64_32S;
}

static void move_out_of_bounds(char *image)
{
	find_relocation(image, R_X86_64_32S)->r_offset = find_section(image, ".text")->sh_size - 2;
}

static void use_no_symbol(char *image)
{
	find_relocation(image, R_X86_64_32S)->r_info |= 0xffffffUL << 32;
}

static void make_huge(char *image)
{
	find_section(image, ".bss")->sh_size += 1UL << 32;
}

/* This is found only once the module has its memory. */
static void rename_import(char *image)
{
	const struct elf64_shdr *names = find_section(image, ".strtab");

	*(char *)memmem(image + names->sh_offset, names->sh_size, "seq_printf", 10) = 'z';
}

static void check_refused(struct __test_metadata *_metadata, void (*edit)(char *image),
			  const char *message)
{
	const char *module = "kisolate_probe_c", *tables = format("%ld", page_tables());

	for (int flags = 0; flags <= FORCE; flags += FORCE) {
		const int mark = log_mark();

		EXPECT_GT(0, load_edited(module, edit, flags));
		EXPECT_LINES(1, log_since(mark), "%s: %s", module, message);
		EXPECT_EQ(atol(tables), page_tables());
	}
	EXPECT_EQ(0, load_edited(module, leave_alone, 0));
	EXPECT_EQ(0, module_unload(module));
	EXPECT_TRUE(eventually(has_page_tables, tables));
}

#define REFUSED "refused: it is not position-independent: \\.text\\+0x[0-9a-f]+ "
#define OUT_OF_BOUNDS "refused: its section \\.text has a relocation that is out of bounds"

TEST(a_relative_reference_to_data_is_refused)
{
	check_refused(_metadata, make_relative, REFUSED "holds its distance to .");
}

TEST(an_unknown_relocation_is_refused)
{
	check_refused(_metadata, make_unknown, REFUSED "has a relocation of an unknown type");
}

TEST(a_relocation_out_of_bounds_is_refused)
{
	check_refused(_metadata, move_out_of_bounds, OUT_OF_BOUNDS);
	check_refused(_metadata, use_no_symbol, OUT_OF_BOUNDS);
}

TEST(a_size_that_wraps_is_refused)
{
	check_refused(_metadata, make_huge, "refused: its sections take 2 GiB or more");
}

TEST(a_failed_load_leaves_nothing)
{
	const char *tables;

	check_refused(_metadata, rename_import, "Unknown symbol zeq_printf");

	module_unload(FAR);
	module_unload(PEER);
	tables = format("%ld", page_tables());
	EXPECT_EQ(-ENODEV, module_load(PEER, "fail=1"));
	EXPECT_EQ(atol(tables), page_tables());
}

TEST(a_truncated_file_is_refused)
{
	const long tables = page_tables();
	size_t size;
	const char *image = read_file(module_path("kisolate_probe_c"), &size);

	for (size_t length = size - 1; length > sizeof(struct elf64_hdr); length /= 2) {
		const int mark = log_mark();

		EXPECT_EQ(-1, syscall(SYS_init_module, image, length, ""));
		EXPECT_LINES(1, log_since(mark), "^Invalid ELF");
	}
	EXPECT_EQ(tables, page_tables());
}

TEST(a_module_that_opted_out_is_refused)
{
	for (int flags = 0; flags <= FORCE; flags += FORCE) {
		const int mark = log_mark();

		EXPECT_EQ(-ENOEXEC, load_edited("kisolate_near", leave_alone, flags));
		EXPECT_LINES(1, log_since(mark),
			     "^kisolate: kisolate_near: refused: .* not built for pic");
	}
}

/* Needs kisolate.exempt= for these two, or a boot in which pic is off. */
MODULE_FIXTURE(near)

TEST_F(near, modules_say_so)
{
	module_require("kisolate_near");
	EXPECT_GE(text_of("kisolate_near"), NEAR_START);
	EXPECT_LINES(0, domain_text("kisolate_near", "features"), "^pic$");
	EXPECT_GE(text_of(FAR), NEAR_START);
	EXPECT_LINES(0, domain_text(FAR, "features"), "^pic$");
}

TEST_HARNESS_MAIN
