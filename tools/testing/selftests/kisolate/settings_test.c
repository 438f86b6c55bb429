// SPDX-License-Identifier: GPL-2.0
/* Writes of all shapes to the files under securityfs. It leaves the policy at "panic". */
#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "random.h"

#define POLICY		SECURITYFS "policy"
#define PERIOD		SECURITYFS "period_ms"
#define USUAL_CASES	2000
#define MAX_LENGTH	31
#define MAX_PERIOD	60000
#define PAGE		4096
#define HUGE		0x40000000UL
/* As the kernel's isspace() has them. */
#define BLANKS		" \t\n\v\f\r\xa0"

static const char *const policies[] = { "log", "oops", "panic" };

static int result_of(ssize_t written, size_t length)
{
	if (written >= 0 && (size_t)written != length)
		die("%zd of %zu bytes were written", written, length);
	return written < 0 ? -errno : 0;
}

static int open_for_writing(const char *path)
{
	const int fd = open(path, O_WRONLY);

	if (fd < 0)
		die("cannot open %s: %m", path);
	return fd;
}

/* At an @offset, and in two parts if @split is within the text. */
static int write_bytes(const char *path, char *text, size_t length, size_t split, off_t offset)
{
	const struct iovec parts[] = { { text, split }, { text + split, length - split } };
	const int fd = open_for_writing(path);
	int result;

	if (offset && lseek(fd, offset, SEEK_SET) != offset)
		die("cannot seek in %s: %m", path);
	result = result_of(split && split < length ? writev(fd, parts, 2) : write(fd, text, length),
			   length);
	close(fd);
	return result;
}

static int nr_settings, nr_others;

static int try_file(const char *path, const struct stat *status, int type, struct FTW *unused)
{
	if (type != FTW_F)
		return 0;
	if (!strcmp(path, POLICY) || !strcmp(path, PERIOD))
		nr_settings++;
	else if (status->st_mode & 0222 || write_text(path, "1\n") != -EINVAL)
		die("%s takes writes, and this test does not know it", path);
	else
		nr_others++;
	return 0;
}

TEST(no_other_file_takes_writes)
{
	module_require("kisolate_seed_confined");
	ASSERT_EQ(0, nftw("/sys/kernel/security/kisolate", try_file, 8, FTW_PHYS));
	EXPECT_EQ(2, nr_settings);
	EXPECT_LT(10, nr_others);
	EXPECT_EQ(0, module_unload("kisolate_seed_confined"));
}

TEST(a_word_is_taken_whole_or_not_at_all)
{
	const char *period = read_text(PERIOD);

	EXPECT_EQ(-EINVAL, write_bytes(PERIOD, "0\0x", 3, 0, 0));
	EXPECT_EQ(-EINVAL, write_bytes(PERIOD, "000", 3, 0, 2));
	EXPECT_STREQ(period, read_text(PERIOD));

	EXPECT_EQ(0, write_bytes(PERIOD, "60000", 5, 2, 0));
	EXPECT_STREQ("60000\n", read_text(PERIOD));
	EXPECT_EQ(0, write_text(PERIOD, period));
}

