// SPDX-License-Identifier: GPL-2.0
/* Puts the return checks in force, and reports those that fail. */

#include <linux/export.h>
#include <linux/init.h>

#include "core/domain.h"
#include "core/features.h"
#include "core/guards.h"
#include "core/report.h"
#include "returns.h"

bool kisolate_returns_armed __ro_after_init;

/* Every module's returns refer to it, whatever the module's licence. */
EXPORT_SYMBOL(__kisolate_return);

static const char *returns_start(void)
{
	kisolate_returns_armed = true;
	return NULL;
}

static void returns_detach(struct kisolate_domain *domain)
{
	kisolate_edges_forget(domain->module);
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
	.detach		= returns_detach,
	.judge		= returns_judge,
};

static int __init returns_init(void)
{
	kisolate_start(&returns);
	return 0;
}
early_initcall(returns_init);
