// SPDX-License-Identifier: GPL-2.0
/* Tells a failed guard from any other invalid opcode, and hands it on. */

#include <kisolate/guards.h>
#include <kisolate/trap.h>
#include <linux/cfi.h>
#include <linux/entry-common.h>
#include <linux/kmsan.h>

#include <asm/insn-eval.h>
#include <asm/text-patching.h>

#include "domain.h"
#include "features.h"
#include "guards.h"
#include "report.h"

/* A return, and the int3 that may follow it, lie between a branch and its trap. */
#define MAX_TRAP_DISTANCE 16

/* The loads of KISOLATE_TAG_CHECK and KISOLATE_CALLER_CHECK, and offsets from them. */
#define ADD_TAG			0xf1530345
#define TAG_CHECK_TAIL		6
#define ADD_DISPLACEMENT	0xfc5b0345
#define CALLER_CHECK_FUNCTION	7
#define CALLER_CHECK_JUMP	13

/* What KISOLATE_FAR_CALLER_CHECK has behind that load, and where it has the function. */
#define LEA_R10			0x158d4c
#define FAR_CHECK_FUNCTION	7

/* What kisolate_keeping_ret has in place of the jump, and where. */
#define POP_R11			0x5b41
#define CMP_PADDING		0x10fb8341
#define KEEPING_CHECK_TAIL	11

static __always_inline bool is_ud1(const u8 *code)
{
	if ((code[0] & 0xf0) == 0x40)
		code++;
	return code[0] == OPCODE_ESCAPE && code[1] == SECOND_BYTE_OPCODE_UD1;
}

/* Every function has padding in front of it, so these bytes can be read. */
static __always_inline bool follows_tag_check(const u8 *code)
{
	return IS_ENABLED(CONFIG_KISOLATE_CFI) && *(u16 *)code == INSN_UD2 &&
	       *(u32 *)(code - TAG_CHECK_TAIL) == ADD_TAG;
}

/* Tells the forms of jmp *%r11 that boot-time patching leaves from those of call. */
static bool is_jump(const u8 *code)
{
	if (code[0] == OPCODE_ESCAPE)
		code += strlen("\x0f\xae\xe8"); /* lfence */
	return code[0] == 0x2e ? code[1] == JMP32_INSN_OPCODE : code[2] == 0xe3;
}

/* Only entries near @ip are followed, as others may point into freed init text. */
static bool table_has_trap(const s32 *guards, unsigned int count, unsigned long ip)
{
	for (const s32 *guard = guards; guard < guards + count; guard++) {
		const u8 *branch = offset_to_ptr(guard);
		const unsigned long distance = ip - (unsigned long)(branch + KISOLATE_BRANCH_SIZE);

		if (distance > MAX_TRAP_DISTANCE)
			continue;
		if (branch[0] == KISOLATE_OPCODE_JL && distance == 0)
			return true;
		if (branch[0] == KISOLATE_OPCODE_JGE && distance == branch[1])
			return true;
	}
	return false;
}

static bool is_guard_trap(unsigned long ip)
{
	const struct kisolate_domain *domain = kisolate_domain_at(ip);

	if (domain)
		return table_has_trap(domain->guards, domain->nr_guards, kisolate_home(ip));

	return core_kernel_text(ip) &&
	       table_has_trap(__start_kisolate_guards,
			      __stop_kisolate_guards - __start_kisolate_guards, ip);
}

/* The UD1 of a range guard. */
static bool decode_range_trap(struct pt_regs *regs, struct kisolate_trap *trap)
{
	struct insn insn;

	if (!is_guard_trap(regs->ip) || insn_decode_kernel(&insn, (void *)regs->ip))
		return false;

	trap->site = X86_MODRM_REG(insn.modrm.value);
	trap->next = regs->ip + insn.length;
	if (X86_MODRM_MOD(insn.modrm.value) == 3)
		trap->target = regs_get_register(regs, insn_get_modrm_rm_off(&insn, regs));
	else
		trap->target = (unsigned long __force)insn_get_addr_ref(&insn, regs);
	return true;
}

