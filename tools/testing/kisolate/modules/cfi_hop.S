/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>
#include <asm/asm.h>

#ifndef HOP
#define HOP cfi_hop_asm
#endif

	.text
/* hop() of cfi_returns.c, with the RET of assembly code. */
SYM_FUNC_START(HOP)
	movq	cfi_site(%rip), %rax
	testq	%rax, %rax
	cmovzq	(%rsp), %rax
	movq	%rax, cfi_site(%rip)
	movq	%rax, (%rsp)
	RET
SYM_FUNC_END(HOP)
