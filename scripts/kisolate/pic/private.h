/* SPDX-License-Identifier: GPL-2.0 */
/* The variables that can move with a module's code, since nothing holds their address. */
#ifndef KISOLATE_PIC_PRIVATE_H
#define KISOLATE_PIC_PRIVATE_H

#include "statements.h"

struct variable {
	struct span name;
	/* A .comm directive, or a label and the one directive that gives the value. */
	struct span definition;
	/* Where that directive starts. */
	const char *directive;
	unsigned int size;
	unsigned long stated_size;
	bool is_defined;
	bool is_common;
	bool is_local;
	bool escapes;
};

/* @text is a compiler's output. Until this is called, no variable is private. */
void find_private_variables(const char *text);

bool is_private(struct span name);

/* Returns the private variable whose definition has this @directive, or NULL. */
const struct variable *private_variable_in(struct span directive);

#endif /* KISOLATE_PIC_PRIVATE_H */
