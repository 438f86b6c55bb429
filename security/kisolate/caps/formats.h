/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Formatting and scanning for the current principal, where only the format tells what is
 * written. @stack_floor is the module's stack pointer. A refused write is reported.
 */
#ifndef _KISOLATE_CAPS_FORMATS_H
#define _KISOLATE_CAPS_FORMATS_H

#include <linux/compiler_attributes.h>
#include <linux/stdarg.h>

__printf(3, 0)
int kisolate_vsprintf(const void *stack_floor, char *to, const char *format, va_list arguments);

/* Nobody can change @format. */
__scanf(3, 0)
int kisolate_vsscanf(const void *stack_floor, const char *text, const char *format,
		     va_list arguments);

#endif /* _KISOLATE_CAPS_FORMATS_H */
