/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of names. An empty one is NULL. */
#ifndef KISOLATE_PIC_NAMES_H
#define KISOLATE_PIC_NAMES_H

#include <stddef.h>

#include "statements.h"

/* Exits if there is no memory. */
void *duplicate(const void *object, size_t size);

/* These take a struct span, or anything that starts with one. */
int compare_names(const void *left, const void *right);

void add(void **set, struct span name);
bool has(void **set, struct span name);

#endif /* KISOLATE_PIC_NAMES_H */
