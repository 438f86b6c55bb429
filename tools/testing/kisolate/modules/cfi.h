/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_CFI_H
#define KISOLATE_TEST_CFI_H

#include <linux/atomic.h>

/* In the kernel's half, and never mapped. */
#define CFI_UNMAPPED	((void *)0xffffffffffe00100UL)

/* How often a branch arrived. */
extern atomic_t cfi_landings;

/* Each makes a wrong branch if @planted, and otherwise the like right one. */
void cfi_call_prototype(bool planted);
void cfi_call_middle(bool planted);
void cfi_call_sealed(bool planted);
void cfi_call_null(bool planted);
void cfi_call_unmapped(bool planted);
void cfi_call_unchecked(bool planted);
void cfi_return_direct(bool planted);
void cfi_return_indirect(bool planted);
void cfi_return_unchecked(bool planted);
void cfi_return_assembly(bool planted);
void cfi_return_helper(bool planted);
void cfi_return_unmapped(bool planted);
void cfi_return_helper_unmapped(bool planted);

/* Of the right prototype, but its address is not taken. */
void cfi_sealed(void);

/* In assembly. The first lands once, whether entered at its start or in its middle. */
void cfi_two_entries(void);
void *cfi_middle_address(void);
void *cfi_sealed_address(void);
void cfi_hop_asm(void);
void cfi_hop_helper(void);

/* The return address that the next hop takes, or NULL to note its own. */
extern void *cfi_site;

#endif /* KISOLATE_TEST_CFI_H */
