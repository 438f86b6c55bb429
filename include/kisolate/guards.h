/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guard sequences, for the compiler plugins and the runtime. The plugins
 * include this file, so it includes nothing.
 *
 * A range guard is a comparison, a short branch and a trap. As built, the branch
 * tests the overflow flag and never leads to the trap, because early boot
 * code runs at low addresses. The runtime arms it by changing the condition
 * to "signed less": kernel addresses are the negative ones.
 *
 * The trap is a UD1. Its r/m operand is the refused address, and its register
 * operand is the kind of site.
 */
#ifndef _KISOLATE_GUARDS_H
#define _KISOLATE_GUARDS_H

#define KISOLATE_SITE_RETURN	1	/* %ecx */
#define KISOLATE_SITE_CALL	2	/* %edx */
#define KISOLATE_SITE_JUMP	3	/* %ebx */
#define KISOLATE_SITE_LOAD	6	/* %esi */

/* Each instruction to arm has an entry in the guard table. */
#define __KISOLATE_ENTRY						\
	".pushsection .kisolate_guards, \"a\"\n\t"			\
	".long 7701b - .\n\t"						\
	".popsection\n\t"

#define __KISOLATE_BRANCH(jcc)	"7701: " jcc " 7702f\n\t" __KISOLATE_ENTRY

/* These two go around a return, so the usual path takes no branch. See also ret.S. */
#define KISOLATE_RETURN_CHECK	"cmpq $0, (%rsp)\n\t" __KISOLATE_BRANCH("jo")
#define KISOLATE_RETURN_TRAP	"7702: ud1 %eax, %ecx"

/* The plugins fill in the words in capitals. */
#define __KISOLATE_TARGET_GUARD(site)					\
	"testq REG64, REG64\n\t"					\
	__KISOLATE_BRANCH("jno")					\
	"ud1 REG32, " site "\n7702:"

#define KISOLATE_CALL_GUARD	__KISOLATE_TARGET_GUARD("%edx")
#define KISOLATE_JUMP_GUARD	__KISOLATE_TARGET_GUARD("%ebx")

/* BASE < -OFFSET also refuses an ERR_PTR() that the offset wraps past zero. */
#define KISOLATE_LOAD_GUARD						\
	"cmpq $-(OFFSET), BASE\n\t"					\
	__KISOLATE_BRANCH("jno")					\
	"ud1 OFFSET(BASE), %esi\n7702:"

/*
 * Puts the shadow's bucket for the address in register "from" into register "to",
 * both 32 bits wide. The multiplication is a shift that keeps its operand.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are strings)
 */
#define KISOLATE_BUCKET_BITS	15
#define __KISOLATE_BUCKET(from, to)	"imull $32, " from ", " to "\n\tshrl $17, " to "\n\t"

/* After VALUE, a code pointer, was loaded. Most pages have no shadow. */
#define KISOLATE_ORIGIN_GUARD						\
	"leal OFFSET(BASE), SPARE32\n\t"				\
	__KISOLATE_BUCKET("SPARE32", "SPARE32")				\
	"cmpq $0, kisolate_shadow(, SPARE64, 8)\n\t"			\
	"je 7706f\n\t"							\
	"leaq OFFSET(BASE), SPARE64\n\t"				\
	"pushq SPARE64\n\t"						\
	"pushq VALUE\n\t"						\
	"call __kisolate_check_origin\n\t"				\
	"addq $16, %rsp\n7706:"

/* For the coverage tool: a function's indirect branches, and those of unknown origin. */
#define KISOLATE_ORIGIN_COUNTS						\
	".pushsection .discard.kisolate_origins\n\t"			\
	".long BRANCHES, UNTRACED\n\t"					\
	".popsection\n"

/*
 * The kCFI ABI: a function's tag lies this far before its entry, and a caller
 * checks it with the 14 bytes below. Clang emits both itself.
 */
#define KISOLATE_TAG_OFFSET	15

