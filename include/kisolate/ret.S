/* SPDX-License-Identifier: GPL-2.0 */
/* RET, between KISOLATE_RETURN_CHECK and KISOLATE_RETURN_TRAP of guards.h. */

.macro kisolate_ret
	cmpq	$0, (%rsp)
7701:	jo	7702f
	.pushsection .kisolate_guards, "a"
	.long	7701b - .
	.popsection
	RET
7702:	ud1	%eax, %ecx
.endm

#undef RET
#define RET kisolate_ret
