// SPDX-License-Identifier: GPL-2.0
/* Who gets a key, and which pages lose theirs. It needs pks, and the oops policy. */
#include "keyed.h"

#define FIRST_KEY	3
#define NR_KEYS		13
/* With one actor for each key, these two get none. */
#define FIRST_WITHOUT	('a' + NR_KEYS)
#define SECOND_WITHOUT	(FIRST_WITHOUT + 1)

static bool has_key(const char *letter)
{
	return strncmp(status(*letter, "key"), "none", strlen("none"));
}

static bool are_free(const char *count)
{
	return keys("free") == atol(count);
}

/* The key of an unloaded module may take a while to fall free. */
static void expect_free(struct __test_metadata *_metadata, int count)
{
	EXPECT_TRUE(eventually(are_free, format("%d", count)))
		TH_LOG("%ld keys are free, not %d", keys("free"), count);
}

FIXTURE(supply) {};

KEYED_SETUP(supply)

static void use_up_keys(struct __test_metadata *_metadata)
{
	expect_free(_metadata, NR_KEYS - 2);
	for (char letter = 'c'; letter < FIRST_WITHOUT; letter++)
		load_actor(letter);
	ASSERT_EQ(0, keys("free"));
	ASSERT_EQ(0, keys("modules_without"));
}

TEST_F(supply, a_secret_takes_a_second_key)
{
	expect_free(_metadata, NR_KEYS - 2);
	EXPECT_STREQ("none", status('a', "secret_key"));

	aim("a secret");
	EXPECT_EQ(NR_KEYS - 3, keys("free"));
	EXPECT_LE(FIRST_KEY, atoi(status('a', "secret_key")));
	EXPECT_STRNE(status('a', "key"), status('a', "secret_key"));
	EXPECT_STRNE(status('b', "key"), status('a', "secret_key"));

	/* The kernel's keys serve a module that is not confined. */
	aim("host secret");
	EXPECT_EQ(NR_KEYS - 3, keys("free"));

	ASSERT_EQ(0, module_unload(actor('a')));
	expect_free(_metadata, NR_KEYS - 1);
}

TEST_F(supply, no_key_without_labelled_slabs)
{
	const char *module = "kisolate_opcodes";

	expect_free(_metadata, NR_KEYS - 2);
	module_require(module);
	EXPECT_STREQ("none (it has no labelled slabs)",
		     field_text(domain_text(module, "pks"), "key"));
	EXPECT_EQ(NR_KEYS - 2, keys("free"));
	EXPECT_EQ(0, keys("modules_without"));
	EXPECT_EQ(0, module_unload(module));
}

TEST_F(supply, more_modules_than_keys)
{
	const int mark = log_mark();
	unsigned int taken = 0;

	use_up_keys(_metadata);
	for (char letter = 'a'; letter < FIRST_WITHOUT; letter++)
		taken |= 1 << atoi(status(letter, "key"));
	EXPECT_EQ(((1 << NR_KEYS) - 1) << FIRST_KEY, taken);

	load_actor(FIRST_WITHOUT);
	load_actor(SECOND_WITHOUT);
	EXPECT_EQ(2, keys("modules_without"));
	EXPECT_STREQ("none (all are taken)", status(FIRST_WITHOUT, "key"));
	EXPECT_LINES(2, log_since(mark), "^kisolate: .*: no protection key is left");
	EXPECT_EQ(-ENOENT, command(KEYHOST, "AIM a secret"));

	/* It shares nobody's key. */
	for (char letter = 'a'; letter < FIRST_WITHOUT; letter++) {
		aim(format("%c pd", letter));
		STORES(format("%c unchecked", FIRST_WITHOUT), STOPPED);
	}
	aim("kernel cred");
	STORES(format("%c unchecked", FIRST_WITHOUT), STOPPED);

	/* Only the software checks guard its own pages. */
	aim(format("%c kmalloc", FIRST_WITHOUT));
	STORES(format("%c unchecked", FIRST_WITHOUT), UNNOTICED);
	STORES("a unchecked", UNNOTICED);
	check_run(_metadata, "a checked", "write", STOPPED);

	ASSERT_EQ(0, module_unload(actor(SECOND_WITHOUT)));
	EXPECT_EQ(1, keys("modules_without"));
}

TEST_F(supply, a_freed_key_is_handed_over)
{
	static const char *const kinds[] = { "pd", "pages", "kmalloc", "cache" };
	const char *key = status('b', "key"), *heir = format("%c", FIRST_WITHOUT);

	use_up_keys(_metadata);
	load_actor(*heir);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		aim(format("%s %s", heir, kinds[i]));
	aim("b leftover");
	ASSERT_FALSE(has_key(heir));

	ASSERT_EQ(0, module_unload(actor('b')));
	ASSERT_TRUE(eventually(has_key, heir));
	EXPECT_STREQ(key, status(*heir, "key"));
	EXPECT_EQ(0, keys("modules_without"));
	EXPECT_EQ(0, keys("free"));

	/* What the last holder left behind does not come with the key. */
	STORES(format("%s unchecked", heir), STOPPED);

	/* What the heir had before gets it. */
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		aim(format("%s %s", heir, kinds[i]));
		STORES(format("%s unchecked", heir), UNNOTICED);
		STORES("a unchecked", STOPPED);
	}
}

FIXTURE(lending) {};

KEYED_SETUP(lending)

static long lent_pages(void)
{
	return atol(status('a', "lent_pages"));
}

TEST_F(lending, a_grant_takes_the_key_off_an_ordinary_page)
{
	static const char *const targets[] = { "b kmalloc", "b cache", "host kmalloc" };
	const long steps = keys("steps");

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		aim(targets[i]);
		STORES("a unchecked", STOPPED);
		EXPECT_EQ(i, lent_pages());

		STORES("a granted", UNNOTICED);
		EXPECT_EQ(i + 1, lent_pages());
		STORES("a checked", UNNOTICED);
		EXPECT_EQ(i + 1, lent_pages());
	}
	EXPECT_EQ(steps, keys("steps"));

	/* The owner's other pages keep theirs. */
	aim("b pd");
	STORES("a unchecked", STOPPED);
}

TEST_F(lending, a_wrong_grant_opens_nothing_else)
{
	static const char *const targets[] = {
		"b pd", "b pages", "b low", "b secret", "host pd", "kernel pd", "kernel cred",
		"kernel init_cred", "runtime bucket", "runtime block", "runtime principal",
		"runtime principals", "runtime shared_writers",
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		TH_LOG("%s", targets[i]);
		aim("b kmalloc");
		aim(targets[i]);
		STORES("a granted", STOPPED);
	}
	EXPECT_EQ(0, lent_pages());
}

TEST_HARNESS_MAIN
