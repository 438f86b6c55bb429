// SPDX-License-Identifier: GPL-2.0
/*
 * Patches far text for this CPU, where the kernel's own code would look for a
 * target within reach. A site that is left alone goes through a stub, which is safe.
 */

#include <linux/static_call.h>
#include <linux/unaligned.h>

#include <asm/alternative.h>
#include <asm/nops.h>
#include <asm/nospec-branch.h>
#include <asm/text-patching.h>

#include "pic.h"

#define CS_PREFIX	0x2e
#define LFENCE		"\x0f\xae\xe8"
#define TRAMPOLINE_SIZE	8

struct table {
	void *start;
	void *end;
};

static struct table find_table(const struct load_info *info, const char *name)
{
	const struct elf64_shdr *section = kisolate_find_section(info, name);

	if (!section || !(section->sh_flags & SHF_ALLOC))
		return (struct table){};
	return (struct table){ (void *)section->sh_addr,
			       (void *)section->sh_addr + section->sh_size };
}

/* The same, and module_finalize() then finds it empty. */
static struct table take_table(const struct load_info *info, const char *name)
{
	const struct table table = find_table(info, name);

	if (table.start)
		((struct elf64_shdr *)kisolate_find_section(info, name))->sh_size = 0;
	return table;
}

static u8 *destination(const u8 *branch)
{
	return (u8 *)branch + CALL_INSN_SIZE + get_unaligned((s32 *)(branch + 1));
}

static void patch_retpoline(const struct kisolate_jumps *stubs, u8 *site)
{
	const u8 *branch = site + (*site == CS_PREFIX);
	const size_t room = branch + CALL_INSN_SIZE - site;
	const size_t index = (size_t)(destination(branch) - stubs->start) / KISOLATE_JUMP_SIZE;
	const bool is_call = *branch == CALL_INSN_OPCODE;
	u8 code[sizeof(LFENCE) + 3];
	size_t size = 0;
	int reg;

	if ((!is_call && *branch != JMP32_INSN_OPCODE) || index >= stubs->count)
		return;
	reg = kisolate_retpoline_register(stubs->targets[index]);
	if (reg < 0)
		return;

	if (cpu_feature_enabled(X86_FEATURE_RETPOLINE_LFENCE))
		size = strscpy((char *)code, LFENCE, sizeof(code));
	if (reg >= 8)
		code[size++] = 0x41;
	code[size++] = 0xff;
	code[size++] = (is_call ? 0xd0 : 0xe0) | (reg & 7);
	if (size > room || !kisolate_is_well_placed(site + size - 1, kisolate_mitigations()))
		return;

	memcpy(site, code, size);
	if (is_call && size < room)
		memcpy(site + size, x86_nops[room - size], room - size);
	else
		memset(site + size, INT3_INSN_OPCODE, room - size);
}

static void patch_return(const struct kisolate_jumps *stubs, u8 *site)
{
	if (*site != JMP32_INSN_OPCODE ||
	    destination(site) != stubs->thunks + KISOLATE_THUNK_RETURN ||
	    !kisolate_is_well_placed(site, kisolate_mitigations()))
		return;

	memset(site, INT3_INSN_OPCODE, JMP32_INSN_SIZE);
	*site = RET_INSN_OPCODE;
}

/* Their rows in .return_sites could not reach them. */
static void patch_trampolines(struct table trampolines)
{
#ifdef CONFIG_MITIGATION_RETHUNK
	for (u8 *code = trampolines.start; (void *)code + TRAMPOLINE_SIZE <= trampolines.end;
	     code += 4) {
		if (*code == JMP32_INSN_OPCODE && destination(code) == (u8 *)__x86_return_thunk)
			__static_call_fixup(code, *code, destination(code));
	}
#endif
}

/* Makes a paravirt call an ordinary alternative, which calls the stub. */
static void patch_paravirt_call(const struct kisolate_jumps *stubs, struct alt_instr *alternative)
{
	const u8 *site = offset_to_ptr(&alternative->instr_offset);
	u8 *replacement = offset_to_ptr(&alternative->repl_offset);
	const size_t index = (unsigned long *)destination(site + 1) - stubs->targets;

	if (index >= stubs->count || alternative->replacementlen != CALL_INSN_SIZE)
		return;

	alternative->flags &= ~ALT_FLAG_DIRECT_CALL;
	if (stubs->targets[index] == (unsigned long)nop_func)
		alternative->replacementlen = 0;
	else if (stubs->targets[index])
		__text_gen_insn(replacement, CALL_INSN_OPCODE, replacement,
				kisolate_stub(stubs, index), CALL_INSN_SIZE);
}

void kisolate_pic_patch(const struct kisolate_placement *placement, const struct load_info *info)
{
	const struct table retpolines = take_table(info, ".retpoline_sites");
	const struct table preambles = take_table(info, ".cfi_sites");
	const struct table returns = take_table(info, ".return_sites");
	const struct table seals = take_table(info, ".ibt_endbr_seal");
	const struct table alternatives = find_table(info, ".altinstructions");
	const bool wants_retpolines = cpu_feature_enabled(X86_FEATURE_RETPOLINE) &&
				      !cpu_feature_enabled(X86_FEATURE_RETPOLINE_LFENCE);

	/* These two need no help, but the entries copy their result. */
	apply_fineibt(retpolines.start, retpolines.end, preambles.start, preambles.end);
	apply_seal_endbr(seals.start, seals.end);

	for (const s32 *row = retpolines.start; !wants_retpolines && row < (s32 *)retpolines.end;
	     row++)
		patch_retpoline(&placement->stubs, offset_to_ptr(row));

	for (const s32 *row = returns.start; row < (s32 *)returns.end; row++)
		patch_return(&placement->stubs, offset_to_ptr(row));
	patch_trampolines(find_table(info, ".static_call.text"));

	for (struct alt_instr *row = alternatives.start; (void *)(row + 1) <= alternatives.end;
	     row++) {
		if (row->flags & ALT_FLAG_DIRECT_CALL)
			patch_paravirt_call(&placement->stubs, row);
	}
}
