// SPDX-License-Identifier: GPL-2.0
/* Modules that were built or processed in unusual ways. */
#include "fault.h"
#include "image.h"

TEST(object_opts_out_of_ret2usr)
{
	check_probe(_metadata, "kisolate_noret2usr", UNNOTICED, true);
	EXPECT_LINES(0, domain_text("kisolate_noret2usr", "features"), "^cfi$");
}

TEST(object_opts_out_of_slab)
{
	check_probe(_metadata, "kisolate_noslab", STOPPED, false);
}

TEST(directory_opts_out)
{
	check_probe(_metadata, "kisolate_optout", UNNOTICED, false);
	EXPECT_STREQ(is_on("pic") ? "pic\n" : "", domain_text("kisolate_optout", "features"));
}

/* Needs a kernel without CFI. */
TEST(prebuilt_object_is_shown_as_unguarded)
{
	check_probe(_metadata, "kisolate_prebuilt", UNNOTICED, true);
}

TEST(non_gpl_module_is_protected)
{
	ASSERT_EQ(0, module_load("kisolate_nongpl", ""));
	EXPECT_STREQ(every_feature(), domain_text("kisolate_nongpl", "features"));
	EXPECT_EQ(1, field(domain_text("kisolate_nongpl", "memory"), "slab_objects"));
	EXPECT_EQ(0, module_unload("kisolate_nongpl"));
}

static void check_stripped(struct __test_metadata *_metadata, const char *module)
{
	/* The report has the nearest symbol that is left, or an offset into the text. */
	const char *heading = format(REPORT_HEADING "[._a-z]+" OFFSET " \\[%s\\]$", module);
	struct outcome outcome;
	size_t size;
	char *image = read_file(module_path(module), &size);

	ASSERT_EQ(NULL, memmem(image, size, "probe_land", strlen("probe_land")))
		TH_LOG("%s is not stripped: run strip.sh", module);
	module_require(module);
	EXPECT_STREQ(every_feature(), domain_text(module, "features"));
	EXPECT_STREQ(module, field_text(module_state(module), "owner"));

	check_twin(_metadata, module, "CALL");
	outcome = plant(control_path(module), "CALL user");
	EXPECT_EQ(SIGSEGV, outcome.signal);
	EXPECT_LINES(1, outcome.log, "%s", heading);
	EXPECT_EQ(1, landings(module));
}

TEST(gnu_strip_keeps_protection)
{
	check_stripped(_metadata, "kisolate_strip_gnu");
}

TEST(llvm_strip_keeps_protection)
{
	check_stripped(_metadata, "kisolate_strip_llvm");
}

static void remove_note(char *image)
{
	struct elf64_shdr *note = find_section(image, NOTE);

	memset(note, 0, sizeof(*note));
}

static void truncate_note(char *image)
{
	find_section(image, NOTE)->sh_size -= 2;
}

/* A note's type is its version. */
static void postdate_note(char *image)
{
	struct elf64_note *note = (void *)image + find_section(image, NOTE)->sh_offset;

	note->n_type++;
}

static void check_refused(struct __test_metadata *_metadata,
			  void (*edit)(char *image), int flags)
{
	const char *module = "kisolate_probe_a";
	int mark = log_mark();

	EXPECT_GT(0, load_edited(module, edit, flags));
	EXPECT_LINES(1, log_since(mark), "^kisolate: %s: ", module);
	EXPECT_FALSE(exists(control_path(module)));
	EXPECT_FALSE(exists(format(SECURITYFS "domains/%s", module)));

	ASSERT_EQ(0, load_edited(module, leave_alone, flags));
	check_probe(_metadata, module, STOPPED, true);
}

TEST(no_note_is_refused)
{
	check_refused(_metadata, remove_note, 0);
}

TEST(no_note_is_refused_when_forced)
{
	check_refused(_metadata, remove_note, FORCE);
}

TEST(truncated_note_is_refused)
{
	check_refused(_metadata, truncate_note, 0);
}

TEST(note_of_another_version_is_refused)
{
	check_refused(_metadata, postdate_note, 0);
}

/* Needs kisolate.exempt=kisolate_probe_b, and a kernel without CFI. */
TEST(no_note_loads_when_exempt)
{
	ASSERT_EQ(0, load_edited("kisolate_probe_b", remove_note, 0));
	EXPECT_STREQ("", domain_text("kisolate_probe_b", "features"));
	check_twin(_metadata, "kisolate_probe_b", "CALL");
	EXPECT_EQ(0, module_unload("kisolate_probe_b"));
}

/* These need CFI. Checked code could not call such a module, exempt or not. */
TEST(untagged_object_is_refused)
{
	for (int flags = 0; flags <= FORCE; flags += FORCE) {
		int mark = log_mark();

		EXPECT_EQ(-ENOEXEC, load_edited("kisolate_prebuilt", leave_alone, flags));
		EXPECT_LINES(1, log_since(mark), "^kisolate: kisolate_prebuilt: .* no CFI tags");
	}
}

TEST(untagged_module_is_refused_when_exempt)
{
	int mark = log_mark();

	EXPECT_EQ(-ENOEXEC, load_edited("kisolate_probe_b", remove_note, 0));
	EXPECT_LINES(1, log_since(mark), "^kisolate: kisolate_probe_b: .* no CFI tags");
	EXPECT_EQ(0, load_edited("kisolate_probe_b", leave_alone, 0));
}

TEST_HARNESS_MAIN
