// SPDX-License-Identifier: GPL-2.0
/*
 * Makes stubs and entries, each in the cheapest form that the CPU allows:
 *
 *	jmp *target(%rip)
 *
 *	call 1f; int3; int3; 1: movq $target, (%rsp); ret
 *
 *	pushq target(%rip); jmp thunk
 *
 * The last two are retpolines, which need no ENDBR either.
 */

#include <kisolate/guards.h>
#include <kisolate/rerand.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>

#include <asm/ibt.h>
#include <asm/nops.h>
#include <asm/nospec-branch.h>
#include <asm/text-patching.h>

#include "jumps.h"

#define JUMP_THROUGH	"\xff\x25"
#define PUSH_FROM	"\xff\x35"
#define THROUGH_SIZE	6

/* A speculative return stops at the INT3. */
#define CALL_OVER_INT3	"\xe8\x01\x00\x00\x00\xcc"

#define put(code, bytes) put_bytes(code, bytes, sizeof(bytes) - 1)

static u8 *put_bytes(u8 *code, const void *bytes, size_t size)
{
	return memcpy(code, bytes, size) + size;
}

/* @shift is from where the code is written to where it runs. */
static u8 *put_distance(u8 *code, long shift, const void *to)
{
	put_unaligned((const u8 *)to - (code + shift + sizeof(s32)), (s32 *)code);
	return code + sizeof(s32);
}

struct kisolate_mitigations kisolate_mitigations(void)
{
	return (struct kisolate_mitigations){
		.retpoline = cpu_feature_enabled(X86_FEATURE_RETPOLINE),
		.ibt = cpu_feature_enabled(X86_FEATURE_IBT),
		.its = cpu_feature_enabled(X86_FEATURE_INDIRECT_THUNK_ITS) ||
		       cpu_feature_enabled(X86_FEATURE_RETHUNK),
	};
}

void kisolate_emit_thunks(const struct kisolate_jumps *jumps)
{
	memset(jumps->thunks, INT3_INSN_OPCODE, jumps->end - jumps->thunks);

	/* lea 8(%rsp), %rsp; ret */
	put(jumps->thunks + KISOLATE_THUNK_PUSHED, CALL_OVER_INT3 "\x48\x8d\x64\x24\x08\xc3");
	jumps->thunks[KISOLATE_THUNK_RETURN] = RET_INSN_OPCODE;
}

int kisolate_retpoline_register(unsigned long target)
{
#ifdef CONFIG_MITIGATION_RETPOLINE
	const unsigned long offset = target - (unsigned long)__x86_indirect_thunk_array;

	if (offset < 16 * RETPOLINE_THUNK_SIZE && !(offset % RETPOLINE_THUNK_SIZE))
		return offset / RETPOLINE_THUNK_SIZE;
#endif
	return -1;
}

static void jump_to_thunk(u8 *code, long shift, const struct kisolate_jumps *jumps)
{
	*code++ = JMP32_INSN_OPCODE;
	put_distance(code, shift, jumps->thunks + KISOLATE_THUNK_PUSHED);
}

static void emit_register_retpoline(u8 *code, long shift, const struct kisolate_jumps *stubs,
				    int reg, struct kisolate_mitigations needs)
{
	if (kisolate_is_well_placed(code + shift, needs)) {
		/* mov %reg, (%rsp); ret */
		const u8 store[] = { 0x48 | (reg >> 3) << 2, 0x89, 0x04 | (reg & 7) << 3, 0x24,
				     0xc3 };

		put_bytes(put(code, CALL_OVER_INT3), store, sizeof(store));
	} else {
		/* push %reg */
		const u8 push[] = { 0x40 | reg >> 3, 0x50 | (reg & 7) };

		jump_to_thunk(put_bytes(code, push, sizeof(push)), shift, stubs);
	}
}

static bool has_endbr(unsigned long target)
{
	u32 first;

	return !get_kernel_nofault(first, (u32 *)target) && first == gen_endbr();
}

static bool may_jump_plainly(const u8 *address, unsigned long target,
			     struct kisolate_mitigations needs)
{
	return !needs.retpoline && kisolate_is_well_placed(address, needs) &&
	       (!needs.ibt || has_endbr(target));
}