static bool decode_trap(struct pt_regs *regs, struct kisolate_trap *trap)
{
	trap->ip = regs->ip;

	if (IS_ENABLED(CONFIG_KISOLATE_RETURN_CHECKS) &&
	    regs->ip == (unsigned long)__kisolate_return_trap) {
		trap->check = KISOLATE_CHECK_CALLER;
		trap->site = KISOLATE_SITE_RETURN;
		trap->ip = regs->r11;
	} else if (follows_tag_check((u8 *)regs->ip)) {
		if (!is_cfi_trap(regs->ip))
			return false;
		trap->check = KISOLATE_CHECK_TAG;
		trap->next = regs->ip + LEN_UD2;
		trap->site = is_jump((u8 *)trap->next) ? KISOLATE_SITE_JUMP : KISOLATE_SITE_CALL;
		trap->target = regs->r11;
	} else if (!decode_range_trap(regs, trap)) {
		return false;
	}

	if (trap->site == KISOLATE_SITE_RETURN)
		trap->target = READ_ONCE_NOCHECK(*(unsigned long *)regs->sp);
	return true;
}

/* Returns whether to go on. A check that no feature in force claims is no violation. */
static bool judge(const struct kisolate_trap *trap)
{
	struct kisolate_violation violation = {
		.ip = trap->ip,
		.target = trap->target,
		.attempted = trap->site == KISOLATE_SITE_RETURN ? "return to" :
			     trap->site == KISOLATE_SITE_CALL ? "call to" :
			     trap->site == KISOLATE_SITE_JUMP ? "jump to" :
			     "load of a code pointer from",
	};

	/* In this order, the range comes before the tag. */
	for (int feature = 0; feature < KISOLATE_NR_FEATURES; feature++) {
		const struct kisolate_mechanism *mechanism = kisolate_mechanisms[feature];

		if (mechanism && mechanism->judge && mechanism->judge(trap, &violation))
			return kisolate_report(&violation);
	}
	return true;
}

static bool handle_trap(struct pt_regs *regs)
{
	struct kisolate_trap trap = {};

	if (!decode_trap(regs, &trap) || !judge(&trap))
		return false;

	/* A return's trap lies behind it. */
	if (trap.site == KISOLATE_SITE_RETURN) {
		regs->ip = trap.target;
		regs->sp += sizeof(long);
	} else {
		regs->ip = trap.next;
	}
	return true;
}

noinstr bool kisolate_handle_trap(struct pt_regs *regs)
{
	const u8 *code = (u8 *)regs->ip;
	irqentry_state_t state;
	bool resume;

	/* WARN() and BUG() stay off the path that follows. */
	if (user_mode(regs) || (long)code >= 0 || !(is_ud1(code) || follows_tag_check(code)))
		return false;

	/* A guard can fail anywhere, with any lock held, just as an NMI can come. */
	state = irqentry_nmi_enter(regs);
	instrumentation_begin();
	kmsan_unpoison_entry_regs(regs);
	resume = handle_trap(regs);
	instrumentation_end();
	irqentry_nmi_exit(regs, state);

	return resume;
}

bool kisolate_handle_fault(struct pt_regs *regs)
{
	const void *slow_path;
	u32 bytes;

	if (!IS_ENABLED(CONFIG_KISOLATE_CFI) || user_mode(regs) ||
	    !__kernel_text_address(regs->ip) || get_kernel_nofault(bytes, (u32 *)regs->ip))
		return false;

	/* Each goes on to its trap, as if what it could not read had been wrong. */
	if (bytes == ADD_TAG && is_cfi_trap(regs->ip + TAG_CHECK_TAIL)) {
		regs->ip += TAG_CHECK_TAIL;
		return true;
	}
	if (!IS_ENABLED(CONFIG_KISOLATE_RETURN_CHECKS) || bytes != ADD_DISPLACEMENT)
		return false;

	if (*(u16 *)(regs->ip + KEEPING_CHECK_TAIL) == POP_R11 ||
	    *(u32 *)(regs->ip + KEEPING_CHECK_TAIL) == CMP_PADDING) {
		regs->r11 = 0;
		regs->ip += sizeof(bytes);
		return true;
	}
	if (IS_ENABLED(CONFIG_KISOLATE_PIC) &&
	    (*(u32 *)(regs->ip + sizeof(bytes)) & 0xffffff) == LEA_R10) {
		regs->r11 = (unsigned long)offset_to_ptr((s32 *)(regs->ip + FAR_CHECK_FUNCTION)) +
			    sizeof(s32);
		regs->ip = (unsigned long)__kisolate_return_trap;
		return true;
	}
	slow_path = offset_to_ptr((s32 *)(regs->ip + CALLER_CHECK_JUMP)) + sizeof(s32);
	if (slow_path == __kisolate_return || slow_path == __kisolate_keeping_return) {
		regs->r11 = *(s32 *)(regs->ip + CALLER_CHECK_FUNCTION);
		regs->ip = (unsigned long)__kisolate_return_trap;
		return true;
	}
	return false;
}
