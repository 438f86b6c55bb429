// SPDX-License-Identifier: GPL-2.0
/* A confined module with planted faults, in the manner of LKDTM. kisolate_host runs them. */

#include <linux/module.h>

#include "sample.h"

static int run_case(const struct host_call *call)
{
	static const struct sample_case *const lists[] = {
		client_cases, format_cases, pool_cases, waiting_cases,
	};

	for (int i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct sample_case *one = lists[i]; one->name; one++) {
			if (by(call, one->name))
				return one->run(call->planted) ? 0 : -EDOM;
		}
	}
	return -ENOENT;
}

int sample_run(const struct host_call *call)
{
	int err = run_write(call);

	if (err == -ENOENT)
		err = run_call(call);
	if (err == -ENOENT)
		err = run_held(call);
	if (err == -ENOENT)
		err = run_principal(call);
	if (err == -ENOENT && is(call, "CASE"))
		err = run_case(call);
	if (err == -ENOENT && IS_ENABLED(CONFIG_PCI))
		err = run_device(call);
	return err;
}

static const struct host_ops ops = { sample_run };

static int __init sample_init(void)
{
	int err = start_principals();

	if (!err && IS_ENABLED(CONFIG_PCI))
		err = start_devices();
	if (!err)
		host_register(&ops);
	return err;
}
module_init(sample_init);

static void __exit sample_exit(void)
{
	host_unregister();
	if (IS_ENABLED(CONFIG_PCI))
		stop_devices();
	stop_client();
	stop_formats();
	stop_held();
	stop_writes();
	stop_principals();
}
module_exit(sample_exit);

MODULE_DESCRIPTION("Planted capability faults for the kisolate tests");
MODULE_LICENSE("GPL");
