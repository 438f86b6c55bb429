/* SPDX-License-Identifier: GPL-2.0 */
/* The two jobs of the tool that makes a module's text position-independent. */
#ifndef KISOLATE_PIC_TOOL_H
#define KISOLATE_PIC_TOOL_H

#include <stdbool.h>

/*
 * Prints the assembly file at @path, with absolute operands for all that does not move.
 * @moves: it is for a moving module. @privately: its private variables move too.
 */
void rewrite_assembly(const char *path, bool moves, bool privately);

/* Complains of each reference in a module's linked object that would not hold at a distance. */
void check_module(const char *path);

#endif /* KISOLATE_PIC_TOOL_H */
