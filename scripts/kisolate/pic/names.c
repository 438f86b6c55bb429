// SPDX-License-Identifier: GPL-2.0
/* Sets of names. */

#include <err.h>
#include <search.h>
#include <string.h>

#include "../elf/object.h"
#include "names.h"

static int compare_names(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->end - a->start) - (b->end - b->start) ?:
	       memcmp(a->start, b->start, a->end - a->start);
}

void *find(void **set, struct span name)
{
	void **found = tfind(&name, set, compare_names);

	return found ? *found : NULL;
}

void *find_or_add(void **set, struct span name, size_t size)
{
	struct span *member = find(set, name);

	if (member)
		return member;

	member = allocate(size, 1);
	*member = name;
	if (!tsearch(member, set, compare_names))
		err(1, "tsearch");
	return member;
}

void add(void **set, struct span name)
{
	find_or_add(set, name, sizeof(name));
}

bool has(void **set, struct span name)
{
	return find(set, name);
}
