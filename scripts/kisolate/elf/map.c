// SPDX-License-Identifier: GPL-2.0
/* Maps from names and numbers to pointers. */

#define _GNU_SOURCE

#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "map.h"

struct item {
	struct key key;
	void *value;
};

static int compare_keys(const void *left, const void *right)
{
	const struct key *a = left, *b = right;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return strcmp(a->name ?: "", b->name ?: "");
}

void *map_add(void **map, struct key key, void *value)
{
	struct item *item = malloc(sizeof(*item)), **found;

	if (!item)
		err(1, "malloc");
	*item = (struct item){ key, value };
	found = tsearch(item, map, compare_keys);
	if (!found)
		err(1, "tsearch");
	if (*found != item)
		free(item);
	return (*found)->value;
}

void *map_find(void *const *map, struct key key)
{
	struct item **found = tfind(&key, map, compare_keys);

	return found ? (*found)->value : NULL;
}

void map_free(void *map)
{
	tdestroy(map, free);
}
