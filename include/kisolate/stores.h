/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store check, for the compiler plugins and the runtime. The plugins include
 * this file, so it includes nothing else of the kernel.
 *
 * A bucket of kisolate_shadow[] holds the distance from kisolate_no_block to its
 * first block. A block holds its page's address, and an entry for each 16 bytes.
 */
#ifndef _KISOLATE_STORES_H
#define _KISOLATE_STORES_H

#include "guards.h"

#define KISOLATE_GRANULE	16
#define KISOLATE_BLOCK_SPILLS	16
#define KISOLATE_BLOCK_ENTRIES	32

/* What a check is for, in the bits above its size. */
#define KISOLATE_STORE_MEMORY	0x00000000
#define KISOLATE_STORE_PER_CPU	0x20000000
#define KISOLATE_STORE_PORT	0x40000000
#define KISOLATE_STORE_SIZE	0x1fffffff

/* The plugins fill in the words in capitals. This one handles every case. */
#define KISOLATE_STORE_CALL						\
	"leaq OFFSET(BASE), FIRST64\n\t"				\
	"pushq FIRST64\n\t"						\
	"pushq $REQUEST\n\t"						\
	"call __kisolate_check_store\n\t"				\
	"addq $16, %rsp\n"

/* Leaves the bucket in the second register, and the offset in its first block's page. */
#define __KISOLATE_FIND_BLOCK						\
	"leaq OFFSET(BASE), FIRST64\n\t"				\
	__KISOLATE_BUCKET("FIRST32", "SECOND32")			\
	"movq kisolate_shadow(, SECOND64, 8), SECOND64\n\t"		\
	"subq kisolate_no_block(SECOND64), FIRST64\n\t"

/* Passes an aligned store to a granule that is all the current principal's. */
#define KISOLATE_STORE_CHECK						\
	__KISOLATE_FIND_BLOCK						\
	"testq $REQUEST - 1 - 4096, FIRST64\n\t"			\
	"jne 7707f\n\t"							\
	"shrl $4, FIRST32\n\t"						\
	"movl kisolate_no_block + 32(SECOND64, FIRST64, 4), FIRST32\n\t" \
	"cmpl %gs:kisolate_writer(%rip), FIRST32\n\t"			\
	"je 7708f\n"							\
	"7707: CALLS7708:"

/* The same for several stores within SPAN bytes, which lie in three granules at most. */
#define KISOLATE_MAX_SPAN	33
#define KISOLATE_SPAN_CHECK						\
	__KISOLATE_FIND_BLOCK						\
	"cmpq $4096 - SPAN, FIRST64\n\t"				\
	"ja 7707f\n\t"							\
	"leal SPAN - 1(FIRST64), THIRD32\n\t"				\
	"shrl $4, FIRST32\n\t"						\
	"shrl $4, THIRD32\n\t"						\
	"movl kisolate_no_block + 32(SECOND64, THIRD64, 4), THIRD32\n\t" \
	"cmpl kisolate_no_block + 32(SECOND64, FIRST64, 4), THIRD32\n\t" \
	"jne 7707f\n\t"							\
	"MIDDLE"							\
	"cmpl %gs:kisolate_writer(%rip), THIRD32\n\t"			\
	"je 7708f\n"							\
	"7707: CALLS7708:"

/* In a span of more than a granule and a byte. */
#define KISOLATE_MIDDLE_CHECK						\
	"cmpl kisolate_no_block + 36(SECOND64, FIRST64, 4), THIRD32\n\t" \
	"jne 7707f\n\t"

/* Each indirect call of a confined module goes where this function says. */
#define KISOLATE_ROUTER		"__kisolate_route"

/* An object that has this section was compiled with the checks. */
#define KISOLATE_CHECKED_SECTION ".discard.kisolate_checked"

#endif /* _KISOLATE_STORES_H */
