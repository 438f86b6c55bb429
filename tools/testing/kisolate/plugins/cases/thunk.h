/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for the kernel's thunks, which keep every register.
 *
 * checkpatch: ignore COMPLEX_MACRO (it makes a function)
 * checkpatch: ignore PREFER_DEFINED_ATTRIBUTE_MACRO (the kernel's headers are not in reach)
 */
#ifndef THUNK_H
#define THUNK_H

/* Calls @handler with the two words that the check pushed, in that order. */
#define THUNK(name, handler)						\
	asm(".pushsection .text\n"					\
	    ".globl " #name "\n" #name ":\n"				\
	    ".irp reg, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp\n" \
	    "push %\\reg\n"						\
	    ".endr\n"							\
	    "mov %rsp, %rbp\n"						\
	    "and $-16, %rsp\n"						\
	    "mov 96(%rbp), %rdi\n"					\
	    "mov 88(%rbp), %rsi\n"					\
	    "call " #handler "\n"					\
	    "mov %rbp, %rsp\n"						\
	    ".irp reg, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n" \
	    "pop %\\reg\n"						\
	    ".endr\n"							\
	    "ret\n"							\
	    ".popsection")

#define __page_aligned __attribute__((aligned(4096)))

/* What __KISOLATE_BUCKET computes. */
static inline unsigned int bucket_of(const void *address)
{
	return (unsigned long)address / 4096 % (1 << KISOLATE_BUCKET_BITS);
}

#endif /* THUNK_H */
