/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate holds the module's current mapping, takes a stack, and calls the function there.
 * It changes %r10, %r11, the flags and, on the way in, %rax.
 *
 * checkpatch: ignore SPACING (assembler macros)
 */

#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/asm.h>
#include <asm/asm-offsets.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/unwind_hints.h>

#include "gate.h"

#define CURRENT PER_CPU_VAR(pcpu_hot + X86_current_task)

/* Keeps every register but %rax and %r10. */
.macro call_c function argument
	.irp reg, rdi, rsi, rdx, rcx, r8, r9, r11
	pushq	%\reg
	.endr
.ifnb \argument
	movq	\argument, %rdi
.endif
	call	\function
	.irp reg, r11, r9, r8, rcx, rdx, rsi, rdi
	popq	%\reg
	.endr
.endm

/* A word that cannot be read lies beyond the caller's stack, so it is no argument. */
.macro copy_arguments name
	movl	GATE_WORDS(%r11), %r10d
	shlq	$3, %r10
	jz	.L\name\()_copied
	subq	%r10, %rsp
.L\name\()_read:
	movq	8(%rbp, %r10), %rax
	movq	%rax, -8(%rsp, %r10)
.L\name\()_skip:
	subq	$8, %r10
	jnz	.L\name\()_read
	_ASM_EXTABLE(.L\name\()_read, .L\name\()_skip)
.L\name\()_copied:
.endm

.macro gate name wide
SYM_CODE_START(\name)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	pushq	%rbp
	movq	%rsp, %rbp
	cmpl	$KISOLATE_ENTERED, kisolate_activity(%rip)
	jne	.L\name\()_first_entry

	/* The mover's shootdown comes between its replacing a mapping and reading the counts. */
.L\name\()_enter:
	movq	GATE_MOVEMENT(%r11), %r10
	movq	MOVEMENT_USE(%r10), %rax
	incq	%gs:USE_ENTERED(%rax)
	cmpq	MOVEMENT_USE(%r10), %rax
	jne	.L\name\()_moved
	pushq	%rax
#ifdef CONFIG_KISOLATE_RETURN_CHECKS
	pushq	%r11
#endif
.if !\wide
	movq	GATE_FUNCTION(%r11), %r11
	subq	%gs:USE_SHIFT(%rax), %r11
.endif

#ifdef CONFIG_KISOLATE_RERAND_STACK
	/* A nested call stays on its caller's pooled stack. */
	xorl	%r10d, %r10d
	movq	%rsp, %rax
	subq	kisolate_no_switch(%rip), %rax
	cmpq	kisolate_no_switch + 8(%rip), %rax
	jb	.L\name\()_stays
	movq	PER_CPU_VAR(kisolate_stacks), %rax
	cmpxchgq %r10, PER_CPU_VAR(kisolate_stacks)
	jne	.L\name\()_other_stack
	testq	%rax, %rax
	jz	.L\name\()_other_stack
.L\name\()_switch:
	pushq	%rax
	movq	CURRENT, %r10
	pushq	TASK_kisolate_call(%r10)
	movq	%rsp, TASK_kisolate_call(%r10)
	movq	%rsp, POOLED_CALLER(%rax)
	movq	POOLED_TOP(%rax), %rsp
#else
	movq	CURRENT, %r10
	pushq	TASK_kisolate_call(%r10)
	movq	%rsp, TASK_kisolate_call(%r10)
#endif

.L\name\()_linked:
.if \wide
	copy_arguments \name
	movq	-8(%rbp), %r10
	movq	GATE_FUNCTION(%r11), %rax
	subq	%gs:USE_SHIFT(%r10), %rax
	cmpb	$0, GATE_DETOURS(%r11)
	movq	$kisolate_gate_detour, %r11
	cmoveq	%rax, %r11
.endif
SYM_INNER_LABEL(\name\()_call, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	CALL_NOSPEC r11

	/* The module may have changed any register that it saved, so the task says where to go. */
	movq	CURRENT, %r10
	movq	TASK_kisolate_call(%r10), %rsp
	popq	TASK_kisolate_call(%r10)
#ifdef CONFIG_KISOLATE_RERAND_STACK
	popq	%r11
	testq	%r11, %r11
	jz	.L\name\()_leave
	movq	%rax, %r10
	movq	kisolate_stack_epoch(%rip), %rax
	subq	POOLED_EPOCH(%r11), %rax
	jnz	.L\name\()_other_slot
	cmpxchgq %r11, PER_CPU_VAR(kisolate_stacks)
	jne	.L\name\()_other_slot
	movq	%r10, %rax
.L\name\()_leave:
#endif
#ifdef CONFIG_KISOLATE_RETURN_CHECKS
	popq	%r10
	movq	GATE_CHECKED_AS(%r10), %r10
#endif
	popq	%r11
	incq	%gs:USE_LEFT(%r11)
	popq	%rbp

#ifdef CONFIG_KISOLATE_CFI_RETURNS
	/* As KISOLATE_FAR_CALLER_CHECK, with the entry for the function. */
	testq	%r10, %r10
	jz	.L\name\()_return
	movq	(%rsp), %r11
	btsq	$63, %r11
.L\name\()_check:
	addl	-4(%r11), %r11d
	subl	%r10d, %r11d
	jne	__kisolate_far_return
	_ASM_EXTABLE(.L\name\()_check, .L\name\()_wild)
.L\name\()_return:
	RET
.L\name\()_wild:
	movq	%r10, %r11
	jmp	__kisolate_return_trap
#else
	RET
#endif

.L\name\()_first_entry:
	call_c	kisolate_note_entry
	jmp	.L\name\()_enter

.L\name\()_moved:
	incq	%gs:USE_LEFT(%rax)
	jmp	.L\name\()_enter

#ifdef CONFIG_KISOLATE_RERAND_STACK
.L\name\()_other_stack:
	call_c	kisolate_take_stack
	testq	%rax, %rax
	jnz	.L\name\()_switch
.L\name\()_stays:
	pushq	$0
	movq	CURRENT, %r10
	pushq	TASK_kisolate_call(%r10)
	movq	%rsp, TASK_kisolate_call(%r10)
	jmp	.L\name\()_linked

.L\name\()_other_slot:
	pushq	%r10
	call_c	kisolate_return_stack %r11
	popq	%rax
	jmp	.L\name\()_leave
#endif
SYM_CODE_END(\name)
_ASM_NOKPROBE(\name)
.endm

	gate kisolate_gate wide=0
	gate kisolate_wide_gate wide=1

/* A retpoline through %rax. */
SYM_CODE_START_LOCAL(kisolate_gate_detour)
	UNWIND_HINT_UNDEFINED
	ENDBR
	ANNOTATE_INTRA_FUNCTION_CALL
	call	1f
	int3
1:	movq	%rax, (%rsp)
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(kisolate_gate_detour)
