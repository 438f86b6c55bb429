/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a function goes when its return address does not follow a direct call
 * to it. The frequent cases are settled here, and the rest in rules.c.
 *
 * On entry, the stack is as at the function's RET, and %r11d is what the call
 * site seems to call, less the function's address. %r11 and the flags change, and
 * %r10 too unless the way in is __kisolate_keeping_return.
 */

#include <kisolate/guards.h>
#include <linux/linkage.h>
#include <linux/stringify.h>
#include <asm/alternative.h>
#include <asm/asm.h>
#include <asm/asm-offsets.h>
#include <asm/frame.h>
#include <asm/nospec-branch.h>
#include <asm/page_types.h>
#include <asm/percpu.h>
#include <asm/smap.h>

#include "rerand/gate.h"

/* The UD2 of a tag check, and the start of the call behind it. */
#define THUNK_CALL	0xe82e0b0f	/* cs call thunk */
#define PLAIN_CALL	0xff410b0f	/* call *%r11 */
#define FENCED_CALL	0xae0f0b0f	/* lfence; call *%r11 */

/* Behind the jump of a static call's trampoline. */
#define TRAMPOLINE_SIGNATURE	0xb90f

/* As in KISOLATE_CALLER_CHECK, these do not make @symbol count as address-taken. */
.macro immediate symbol
	.reloc	., R_X86_64_32, \symbol + 0x100000000
	.long	0
.endm

.macro cmpl_r11d symbol
	.byte	0x41, 0x81, 0xfb
	immediate \symbol
.endm

.macro subl_ecx symbol
	.byte	0x81, 0xe9
	immediate \symbol
.endm

/*
 * A tag check ends in a UD2, and the call follows. @bytes are those of the UD2
 * and the start of the call, which is @size bytes long.
 */
.macro checked_call bytes size
	cmpl	$\bytes, -(2 + \size)(%rcx)
	jne	1f
	movl	-(12 + \size)(%rcx), %ecx
	addl	-KISOLATE_TAG_OFFSET(%r11), %ecx
	jne	.Lother_rules
	popq	%rcx
	RET
1:
.endm

/* Call depth tracking points direct calls into the function's padding. */
.macro allow_padding
#ifdef CONFIG_CALL_THUNKS
	cmpl	$-CONFIG_FUNCTION_PADDING_BYTES, %r11d
	jae	.Lallow
#endif
.endm

/* For an instruction that reads where a call site points, which may be anywhere. */
.macro may_fault fixup instruction:vararg
.Lread\@:
	\instruction
	_ASM_EXTABLE(.Lread\@, \fixup)
.endm

/* The assembly code at @entry ends in a jump to @function. */
.macro jumped_to function entry
	cmpl_r11d \function
	jne	1f
	cmpq	$__START_KERNEL_map, %rcx
	jb	.Lother_rules
	addl	-4(%rcx), %ecx
	subl_ecx \entry
	addl	$CONFIG_FUNCTION_PADDING_BYTES, %ecx
	cmpl	$CONFIG_FUNCTION_PADDING_BYTES, %ecx
	jbe	.Lallow
	jmp	.Lother_rules
1:
.endm

/*
 * Far text calls a stub. Nothing that can be written lies within its reach.
 * @site is the return address, and becomes the stub's. @slot is where it came from.
 */
.macro called_through_stub site slot other_call other_target fixup
	cmpq	$__START_KERNEL_map, \site
	jge	\other_call
	cmpb	$0xe8, -5(\site)
	jne	\other_call
	movslq	-4(\site), \site
	addq	\slot, \site
	may_fault \fixup, cmpl %r11d, KISOLATE_STUB_TARGET(\site)
	jne	\other_target
.endm

	.section .noinstr.text, "ax"

/* The two most frequent rules, with no register to save. */
SYM_START(__kisolate_return, SYM_L_GLOBAL, SYM_F_ALIGN)
	ANNOTATE_NOENDBR
	ALTERNATIVE "movq (%rsp), %r10; subl %r10d, %r11d", "jmp .Lsave_for_tracked", \
		X86_FEATURE_CALL_DEPTH
	subl	-4(%r10), %r11d
	negq	%r11

	/* As checked_call, for the form that most calls have on this CPU. */
	ALTERNATIVE __stringify(cmpl $(PLAIN_CALL), -(2 + 3)(%r10)), \
		__stringify(cmpl $(THUNK_CALL), -(2 + 6)(%r10)), X86_FEATURE_RETPOLINE
	jne	.Lno_usual_call
	ALTERNATIVE "movl -(12 + 3)(%r10), %r10d", "movl -(12 + 6)(%r10), %r10d", \
		X86_FEATURE_RETPOLINE
	addl	-KISOLATE_TAG_OFFSET(%r11), %r10d
	jne	.Lsave_for_other_rules
	RET

.Lno_usual_call:
#ifdef CONFIG_KISOLATE_PIC
	called_through_stub %r10, (%rsp), .Lsave_for_other_calls, .Lsave_for_behind_stub, \
		.Lsave_for_other_rules
	RET
#else
	jmp	.Lsave_for_other_calls
#endif
SYM_FUNC_END(__kisolate_return)

SYM_START(__kisolate_keeping_return, SYM_L_GLOBAL, SYM_F_ALIGN)
	ANNOTATE_NOENDBR
	pushq	%rcx
SYM_FUNC_END(__kisolate_keeping_return)

