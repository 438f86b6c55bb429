/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks for the code that meets moving modules, their stacks or their return addresses.
 *
 * checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_UNUSED (hooks, some configured off)
 */
#ifndef _KISOLATE_RERAND_H
#define _KISOLATE_RERAND_H

#include <kisolate/moved.h>
#include <linux/types.h>

struct module;
struct pt_regs;
struct stack_info;
struct task_struct;
struct unwind_state;

#ifdef CONFIG_KISOLATE_RERAND

/* A moving module's entry starts with "leaq gate(%rip), %r11", behind its ENDBR. */
#define KISOLATE_LEA_R11	0x1d8d4c
#define KISOLATE_LEA_START	4
#define KISOLATE_LEA_END	11

/**
 * kisolate_gated_function() - Find the function behind an entry that leads to a gate.
 * @entry: any entry
 *
 * Return: the function's home address, or 0 if @entry is a mere jump.
 */
static __always_inline unsigned long kisolate_gated_function(const void *entry)
{
	const void *next = entry + KISOLATE_LEA_END;

	if ((*(const u32 *)(entry + KISOLATE_LEA_START) & 0xffffff) != KISOLATE_LEA_R11)
		return 0;
	return *(const unsigned long *)(next + ((const s32 *)next)[-1]);
}

/**
 * kisolate_module_settle() - Close a moving module's home, now that its init code has run.
 * @mod: any module
 */
void kisolate_module_settle(struct module *mod);

/**
 * kisolate_open_home() - Let a livepatch call into a module's home.
 * @address: any address; its module, if it has one, must not go away meanwhile
 *
 * That module then no longer counts as a moving one.
 *
 * Context: May sleep.
 * Return: 0, or a negative error.
 */
int kisolate_open_home(unsigned long address);

/**
 * kisolate_moves() - Tell whether an address is in the home of a moving module.
 * @address: any address
 *
 * Return: whether it is.
 */
bool kisolate_moves(unsigned long address);

/* An alias has the exception table too, whose distances there lead into that alias. */
static inline const void *kisolate_fixup_for(unsigned long ip, const void *row)
{
	return row ? row - kisolate_shift(ip) : NULL;
}

/**
 * kisolate_probe_steps() - Note the alias that a kprobe leaves for its instruction slot.
 * @regs: the registers at the probe
 * @nested: this probe was hit while another one is being handled
 */
void kisolate_probe_steps(const struct pt_regs *regs, bool nested);

/**
 * kisolate_probe_site() - Find where a kprobe has to come back to.
 * @address: the probe's
 * @nested: as it was for kisolate_probe_steps()
 *
 * Return: @address, in the alias that was left.
 */
unsigned long kisolate_probe_site(const void *address, bool nested);

/**
 * kisolate_decrypted() - Make a return address of what the unwinder has read.
 * @state: the unwinder, at the function that is going to return
 * @word: from that function's return slot
 *
 * Return: the address, which may be in an alias.
 */
unsigned long kisolate_decrypted(const struct unwind_state *state, unsigned long word);

/* The unwinder works with home addresses. It keeps the other one, which selects the key. */
#define kisolate_unwound(state)				\
	do {						\
		(state)->kisolate_ip = (state)->ip;	\
		(state)->ip = kisolate_home((state)->ip); \
	} while (0)

/**
 * kisolate_is_encrypted() - Tell an encrypted return address from an address.
 * @word: from a stack
 *
 * Return: whether it looks like one.
 */
bool kisolate_is_encrypted(unsigned long word);

/* A stack dump reads the slots itself. Where the unwinder is at one, it knows better. */
#define kisolate_unwound_word(word, is_unwound, ip) \
	((is_unwound) && kisolate_is_encrypted(word) ? (ip) : (word))

/**
 * kisolate_censor() - Keep a secret out of the log.
 * @value: what is about to be printed
 *
 * Return: a placeholder if @value looks like a key, an encrypted return address, or an
 * address in an alias or a pooled stack. Or else @value.
 */
unsigned long kisolate_censor(unsigned long value);

struct pt_regs *__kisolate_censor_regs(struct pt_regs *regs, struct pt_regs *copy);

/* The same for general registers. The result lasts until the end of the caller's block. */
#define kisolate_censor_regs(regs) __kisolate_censor_regs(regs, &(struct pt_regs){})

#else

#define kisolate_gated_function(...)		0UL
#define kisolate_module_settle(...)
#define kisolate_open_home(...)			0
#define kisolate_moves(...)			false
#define kisolate_fixup_for(ip, row)		(row)
#define kisolate_probe_steps(...)
#define kisolate_probe_site(address, nested)	((unsigned long)(address))
#define kisolate_decrypted(state, word)		(word)
#define kisolate_unwound(...)
#define kisolate_unwound_word(word, ...)	(word)
#define kisolate_censor(value)			(value)
#define kisolate_censor_regs(regs)		(regs)

#endif /* CONFIG_KISOLATE_RERAND */

#ifdef CONFIG_KISOLATE_RERAND_STACK

/**
 * kisolate_in_pooled_stack() - Describe the pooled stack that an address is on.
 * @address: any address
 * @task: whose stacks are being read; unless it is current, the caller holds its stack
 * @info: receives the bounds
 *
 * The stack stays mapped for as long as the caller holds @task's.
 *
 * Context: Any, noinstr code included.
 * Return: whether there is one.
 */
bool kisolate_in_pooled_stack(unsigned long *address, struct task_struct *task,
			      struct stack_info *info);

/**
 * kisolate_may_revisit() - Let a stack walk meet one pooled stack in each context.
 * @info: the stack that it has come to
 * @visits: its record of the stacks so far, whose upper bits this counts in
 *
 * Return: true if the walk need not mark the stack as visited.
 */
bool kisolate_may_revisit(const struct stack_info *info, unsigned long *visits);

/**
 * kisolate_stack_pointer() - Find how much of one of the current task's stacks is in use.
 * @stack: the lowest address of the task's own stack, or of the pooled one that it is on
 * @now: the stack pointer
 *
 * Return: the lowest address in use there.
 */
#define kisolate_stack_pointer(stack, now) \
	(unlikely(kisolate_is_pooled(now)) ? __kisolate_stack_pointer(stack, now) : (now))

unsigned long __kisolate_stack_pointer(const void *stack, unsigned long now);

#else

#define kisolate_in_pooled_stack(...)		false
#define kisolate_may_revisit(...)		false
#define kisolate_stack_pointer(stack, now)	(now)

#endif /* CONFIG_KISOLATE_RERAND_STACK */

/* The current task's stack that @object may be on. */
#define kisolate_stack_page(object)						\
	(kisolate_on_this_pooled_stack(object) ?				\
	 (void *)ALIGN_DOWN((unsigned long)(object), THREAD_SIZE) : task_stack_page(current))

#endif /* _KISOLATE_RERAND_H */
