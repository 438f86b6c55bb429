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

	.section .rodata
	.balign 4
SYM_DATA(cfi_middle_offset, .long .Lmiddle - cfi_two_entries)

/* With 2^32 added, objtool does not see that this is the function's address. */
SYM_DATA_START(cfi_sealed_address)
	.reloc	., R_X86_64_32, cfi_sealed + 0x100000000
	.long	0
SYM_DATA_END(cfi_sealed_address)
