/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/cfi_types.h>
#include <linux/linkage.h>

	.text
SYM_TYPED_FUNC_START(cfi_two_entries)
	.skip	32, 0x90
.Lmiddle:
	lock incl cfi_landings(%rip)
	RET
SYM_FUNC_END(cfi_two_entries)

/* By way of the byte behind @target, so that objtool sees no address being taken. */
.macro return_address_of target
	.byte	0x48, 0x8d, 0x05	/* leaq target + 1(%rip), %rax */
	.reloc	., R_X86_64_PC32, \target + 1 - 4
	.long	0
	decq	%rax
	RET
.endm

SYM_FUNC_START(cfi_middle_address)
	return_address_of .Lmiddle
SYM_FUNC_END(cfi_middle_address)

SYM_FUNC_START(cfi_sealed_address)
	return_address_of cfi_sealed
SYM_FUNC_END(cfi_sealed_address)
