/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>

/* These must stay within 16 bytes. */
#undef RET
#ifdef CONFIG_MITIGATION_RETHUNK
#define RET jmp __x86_return_thunk
#else
#define RET ret; int3
#endif

	.text

/* As in KVM's emulator: the nth function returns n, and is found by arithmetic. */
	.balign	16
	.globl	far_table_of_code
far_table_of_code:
	.irp	n, 0, 1, 2
	.balign	16
	.type	far_row_\n, @function
far_row_\n:
	ENDBR
	movl	$\n, %eax
	RET
	.size	far_row_\n, . - far_row_\n
	.pushsection .discard.ibt_endbr_noseal
	.quad	far_row_\n
	.popsection
	.endr

/* Reads the operand of one of its own instructions. */
SYM_FUNC_START(far_read_constant)
	movl	.Lconstant + 1(%rip), %edx
.Lconstant:
	movl	$0x1234, %eax
	addl	1f + 1(%rip), %edx
1:	movl	$0x1234, %eax
	movl	%edx, %eax
	RET
SYM_FUNC_END(far_read_constant)

SYM_FUNC_START(far_direct_trampoline)
	incl	far_direct_hits(%rip)
	RET
SYM_FUNC_END(far_direct_trampoline)

/* Returns what its call of the kernel calls. */
SYM_FUNC_START(far_call_nop)
	call	nop_func
1:	movslq	1b - 4(%rip), %rax
	leal	1b(%rip), %edx
	addl	%edx, %eax
	RET
SYM_FUNC_END(far_call_nop)