/* This belongs to neither function, since objtool lets none jump into another. */
SYM_INNER_LABEL(kisolate_return_rules, SYM_L_LOCAL)
	ALTERNATIVE "movq 8(%rsp), %rcx", "jmp .Ltracked", X86_FEATURE_CALL_DEPTH
.Lhas_site:
	subl	%ecx, %r11d
	subl	-4(%rcx), %r11d
	negq	%r11

	/* %rcx is the return address, and %r11 the function, except in early boot. */
.Lfind_rule:
	checked_call THUNK_CALL, 6
#ifdef CONFIG_KISOLATE_PIC
	called_through_stub %rcx, 8(%rsp), .Lother_calls, .Lbehind_stub, .Lother_rules
	popq	%rcx
	RET

.Lsave_for_behind_stub:
	pushq	%rcx
	movq	%r10, %rcx

	/* Only the kernel's own trampolines count: the same bytes in data could be anyone's. */
.Lbehind_stub:
	may_fault .Lother_rules, movslq KISOLATE_STUB_TARGET(%rcx), %rcx
	cmpq	$__static_call_text_start, %rcx
	jb	.Lother_rules
	cmpq	$__static_call_text_end, %rcx
	jae	.Lother_rules
	cmpw	$TRAMPOLINE_SIGNATURE, 5(%rcx)
	jne	.Lother_rules
	cmpb	$0xe9, (%rcx)
	jne	.Lother_rules
	addl	1(%rcx), %ecx
	addl	$5, %ecx
	cmpl	%ecx, %r11d
	je	.Lallow
	jmp	.Lother_rules
#else
	jmp	.Lother_calls
#endif

.Lsave_for_other_calls:
	pushq	%rcx
	movq	%r10, %rcx
.Lother_calls:
	jumped_to sync_regs, error_entry
	jumped_to __switch_to, __switch_to_asm
	checked_call THUNK_CALL, 6
	checked_call PLAIN_CALL, 3
	checked_call FENCED_CALL, 6
#ifdef CONFIG_IA32_EMULATION
	jumped_to do_int80_emulation, int80_emulation
#endif
#ifdef CONFIG_ACPI_SLEEP
	jumped_to restore_processor_state, do_suspend_lowlevel
#endif
#if defined(CONFIG_ARCH_HAS_COPY_MC) && defined(CONFIG_X86_MCE)
	jumped_to copy_mc_fragile_handle_tail, copy_mc_fragile
#endif

.Lother_rules:
	cmpb	$0, kisolate_returns_armed(%rip)
	je	.Lallow

	/* A new task's first switch returns to where copy_thread() said. */
	cmpl_r11d __switch_to
	jne	1f
	cmpq	$ret_from_fork_asm, 8(%rsp)
	je	.Lallow
1:
	FRAME_BEGIN
	.irp reg, rax, rdx, rsi, rdi, r8, r9, r10, r11, rbx
	pushq	%\reg
	.endr
	leaq	(FRAME_OFFSET + 10 * 8)(%rsp), %rdi
	movq	%r11, %rsi
	movq	%rbx, %rdx

	/* The sanitizers' functions return with user access open. */
	ALTERNATIVE "", "pushf; pop %rbx; clac", X86_FEATURE_SMAP
	call	kisolate_return_allowed
	ALTERNATIVE "", "push %rbx; popf", X86_FEATURE_SMAP

	testb	%al, %al
	.irp reg, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rax
	popq	%\reg
	.endr
	FRAME_END
	jnz	.Lallow

	popq	%rcx
#ifdef CONFIG_KISOLATE_PIC
	/* Never taken. It shows objtool that both ways in have the same state. */
	jnz	.Lfar_function
#endif
SYM_INNER_LABEL(__kisolate_return_trap, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	ud1	%r11d, %ecx

.Lallow:
	popq	%rcx
	RET

.Lsave_for_other_rules:
	pushq	%rcx
	jmp	.Lother_rules

.Lsave_for_tracked:
	pushq	%rcx
.Ltracked:
	allow_padding
	movq	8(%rsp), %rcx
	jmp	.Lhas_site

#ifdef CONFIG_KISOLATE_PIC
/* The same for a function in far text, whose address is in %r10. */
SYM_INNER_LABEL(__kisolate_far_return, SYM_L_GLOBAL)
.Lfar_function:
	ANNOTATE_NOENDBR
	pushq	%rcx
	movq	8(%rsp), %rcx
#ifdef CONFIG_KISOLATE_RERAND
	cmpq	kisolate_gate_returns(%rip), %rcx
	je	.Lto_gate
	cmpq	kisolate_gate_returns + 8(%rip), %rcx
	je	.Lto_gate
#endif
	allow_padding
.Lfar_rules:
	movq	%r10, %r11
	jmp	.Lfind_rule

#ifdef CONFIG_KISOLATE_RERAND
	/* The task's innermost call says which function the gate has called. */
.Lto_gate:
	movq	PER_CPU_VAR(pcpu_hot + X86_current_task), %r11
	movq	TASK_kisolate_call(%r11), %r11
	testq	%r11, %r11
	jz	.Lfar_rules
	movq	CALL_GATE(%r11), %rcx
	movq	CALL_USE(%r11), %r11
	movq	%gs:USE_SHIFT(%r11), %r11
	addq	%r10, %r11
	cmpq	GATE_FUNCTION(%rcx), %r11
	je	.Lallow
	movq	8(%rsp), %rcx
	jmp	.Lfar_rules
#endif
#endif
