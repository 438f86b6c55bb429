/* SPDX-License-Identifier: GPL-2.0 */

#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/nospec-branch.h>
#include <asm/unwind_hints.h>

/* Always a retpoline: the target lies inside a function, where there is no ENDBR. */
SYM_CODE_START(kisolate_jump_to_rbx)
	UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	ANNOTATE_INTRA_FUNCTION_CALL
	call	1f
	int3
1:	movq	%rbx, (%rsp)
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(kisolate_jump_to_rbx)
