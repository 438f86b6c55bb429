// SPDX-License-Identifier: GPL-2.0
/* Answers the tracers, the unwinder and the return checks about stubs and entries. */

#include <kisolate/pic.h>
#include <kisolate/rerand.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/static_call.h>
#include <linux/uaccess.h>
#include <linux/unaligned.h>

#include <asm/orc_types.h>
#include <asm/text-patching.h>

#include "core/domain.h"
#include "region.h"

/* What follows the jump in a static call's trampoline. */
#define TRAMPOLINE_SIGNATURE	"\x0f\xb9\xcc"

/* Where the code that pushes a target goes on, in an entry and in the shared thunk. */
#define ENTRY_PUSHED		(KISOLATE_ENTRY_JUMP + 6)
#define THUNK_CALLED		(KISOLATE_THUNK_PUSHED + 6)

/* Preemption must be disabled, for as long as the result is used. */
static const struct kisolate_placement *placement_of(unsigned long address)
{
	const struct kisolate_domain *domain = kisolate_domain_at(address);

	return domain ? domain->pic : NULL;
}

static bool is_among(const struct kisolate_jumps *jumps, unsigned long address)
{
	return address >= (unsigned long)jumps->thunks && address < (unsigned long)jumps->end;
}

unsigned long __kisolate_function_at(unsigned long pointer)
{
	const struct kisolate_placement *placement;

	guard(preempt_notrace)();
	placement = placement_of(pointer);
	return (placement ? kisolate_entry_target(&placement->entries, pointer) : 0) ?: pointer;
}

unsigned long kisolate_pointer_to(unsigned long function)
{
	const struct kisolate_placement *placement;

	guard(preempt_notrace)();
	placement = placement_of(function);
	if (!placement)
		return function;

	for (u8 *code = placement->entries.start; code < placement->entries.end;
	     code += KISOLATE_JUMP_SIZE) {
		if (kisolate_entry_target(&placement->entries, (unsigned long)code) == function)
			return (unsigned long)code;
	}
	return function;
}

static unsigned long trampoline_target(unsigned long address)
{
	u8 code[JMP32_INSN_SIZE + sizeof(TRAMPOLINE_SIGNATURE) - 1] __aligned(8);

	__get_kernel_nofault(code, address, u64, unreadable);
	if (code[0] == JMP32_INSN_OPCODE &&
	    !memcmp(code + JMP32_INSN_SIZE, TRAMPOLINE_SIGNATURE, sizeof(code) - JMP32_INSN_SIZE))
		return address + JMP32_INSN_SIZE + get_unaligned((s32 *)(code + 1));
unreadable:
	return 0;
}

/* Only text counts: the same bytes in data could be anyone's. */
unsigned long kisolate_follow_jump(unsigned long target)
{
	const struct kisolate_domain *domain;
	const struct kisolate_jumps *stubs;
	unsigned long offset;

	if (is_kernel_text(target))
		return trampoline_target(target);

	guard(preempt_notrace)();
	domain = kisolate_domain_at(target);
	if (!domain)
		return 0;
	if (!domain->pic)
		return within_module_mem_type(target, domain->module, MOD_TEXT) ?
		       trampoline_target(target) : 0;
	if (kisolate_in_near_text(target, domain->module))
		return kisolate_entry_target(&domain->pic->entries, target) ?:
		       trampoline_target(target);

	stubs = &domain->pic->stubs;
	offset = target - (unsigned long)stubs->start;
	if (offset % KISOLATE_JUMP_SIZE || offset / KISOLATE_JUMP_SIZE >= stubs->count)
		return 0;
	return stubs->targets[offset / KISOLATE_JUMP_SIZE];
}

NOKPROBE_SYMBOL(kisolate_follow_jump);

/* Returns how many words lie on the stack above the return address of the call. */
static unsigned int words_pushed(const struct kisolate_jumps *jumps, unsigned long ip,
				 bool is_entry)
{
	const unsigned long offset = ip - (unsigned long)jumps->thunks;

	if (offset < KISOLATE_THUNKS_SIZE)
		return offset == THUNK_CALLED ? 2 : offset != KISOLATE_THUNK_RETURN;
	return is_entry ? ip % KISOLATE_JUMP_SIZE == ENTRY_PUSHED : !!(ip % KISOLATE_JUMP_SIZE);
}

#define BELOW_A_CALL(words) {				\
	.sp_offset = ((words) + 1) * sizeof(long),	\
	.sp_reg = ORC_REG_SP,				\
	.bp_reg = ORC_REG_UNDEFINED,			\
	.type = ORC_TYPE_CALL,				\
}

struct orc_entry *kisolate_stub_orc(unsigned long ip)
{
	static struct orc_entry orcs[] __ro_after_init = {
		BELOW_A_CALL(0), BELOW_A_CALL(1), BELOW_A_CALL(2)
	};
	const struct kisolate_domain *domain = kisolate_domain_at(ip);

	if (!domain || !domain->pic)
		return NULL;
	if (is_among(&domain->pic->stubs, ip))
		return &orcs[words_pushed(&domain->pic->stubs, ip, false)];
	if (is_among(&domain->pic->entries, ip))
		return &orcs[words_pushed(&domain->pic->entries, ip, true)];
	return kisolate_in_near_text(ip, domain->module) ? &orcs[0] : NULL;
}

#ifdef CONFIG_DYNAMIC_FTRACE
void *kisolate_ftrace_target(unsigned long site, unsigned long target)
{
	const struct kisolate_placement *placement = kisolate_placement_at((void *)site);

	if (!placement)
		return (void *)target;
	return kisolate_stub(&placement->stubs,
			     target == MCOUNT_ADDR ? KISOLATE_STUB_FENTRY :
			     target == FTRACE_ADDR ? KISOLATE_STUB_FTRACE :
			     KISOLATE_STUB_FTRACE_REGS);
}
#endif

bool kisolate_emit_far_call(u8 **code, const void *target, const void *image, const void *rw_image)
{
	u8 *call = *code;

	if (!kisolate_is_far(target))
		return false;

	if (kisolate_moves((unsigned long)target)) {
		/* mov 8(%rbp), %rbx: the trampoline's own return address, in the right alias */
		put_unaligned(0x085d8b48, (u32 *)call);
		call += sizeof(u32);
	} else {
		/* movabs $target, %rbx */
		put_unaligned(0xbb48, (u16 *)call);
		put_unaligned((unsigned long)target, (unsigned long *)(call + sizeof(u16)));
		call += sizeof(u16) + sizeof(target);
	}
	__text_gen_insn(call, CALL_INSN_OPCODE, image + ((void *)call - rw_image),
			kisolate_jump_to_rbx, CALL_INSN_SIZE);
	*code = call + CALL_INSN_SIZE;
	return true;
}
