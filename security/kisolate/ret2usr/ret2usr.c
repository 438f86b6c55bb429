// SPDX-License-Identifier: GPL-2.0
/* Arms the ret2usr guards, and reports those that fail. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/guards.h>
#include <linux/init.h>
#include <linux/unaligned.h>

#include <asm/sync_core.h>

#include "core/domain.h"
#include "core/features.h"
#include "core/guards.h"
#include "core/report.h"

#ifdef CONFIG_MODULES
#include "core/image.h"
#endif

/* The text must be writable, and no other CPU may be running it. */
static bool arm(u8 *code)
{
	switch (*code) {
	case KISOLATE_OPCODE_JO:
		WRITE_ONCE(*code, KISOLATE_OPCODE_JGE);
		return true;
	case KISOLATE_OPCODE_JNO:
		WRITE_ONCE(*code, KISOLATE_OPCODE_JL);
		return true;
	case KISOLATE_BT_R11 & 0xff:
		if (get_unaligned((u32 *)code) != KISOLATE_BT_R11)
			return false;
		put_unaligned(KISOLATE_BTS_R11, (u32 *)code);
		return true;
	default:
		return false;
	}
}

/* Runs before the other CPUs start, and long before there is a user space. */
static const char *ret2usr_start(void)
{
	/* A kernel that cannot keep its promise must not go on unprotected. */
	for (const s32 *guard = __start_kisolate_guards; guard < __stop_kisolate_guards; guard++) {
		if (!arm(offset_to_ptr(guard)))
			panic("kisolate: no guard to arm at %pS; kisolate.off=ret2usr boots without",
			      offset_to_ptr(guard));
	}
	sync_core();
	return NULL;
}

#ifdef CONFIG_MODULES
static int ret2usr_attach(struct kisolate_domain *domain, const struct load_info *info)
{
	const struct elf64_shdr *table = kisolate_find_table(info, ".kisolate_guards", sizeof(s32));
	struct module *mod = domain->module;

	if (IS_ERR_OR_NULL(table))
		return PTR_ERR_OR_ZERO(table);

	domain->guards = (const s32 *)table->sh_addr;
	domain->nr_guards = table->sh_size / sizeof(*domain->guards);

	for (unsigned int i = 0; i < domain->nr_guards; i++) {
		u8 *code = offset_to_ptr(&domain->guards[i]);

		/* With its trap, no guard is shorter than the most that arm() reads. */
		if (!kisolate_is_text(mod, code, sizeof(u32)) || !arm(code)) {
			pr_err("%s: refused: its guard table does not match its code\n",
			       mod->name);
			return -ENOEXEC;
		}
	}
	return 0;
}
#else
#define ret2usr_attach NULL
#endif

static bool ret2usr_judge(const struct kisolate_trap *trap, struct kisolate_violation *violation)
{
	/* A trap that is shared with CFI is ours only for a user address. */
	if (trap->check != KISOLATE_CHECK_RANGE_ONLY && (long)trap->target < 0)
		return false;

	violation->kind = KISOLATE_KIND_RET2USR;
	violation->rule = trap->site == KISOLATE_SITE_LOAD ?
			  "code pointers come only from kernel memory" :
			  "the kernel branches only to kernel addresses";
	return true;
}

static const struct kisolate_mechanism ret2usr = {
	.feature	= KISOLATE_FEATURE_RET2USR,
	.whole_kernel	= true,
	.start		= ret2usr_start,
	.attach		= ret2usr_attach,
	.judge		= ret2usr_judge,
};

static int __init ret2usr_init(void)
{
	kisolate_start(&ret2usr);
	return 0;
}
early_initcall(ret2usr_init);
