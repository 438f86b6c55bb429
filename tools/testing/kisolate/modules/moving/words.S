/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/cfi_types.h>
#include <linux/linkage.h>

/* Nothing tells the gate how many arguments this has. */
SYM_TYPED_FUNC_START(moving_last_of_nine)
	movq	24(%rsp), %rax
	RET
SYM_FUNC_END(moving_last_of_nine)
