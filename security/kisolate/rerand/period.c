// SPDX-License-Identifier: GPL-2.0
/* The time between moves, and the mover's files in securityfs. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <linux/security.h>
#include <linux/seq_file.h>

#include "core/features.h"
#include "core/fs.h"
#include "core/params.h"
#include "mover.h"

/* UINT_MAX until the file is written. */
static unsigned int chosen_period = UINT_MAX;

unsigned int kisolate_period(void)
{
	const unsigned int period = READ_ONCE(chosen_period);

	return period == UINT_MAX ? kisolate_params.period_ms : period;
}

static int period_show(struct seq_file *seq, void *unused)
{
	seq_printf(seq, "%u\n", kisolate_period());
	return 0;
}

static int period_set(const char *word)
{
	static DEFINE_MUTEX(lock);
	const int period = kisolate_parse_period(word);

	if (period < 0)
		return period;

	guard(mutex)(&lock);
	/* Less one, a pause is the longest period. */
	if (period - 1U > kisolate_period() - 1 && security_locked_down(LOCKDOWN_MODULE_PARAMETERS))
		return -EPERM;

	WRITE_ONCE(chosen_period, period);
	kisolate_ask_mover(KISOLATE_REQUEST_PLAN);
	return 0;
}

static const struct kisolate_setting period_setting = { .show = period_show, .set = period_set };

static int __init create_files(void)
{
	int err;

	if (!kisolate_mechanisms[KISOLATE_FEATURE_RERAND])
		return 0;

	err = kisolate_fs_add_setting("period_ms", &period_setting) ?:
	      kisolate_fs_add_file(kisolate_fs_root, "mover", kisolate_mover_show);
	if (err)
		pr_err("cannot create the mover's files: %pe\n", ERR_PTR(err));
	return err;
}
fs_initcall_sync(create_files);
