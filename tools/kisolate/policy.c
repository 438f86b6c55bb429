// SPDX-License-Identifier: GPL-2.0
/* Which policy applies to a module. */

#include <string.h>

#include "status.h"

const char *const policy_names[] = {
	[POLICY_UNKNOWN]	= "unknown",
	[POLICY_LOG]		= "log",
	[POLICY_OOPS]		= "oops",
	[POLICY_PANIC]		= "panic",
};

enum policy parse_policy(const char *word)
{
	for (enum policy policy = POLICY_LOG; policy <= POLICY_PANIC; policy++) {
		if (!strcmp(word, policy_names[policy]))
			return policy;
	}
	return POLICY_UNKNOWN;
}

/*
 * kisolate.log= holds until the policy file is written. That file can read the same before
 * and after, so it takes evidence of a write to call such a module enforced.
 */
enum policy policy_of(const char *module, enum policy general, const struct boot *boot)
{
	const char *written = last_message(boot, "policy is now ");

	if (general <= POLICY_LOG)
		return general;
	if (written && parse_policy(written) >= general)
		return general;
	if (!boot->has_parameters)
		return POLICY_UNKNOWN;
	if (!has_line(&boot->log_modules, module))
		return general;
	if (boot->policy != POLICY_UNKNOWN && boot->policy < general)
		return general;
	return boot->log_is_whole ? POLICY_LOG : POLICY_UNKNOWN;
}