static void emit_through_table(u8 *code, long shift, const struct kisolate_jumps *jumps,
			       unsigned int index, bool plainly)
{
	code = plainly ? put(code, JUMP_THROUGH) : put(code, PUSH_FROM);
	code = put_distance(code, shift, &jumps->targets[index]);
	if (!plainly)
		jump_to_thunk(code, shift, jumps);
}

void kisolate_emit_stub(u8 *code, const struct kisolate_jumps *stubs, unsigned int index,
			unsigned long target, struct kisolate_mitigations needs)
{
	const u8 *address = kisolate_stub(stubs, index);
	const int reg = kisolate_retpoline_register(target);
	const bool plainly = may_jump_plainly(address, target, needs);

	memset(code, INT3_INSN_OPCODE, KISOLATE_JUMP_SIZE);
	if (reg >= 0) {
		emit_register_retpoline(code, address - code, stubs, reg, needs);
		return;
	}

	/* The short retpoline has no room for an INT3 behind its return. */
	if (!plainly && (s32)target == target && kisolate_is_well_placed(address, needs) &&
	    !IS_ENABLED(CONFIG_MITIGATION_SLS)) {
		put(code, "\xe8\x02\x00\x00\x00\xcc\xcc\x48\xc7\x04\x24");
		code[KISOLATE_JUMP_SIZE - 1] = RET_INSN_OPCODE;
	} else {
		emit_through_table(code, address - code, stubs, index, plainly);
	}
	put_unaligned(target, (u32 *)(code + KISOLATE_STUB_TARGET));
}

void kisolate_emit_stub_to(u8 *code, const struct kisolate_jumps *stubs, unsigned int index,
			   unsigned long function, struct kisolate_mitigations needs)
{
	const u8 *address = kisolate_stub(stubs, index);

	/* Not the short retpoline, which jumps to what those four bytes say. */
	memset(code, INT3_INSN_OPCODE, KISOLATE_JUMP_SIZE);
	emit_through_table(code, address - code, stubs, index,
			   may_jump_plainly(address, stubs->targets[index], needs));
	put_unaligned(function, (u32 *)(code + KISOLATE_STUB_TARGET));
}

void kisolate_emit_entry(u8 *code, const struct kisolate_jumps *entries, unsigned int index,
			 struct kisolate_mitigations needs)
{
	const unsigned long target = entries->targets[index];

	/* What may not be called indirectly there may not be here. */
	if (HAS_KERNEL_IBT && has_endbr(target))
		put_unaligned(gen_endbr(), (u32 *)code);
	else
		memcpy(code, x86_nops[KISOLATE_ENTRY_JUMP], KISOLATE_ENTRY_JUMP);

	emit_through_table(code + KISOLATE_ENTRY_JUMP, 0, entries, index,
			   may_jump_plainly(code, target, needs));
}

static __always_inline bool goes_through_table(const u8 *jump)
{
	return jump[0] == 0xff && (jump[1] == (u8)JUMP_THROUGH[1] || jump[1] == (u8)PUSH_FROM[1]);
}

bool kisolate_resembles_entry(const u8 *code)
{
#ifdef CONFIG_KISOLATE_RERAND
	if ((get_unaligned((u32 *)(code + KISOLATE_LEA_START)) & 0xffffff) == KISOLATE_LEA_R11)
		return true;
#endif
	return goes_through_table(code + KISOLATE_ENTRY_JUMP);
}

notrace unsigned long kisolate_entry_target(const struct kisolate_jumps *entries,
					    unsigned long address)
{
	const u8 *jump = (u8 *)address + KISOLATE_ENTRY_JUMP;
	unsigned long offset;

	if (jump < entries->start || jump >= entries->end || address % KISOLATE_JUMP_SIZE)
		return 0;
	if (!goes_through_table(jump))
		return kisolate_gated_function((void *)address);

	offset = jump + THROUGH_SIZE + get_unaligned((s32 *)(jump + 2)) - (u8 *)entries->targets;
	if (offset % sizeof(long) || offset / sizeof(long) >= entries->count)
		return 0;
	return entries->targets[offset / sizeof(long)];
}
