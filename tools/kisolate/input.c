// SPDX-License-Identifier: GPL-2.0
/* Files as lists of lines. */

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "input.h"
#include "status.h"

/* /dev/kmsg refuses a read that has no room for a whole record. */
#define CHUNK_SIZE	8192
/* A kernel that floods its log may never let the reader catch up. */
#define MAX_FILE_SIZE	(64 << 20)

void *must_have(void *memory)
{
	if (!memory) {
		fputs(PROGRAM ": out of memory\n", stderr);
		exit(VERDICT_UNKNOWN);
	}
	return memory;
}

void *grow(void *items, size_t count, size_t size)
{
	/* It is full at each power of two. */
	if (!(count & (count - 1)))
		items = must_have(realloc(items, (count ? 2 * count : 1) * size));
	memset((char *)items + count * size, 0, size);
	return items;
}

char *format(const char *pattern, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, pattern);
	length = vasprintf(&text, pattern, args);
	va_end(args);
	return must_have(length < 0 ? NULL : text);
}

static int copy_file(int fd, FILE *copy)
{
	char chunk[CHUNK_SIZE];

	for (size_t size = 0; size < MAX_FILE_SIZE;) {
		const ssize_t length = read(fd, chunk, sizeof(chunk));

		/* /dev/kmsg says EPIPE after records that were overwritten, and ends in EAGAIN. */
		if (length < 0 && (errno == EINTR || errno == EPIPE))
			continue;
		if (length <= 0)
			return length && errno != EAGAIN ? -errno : 0;

		/* A NUL would hide the rest, so it is spelled as it would be printed. */
		for (ssize_t i = 0; i < length; i++) {
			if ((chunk[i] ? fputc(chunk[i], copy) : fputs("\\x00", copy)) == EOF)
				return -ENOMEM;
		}
		size += length;
	}
	return -EFBIG;
}

int read_lines(const char *path, int flags, struct lines *lines)
{
	const int fd = open(path, O_RDONLY | flags);
	char *text, *line;
	size_t size;
	FILE *copy;
	int err;

	*lines = (struct lines){};
	if (fd < 0)
		return -errno;

	copy = must_have(open_memstream(&text, &size));
	err = copy_file(fd, copy);
	close(fd);
	if (fclose(copy))
		return -ENOMEM;

	while (!err && (line = strsep(&text, "\n"))) {
		if (*line)
			*append(lines) = line;
	}
	return err;
}

int read_names(const char *path, struct lines *names)
{
	DIR *dir = opendir(path);
	struct dirent *entry;
	int err;

	*names = (struct lines){};
	if (!dir)
		return -errno;

	for (errno = 0; (entry = readdir(dir)); errno = 0) {
		if (entry->d_name[0] != '.')
			*append(names) = format("%s", entry->d_name);
	}
	err = -errno;
	closedir(dir);
	return err;
}

char *join_lines(const struct lines *lines, size_t first, size_t count)
{
	size_t size = 1;
	char *text, *end;

	for (size_t i = first; i < first + count; i++)
		size += strlen(lines->items[i]) + 1;
	text = must_have(calloc(size, 1));
	end = text;
	for (size_t i = first; i < first + count; i++)
		end = stpcpy(stpcpy(end, i > first ? "\n" : ""), lines->items[i]);
	return text;
}

bool has_line(const struct lines *lines, const char *line)
{
	for (size_t i = 0; i < lines->count; i++) {
		if (!strcmp(lines->items[i], line))
			return true;
	}
	return false;
}

const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

bool parse_count(const char *text, uint64_t *count)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*count = strtoull(text, NULL, 10);
	return !errno;
}
