/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the inline checks go on. Each has pushed two words, and only the flags may
 * change. The frequent cases are settled here, and the rest in check.c.
 */

#include <kisolate/stores.h>
#include <linux/linkage.h>
#include <asm/alternative.h>
#include <asm/asm-offsets.h>
#include <asm/page_types.h>
#include <asm/percpu.h>
#include <asm/smap.h>

#include "entry.h"

/* Above the three registers that both thunks save first. */
#define SITE		(3 * 8)
#define SECOND_WORD	(SITE + 8)
#define ADDRESS		(SITE + 16)
#define CALLERS_FRAMES	(SITE + 24)

.macro save
	pushq	%rax
	pushq	%rcx
	pushq	%rdx
.endm

.macro restore
	popq	%rdx
	popq	%rcx
	popq	%rax
.endm

/* From the address in %rcx: its offset in the page there, its block in %rdx, its entry in %eax. */
.macro load_entry check
	imull	$32, %ecx, %edx
	shrl	$(32 - KISOLATE_BUCKET_BITS), %edx
	movq	kisolate_shadow(, %rdx, 8), %rdx
.L\check\()_block:
	subq	kisolate_no_block(%rdx), %rcx
	cmpq	$4096, %rcx
	jae	.L\check\()_other_page
	movl	%ecx, %eax
	shrl	$4, %eax
	movl	kisolate_no_block + KISOLATE_BLOCK_ENTRIES(%rdx, %rax, 4), %eax
.endm

/* Where load_entry goes on if the block is another page's. */
.macro try_next_block check, none
.L\check\()_other_page:
	movq	kisolate_no_block + KISOLATE_BLOCK_NEXT(%rdx), %rax
	testq	%rax, %rax
	jz	\none
	addq	kisolate_no_block(%rdx), %rcx
	subq	$kisolate_no_block, %rax
	movq	%rax, %rdx
	jmp	.L\check\()_block
.endm

.macro call_c function
	.irp reg, rsi, rdi, r8, r9, r10, r11, rbx
	pushq	%\reg
	.endr
	leaq	(7 * 8 + SITE)(%rsp), %rdi

	/* The caller may have user access open. */
	ALTERNATIVE "", "pushf; pop %rbx; clac", X86_FEATURE_SMAP
	call	\function
	ALTERNATIVE "", "push %rbx; popf", X86_FEATURE_SMAP

	.irp reg, rbx, r11, r10, r9, r8, rdi, rsi
	popq	%\reg
	.endr
.endm

SYM_FUNC_START(__kisolate_check_store)
	save
	movq	ADDRESS(%rsp), %rcx
	leaq	CALLERS_FRAMES(%rsp), %rdx
	subq	%rdx, %rcx
	cmpq	$THREAD_SIZE, %rcx
	jae	.Loff_the_stack

	/* Between here and the return address into the gate, on one stack. */
	movq	PER_CPU_VAR(pcpu_hot + X86_current_task), %rax
	addq	kisolate_frame_offset(%rip), %rax
	movq	(%rax), %rax
	testq	%rax, %rax
	jz	.Lother_stores
	movq	(%rax), %rax
	subq	%rdx, %rax
	cmpq	$THREAD_SIZE, %rax
	jae	.Lother_stores
	addq	SECOND_WORD(%rsp), %rcx
	addq	$8, %rcx
	cmpq	%rax, %rcx
	ja	.Lother_stores
.Lstore_done:
	restore
	RET

	/* In one WRITE entry of the current principal, or of its module's shared one. */
.Loff_the_stack:
	addq	%rdx, %rcx
	load_entry store
	cmpl	$KISOLATE_ENTRY_FORM, %eax
	jae	.Lother_stores
	movzwl	PER_CPU_VAR(kisolate_writer + 2), %edx
	movl	kisolate_shared_writers(, %rdx, 4), %edx
	xorl	%eax, %edx
	testl	$KISOLATE_ENTRY_ID, %edx
	jz	.Lcheck_bytes
	movl	PER_CPU_VAR(kisolate_writer), %edx
	xorl	%eax, %edx
	testl	$KISOLATE_ENTRY_ID, %edx
	jnz	.Lother_stores
.Lcheck_bytes:
	movzwl	%ax, %eax
	andl	$(KISOLATE_GRANULE - 1), %ecx
	shrl	%cl, %eax
	notl	%eax
	bsfl	%eax, %eax
	cmpl	SECOND_WORD(%rsp), %eax
	jae	.Lstore_done

.Lother_stores:
	call_c	kisolate_check_store
	jmp	.Lstore_done

	try_next_block store, none=.Lother_stores
SYM_FUNC_END(__kisolate_check_store)

	.section .noinstr.text, "ax"

SYM_FUNC_START(__kisolate_check_origin)
	cmpq	$0, 8(%rsp)
	jne	.Lsome_target
	RET

.Lsome_target:
	save
	movq	ADDRESS(%rsp), %rcx
	testb	$7, %cl
	jnz	.Lother_origins
	load_entry origin

	/* An aligned pointer, of which the granule's first entry gives no byte. */
	cmpl	$KISOLATE_ENTRY_FORM, %eax
	jae	.Lfirst_spill
	testb	$8, %cl
	jz	1f
	shrl	$8, %eax
1:	testb	%al, %al
	jnz	.Lother_origins

	/* And the granule has no other. */
.Lfirst_spill:
	movq	kisolate_no_block + KISOLATE_BLOCK_SPILLS(%rdx), %rdx
	testq	%rdx, %rdx
	jnz	.Lspills
.Lorigin_done:
	restore
	RET

.Lspills:
	shrl	$4, %ecx
2:	cmpl	KISOLATE_SPILL_GRANULE(%rdx), %ecx
	je	.Lother_origins
	movq	(%rdx), %rdx
	testq	%rdx, %rdx
	jnz	2b
	jmp	.Lorigin_done

	/* The pointer lies within one page, so nobody can write it if that has no block. */
	try_next_block origin, none=.Lorigin_done

.Lother_origins:
	call_c	kisolate_check_origin
	jmp	.Lorigin_done
SYM_FUNC_END(__kisolate_check_origin)
