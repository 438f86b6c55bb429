/* SPDX-License-Identifier: GPL-2.0 */
/* The two jobs of the tool that makes a module's text position-independent. */
#ifndef KISOLATE_PIC_TOOL_H
#define KISOLATE_PIC_TOOL_H

/* Prints the assembly file at @path, with absolute operands for all that does not move. */
void rewrite_assembly(const char *path);

/* Complains of each reference in a module's linked object that would not hold at a distance. */
void check_module(const char *path);

#endif /* KISOLATE_PIC_TOOL_H */
