/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A moving module runs in an alias of its text. The kernel's tables know only the
 * place where it was loaded, its home, and that is the form in which a code address is kept.
 *
 * Nearly every file includes this one, so it includes nothing.
 *
 * checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_UNUSED (hooks, some configured off)
 * checkpatch: ignore SPACING,COMPLEX_MACRO (assembler macros)
 */
#ifndef _KISOLATE_MOVED_H
#define _KISOLATE_MOVED_H

/* Kbuild defines this for the kernel and its modules, not for the vDSO and the like. */
#ifdef KISOLATE_SEES_MOVES

#define KISOLATE_SLOTS		4096

/* In struct kisolate_areas. */
#define KISOLATE_CODE_START	0
#define KISOLATE_CODE_SIZE	8
#define KISOLATE_SLOT_BITS	16
#define KISOLATE_SHIFTS		40

#ifdef __ASSEMBLY__

/* Changes %rax and %rcx. ftrace copies this code, so it has no %rip operand. */
.macro kisolate_to_home reg
	movq	\reg, %rax
	subq	kisolate_areas + KISOLATE_CODE_START, %rax
	cmpq	kisolate_areas + KISOLATE_CODE_SIZE, %rax
	jae	7710f
	movl	kisolate_areas + KISOLATE_SLOT_BITS, %ecx
	shrq	%cl, %rax
	addq	kisolate_areas + KISOLATE_SHIFTS(, %rax, 8), \reg
7710:
.endm

#define KISOLATE_TO_HOME(reg) kisolate_to_home reg

#else

/**
 * struct kisolate_areas - Where aliases and pooled stacks lie. Each has a slot to itself.
 * @code_start: the first slot for an alias
 * @code_size: of all those slots; 0 while nothing can move
 * @slot_bits: the base-2 logarithm of a slot's size
 * @stacks_start: the first slot for a stack
 * @stacks_size: of all those slots
 * @shifts: for each slot, its module's home less the alias
 * @gate_returns: where the gates' calls return to
 * @task_call: where a task holds the frame of its innermost gate
 * @call_return: where that frame has the gate's own return address
 */
struct kisolate_areas {
	unsigned long code_start;
	unsigned long code_size;
	unsigned long slot_bits;
	unsigned long stacks_start;
	unsigned long stacks_size;
	long shifts[KISOLATE_SLOTS];
	unsigned long gate_returns[2];
	unsigned long task_call;
	unsigned long call_return;
};

extern struct kisolate_areas kisolate_areas;

/**
 * kisolate_shift() - Find how far an address is from its home.
 * @address: any address
 *
 * Context: Any. It calls nothing, and has no effect.
 * Return: what to add to @address, which is 0 unless that is in an alias.
 */
static __always_inline long kisolate_shift(unsigned long address)
{
	const long *shifts = kisolate_areas.shifts;

	if (__builtin_expect((long)address >= -0x80000000L, 1))
		return 0;

	address -= kisolate_areas.code_start;
	if (address >= kisolate_areas.code_size)
		return 0;
	return shifts[address >> (kisolate_areas.slot_bits & 63)];
}

static __always_inline unsigned long __kisolate_home(unsigned long address)
{
	return address + kisolate_shift(address);
}

/**
 * kisolate_home() - Give a code address the form that does not move.
 * @address: any address, as a pointer or a number
 *
 * Return: the same place in the module's home, or else @address.
 */
#define kisolate_home(address) ((typeof(address))__kisolate_home((unsigned long)(address)))

static __always_inline int kisolate_is_pooled(unsigned long address)
{
	return address - kisolate_areas.stacks_start < kisolate_areas.stacks_size;
}

/**
 * kisolate_on_this_pooled_stack() - Tell whether an object is on the pooled stack in use.
 * @object: any pointer
 *
 * Return: whether the caller runs on such a stack, and @object lies there too.
 */
#define kisolate_on_this_pooled_stack(object)		\
	(kisolate_is_pooled(current_stack_pointer) &&	\
	 ((unsigned long)(object) ^ current_stack_pointer) < THREAD_SIZE)

/* Stack traces leave such a frame out, as kisolate_caller() does. */
static __always_inline int kisolate_is_gate_return(unsigned long address)
{
	return address && (address == kisolate_areas.gate_returns[0] ||
			   address == kisolate_areas.gate_returns[1]);
}

/* A function that a gate has called is told who called the gate. */
static __always_inline unsigned long kisolate_skip_gate(unsigned long address)
{
#ifdef MODULE
	const char *task, *call;

	if (!kisolate_is_gate_return(address))
		return address;

	asm("movq %%gs:pcpu_hot(%%rip), %0" : "=r" (task));
	call = *(const char *const *)(task + kisolate_areas.task_call);
	if (call)
		return *(const unsigned long *)(call + kisolate_areas.call_return);
#endif
	return address;
}

static __always_inline void *kisolate_caller(void *return_address)
{
	unsigned long key = 0;

#ifdef KISOLATE_ENCRYPTS
	asm("movq __kisolate_key(%%rip), %0" : "=r" (key));
#endif
	return (void *)__kisolate_home(kisolate_skip_gate((unsigned long)return_address ^ key));
}

/* Allocators, lockdep and the tracers store these two. */
#define __builtin_return_address(level) kisolate_caller(__builtin_return_address(level))

#ifdef MODULE
#undef _THIS_IP_
#define _THIS_IP_ ({					\
	unsigned long __here;				\
							\
	asm("leaq 0(%%rip), %0" : "=r" (__here));	\
	__kisolate_home(__here);			\
})
#endif

#endif /* __ASSEMBLY__ */

#else

#define KISOLATE_TO_HOME(reg)
#define kisolate_shift(address)			0L
#define kisolate_home(address)			(address)
#define kisolate_is_gate_return(address)	0
#define kisolate_is_pooled(address)		0
#define kisolate_on_this_pooled_stack(object)	0

#endif /* KISOLATE_SEES_MOVES */

#endif /* _KISOLATE_MOVED_H */
