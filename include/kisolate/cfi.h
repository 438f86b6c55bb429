/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the code that redirects calls, and for the boot-time CFI rewriter. */
#ifndef _KISOLATE_CFI_H
#define _KISOLATE_CFI_H

#include <linux/types.h>

struct module;
struct static_call_key;

/**
 * kisolate_judges_cfi() - Tell the kernel's own kCFI handler to stand back.
 *
 * Return: whether a failed check has been reported already, and is to be an oops
 * whatever CONFIG_CFI_PERMISSIVE says.
 */
static inline bool kisolate_judges_cfi(void)
{
	return IS_ENABLED(CONFIG_KISOLATE_CFI);
}

#ifdef CONFIG_KISOLATE_CFI

/**
 * kisolate_cfi_choose_mode() - Settle cfi_mode, before the kernel's text is rewritten.
 */
void kisolate_cfi_choose_mode(void);

#else

static inline void kisolate_cfi_choose_mode(void) { }

#endif /* CONFIG_KISOLATE_CFI */

#ifdef CONFIG_KISOLATE_RETURN_CHECKS

/**
 * kisolate_cfi_redirect() - Let a function return to the direct callers of another.
 * @entry: what they call, aligned as a function is
 * @function: where those calls may end up
 *
 * This holds until the module of either one is unloaded.
 *
 * Context: May sleep.
 */
void kisolate_cfi_redirect(const void *entry, const void *function);

/**
 * kisolate_cfi_static_call_update() - Note a static call's old and new target.
 * @key: the static call, whose sites are about to change
 * @trampoline: its trampoline
 * @function: its new target, or NULL
 *
 * Either one may be running while a site shows the other.
 *
 * Context: May sleep, except in early boot.
 */
void kisolate_cfi_static_call_update(const struct static_call_key *key, const void *trampoline,
				     const void *function);

/**
 * kisolate_cfi_forget() - Drop what those two were told about a module.
 * @mod: the module, which is going
 */
void kisolate_cfi_forget(const struct module *mod);

#else

static inline void kisolate_cfi_forget(const struct module *mod) { }

static inline void kisolate_cfi_redirect(const void *entry, const void *function) { }

static inline void kisolate_cfi_static_call_update(const struct static_call_key *key,
						   const void *trampoline, const void *function) { }

#endif /* CONFIG_KISOLATE_RETURN_CHECKS */

#endif /* _KISOLATE_CFI_H */
