// SPDX-License-Identifier: GPL-2.0
/* The files under securityfs, in a boot with default parameters. */
#include <fcntl.h>

#include "fault.h"

#define PROBE	"kisolate_probe_a"
#define DOMAIN	SECURITYFS "domains/" PROBE
#define POLICY	SECURITYFS "policy"
#define NOBODY	65534

#define RECENT_LINES 32

static const char *const files[] = {
	SECURITYFS "features", SECURITYFS "violations", SECURITYFS "recent",
	SECURITYFS "retired", SECURITYFS "sites", POLICY,
	DOMAIN "/features", DOMAIN "/violations", DOMAIN "/memory",
};

TEST(features_lists_every_name)
{
	static const char *const names[] = {
		"ret2usr", "cfi", "cfi-returns", "slab", "caps", "pic",
		"rerand", "rerand-stack", "rerand-retaddr", "pks",
	};
	char *text = read_text(SECURITYFS "features");

	EXPECT_LINES(ARRAY_SIZE(names), text, ".");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_LINES(1, text, "^%s (on|off \\(.+\\))$", names[i]);
	EXPECT_STREQ("on", field_text(text, "ret2usr"));
	EXPECT_STREQ("on", field_text(text, "slab"));
}

TEST(a_clean_boot_has_no_violations)
{
	EXPECT_STREQ("ret2usr 0\ncfi-call 0\ncfi-return 0\nwrite 0\ncall 0\nref 0\nlabel 0\n",
		     read_text(SECURITYFS "violations"));
	EXPECT_STREQ("", read_text(SECURITYFS "recent"));
	EXPECT_STREQ("", read_text(SECURITYFS "sites"));
	EXPECT_LINES(0, log_since_boot(), "^kisolate: ignoring ");
}

TEST(files_are_root_only)
{
	module_require(PROBE);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		EXPECT_LE(0, open(files[i], O_RDONLY))
			TH_LOG("%s", files[i]);
	}

	ASSERT_EQ(0, setresgid(NOBODY, NOBODY, NOBODY));
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, NOBODY));
	/* The refusals are kisolate's, not those of a directory above it. */
	ASSERT_EQ(0, access("/sys/kernel/security", X_OK));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		EXPECT_EQ(EACCES, open(files[i], O_RDONLY) < 0 ? errno : 0)
			TH_LOG("%s", files[i]);
	}
	EXPECT_EQ(-EACCES, write_text(POLICY, "panic"));
}

TEST(only_the_policy_takes_writes)
{
	module_require(PROBE);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		EXPECT_EQ(!strcmp(files[i], POLICY), !write_text(files[i], "oops\n"))
			TH_LOG("%s", files[i]);
	}
}

TEST(policy_refuses_nonsense_and_loosening)
{
	static const char *const nonsense[] = {
		"\n", "oop", "oopsy", "PANIC", "panic now", "log\npanic", "2",
	};

	ASSERT_STREQ("oops\n", read_text(POLICY));
	for (size_t i = 0; i < ARRAY_SIZE(nonsense); i++) {
		EXPECT_EQ(-EINVAL, write_text(POLICY, nonsense[i]))
			TH_LOG("%s", nonsense[i]);
	}
	EXPECT_EQ(-EINVAL, write_text(POLICY, format("panic%8000s", "x")));
	EXPECT_EQ(-EPERM, write_text(POLICY, "log\n"));
	EXPECT_STREQ("oops\n", read_text(POLICY));
}

TEST(a_domain_comes_and_goes_with_its_module)
{
	module_reload(PROBE);
	EXPECT_STREQ(every_feature(), domain_text(PROBE, "features"));
	EXPECT_STREQ("0\n", domain_text(PROBE, "violations"));

	ASSERT_EQ(0, module_unload(PROBE));
	EXPECT_FALSE(exists(DOMAIN));
}

TEST(a_failed_init_leaves_no_domain)
{
	module_unload(PROBE);
	ASSERT_EQ(-ENODEV, module_load(PROBE, "fail_init=1"));
	EXPECT_FALSE(exists(DOMAIN));
	EXPECT_LINES(0, read_text(SECURITYFS "retired"), "^" PROBE " ");
	EXPECT_LINES(0, read_text("/proc/slabinfo"), PROBE);

	/* A bad parameter fails at an earlier stage of loading. */
	ASSERT_EQ(-EINVAL, module_load(PROBE, "fail_init=maybe"));
	EXPECT_FALSE(exists(DOMAIN));

	check_probe(_metadata, PROBE, STOPPED, true);
}

TEST(a_second_load_leaves_the_domain_alone)
{
	module_reload(PROBE);
	ASSERT_EQ(-EEXIST, module_load(PROBE, ""));
	check_probe(_metadata, PROBE, STOPPED, true);
	EXPECT_STREQ("1\n", domain_text(PROBE, "violations"));
}

TEST(open_files_survive_an_unload)
{
	static const char *const names[] = { "", "features", "violations", "memory" };
	int fds[ARRAY_SIZE(names)];
	char text[256];

	module_reload(PROBE);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		fds[i] = open(format(DOMAIN "/%s", names[i]), O_RDONLY);
		ASSERT_LE(0, fds[i]);
	}
	ASSERT_EQ(0, module_unload(PROBE));
	EXPECT_FALSE(exists(DOMAIN));

	for (size_t i = 1; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(ENODEV, read(fds[i], text, sizeof(text)) < 0 ? errno : 0)
			TH_LOG("%s", names[i]);
	}

	/* They neither block a reload, nor take its files with them when closed. */
	check_probe(_metadata, PROBE, STOPPED, true);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_EQ(0, close(fds[i]));
	EXPECT_STREQ("1\n", domain_text(PROBE, "violations"));
}

TEST(recent_keeps_the_last_reports_beyond_an_unload)
{
	const char *module = "kisolate_fault";
	char *recent;

	module_require(module);
	for (int i = 0; i < RECENT_LINES; i++)
		plant(control_path(module), "CALL user");
	plant(control_path(module), "RETURN user");
	ASSERT_EQ(0, module_unload(module));

	recent = read_text(SECURITYFS "recent");
	EXPECT_LINES(RECENT_LINES, recent, "^ret2usr violation in .* \\[%s\\]$", module);
	EXPECT_LINES(RECENT_LINES, recent, ".");
	EXPECT_LINES(1, recent, " fault_return\\+");
	EXPECT_LINES(1, last_line(recent), " fault_return\\+");
	EXPECT_LINES(1, read_text(SECURITYFS "sites"), "^[0-9]+ ret2usr violation in fault_return");
}

TEST_HARNESS_MAIN