static void check_buffers(struct __test_metadata *_metadata, const char *path, const char *word)
{
	char *pages = mmap(NULL, HUGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const size_t length = strlen(word);
	const char *before = read_text(path);
	char *end = pages + PAGE;

	ASSERT_NE(MAP_FAILED, pages);
	ASSERT_EQ(0, mprotect(pages, PAGE, PROT_READ | PROT_WRITE));
	memset(pages, ' ', PAGE);
	memcpy(pages, word, length);
	memcpy(end - length, word, length);

	EXPECT_EQ(-EFAULT, write_bytes(path, NULL, length, 0, 0));
	EXPECT_EQ(-EFAULT, write_bytes(path, end, length, 0, 0));
	EXPECT_EQ(-EFAULT, write_bytes(path, (char *)-PAGE, length, 0, 0));
	/* All of the word can be read, but not the byte behind it. */
	EXPECT_EQ(-EFAULT, write_bytes(path, end - length, length + 1, 0, 0));
	EXPECT_EQ(-EFAULT, write_bytes(path, end - length, length + 1, length, 0));

	EXPECT_EQ(-EINVAL, write_bytes(path, pages, 0, 0, 0));
	EXPECT_EQ(-EINVAL, write_bytes(path, pages, MAX_LENGTH + 1, 0, 0));
	EXPECT_EQ(-EINVAL, write_bytes(path, pages, HUGE, 0, 0));
	EXPECT_EQ(-EINVAL, write_bytes(path, pages, HUGE, length, 0));
	EXPECT_STREQ(before, read_text(path));
}

TEST(bad_and_huge_buffers_change_nothing)
{
	check_buffers(_metadata, PERIOD, "777");
	check_buffers(_metadata, POLICY, "panic");
}

/* These return what a write of the word must, and then update what the file must show. */

static int judge_period(const char *word, char *state)
{
	const char *digits = word + (*word == '+');

	if (!*digits || digits[strspn(digits, "0123456789")] ||
	    strtoul(digits, NULL, 10) > MAX_PERIOD)
		return -EINVAL;
	sprintf(state, "%lu\n", strtoul(digits, NULL, 10));
	return 0;
}

static int judge_policy(const char *word, char *state)
{
	bool is_as_tight = false;

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		is_as_tight |= !strncmp(state, policies[i], strlen(policies[i]));
		if (strcmp(word, policies[i]))
			continue;
		if (!is_as_tight)
			return -EPERM;
		sprintf(state, "%s\n", word);
		return 0;
	}
	return -EINVAL;
}

static char *trimmed(char *text)
{
	for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

/* Returns the length, since it may hold NULs. */
static size_t make_text(char *text, const char *word)
{
	static const char *const pieces[] = {
		" ", "\n", "\t", "\r\n", "\xa0", "+", "-", "0", "0x", "9", "4294967296", ",", "log",
		"          ", "%n",
	};
	size_t length = stpcpy(text, word) - text;

	for (int edits = below(5); edits; edits--) {
		const size_t at = below(2) ? below(length + 1) : below(2) * length;
		const char *piece = PICK(pieces);
		const size_t size = below(4) ? strlen(piece) : 1;

		memmove(text + at + size, text + at, length - at + 1);
		memcpy(text + at, piece, size);
		if (size == 1 && !below(4))
			text[at] = below(2) ? '\0' : below(256);
		length += size;
	}
	return length;
}

FIXTURE(writes) {
	struct cases cases;
};

FIXTURE_VARIANT(writes) {
	const char *path;
	int (*judge)(const char *word, char *state);
	const char *words[3];
};

FIXTURE_VARIANT_ADD(writes, period) { PERIOD, judge_period, { "0", "20", "60000" } };
FIXTURE_VARIANT_ADD(writes, policy) { POLICY, judge_policy, { "log", "oops", "panic" } };

FIXTURE_SETUP(writes)
{
	self->cases = chosen_cases(USUAL_CASES);
}

FIXTURE_TEARDOWN_PARENT(writes)
{
	name_failed_case(_metadata, &self->cases);
}

TEST_F(writes, do_what_the_abi_says)
{
	const unsigned int count = self->cases.end - self->cases.number;
	unsigned int taken = 0;
	char state[32];

	snprintf(state, sizeof(state), "%s", read_text(variant->path));
	for_each_case(&self->cases) {
		/* No write undoes a "panic", so the last word waits for the second half. */
		const size_t nr_words = 2 + (self->cases.end - self->cases.number <= count / 2);
		char text[64], word[64], *shown;
		const size_t length = make_text(text, variant->words[below(nr_words)]);
		const off_t offset = (off_t)!below(8) << below(40);
		const size_t split = below(length + 1);
		int wanted = -EINVAL;

		if (!offset && length <= MAX_LENGTH && strlen(text) == length)
			wanted = variant->judge(trimmed(memcpy(word, text, length + 1)), state);
		ASSERT_EQ(wanted, write_bytes(variant->path, text, length, split, offset));
		taken += !wanted;

		shown = read_text(variant->path);
		ASSERT_STREQ(state, shown);
		free(shown);
	}

	TH_LOG("seed %u: %u of %u were taken", self->cases.seed, taken, count);
	if (count >= USUAL_CASES) {
		EXPECT_LE(count / 20, taken);
		EXPECT_GE(count / 2, taken);
	}
}

TEST_HARNESS_MAIN
