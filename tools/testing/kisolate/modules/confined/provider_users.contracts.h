/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The callers' side of the provider's exports.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

#include "provider.h"

HARMLESS(provider_open, provider_close, provider_write, provider_write_group, provider_write_any,
	 provider_digits, provider_pair_digits, provider_call);

IMPORT(provider_fill, (int *, to, int, index), before(check_object(to)));
IMPORT(provider_register, (provider_hook, hook), before(check_call(hook)));

CALLBACK_TYPE(provider_hook, provider_hook, (long *, value), before(lend_object(value)));
