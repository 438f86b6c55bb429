/* SPDX-License-Identifier: GPL-2.0 */
/* From a guard's trap to the report path. */
#ifndef _KISOLATE_CORE_GUARDS_H
#define _KISOLATE_CORE_GUARDS_H

#include <linux/types.h>

/* Each entry is the offset from itself to an instruction that arming changes. */
extern const s32 __start_kisolate_guards[], __stop_kisolate_guards[];

/* Each entry is the offset from itself to the UD2 of a tag check. */
extern const s32 __start___kcfi_traps[], __stop___kcfi_traps[];

/* What arming changes is a short branch, with these opcodes as built and armed, ... */
#define KISOLATE_BRANCH_SIZE	2
#define KISOLATE_OPCODE_JO	0x70
#define KISOLATE_OPCODE_JNO	0x71
#define KISOLATE_OPCODE_JL	0x7c
#define KISOLATE_OPCODE_JGE	0x7d

/* ... or KISOLATE_CALLER_RANGE, which starts with these bytes. */
#define KISOLATE_BT_R11		0xe3ba0f49
#define KISOLATE_BTS_R11	0xebba0f49

/* Where KISOLATE_CALLER_CHECK jumps, and the trap in it. There %r11 is the function. */
void __kisolate_return(void);
void __kisolate_keeping_return(void);
void __kisolate_far_return(void);
extern const u8 __kisolate_return_trap[];

/* What a guard checks, besides the range where ret2usr is built. */
enum kisolate_check {
	KISOLATE_CHECK_RANGE_ONLY,
	KISOLATE_CHECK_TAG,
	KISOLATE_CHECK_CALLER,
};

/**
 * struct kisolate_trap - A guard that failed.
 * @check: its sort
 * @site: KISOLATE_SITE_*
 * @ip: the place to report
 * @target: the address that it refused
 * @next: where to go on in log mode, unless it guards a return
 */
struct kisolate_trap {
	enum kisolate_check check;
	unsigned int site;
	unsigned long ip;
	unsigned long target;
	unsigned long next;
};

#endif /* _KISOLATE_CORE_GUARDS_H */
