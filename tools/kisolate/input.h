/* SPDX-License-Identifier: GPL-2.0 */
/* Files as lists of lines. The program is short-lived, so it frees nothing that it read. */
#ifndef KISOLATE_INPUT_H
#define KISOLATE_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
/* checkpatch: ignore PREFER_DEFINED_ATTRIBUTE_MACRO (this defines it) */
#define __printf(a, b)		__attribute__((__format__(__printf__, a, b)))

/* Adds a zeroed item to a struct with @items and @count, and returns its address. */
#define append(list) ({								\
	typeof(list) __list = (list);						\
	__list->items = grow(__list->items, __list->count, sizeof(*__list->items));	\
	&__list->items[__list->count++];					\
})

struct lines {
	char **items;
	size_t count;
};

/* These exit when memory runs out. */
void *must_have(void *memory);
void *grow(void *items, size_t count, size_t size);
__printf(1, 2) char *format(const char *pattern, ...);

/* Leaves out empty lines. @flags are added to open()'s. Returns 0 or -errno. */
int read_lines(const char *path, int flags, struct lines *lines);
/* The names in a directory, without the dot files. Returns 0 or -errno. */
int read_names(const char *path, struct lines *names);

/* The @count lines from @first on, as one text. */
char *join_lines(const struct lines *lines, size_t first, size_t count);
bool has_line(const struct lines *lines, const char *line);
/* What follows @prefix in @text, or NULL. */
const char *after(const char *text, const char *prefix);
/* Takes nothing but decimal digits. */
bool parse_count(const char *text, uint64_t *count);

#endif /* KISOLATE_INPUT_H */
