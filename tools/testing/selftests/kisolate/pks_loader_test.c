// SPDX-License-Identifier: GPL-2.0
/*
 * A confined module may have no instruction that changes keys or control registers.
 * Each is written over a MOVABS in the module's file, or for the twin into its immediate.
 */
#include "image.h"

#define MODULE "kisolate_opcodes"
/* As the module has it, with the immediate in ASCII. */
#define PLACE		"\x48\xb8markmark"
#define PLACE_SIZE	10
#define IMMEDIATE	2
#define NOP		0x90

struct instruction {
	const char *name;
	const char *bytes;
};

static const struct instruction wrmsr = { "wrmsr", "\x0f\x30" };

/* Returns the load's result, and in @place the offset within @section. */
static int load_with(const char *bytes, const char *section, size_t shift, size_t *place)
{
	size_t size;
	char *image = read_file(module_path(MODULE), &size);
	const struct elf64_shdr *header = find_section(image, section);
	char *found = memmem(image + header->sh_offset, header->sh_size, PLACE, PLACE_SIZE);

	if (!found)
		die("%s has no place for an instruction", section);
	*place = found - image - header->sh_offset;
	memset(found + shift, NOP, PLACE_SIZE - shift);
	memcpy(found + shift, bytes, strlen(bytes));
	return load_image(image, size, 0);
}

static void check_loads(struct __test_metadata *_metadata, const char *bytes, const char *section,
			size_t shift, bool confined)
{
	size_t place;

	ASSERT_EQ(0, load_with(bytes, section, shift, &place));
	EXPECT_LINES(confined, domain_text(MODULE, "features"), "^caps$");
	ASSERT_EQ(0, module_unload(MODULE));
}

static void check_refused(struct __test_metadata *_metadata, const struct instruction *instruction,
			  const char *section)
{
	const int mark = log_mark();
	size_t place;

	EXPECT_EQ(-ENOEXEC, load_with(instruction->bytes, section, 0, &place));
	EXPECT_LINES(1, log_since(mark), "^kisolate: " MODULE ": refused: it has %s at %s\\+0x%zx$",
		     instruction->name, section, place);
	EXPECT_FALSE(exists(SECURITYFS "domains/" MODULE));
	module_unload(MODULE);

	check_loads(_metadata, instruction->bytes, section, IMMEDIATE, true);
}

FIXTURE(refused) {};

FIXTURE_VARIANT(refused) {
	struct instruction instruction;
};

FIXTURE_VARIANT_ADD(refused, wrmsr) { { "wrmsr", "\x0f\x30" } };
FIXTURE_VARIANT_ADD(refused, prefixed_wrmsr) { { "wrmsr", "\x3e\x48\x0f\x30" } };
FIXTURE_VARIANT_ADD(refused, wrmsrns) { { "wrmsrns", "\x0f\x01\xc6" } };
FIXTURE_VARIANT_ADD(refused, cr0) { { "a move to a control register", "\x0f\x22\xc0" } };
FIXTURE_VARIANT_ADD(refused, cr3) { { "a move to a control register", "\x0f\x22\xd8" } };
FIXTURE_VARIANT_ADD(refused, cr4) { { "a move to a control register", "\x41\x0f\x22\xe0" } };
FIXTURE_VARIANT_ADD(refused, dr7) { { "a move to a debug register", "\x0f\x23\xf8" } };
FIXTURE_VARIANT_ADD(refused, wrpkru) { { "wrpkru", "\x0f\x01\xef" } };
FIXTURE_VARIANT_ADD(refused, xrstor) { { "xrstor", "\x48\x0f\xae\x2f" } };
FIXTURE_VARIANT_ADD(refused, xrstors) { { "xrstors", "\x48\x0f\xc7\x1f" } };
FIXTURE_VARIANT_ADD(refused, xsetbv) { { "xsetbv", "\x0f\x01\xd1" } };
FIXTURE_VARIANT_ADD(refused, lgdt) { { "lgdt", "\x0f\x01\x17" } };
FIXTURE_VARIANT_ADD(refused, lidt) { { "lidt", "\x0f\x01\x1f" } };
FIXTURE_VARIANT_ADD(refused, lmsw) { { "lmsw", "\x0f\x01\xf0" } };
FIXTURE_VARIANT_ADD(refused, lmsw_from_memory) { { "lmsw", "\x0f\x01\x37" } };
FIXTURE_VARIANT_ADD(refused, clts) { { "clts", "\x0f\x06" } };
FIXTURE_VARIANT_ADD(refused, swapgs) { { "swapgs", "\x0f\x01\xf8" } };

FIXTURE_SETUP(refused)
{
}

FIXTURE_TEARDOWN(refused)
{
}

TEST_F(refused, unless_in_an_immediate)
{
	check_refused(_metadata, &variant->instruction, ".text");
}

TEST(all_text_is_searched)
{
	check_refused(_metadata, &wrmsr, ".init.text");
	check_refused(_metadata, &wrmsr, ".exit.text");
	check_refused(_metadata, &wrmsr, ".altinstr_replacement");
}

/* Each is a bit or two away from one that is refused. */
TEST(harmless_neighbours_load)
{
	static const char *const neighbours[] = {
		"\x0f\x32",	/* rdmsr */
		"\x0f\x20\xe0",	/* mov %cr4, %rax */
		"\x0f\x01\xee",	/* rdpkru */
		"\x0f\xae\xe8",	/* lfence */
		"\x0f\x01\xd0",	/* xgetbv */
		"\x0f\x01\xf9",	/* rdtscp */
		"\x0f\x01\x3f",	/* invlpg */
		"\x0f\xc7\xf0",	/* rdrand */
	};

	for (size_t i = 0; i < ARRAY_SIZE(neighbours); i++)
		check_loads(_metadata, neighbours[i], ".text", 0, true);
}

/* Needs kisolate.exempt=kisolate_opcodes. */
TEST(an_exempt_module_is_not_searched)
{
	check_loads(_metadata, wrmsr.bytes, ".text", 0, false);
}

TEST_HARNESS_MAIN
