// SPDX-License-Identifier: GPL-2.0
/* Refuses a confined module that could open its keys, or switch their check off. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/mm.h>
#include <linux/module.h>

#include <asm/insn.h>

#include "core/image.h"
#include "keys.h"

#define ESCAPE 0x0f

/* The instructions whose opcode is 0f 01. */
static const char *system_instruction(u8 modrm)
{
	switch (modrm) {
	case 0xc6:
		return "wrmsrns";
	case 0xd1:
		return "xsetbv";
	case 0xef:
		return "wrpkru";
	case 0xf8:
		return "swapgs";
	}

	if (X86_MODRM_REG(modrm) == 6)
		return "lmsw";
	if (X86_MODRM_MOD(modrm) == 3)
		return NULL;
	return X86_MODRM_REG(modrm) == 2 ? "lgdt" : X86_MODRM_REG(modrm) == 3 ? "lidt" : NULL;
}

/* Returns the instruction's name if a confined module may not have it. */
static const char *forbidden(const struct insn *insn)
{
	const u8 modrm = insn->modrm.value;
	const int extension = X86_MODRM_MOD(modrm) == 3 ? -1 : X86_MODRM_REG(modrm);

	if (insn->vex_prefix.nbytes || insn->opcode.nbytes != 2 || insn->opcode.bytes[0] != ESCAPE)
		return NULL;

	switch (insn->opcode.bytes[1]) {
	case 0x01:
		return system_instruction(modrm);
	case 0x06:
		return "clts";
	case 0x22:
		return "a move to a control register";
	case 0x23:
		return "a move to a debug register";
	case 0x30:
		return insn->length == 3 && insn->kaddr[0] == KISOLATE_GATE_PREFIX ? NULL : "wrmsr";
	case 0xae:
		return extension == 5 ? "xrstor" : NULL;
	case 0xc7:
		return extension == 3 ? "xrstors" : NULL;
	}
	return NULL;
}

int kisolate_check_instructions(const struct load_info *info, const char *name)
{
	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		const struct elf64_shdr *section = &info->sechdrs[i];
		const u8 *text = (void *)info->hdr + section->sh_offset;
		struct insn insn;

		if (!(section->sh_flags & SHF_EXECINSTR) || section->sh_type == SHT_NOBITS ||
		    section->sh_type == SHT_NULL)
			continue;

		for (size_t at = 0; at < section->sh_size; at += insn.length) {
			const int room = min_t(size_t, section->sh_size - at, MAX_INSN_SIZE);
			const char *found = insn_decode(&insn, text + at, room, INSN_MODE_64) ?
					    "bytes that are no instruction" : forbidden(&insn);

			if (found) {
				pr_err("%s: refused: it has %s at %s+%#zx\n", name, found,
				       info->secstrings + section->sh_name, at);
				return -ENOEXEC;
			}
			if (offset_in_page(at) < insn.length)
				cond_resched();
		}
	}
	return 0;
}
