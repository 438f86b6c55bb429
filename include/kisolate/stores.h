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
#define KISOLATE_BLOCK_NEXT	8
#define KISOLATE_BLOCK_SPILLS	16
#define KISOLATE_BLOCK_DOOMED	24
#define KISOLATE_BLOCK_ENTRIES	32
#define KISOLATE_SPILL_GRANULE	12

/*
 * kisolate_store_masks[] has a row for each power of two up to a granule, and a column for
 * each offset in it. A mask has the bits in which an entry must equal the current writer:
 * the store's bytes, the principal, and the top bit, which a lone REF has set.
 *
 * checkpatch: ignore MACRO_ARG_REUSE,COMPLEX_MACRO (initializers, from constants)
 */
#define KISOLATE_OWNER_MASK	0xbfff0000
#define __KISOLATE_MASK(size, at) (KISOLATE_OWNER_MASK | (((1 << (size)) - 1) << (at) & 0xffff))
#define __KISOLATE_MASKS(size, at)					\
	__KISOLATE_MASK(size, at), __KISOLATE_MASK(size, (at) + 1),	\
	__KISOLATE_MASK(size, (at) + 2), __KISOLATE_MASK(size, (at) + 3)
#define __KISOLATE_ROW(size)						\
	{ __KISOLATE_MASKS(size, 0), __KISOLATE_MASKS(size, 4),		\
	  __KISOLATE_MASKS(size, 8), __KISOLATE_MASKS(size, 12) }
#define KISOLATE_STORE_MASKS						\
	{ __KISOLATE_ROW(1), __KISOLATE_ROW(2), __KISOLATE_ROW(4),	\
	  __KISOLATE_ROW(8), __KISOLATE_ROW(16) }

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

/*
 * Passes an aligned store to bytes that the first entry of their granule gives to the
 * current principal. Most granules are all its own, which takes no mask to see.
 * MASKS is the offset of the row for the store's size.
 */
#define KISOLATE_STORE_CHECK						\
	__KISOLATE_FIND_BLOCK						\
	"testq $REQUEST - 1 - 4096, FIRST64\n\t"			\
	"jne 7707f\n\t"							\
	"shrl $4, FIRST32\n\t"						\
	"movl kisolate_no_block + 32(SECOND64, FIRST64, 4), FIRST32\n\t" \
	"xorl %gs:kisolate_writer(%rip), FIRST32\n\t"			\
	"je 7708f\n\t"							\
	"leal OFFSET(BASE), SECOND32\n\t"				\
	"andl $15, SECOND32\n\t"					\
	"testl FIRST32, kisolate_store_masks + MASKS(, SECOND64, 4)\n\t" \
	"je 7708f\n"							\
	"7707: " KISOLATE_STORE_CALL "7708:\n\t"

/*
 * Passes stores within SPAN bytes, if their granules are all the current principal's. If not,
 * EACH checks them one by one. Stores far apart often have another's field between them.
 */
#define KISOLATE_MAX_SPAN	65
#define KISOLATE_MAX_COPY	129
#define KISOLATE_SPAN_CHECK						\
	__KISOLATE_FIND_BLOCK						\
	"cmpq $4096 - SPAN, FIRST64\n\t"				\
	"ja 7709f\n\t"							\
	"leal SPAN - 1(FIRST64), THIRD32\n\t"				\
	"shrl $4, FIRST32\n\t"						\
	"shrl $4, THIRD32\n\t"						\
	"movl kisolate_no_block + 32(SECOND64, THIRD64, 4), THIRD32\n\t" \
	"cmpl kisolate_no_block + 32(SECOND64, FIRST64, 4), THIRD32\n\t" \
	"jne 7709f\n\t"							\
	"MIDDLE"							\
	"cmpl %gs:kisolate_writer(%rip), THIRD32\n\t"			\
	"je 7710f\n"							\
	"7709: EACH7710:"

/* For each granule that can lie between a span's first and its last. */
#define KISOLATE_MIDDLE_CHECK						\
	"cmpl kisolate_no_block + 32 + 4 * NUMBER(SECOND64, FIRST64, 4), THIRD32\n\t" \
	"jne 7709f\n\t"

/* Each indirect call of a confined module goes where this function says. */
#define KISOLATE_ROUTER		"__kisolate_route"

/* An object that has this section was compiled with the checks. */
#define KISOLATE_CHECKED_SECTION ".discard.kisolate_checked"

#endif /* _KISOLATE_STORES_H */