#define KISOLATE_TAG_CHECK						\
	"movl $NEGATED_TAG, %r10d\n\t"					\
	"addl -15(%r11), %r10d\n\t"					\
	"je 7704f\n"							\
	"7703: ud2\n\t"							\
	".pushsection .kcfi_traps, \"a\"\n\t"				\
	".long 7703b - .\n\t"						\
	".popsection\n"							\
	"7704:"

/* In front of a tag check, the range check shares its trap. */
#define KISOLATE_TAGGED_GUARD						\
	"testq %r11, %r11\n"						\
	"7701: jo . + 14\n\t" __KISOLATE_ENTRY

/* A NOP that marks an indirect call with no tag check, for the callee's return. */
#define KISOLATE_UNCHECKED_MAGIC	0x6966636e
#define KISOLATE_UNCHECKED_MARK		"nopl 0x6966636e(%rax)"

/*
 * The return check. The four bytes before a return address, added to it, give
 * what a direct call there calls. Every other case is __kisolate_return's.
 *
 * SELF is a local label at the function's entry. Adding 2^32 wraps it to a
 * 32-bit value, and keeps objtool from counting the function as address-taken.
 */
#define KISOLATE_CALLER_LOAD	"movq (%rsp), %r11\n"
#define __KISOLATE_CALLER_CHECK						\
	"addl -4(%r11), %r11d\n\t"					\
	".byte 0x41, 0x81, 0xeb\n\t" /* subl $SELF, %r11d */		\
	".reloc ., R_X86_64_32, SELF + 0x100000000\n\t"			\
	".long 0\n\t"
#define KISOLATE_CALLER_CHECK __KISOLATE_CALLER_CHECK "jne __kisolate_return"

/* The same for a function whose callers count on %r10. */
#define KISOLATE_KEEPING_CALLER_CHECK __KISOLATE_CALLER_CHECK "jne __kisolate_keeping_return"

/* The same in position-independent text. It leaves the function's address in %r10. */
#define KISOLATE_FAR_CALLER_CHECK					\
	"addl -4(%r11), %r11d\n\t"					\
	".byte 0x4c, 0x8d, 0x15\n\t" /* leaq SELF(%rip), %r10 */	\
	".reloc ., R_X86_64_PC32, SELF + 0xfffffffc\n\t"		\
	".long 0\n\t"							\
	"subl %r10d, %r11d\n\t"						\
	"jne __kisolate_far_return"

/* A stub in such text holds the low 32 bits of where it leads, at this offset. */
#define KISOLATE_STUB_TARGET	11

/* Between the load and the check. Armed, it is a BTS, after which a user address faults. */
#define KISOLATE_CALLER_RANGE	"7701: btq $63, %r11\n\t" __KISOLATE_ENTRY

/* In a moving module, each mapping has a page of its own in this section's place. */
#define KISOLATE_KEY_SECTION	".kisolate_key"
#define KISOLATE_KEY		"__kisolate_key"

/* Encrypts the return address behind the ftrace site, and decrypts it before the return check. */
#define KISOLATE_TOGGLE_RETURN	"movq " KISOLATE_KEY "(%rip), %r11\n\txorq %r11, (%rsp)\n\t"

/* For the gate: how many words of arguments a function has on the stack. It goes with init. */
#define KISOLATE_ARGUMENTS_SECTION ".init_kisolate_arguments"
#define KISOLATE_VARIADIC		-1
#define KISOLATE_OTHER_CONVENTION	-2

#define KISOLATE_ARGUMENTS_ROW						\
	".pushsection " KISOLATE_ARGUMENTS_SECTION ", \"a\"\n\t"		\
	".balign 8\n\t"							\
	".quad ROW\n\t"							\
	".popsection\n\t"

/* The filter puts variables here that the text alone refers to, and only to load and store. */
#define KISOLATE_PRIVATE_SECTION ".data..private"

/* It adds this section if the text loads the address of one of its labels. */
#define KISOLATE_LABELS_SECTION	".init_kisolate_labels"

#endif /* _KISOLATE_GUARDS_H */
