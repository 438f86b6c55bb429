// SPDX-License-Identifier: GPL-2.0
/* Tag checks on indirect calls. The compiler and the kernel's kCFI code do the checking. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/cfi.h>
#include <linux/cfi.h>
#include <linux/init.h>

#include <asm/text-patching.h>

#include "core/features.h"
#include "core/guards.h"
#include "core/params.h"
#include "core/report.h"

/* From the start of a tag check to its UD2. */
#define TRAP_OFFSET 12

void kisolate_cfi_choose_mode(void)
{
	if (kisolate_params.off & BIT(KISOLATE_FEATURE_CFI)) {
		cfi_mode = CFI_OFF;
	} else if (cfi_mode != CFI_OFF) {
		/* FineIBT moves the check into the callee, and takes the shared trap away. */
		if (cfi_mode == CFI_FINEIBT)
			pr_warn("ignoring cfi=fineibt: kisolate checks tags in the caller\n");
		cfi_mode = CFI_KCFI;
	}
}

static const char *calls_start(void)
{
	if (cfi_mode != CFI_KCFI)
		return "cfi=off";

	/* The rewriter jumps over every check while it works, and leaves it so if it fails. */
	for (const s32 *trap = __start___kcfi_traps; trap < __stop___kcfi_traps; trap++) {
		if (*(u8 *)(offset_to_ptr(trap) - TRAP_OFFSET) == JMP8_INSN_OPCODE)
			return "the checks could not be rewritten";
	}
	return NULL;
}

static bool calls_judge(const struct kisolate_trap *trap, struct kisolate_violation *violation)
{
	if (trap->check != KISOLATE_CHECK_TAG)
		return false;

	violation->kind = KISOLATE_KIND_CFI_CALL;
	violation->rule = "an indirect call reaches only address-taken functions of its type";
	return true;
}

static const struct kisolate_mechanism calls = {
	.feature	= KISOLATE_FEATURE_CFI,
	.whole_kernel	= true,
	.needs_tags	= true,
	.start		= calls_start,
	.judge		= calls_judge,
};

static int __init calls_init(void)
{
	kisolate_start(&calls);
	return 0;
}
early_initcall(calls_init);
