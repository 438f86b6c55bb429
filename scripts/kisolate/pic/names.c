// SPDX-License-Identifier: GPL-2.0
/* Sets of names. */

#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"

void *duplicate(const void *object, size_t size)
{
	void *copy = malloc(size);

	if (!copy)
		err(1, "malloc");
	return memcpy(copy, object, size);
}

int compare_names(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->end - a->start) - (b->end - b->start) ?:
	       memcmp(a->start, b->start, a->end - a->start);
}

void add(void **set, struct span name)
{
	if (!tsearch(duplicate(&name, sizeof(name)), set, compare_names))
		err(1, "tsearch");
}

bool has(void **set, struct span name)
{
	return tfind(&name, set, compare_names);
}
