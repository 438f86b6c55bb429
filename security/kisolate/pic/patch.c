// SPDX-License-Identifier: GPL-2.0
/*
 * Patches far text for this CPU, where the kernel's own code would look for a
 * target within reach. A site that is left alone goes through a stub, which is safe.
 */

#include <linux/static_call.h>
#include <linux/unaligned.h>

#include <asm/alternative.h>
#include <asm/ibt.h>
#include <asm/nops.h>
#include <asm/nospec-branch.h>
#include <asm/text-patching.h>

#include "pic.h"

#define CS_PREFIX	0x2e
#define LFENCE		"\x0f\xae\xe8"
#define TRAMPOLINE_SIZE	8

/* The kernel's CFI code reads this much in front of a call, and writes in front of a function. */
#define CALLER_SIZE	(IS_ENABLED(CONFIG_FINEIBT) ? 14 : 0)
#define PREAMBLE_SIZE	(IS_ENABLED(CONFIG_FINEIBT) ? 16 : 0)
#define MOV_TO_EAX	0xb8

#define MISMATCH	"does not match its code"

struct sites {
	s32 *start;
	s32 *end;
};

static bool is_retpoline_site(const struct module *mod, const u8 *site)
{
	return kisolate_is_text(mod, site - CALLER_SIZE, CALLER_SIZE + CALL_INSN_SIZE) &&
	       kisolate_is_text(mod, site, (*site == CS_PREFIX) + CALL_INSN_SIZE);
}

static bool is_return_site(const struct module *mod, const u8 *site)
{
	return kisolate_is_text(mod, site, JMP32_INSN_SIZE);
}

static bool is_preamble(const struct module *mod, const u8 *site)
{
	return kisolate_is_text(mod, site, PREAMBLE_SIZE + 1 + sizeof(u32)) &&
	       *site == MOV_TO_EAX && get_unaligned((u32 *)(site + 1));
}

static bool may_be_sealed(const struct module *mod, const u8 *site)
{
	return kisolate_is_text(mod, site - PREAMBLE_SIZE, PREAMBLE_SIZE + sizeof(u32)) &&
	       is_endbr(get_unaligned((u32 *)site));
}

/* Checks a table of distances to sites. module_finalize() then finds it empty. */
static int take_sites(struct sites *sites, const struct module *mod, const struct load_info *info,
		      const char *name, bool (*fits)(const struct module *mod, const u8 *site))
{
	struct elf64_shdr *table = kisolate_find_table(info, name, sizeof(s32));

	*sites = (struct sites){};
	if (IS_ERR_OR_NULL(table))
		return PTR_ERR_OR_ZERO(table);

	sites->start = (s32 *)table->sh_addr;
	sites->end = (s32 *)(table->sh_addr + table->sh_size);
	for (const s32 *row = sites->start; row < sites->end; row++) {
		if (!fits(mod, offset_to_ptr(row)))
			return kisolate_refuse_section(info, table, MISMATCH);
	}
	table->sh_size = 0;
	return 0;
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
static void patch_trampolines(const struct load_info *info)
{
#ifdef CONFIG_MITIGATION_RETHUNK
	const struct elf64_shdr *section = kisolate_find_section(info, ".static_call.text");

	if (!section || !(section->sh_flags & SHF_ALLOC) || !(section->sh_flags & SHF_EXECINSTR))
		return;

	for (size_t at = 0; at + TRAMPOLINE_SIZE <= section->sh_size; at += 4) {
		u8 *code = (u8 *)section->sh_addr + at;

		if (*code == JMP32_INSN_OPCODE && destination(code) == (u8 *)__x86_return_thunk)
			__static_call_fixup(code, *code, destination(code));
	}
#endif
}

/* Makes a paravirt call an ordinary alternative, which calls the stub. */
static bool patch_paravirt_call(const struct kisolate_jumps *stubs, struct alt_instr *alternative)
{
	const u8 *site = offset_to_ptr(&alternative->instr_offset);
	u8 *replacement = offset_to_ptr(&alternative->repl_offset);
	size_t index;

	if (alternative->instrlen < 1 + CALL_INSN_SIZE ||
	    alternative->replacementlen != CALL_INSN_SIZE)
		return false;

	index = (unsigned long *)destination(site + 1) - stubs->targets;
	if (index >= stubs->count)
		return false;

	alternative->flags &= ~ALT_FLAG_DIRECT_CALL;
	if (stubs->targets[index] == (unsigned long)nop_func)
		alternative->replacementlen = 0;
	else if (stubs->targets[index])
		__text_gen_insn(replacement, CALL_INSN_OPCODE, replacement,
				kisolate_stub(stubs, index), CALL_INSN_SIZE);
	return true;
}

static bool fits_text(const struct module *mod, const s32 *distance, size_t size)
{
	return !size || kisolate_is_text(mod, offset_to_ptr(distance), size);
}

static int patch_alternatives(const struct module *mod, const struct kisolate_jumps *stubs,
			      const struct load_info *info)
{
	const struct elf64_shdr *table =
		kisolate_find_table(info, ".altinstructions", sizeof(struct alt_instr));
	struct alt_instr *row;

	if (IS_ERR_OR_NULL(table))
		return PTR_ERR_OR_ZERO(table);

	row = (void *)table->sh_addr;
	for (size_t left = table->sh_size / sizeof(*row); left; left--, row++) {
		if (!fits_text(mod, &row->instr_offset, row->instrlen) ||
		    !fits_text(mod, &row->repl_offset, row->replacementlen) ||
		    (row->flags & ALT_FLAG_DIRECT_CALL && !patch_paravirt_call(stubs, row)))
			return kisolate_refuse_section(info, table, MISMATCH);
	}
	return 0;
}

int kisolate_pic_patch(const struct module *mod, const struct kisolate_placement *placement,
		       const struct load_info *info)
{
	struct sites retpolines, preambles, returns, seals;
	const bool wants_retpolines = cpu_feature_enabled(X86_FEATURE_RETPOLINE) &&
				      !cpu_feature_enabled(X86_FEATURE_RETPOLINE_LFENCE);
	const int err = take_sites(&retpolines, mod, info, ".retpoline_sites", is_retpoline_site) ?:
			take_sites(&preambles, mod, info, ".cfi_sites", is_preamble) ?:
			take_sites(&returns, mod, info, ".return_sites", is_return_site) ?:
			take_sites(&seals, mod, info, ".ibt_endbr_seal", may_be_sealed);

	if (err)
		return err;

	/* These two need no help, but the entries copy their result. */
	apply_fineibt(retpolines.start, retpolines.end, preambles.start, preambles.end);
	apply_seal_endbr(seals.start, seals.end);

	for (const s32 *row = retpolines.start; !wants_retpolines && row < retpolines.end; row++)
		patch_retpoline(&placement->stubs, offset_to_ptr(row));

	for (const s32 *row = returns.start; row < returns.end; row++)
		patch_return(&placement->stubs, offset_to_ptr(row));
	patch_trampolines(info);

	return patch_alternatives(mod, &placement->stubs, info);
}
