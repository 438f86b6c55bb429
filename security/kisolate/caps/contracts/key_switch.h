/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How gates switch protection keys. They open them for their clauses, which write the shadow.
 * A module that runs unconfined has no principal, and leaves the keys as they are.
 */
#ifndef _KISOLATE_CONTRACTS_KEY_SWITCH_H
#define _KISOLATE_CONTRACTS_KEY_SWITCH_H

#ifdef CONFIG_KISOLATE_PKS

static __always_inline u32 __own_keys(void)
{
	return kisolate_keys_of(kisolate_gates.shared);
}

/* For the module's own code. */
static __always_inline void __close_keys(void)
{
	if (kisolate_has_keys())
		kisolate_load_keys(__own_keys());
}

/* An import copies what it is told to, so the secrets of others stay closed. */
static __always_inline void __open_for_import(void)
{
	if (kisolate_has_keys())
		kisolate_load_keys(__own_keys() & KISOLATE_KEYS_NO_ACCESS);
}

static __always_inline void __open_after_callback(void)
{
	if (kisolate_has_keys())
		kisolate_load_keys(KISOLATE_KEYS_OPEN);
}

#define __save_keys(frame)	((frame)->outer_keys = kisolate_open_keys())
#define __restore_keys(frame)	kisolate_restore_keys((frame)->outer_keys)

#else

#define __close_keys()
#define __open_for_import()
#define __open_after_callback()
#define __save_keys(...)
#define __restore_keys(...)

#endif /* CONFIG_KISOLATE_PKS */

#endif /* _KISOLATE_CONTRACTS_KEY_SWITCH_H */
