/* SPDX-License-Identifier: GPL-2.0 */
/* The kisolate.* boot parameters. */
#ifndef _KISOLATE_CORE_PARAMS_H
#define _KISOLATE_CORE_PARAMS_H

#include <linux/types.h>

#include "report.h"

#define KISOLATE_LIST_SIZE	2048
#define KISOLATE_MAX_PERIOD_MS	60000

/**
 * struct kisolate_params - What the operator asked for at boot.
 * @policy: kisolate.violation=
 * @off: kisolate.off=, as a mask of features
 * @period_ms: kisolate.period_ms=
 * @log: kisolate.log=, as names that each end in a comma
 * @exempt: kisolate.exempt=, likewise
 */
struct kisolate_params {
	enum kisolate_policy policy;
	unsigned long off;
	unsigned int period_ms;
	char log[KISOLATE_LIST_SIZE];
	char exempt[KISOLATE_LIST_SIZE];
};

extern struct kisolate_params kisolate_params;

/**
 * kisolate_parse_param() - Take in one boot parameter.
 * @params: updated with what is valid
 * @text: the parameter without its "kisolate." prefix, such as "off=slab"
 *
 * Each mistake is logged and changes nothing.
 *
 * Return: the number of mistakes.
 */
int kisolate_parse_param(struct kisolate_params *params, const char *text);

/**
 * kisolate_parse_period() - Read the time between moves.
 * @text: the value of the boot parameter, or what was written to the file
 *
 * Return: the milliseconds, 0 for a pause, or -EINVAL.
 */
int kisolate_parse_period(const char *text);

/**
 * kisolate_module_listed() - Look for a module in a list of &kisolate_params.
 * @list: the list
 * @name: the module's name
 *
 * Return: whether it is there.
 */
bool kisolate_module_listed(const char *list, const char *name);

#endif /* _KISOLATE_CORE_PARAMS_H */
