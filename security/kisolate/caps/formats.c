// SPDX-License-Identifier: GPL-2.0
/* Formatting and scanning, where only the format tells what is written. */

#include <linux/ctype.h>
#include <linux/export.h>
#include <linux/kstrtox.h>
#include <linux/sprintf.h>
#include <linux/string.h>

#include "formats.h"
#include "frame.h"
#include "refuse.h"

static __always_inline void check(const void *start, size_t size, const void *stack_floor)
{
	if (!kisolate_may_write(start, size, stack_floor))
		kisolate_refuse_write_at(_RET_IP_, start, size);
}

int kisolate_vsprintf(const void *stack_floor, char *to, const char *format, va_list arguments)
{
	va_list trial;
	size_t size;

	va_copy(trial, arguments);
	size = vsnprintf(NULL, 0, format, trial) + 1;
	va_end(trial);

	check(to, size, stack_floor);
	return vscnprintf(to, size, format, arguments);
}
EXPORT_SYMBOL(kisolate_vsprintf);

/* Steps over the conversion that follows a '%', and returns how much it stores. */
static size_t conversion_size(const char **format)
{
	const char *at = *format;
	size_t width = 0, integer_size = sizeof(int);

	for (; isdigit(*at) && width <= SHRT_MAX; at++)
		width = width * 10 + *at - '0';
	for (; *at && strchr("hlLzH", *at); at++)
		integer_size = *at == 'h' && integer_size > 1 ? integer_size / 2 : sizeof(long);

	*format = *at == '[' ? strchrnul(at, ']') : at;
	switch (*at) {
	case 'c':
		return width ?: 1;
	case 's':
	case '[':
		return (width ?: SHRT_MAX) + 1;
	case 'n':
		return sizeof(int);
	default:
		return *at && strchr("diouxX", *at) ? integer_size : SIZE_MAX;
	}
}

/* vsscanf() takes everything up to a space as part of an ignored conversion. */
static const char *skip_ignored(const char *format)
{
	while (*format && *format != '%' && !isspace(*format))
		format++;
	return format;
}

int kisolate_vsscanf(const void *stack_floor, const char *text, const char *format,
		     va_list arguments)
{
	va_list targets;

	va_copy(targets, arguments);
	for (const char *at = strchr(format, '%'); at; at = strchr(at, '%')) {
		if (*++at == '%')
			at++;
		else if (*at == '*')
			at = skip_ignored(at);
		else
			check(va_arg(targets, void *), conversion_size(&at), stack_floor);
	}
	va_end(targets);
	return vsscanf(text, format, arguments);
}
EXPORT_SYMBOL(kisolate_vsscanf);
