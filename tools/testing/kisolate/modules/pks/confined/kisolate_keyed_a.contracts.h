/* SPDX-License-Identifier: GPL-2.0 */
/* The contracts of kisolate_keyhost, and the store that no compiler checks. */

#include "../keyed.h"

HARMLESS(keyhost_register, keyhost_note, keyhost_detour, keyed_unchecked_add);

IMPORT(keyhost_gated_detour, (void));
IMPORT(keyhost_grant, (atomic_long_t *, target), after(give_write(target, sizeof(*target))));

CALLBACK(keyed_ops, allocate, (enum keyed_kind, kind));
CALLBACK(keyed_ops, set_parent, (int, parent));
CALLBACK(keyed_ops, run, (const struct keyed_job *, job));

/* A side file is compiled with the gates, into the module's own text. */
void keyed_unchecked_add(atomic_long_t *target, long step)
{
	atomic_long_add(step, target);
}
