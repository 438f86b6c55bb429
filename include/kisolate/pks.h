/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Supervisor protection keys: the register, and the hooks that make it follow its task.
 * The register is the only record of the keys in force, so no interrupt can find the two apart.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments name variables)
 */
#ifndef _KISOLATE_PKS_H
#define _KISOLATE_PKS_H

#ifdef CONFIG_KISOLATE_PKS

#include <linux/jump_label.h>
#include <linux/sched.h>

struct kmem_cache;
struct pt_regs;

#define KISOLATE_MSR_PKRS	0x6e1

/* Each key has a bit that denies all access, and above it one that denies writes. */
#define KISOLATE_KEYS_OPEN	0U
#define KISOLATE_KEYS_NO_ACCESS	0x55555555U

/* This prefix does nothing. It tells the loader that the WRMSR is a gate's. */
#define KISOLATE_GATE_PREFIX	0x3e

DECLARE_STATIC_KEY_FALSE(kisolate_pks_on);

#define kisolate_has_keys() static_branch_unlikely(&kisolate_pks_on)

static __always_inline u32 kisolate_read_keys(void)
{
	u32 keys;

	asm volatile("rdmsr" : "=a"(keys) : "c"(KISOLATE_MSR_PKRS) : "rdx");
	return keys;
}

static __always_inline void kisolate_load_keys(u32 keys)
{
	asm volatile(".byte %c3\n\twrmsr"
		     : : "c"(KISOLATE_MSR_PKRS), "a"(keys), "d"(0), "i"(KISOLATE_GATE_PREFIX)
		     : "memory");
}

/**
 * kisolate_open_keys() - Allow every access on this CPU.
 *
 * Return: the keys that were in force, for kisolate_restore_keys().
 */
static __always_inline u32 kisolate_open_keys(void)
{
	u32 keys;

	if (!kisolate_has_keys())
		return KISOLATE_KEYS_OPEN;

	keys = kisolate_read_keys();
	if (unlikely(keys))
		kisolate_load_keys(KISOLATE_KEYS_OPEN);
	return keys;
}

/**
 * kisolate_restore_keys() - Undo kisolate_open_keys().
 * @keys: its result
 */
static __always_inline void kisolate_restore_keys(u32 keys)
{
	if (unlikely(keys))
		kisolate_load_keys(keys);
}

static __always_inline void kisolate_pks_task_switch(struct task_struct *prev,
						     struct task_struct *next)
{
	if (!kisolate_has_keys())
		return;

	prev->kisolate_keys = kisolate_read_keys();
	if (unlikely(prev->kisolate_keys != next->kisolate_keys))
		kisolate_load_keys(next->kisolate_keys);
}

static inline void kisolate_pks_task_init(struct task_struct *task)
{
	task->kisolate_keys = KISOLATE_KEYS_OPEN;
	task->kisolate_nr_steps = 0;
}

/* For an exception, an interrupt or an NMI. @state is its irqentry_state_t. */
#define kisolate_keys_enter(state)	((state).kisolate_keys = kisolate_open_keys())
#define kisolate_keys_exit(state)	kisolate_restore_keys((state).kisolate_keys)

/**
 * kisolate_handle_key_fault() - Judge an access that a key has refused.
 * @regs: the registers at the fault
 * @error_code: the fault's
 * @address: what was accessed
 * @keys: those of the code that faulted, which it goes on with
 *
 * Return: false if the fault is not of that kind.
 */
bool kisolate_handle_key_fault(struct pt_regs *regs, unsigned long error_code,
			       unsigned long address, u32 *keys);

/**
 * kisolate_end_key_step() - Close the keys behind an instruction that was let through.
 * @regs: the registers at a debug exception
 * @dr6: its causes. The single step is taken out if it is this one's
 * @keys: those that the code goes on with
 */
void kisolate_end_key_step(struct pt_regs *regs, unsigned long *dr6, u32 *keys);

#define kisolate_key_fault(regs, error_code, address, state)				\
	(unlikely((error_code) & X86_PF_PK) &&						\
	 kisolate_handle_key_fault(regs, error_code, address, &(state).kisolate_keys))

#define kisolate_key_step(regs, dr6, state) \
	kisolate_end_key_step(regs, &(dr6), &(state).kisolate_keys)

/**
 * kisolate_setup_keys() - Let a CPU that is coming up obey the keys.
 */
void kisolate_setup_keys(void);

/**
 * kisolate_key_cache() - Put a cache's objects out of every confined module's reach.
 * @cache: one that was made with KISOLATE_KEYED_CACHE, and is still empty
 */
void kisolate_key_cache(struct kmem_cache *cache);

#define KISOLATE_KEYED_CACHE	SLAB_NO_MERGE

/* A variable that gets a key has its pages to itself. */
#define __kisolate_keyed_data	__page_aligned_data
#define __kisolate_keyed_bss	__page_aligned_bss

#else

#define kisolate_has_keys()		false
#define kisolate_open_keys()		0U
#define kisolate_restore_keys(keys)	((void)(keys))
#define kisolate_pks_task_switch(...)
#define kisolate_pks_task_init(...)
#define kisolate_keys_enter(...)
#define kisolate_keys_exit(...)
#define kisolate_key_fault(...)		false
#define kisolate_key_step(...)
#define kisolate_setup_keys(...)
#define kisolate_key_cache(...)
#define KISOLATE_KEYED_CACHE		0
#define __kisolate_keyed_data
#define __kisolate_keyed_bss

#endif /* CONFIG_KISOLATE_PKS */

#endif /* _KISOLATE_PKS_H */
