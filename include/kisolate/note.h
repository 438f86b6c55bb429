/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The note that says what an object of a module was built with. Kbuild puts
 * this file in front of each one, so it includes nothing.
 *
 * The note's type is its version, and its content is a 32-bit mask of
 * features. A module has the features that all of its notes have.
 */
#ifndef _KISOLATE_NOTE_H
#define _KISOLATE_NOTE_H

#define KISOLATE_NOTE_NAME	"kisolate"
#define KISOLATE_NOTE_VERSION	1

/* Bit numbers are those of enum kisolate_feature. */
#define KISOLATE_NOTE_RET2USR		0x1
#define KISOLATE_NOTE_CFI		0x2
#define KISOLATE_NOTE_CFI_RETURNS	0x4
#define KISOLATE_NOTE_SLAB		0x8
#define KISOLATE_NOTE_PIC		0x20
#define KISOLATE_NOTE_RERAND		0x40
#define KISOLATE_NOTE_RERAND_STACK	0x80
#define KISOLATE_NOTE_RERAND_RETADDR	0x100

/* No feature: it can be called from checked code, whether it checks or not. */
#define KISOLATE_NOTE_TAGS		0x10000

/* No feature: it was asked for by name to move, and is refused if it cannot. */
#define KISOLATE_NOTE_MUST_MOVE		0x20000

#if defined(KISOLATE_BUILT_WITH) && !defined(__GENKSYMS__)

#ifdef __ASSEMBLY__
#define KISOLATE_ASM(...)	__VA_ARGS__
#else
#define __KISOLATE_ASM(...)	#__VA_ARGS__
#define KISOLATE_ASM(...)	__KISOLATE_ASM(__VA_ARGS__)
#endif

#define KISOLATE_NOTE							\
	KISOLATE_ASM(.pushsection .note.kisolate, "", @note;		\
		     .balign 4;						\
		     .long 9, 4, KISOLATE_NOTE_VERSION;			\
		     .asciz KISOLATE_NOTE_NAME;				\
		     .balign 4;						\
		     .long KISOLATE_BUILT_WITH;				\
		     .popsection)

#ifdef __ASSEMBLY__
KISOLATE_NOTE
#else
__asm__(KISOLATE_NOTE);
#endif

/* With Clang a #pragma message would be a warning, and with CONFIG_WERROR an error. */
#ifdef KISOLATE_PREBUILT
__asm__(".print \"kisolate: no guards and no CFI tags in prebuilt " KISOLATE_PREBUILT "\"");
#endif
#endif /* KISOLATE_BUILT_WITH */

#endif /* _KISOLATE_NOTE_H */
