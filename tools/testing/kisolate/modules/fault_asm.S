/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/cfi_types.h>
#include <linux/linkage.h>

	.text
/* fault_return(), with the RET of assembly code. */
SYM_TYPED_FUNC_START(fault_return_asm)
	movq	(%rsp), %rax
	movq	%rax, fault_resume(%rip)
	testq	%rdi, %rdi
	jnz	1f
	lock incl fault_landings(%rip)
	movq	%rax, %rdi
1:	movq	%rdi, (%rsp)
	RET
SYM_FUNC_END(fault_return_asm)
