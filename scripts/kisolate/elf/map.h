/* SPDX-License-Identifier: GPL-2.0 */
/* Lookups in logarithmic time, since each relocation needs some. An empty map is NULL. */
#ifndef KISOLATE_ELF_MAP_H
#define KISOLATE_ELF_MAP_H

struct key {
	/* It may be NULL, and is not copied. */
	const char *name;
	unsigned long number;
	unsigned long offset;
};

#define KEY(...) ((struct key){ __VA_ARGS__ })

/* The first value that a key gets is kept, and returned. */
void *map_add(void **map, struct key key, void *value);

/* Returns NULL if there is no such key. */
void *map_find(void *const *map, struct key key);

void map_free(void *map);

#endif /* KISOLATE_ELF_MAP_H */
