/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of names. An empty one is NULL. */
#ifndef KISOLATE_PIC_NAMES_H
#define KISOLATE_PIC_NAMES_H

#include <stddef.h>

#include "statements.h"

/* A member is any object that starts with its name. Returns NULL if there is none. */
void *find(void **set, struct span name);

/* A new member has @size bytes, and all but its name is zero. */
void *find_or_add(void **set, struct span name, size_t size);

void add(void **set, struct span name);
bool has(void **set, struct span name);

#endif /* KISOLATE_PIC_NAMES_H */
