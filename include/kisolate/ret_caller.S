/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RET, after KISOLATE_CALLER_CHECK of guards.h. A RET belongs to the last global
 * function that began before it, so that may jump to local ones that follow it.
 */

#include <kisolate/guards.h>

.macro kisolate_sub_entry offset=0
	.byte	0x41, 0x81, 0xeb
	.reloc	., R_X86_64_32, 7700b + 0x100000000 + \offset
	.long	0
.endm

.macro kisolate_lea_entry
	.byte	0x4c, 0x8d, 0x15	/* leaq entry(%rip), %r10 */
	.reloc	., R_X86_64_PC32, 7700b + 0xfffffffc
	.long	0
.endm

.macro kisolate_load_callee slot
	movq	\slot, %r11
#ifdef KISOLATE_GUARD_RET
7701:	btq	$63, %r11
	.pushsection .kisolate_guards, "a"
	.long	7701b - .
	.popsection
#endif
	addl	-4(%r11), %r11d
.endm

.macro kisolate_checked_ret
	kisolate_load_callee (%rsp)
#ifdef KISOLATE_FAR
	kisolate_lea_entry
	subl	%r10d, %r11d
	jne	__kisolate_far_return
#else
	kisolate_sub_entry
	jne	__kisolate_keeping_return
#endif
	RET
.endm

#ifndef KISOLATE_RET_KEEPS_R11

#undef RET
#define RET kisolate_checked_ret
#define KISOLATE_ENTRY(name) 7700:

#else

/* Returns after a direct call of the entry. This RET needs no range guard of its own. */
.macro kisolate_ret_to_direct_call
#ifndef KISOLATE_FAR
	pushq	%r11
	kisolate_load_callee 8(%rsp)
	kisolate_sub_entry
	popq	%r11
	jne	7704f
	RET
7704:
#endif
.endm

#ifdef KISOLATE_GUARD_RET
#include <kisolate/ret.S>
#endif

/* Goes on at \fixup if the next instruction faults. */
.macro kisolate_may_fault fixup
	.pushsection __ex_table, "a"
	.balign	4
	.long	7709f - ., \fixup - ., 1	/* EX_TYPE_DEFAULT */
	.popsection
7709:
.endm

/* Sets "above" unless the call site calls the entry, or the 16 bytes before it. */
.macro kisolate_compare_with_padding
	pushq	%r11
#ifdef KISOLATE_FAR
	pushq	%r10
	movq	16(%rsp), %r11
	kisolate_may_fault 7708f
	addl	-4(%r11), %r11d
7708:	kisolate_lea_entry
	subl	%r10d, %r11d
	addl	$16, %r11d
	popq	%r10
#else
	movq	8(%rsp), %r11
	addl	-4(%r11), %r11d
	kisolate_sub_entry offset=-16
#endif
	cmpl	$16, %r11d
	popq	%r11
.endm

/* Returns if far text has called a stub that leads here. See also __kisolate_return. */
.macro kisolate_ret_to_far_text
#if defined(CONFIG_KISOLATE_PIC) && !defined(KISOLATE_FAR)
	pushq	%rax
	pushq	%rcx
	movq	16(%rsp), %rax
	cmpq	$-0x80000000, %rax
	jge	7706f
	kisolate_may_fault 7706f
	movslq	-4(%rax), %rcx
	kisolate_may_fault 7706f
	.byte	0x81, 0x7c, 0x08, KISOLATE_STUB_TARGET	/* cmpl $entry, TARGET(%rax, %rcx) */
	.reloc	., R_X86_64_32, 7700b + 0x100000000
	.long	0
	jne	7706f
	popq	%rcx
	popq	%rax
	RET
7706:	popq	%rcx
	popq	%rax
#endif
.endm

/*
 * For the helpers that inline assembly calls. Only a direct call is right, to the
 * entry or its padding, so only a wrong return gets as far as losing %r11. For
 * that to hold, these take no kretprobe.
 */
.macro kisolate_keeping_ret
.if .Lkisolate_has_one_entry
	kisolate_ret_to_direct_call
	kisolate_compare_with_padding
	ja	7705f
	RET
7705:	kisolate_ret_to_far_text
	kisolate_checked_ret
.else
	RET
.endif
.endm

#undef RET
#define RET kisolate_keeping_ret
#define KISOLATE_ENTRY(name) 7700: .set .Lkisolate_has_one_entry, 1; _ASM_NOKPROBE(name);

/* Here, that is the exception handler which all functions of the file share. */
#define SYM_CODE_START_LOCAL(name)				\
	.set .Lkisolate_has_one_entry, 0;			\
	SYM_START(name, SYM_L_LOCAL, SYM_A_ALIGN)

#endif /* KISOLATE_RET_KEEPS_R11 */

#undef SYM_FUNC_START
#define SYM_FUNC_START(name)					\
	SYM_START(name, SYM_L_GLOBAL, SYM_F_ALIGN)		\
	KISOLATE_ENTRY(name) ENDBR

#undef SYM_TYPED_FUNC_START
#define SYM_TYPED_FUNC_START(name)				\
	SYM_TYPED_START(name, SYM_L_GLOBAL, SYM_F_ALIGN)	\
	KISOLATE_ENTRY(name) ENDBR
