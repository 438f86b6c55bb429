// SPDX-License-Identifier: GPL-2.0
/* A livepatch's own relocations, which come and go with the module that it patches. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/guards.h>
#include <kisolate/pic.h>
#include <kisolate/rerand.h>
#include <linux/string.h>
#include <linux/unaligned.h>

#include <asm/text-patching.h>

#include "region.h"
#include "sections.h"

static void write(const struct module *mod, void *to, const void *from, size_t size)
{
	if (mod->state == MODULE_STATE_UNFORMED)
		memcpy(to, from, size);
	else
		text_poke(to, from, size);
}

/* Each branch has a stub of its own, of which the layout has reserved enough. */
static u8 *take_spare(const struct module *mod, const struct kisolate_placement *placement,
		      unsigned long target)
{
	const struct kisolate_jumps *stubs = &placement->stubs;
	u8 code[KISOLATE_JUMP_SIZE];

	for (unsigned int i = placement->first_spare; i < stubs->count; i++) {
		if (stubs->targets[i])
			continue;
		kisolate_emit_stub(code, stubs, i, target, kisolate_mitigations());
		write(mod, &stubs->targets[i], &target, sizeof(target));
		write(mod, kisolate_stub(stubs, i), code, sizeof(code));
		return kisolate_stub(stubs, i);
	}
	return NULL;
}

static u8 *return_spare(const struct module *mod, const struct kisolate_placement *placement,
			u8 *stub)
{
	const struct kisolate_jumps *stubs = &placement->stubs;
	const size_t index = (size_t)(stub - stubs->start) / KISOLATE_JUMP_SIZE;
	const unsigned long none = 0;
	u8 code[KISOLATE_JUMP_SIZE];

	if (index < placement->first_spare || index >= stubs->count)
		return NULL;

	memset(code, INT3_INSN_OPCODE, sizeof(code));
	write(mod, kisolate_stub(stubs, index), code, sizeof(code));
	write(mod, &stubs->targets[index], &none, sizeof(none));
	return stub;
}

int __kisolate_livepatch_relocation(struct module *mod, const struct elf64_rela *rela, void *place,
				    u64 *value, bool apply)
{
	const unsigned int type = ELF64_R_TYPE(rela->r_info);
	const struct kisolate_placement *placement;
	u8 *stub = NULL;

	if (type != R_X86_64_PC32 && type != R_X86_64_PLT32) {
		*value = kisolate_pointer_to(*value);
		return apply ? kisolate_open_home(*value) : 0;
	}
	if ((s32)(*value - (u64)place) == *value - (u64)place)
		return 0;

	if (apply && kisolate_open_home(*value + sizeof(s32)))
		return -ENOMEM;

	placement = kisolate_placement_at(place);
	if (placement && kisolate_is_branch(place - rela->r_offset, rela->r_offset))
		stub = apply ? take_spare(mod, placement, *value + sizeof(s32)) :
			       return_spare(mod, placement,
					    place + sizeof(s32) + get_unaligned((s32 *)place));
	if (!stub) {
		pr_err("%s: a livepatch relocation cannot reach %ps; build the patch for pic\n",
		       mod->name, (void *)*value + sizeof(s32));
		return -ENOEXEC;
	}

	*value = (u64)stub - sizeof(s32);
	return 0;
}
