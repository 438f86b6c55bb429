/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RET, after KISOLATE_CALLER_CHECK of guards.h. A RET belongs to the last global
 * function that began before it, so that may jump to local ones that follow it.
 */

.macro kisolate_sub_entry offset=0
	.byte	0x41, 0x81, 0xeb
	.reloc	., R_X86_64_32, 7700b + 0x100000000 + \offset
	.long	0
.endm

.macro kisolate_checked_ret
	movq	(%rsp), %r11
#ifdef KISOLATE_GUARD_RET
7701:	btq	$63, %r11
	.pushsection .kisolate_guards, "a"
	.long	7701b - .
	.popsection
#endif
	addl	-4(%r11), %r11d
	kisolate_sub_entry
	jne	__kisolate_return
	RET
.endm

#ifndef KISOLATE_RET_KEEPS_R11

#undef RET
#define RET kisolate_checked_ret
#define KISOLATE_ENTRY(name) 7700:

#else

#ifdef KISOLATE_GUARD_RET
#include <kisolate/ret.S>
#endif

/*
 * For the helpers that inline assembly calls. Only a direct call is right, to the
 * entry or its padding, so only a wrong return gets as far as losing %r11. For
 * that to hold, these take no kretprobe.
 */
.macro kisolate_keeping_ret
.if .Lkisolate_has_one_entry
	pushq	%r11
	movq	8(%rsp), %r11
	addl	-4(%r11), %r11d
	kisolate_sub_entry offset=-16
	cmpl	$16, %r11d
	popq	%r11
	ja	7705f
	RET
7705:	kisolate_checked_ret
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
