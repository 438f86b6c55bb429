// SPDX-License-Identifier: GPL-2.0
/* Which protections are in force, and why the others are not. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/cache.h>
#include <linux/init.h>
#include <linux/printk.h>
#include <linux/seq_file.h>

#include "features.h"
#include "params.h"

const char *const kisolate_feature_names[KISOLATE_NR_FEATURES] = {
	[KISOLATE_FEATURE_RET2USR]		= "ret2usr",
	[KISOLATE_FEATURE_CFI]			= "cfi",
	[KISOLATE_FEATURE_CFI_RETURNS]		= "cfi-returns",
	[KISOLATE_FEATURE_SLAB]			= "slab",
	[KISOLATE_FEATURE_CAPS]			= "caps",
	[KISOLATE_FEATURE_PIC]			= "pic",
	[KISOLATE_FEATURE_RERAND]		= "rerand",
	[KISOLATE_FEATURE_RERAND_STACK]		= "rerand-stack",
	[KISOLATE_FEATURE_RERAND_RETADDR]	= "rerand-retaddr",
	[KISOLATE_FEATURE_PKS]			= "pks",
};

const struct kisolate_mechanism *kisolate_mechanisms[KISOLATE_NR_FEATURES] __ro_after_init;

static const char *off_reasons[KISOLATE_NR_FEATURES] __ro_after_init;

void __init kisolate_start(const struct kisolate_mechanism *mechanism)
{
	const enum kisolate_feature feature = mechanism->feature;
	const char *reason = NULL;

	if (kisolate_params.off & BIT(feature))
		reason = "kisolate.off";
	else if (mechanism->start)
		reason = mechanism->start();

	if (reason) {
		off_reasons[feature] = reason;
		pr_notice("%s off (%s)\n", kisolate_feature_names[feature], reason);
	} else {
		kisolate_mechanisms[feature] = mechanism;
		pr_info("%s on\n", kisolate_feature_names[feature]);
	}
}

bool kisolate_is_paused(enum kisolate_feature feature)
{
	const struct kisolate_mechanism *mechanism = kisolate_mechanisms[feature];

	return mechanism && mechanism->is_paused && mechanism->is_paused();
}

int kisolate_features_show(struct seq_file *seq, void *unused)
{
	for (int feature = 0; feature < KISOLATE_NR_FEATURES; feature++) {
		const char *name = kisolate_feature_names[feature];

		if (kisolate_is_paused(feature))
			seq_printf(seq, "%s off (paused)\n", name);
		else if (kisolate_mechanisms[feature])
			seq_printf(seq, "%s on\n", name);
		else
			seq_printf(seq, "%s off (%s)\n", name, off_reasons[feature] ?: "not built");
	}
	return 0;
}
