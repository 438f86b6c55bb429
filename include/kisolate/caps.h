/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Principals: the API for confined modules. Contracts pick the principal of each
 * callback, so most drivers need none of this.
 *
 * A name is an address. Each function checks the caller's right first, and reports
 * a violation if it has none. A module that takes the address of one does not build.
 */
#ifndef _KISOLATE_CAPS_H
#define _KISOLATE_CAPS_H

#include <linux/types.h>

#ifdef CONFIG_KISOLATE_CAPS

/**
 * kisolate_principal_create() - Make a principal for a new instance, and hand it an object.
 * @name: the instance's state, from kmalloc(); it moves to the new principal
 * @size: its size
 *
 * The principal lasts until @name is freed.
 *
 * Context: May sleep.
 * Return: 0, -ENOMEM, or -ENOSPC if there are too many principals.
 */
int kisolate_principal_create(void *name, size_t size);

/**
 * kisolate_principal_alias() - Give the current principal another name.
 * @alias: memory that it may write, and that names no principal
 *
 * Return: 0, or -ENOMEM.
 */
int kisolate_principal_alias(const void *alias);

/**
 * kisolate_principal_switch() - Act for an instance, until the callback returns.
 * @name: one of its names
 *
 * One instance cannot become another: the caller is the shared or the global principal.
 */
void kisolate_principal_switch(const void *name);

/**
 * kisolate_principal_global() - Act for all instances, until the callback returns.
 * @name: a name of the current principal, which shows that it acts on what it was given
 */
void kisolate_principal_global(const void *name);

/**
 * kisolate_principal_restore() - Go back to the principal that the callback began as.
 */
void kisolate_principal_restore(void);

#else

static inline int kisolate_principal_create(void *name, size_t size)
{
	return 0;
}

static inline int kisolate_principal_alias(const void *alias)
{
	return 0;
}

static inline void kisolate_principal_switch(const void *name) { }
static inline void kisolate_principal_global(const void *name) { }
static inline void kisolate_principal_restore(void) { }

#endif /* CONFIG_KISOLATE_CAPS */

#endif /* _KISOLATE_CAPS_H */
