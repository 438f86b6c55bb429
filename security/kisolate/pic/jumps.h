/* SPDX-License-Identifier: GPL-2.0 */
/* The code that the loader makes, to get from near text to far text and back. */
#ifndef _KISOLATE_PIC_JUMPS_H
#define _KISOLATE_PIC_JUMPS_H

#include <linux/types.h>

/* The size of a stub, and of an entry without its CFI preamble. */
#define KISOLATE_JUMP_SIZE	16

/* The code that jumps share is one cache line, with its returns in the upper half. */
#define KISOLATE_THUNKS_SIZE	64
#define KISOLATE_THUNK_PUSHED	32
#define KISOLATE_THUNK_RETURN	48

/* Where an entry has its jump, behind the ENDBR. */
#define KISOLATE_ENTRY_JUMP	4

/**
 * struct kisolate_jumps - A module's stubs, or its entries.
 * @thunks: the code that they share
 * @start: the first of them
 * @end: behind the last
 * @targets: where each one leads, in read-only memory
 * @count: the length of @targets
 */
struct kisolate_jumps {
	u8 *thunks;
	u8 *start;
	u8 *end;
	unsigned long *targets;
	unsigned int count;
};

/**
 * struct kisolate_mitigations - What an indirect branch has to respect.
 * @retpoline: it must not be predicted
 * @ibt: it must land on an ENDBR
 * @its: it must end in the upper half of a cache line, and so must a return
 */
struct kisolate_mitigations {
	bool retpoline;
	bool ibt;
	bool its;
};

/* Those of this CPU. */
struct kisolate_mitigations kisolate_mitigations(void);

static inline u8 *kisolate_stub(const struct kisolate_jumps *stubs, unsigned int index)
{
	return stubs->start + index * KISOLATE_JUMP_SIZE;
}

/* Fills the thunks in, and everything else with INT3. */
void kisolate_emit_thunks(const struct kisolate_jumps *jumps);

/**
 * kisolate_emit_stub() - Make a stub, which changes no register and no flag.
 * @code: where to write KISOLATE_JUMP_SIZE bytes
 * @stubs: the module's stubs
 * @index: which one @code is meant for; the caller fills in its target
 * @target: where it leads; for one of the kernel's retpolines, the stub is a copy
 * @needs: the mitigations
 */
void kisolate_emit_stub(u8 *code, const struct kisolate_jumps *stubs, unsigned int index,
			unsigned long target, struct kisolate_mitigations needs);

/* The same for a stub whose target jumps on to @function, which the return check is told. */
void kisolate_emit_stub_to(u8 *code, const struct kisolate_jumps *stubs, unsigned int index,
			   unsigned long function, struct kisolate_mitigations needs);

/**
 * kisolate_emit_entry() - Make an entry, which changes no register and no flag.
 * @code: its address, with room for KISOLATE_JUMP_SIZE bytes
 * @entries: the module's entries
 * @index: which one it is; its target is filled in
 * @needs: the mitigations
 */
void kisolate_emit_entry(u8 *code, const struct kisolate_jumps *entries, unsigned int index,
			 struct kisolate_mitigations needs);

/* Whether kisolate_entry_target() would take these KISOLATE_JUMP_SIZE bytes for an entry. */
bool kisolate_resembles_entry(const u8 *code);

/* Returns where the entry at @address leads, or 0 if none starts there. */
unsigned long kisolate_entry_target(const struct kisolate_jumps *entries, unsigned long address);

/* Returns the register that one of the kernel's retpolines jumps through, or -1. */
int kisolate_retpoline_register(unsigned long target);

/* Whether a branch whose last byte is at @last is safe from indirect target selection. */
static inline bool kisolate_is_well_placed(const u8 *last, struct kisolate_mitigations needs)
{
	return !needs.its || (unsigned long)last & 32;
}

#endif /* _KISOLATE_PIC_JUMPS_H */
