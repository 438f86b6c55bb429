/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the inline checks go on. Each has pushed two words, and only the flags may
 * change. The frequent cases are settled here, and the rest in check.c.
 */

#include <kisolate/stores.h>
#include <linux/export.h>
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

/* From the address in %rcx: its offset in the page there, its bucket in %rdx, its entry in %eax. */
.macro load_entry elsewhere
	imull	$32, %ecx, %edx
	shrl	$(32 - KISOLATE_BUCKET_BITS), %edx
	movq	kisolate_shadow(, %rdx, 8), %rdx
	subq	kisolate_no_block(%rdx), %rcx
	cmpq	$4096, %rcx
	jae	\elsewhere
	movl	%ecx, %eax
	shrl	$4, %eax
	movl	kisolate_no_block + KISOLATE_BLOCK_ENTRIES(%rdx, %rax, 4), %eax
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
	load_entry elsewhere=.Lon_the_stack

	/* A part of a granule, in a WRITE entry of the current principal. */
	cmpl	$KISOLATE_ENTRY_FORM, %eax
	jae	.Lother_stores
	movl	PER_CPU_VAR(kisolate_writer), %edx
	xorl	%eax, %edx
	testl	$KISOLATE_ENTRY_ID, %edx
	jnz	.Lshared
.Lcheck_bytes:
	movzwl	%ax, %eax
	andl	$(KISOLATE_GRANULE - 1), %ecx
	shrl	%cl, %eax
	notl	%eax
	bsfl	%eax, %eax
	cmpl	SECOND_WORD(%rsp), %eax
	jb	.Lother_stores
.Lstore_done:
	restore
	RET

	/* The same in an entry of its module's shared principal. */
.Lshared:
	movzwl	PER_CPU_VAR(kisolate_writer + 2), %edx
	movl	kisolate_shared_writers(, %rdx, 4), %edx
	xorl	%eax, %edx
	testl	$KISOLATE_ENTRY_ID, %edx
	jz	.Lcheck_bytes
	jmp	.Lother_stores

	/* Between here and the return address into the gate, on one stack. */
.Lon_the_stack:
	movq	PER_CPU_VAR(pcpu_hot + X86_current_task), %rax
	addq	kisolate_frame_offset(%rip), %rax
	movq	(%rax), %rax
	testq	%rax, %rax
	jz	.Lother_stores
	movq	ADDRESS(%rsp), %rcx
	leaq	CALLERS_FRAMES(%rsp), %rdx
	cmpq	%rdx, %rcx
	jb	.Lother_stores
	movq	(%rax), %rax
	addq	$THREAD_SIZE, %rdx
	cmpq	%rdx, %rax
	jae	.Lother_stores
	subq	$8, %rax
	subq	SECOND_WORD(%rsp), %rax
	cmpq	%rax, %rcx
	jbe	.Lstore_done

.Lother_stores:
	call_c	kisolate_check_store
	jmp	.Lstore_done
SYM_FUNC_END(__kisolate_check_store)
EXPORT_SYMBOL(__kisolate_check_store)

	.section .noinstr.text, "ax"

SYM_FUNC_START(__kisolate_check_origin)
	save
	cmpq	$0, SECOND_WORD(%rsp)
	je	.Lorigin_done
	movq	ADDRESS(%rsp), %rcx
	load_entry elsewhere=.Lother_origins

	/* An aligned pointer, in a page with no spills, of which nobody may write a byte. */
	testb	$7, %cl
	jnz	.Lother_origins
	cmpq	$0, kisolate_no_block + KISOLATE_BLOCK_SPILLS(%rdx)
	jne	.Lother_origins
	cmpl	$KISOLATE_ENTRY_FORM, %eax
	jae	.Lorigin_done
	andl	$8, %ecx
	shrl	%cl, %eax
	testb	%al, %al
	jz	.Lorigin_done

.Lother_origins:
	call_c	kisolate_check_origin
.Lorigin_done:
	restore
	RET
SYM_FUNC_END(__kisolate_check_origin)
EXPORT_SYMBOL(__kisolate_check_origin)
