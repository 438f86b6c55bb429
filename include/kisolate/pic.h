/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks for the code that assumes that all text lies within 2 GiB.
 *
 * checkpatch: ignore NEW_TYPEDEFS (a hook for the type of one field)
 * checkpatch: ignore MACRO_ARG_UNUSED (hooks that are configured off)
 */
#ifndef _KISOLATE_PIC_H
#define _KISOLATE_PIC_H

#include <linux/module.h>

struct elf64_rela;
struct orc_entry;

/* What kisolate_emit_far_call() calls. */
void kisolate_jump_to_rbx(void);

#ifdef CONFIG_KISOLATE_PIC

/* The distance from the kernel's text to any other. */
typedef long kisolate_text_offset_t;

/**
 * kisolate_is_far() - Tell whether an address lies in the region for module text.
 * @address: any address
 *
 * Return: whether it does, mapped or not.
 */
bool kisolate_is_far(const void *address);

/**
 * kisolate_goes_far() - Tell whether some of a module's memory belongs in that region.
 * @mod: a module that has been laid out
 * @type: the memory
 *
 * Return: whether kisolate_far_alloc() has to provide it.
 */
static inline bool kisolate_goes_far(const struct module *mod, enum mod_mem_type type)
{
	return mod->mem[MOD_FAR_RODATA].size &&
	       (type == MOD_TEXT || type == MOD_INIT_TEXT || type == MOD_FAR_RODATA ||
		type == MOD_FAR_DATA);
}

/**
 * kisolate_far_alloc() - Allocate some of a module's memory in that region.
 * @mod: the module
 * @type: the memory; MOD_TEXT comes first, and picks the place
 *
 * Return: writable pages, or NULL.
 */
void *kisolate_far_alloc(const struct module *mod, enum mod_mem_type type);

/**
 * kisolate_far_free() - Free what kisolate_far_alloc() returned.
 * @start: that, or any other pointer
 *
 * The module's last part takes its page tables along.
 *
 * Context: May sleep.
 * Return: whether @start was such memory.
 */
bool kisolate_far_free(void *start);

/**
 * kisolate_in_near_text() - Tell whether an address is in the text that stays behind.
 * @address: any address
 * @mod: a module
 *
 * Return: whether it is among the module's entries and trampolines.
 */
static inline bool kisolate_in_near_text(unsigned long address, const struct module *mod)
{
	return within_module_mem_type(address, mod, MOD_NEAR_TEXT);
}

/**
 * kisolate_bug_address() - Complete an address from a module's bug table.
 * @mod: the module
 * @address: what the table says, of which only the low 32 bits are right
 *
 * Return: the address of the trap.
 */
static inline unsigned long kisolate_bug_address(const struct module *mod, unsigned long address)
{
	const unsigned long text = (unsigned long)mod->mem[MOD_TEXT].base;

	return kisolate_goes_far(mod, MOD_TEXT) ? text + (u32)(address - text) : address;
}

unsigned long __kisolate_function_at(unsigned long pointer);

/**
 * kisolate_function_at() - Find the code that a function pointer stands for.
 * @pointer: any address, as a pointer or a number
 *
 * Context: Any.
 * Return: the function's own address if @pointer is its entry, or else @pointer.
 */
#define kisolate_function_at(pointer) \
	((typeof(pointer))__kisolate_function_at((unsigned long)(pointer)))

/**
 * kisolate_pointer_to() - The reverse of kisolate_function_at().
 * @function: any address
 *
 * Return: the entry that stands for @function if there is one, or else @function.
 */
unsigned long kisolate_pointer_to(unsigned long function);

/**
 * kisolate_follow_jump() - Find where a call goes on to, if it calls a mere jump.
 * @target: any address
 *
 * Context: Any.
 * Return: where the stub, entry or static call trampoline at @target leads, or 0.
 */
unsigned long kisolate_follow_jump(unsigned long target);

/**
 * kisolate_stub_orc() - Describe the stack in code that the loader made.
 * @ip: any address
 *
 * Context: Any.
 * Return: the unwinder's entry for @ip, or NULL if it is no such code.
 */
struct orc_entry *kisolate_stub_orc(unsigned long ip);

/**
 * kisolate_ftrace_target() - Find what an ftrace site has to call.
 * @site: the site
 * @target: what ftrace wants it to call
 *
 * Far text has no stub for a trampoline. It gets ftrace_regs_caller() instead,
 * which can do the work of any.
 *
 * Return: an address within reach of @site.
 */
void *kisolate_ftrace_target(unsigned long site, unsigned long target);

/**
 * kisolate_emit_far_call() - Emit a BPF trampoline's call of the traced function.
 * @code: where in @rw_image to write, which is advanced
 * @target: what to call
 * @image: where the trampoline is going to run
 * @rw_image: where it is written
 *
 * The call changes %rbx.
 *
 * Return: false, with nothing written, if a direct call will do.
 */
bool kisolate_emit_far_call(u8 **code, const void *target, const void *image,
			    const void *rw_image);

int __kisolate_livepatch_relocation(struct module *mod, const struct elf64_rela *rela, void *place,
				    u64 *value, bool apply);

/**
 * kisolate_livepatch_relocation() - Bring a livepatch's relocation within reach.
 * @mod: the module that is being relocated
 * @table: the section of relocations; only a livepatch's matter
 * @rela: one of them
 * @place: where it applies
 * @value: the symbol's address plus the addend, which may be replaced
 * @apply: false if the relocation is being cleared
 *
 * Context: Holds text_mutex, unless @mod is unformed.
 * Return: 0, or a negative error after a message.
 */
#define kisolate_livepatch_relocation(mod, table, rela, place, value, apply)	\
	(IS_ENABLED(CONFIG_LIVEPATCH) && (table)->sh_flags & SHF_RELA_LIVEPATCH ?	\
	 __kisolate_livepatch_relocation(mod, rela, place, value, apply) : 0)

#else

typedef s32 kisolate_text_offset_t;

/* Constants, since even an inline function changes how GCC lays out the caller. */
#define kisolate_is_far(...)			false
#define kisolate_goes_far(...)			false
#define kisolate_far_alloc(...)			NULL
#define kisolate_far_free(...)			false
#define kisolate_in_near_text(...)		false
#define kisolate_bug_address(mod, address)	(address)
#define kisolate_function_at(pointer)		((pointer) + 0)
#define kisolate_pointer_to(function)		(function)
#define kisolate_follow_jump(...)		0UL
#define kisolate_stub_orc(...)			NULL
#define kisolate_ftrace_target(site, target)	((void *)(target))
#define kisolate_emit_far_call(...)		false
#define kisolate_livepatch_relocation(...)	0

#endif /* CONFIG_KISOLATE_PIC */

#endif /* _KISOLATE_PIC_H */
