/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the module loader. */
#ifndef _KISOLATE_MODULE_H
#define _KISOLATE_MODULE_H

struct load_info;
struct module;

#ifdef CONFIG_KISOLATE

/**
 * kisolate_module_layout() - Accept or refuse a module, and reserve room in it.
 * @info: the module image, laid out but not yet copied to its place
 *
 * Return: 0, or a negative error if the module must not load.
 */
int kisolate_module_layout(const struct load_info *info);

/**
 * kisolate_module_prepare() - Change what a module's relocations refer to.
 * @mod: the module, in its place and with its symbols resolved
 * @info: its image
 *
 * Return: 0, or a negative error if the module must not load.
 */
int kisolate_module_prepare(struct module *mod, const struct load_info *info);

/**
 * kisolate_module_attach() - Give a module its domain and its protections.
 * @mod: the module, relocated and still writable
 * @info: its image
 *
 * Return: 0, or a negative error if the module must not load.
 */
int kisolate_module_attach(struct module *mod, const struct load_info *info);

/**
 * kisolate_module_detach() - Take down a module's domain, if it has one.
 * @mod: a module whose code no longer runs, and whose name is still taken
 */
void kisolate_module_detach(struct module *mod);

#else

static inline int kisolate_module_layout(const struct load_info *info)
{
	return 0;
}

static inline int kisolate_module_prepare(struct module *mod, const struct load_info *info)
{
	return 0;
}

static inline int kisolate_module_attach(struct module *mod, const struct load_info *info)
{
	return 0;
}

static inline void kisolate_module_detach(struct module *mod) { }

#endif /* CONFIG_KISOLATE */

#endif /* _KISOLATE_MODULE_H */
