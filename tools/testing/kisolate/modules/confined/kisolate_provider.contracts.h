/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The provider's side of its exports, and of the calls that it makes back.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP (likewise)
 */

#include "provider.h"

enum { KISOLATE_REF_provider_name = KISOLATE_EXTERNAL_REFS, KISOLATE_REF_provider_hook };

#define NAME(slot) ((void *)provider_names[slot])

ENTRY(provider_open, int, (enum provider_slot, slot),
      principal_is(act_for_new(provider_name, NAME(slot), NAME(slot)))
      before(__me()->group = NAME(slot == PROVIDER_SECOND ? PROVIDER_FIRST : slot);
	     if (slot == PROVIDER_SHARING) share_allocations()));
ENTRY(provider_close, void, (enum provider_slot, slot),
      principal(provider_name, NAME(slot))
      after(drop_ref(provider_name, NAME(slot)); kisolate_instance_retire(__me())));

ENTRY(provider_write, void, (enum provider_slot, as, enum provider_slot, slot),
      principal(provider_name, NAME(as)));
ENTRY(provider_write_group, void, (enum provider_slot, as, enum provider_slot, slot),
      principal(provider_name, NAME(as))
      before(reach_group()));
ENTRY(provider_write_any, void, (enum provider_slot, as, enum provider_slot, slot),
      principal(provider_name, NAME(as))
      before(reach_all_instances()));

ENTRY(provider_digits, long,
      (long, a, long, b, long, c, long, d, long, e, long, f, long, g, long, h));
ENTRY(provider_pair_digits, long, (char, first, struct provider_pair, pair, long, last));
ENTRY(provider_fill, void, (int *, to, int, index), before(lend_object(to)));

ENTRY(provider_register, void, (provider_hook, hook), before(give_ref(provider_hook, hook)));
ENTRY(provider_call, long, (provider_hook, hook, long *, value));
CALL_OUT_TYPE(provider_hook, provider_hook, (long *, value),
	      before(check_callee(has_ref(provider_hook, callee)); check_object(value)));

UNEXPORT(provider_withdrawn);
