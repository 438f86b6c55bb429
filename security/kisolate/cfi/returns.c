// SPDX-License-Identifier: GPL-2.0
/* Puts the return checks in force, and reports those that fail. */

#include <linux/cache.h>
#include <linux/export.h>
#include <linux/init.h>

#include "core/features.h"
#include "core/guards.h"
#include "core/report.h"
#include "returns.h"

bool kisolate_returns_armed __ro_after_init;

/* Every module's returns refer to it, whatever the module's licence. */
EXPORT_SYMBOL(__kisolate_return);
/* Those of its assembly, and of its __preserve_most functions, refer to this instead. */
EXPORT_SYMBOL(__kisolate_keeping_return);
#ifdef CONFIG_KISOLATE_PIC
EXPORT_SYMBOL(__kisolate_far_return);
#endif

static const char *returns_start(void)
{
	kisolate_returns_armed = true;
	return NULL;
}

static bool returns_judge(const struct kisolate_trap *trap, struct kisolate_violation *violation)
{
	if (trap->check != KISOLATE_CHECK_CALLER)
		return false;

	violation->kind = KISOLATE_KIND_CFI_RETURN;
	violation->rule = "a function returns only to a call site that can call it";
	return true;
}

static const struct kisolate_mechanism returns = {
	.feature	= KISOLATE_FEATURE_CFI_RETURNS,
	.whole_kernel	= true,
	.needs_tags	= true,
	.start		= returns_start,
	.judge		= returns_judge,
};

static int __init returns_init(void)
{
	if (IS_ENABLED(CONFIG_KISOLATE_CFI_RETURNS))
		kisolate_start(&returns);
	return 0;
}
early_initcall(returns_init);

/* Confined modules need the checks too. None of them has been loaded yet. */
static int __init arm_for_confined_modules(void)
{
	if (kisolate_mechanisms[KISOLATE_FEATURE_CAPS])
		kisolate_returns_armed = true;
	return 0;
}
core_initcall(arm_for_confined_modules);
