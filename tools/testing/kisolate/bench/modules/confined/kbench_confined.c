// SPDX-License-Identifier: GPL-2.0
/* A confined module that works as it loads, as its parameters say, and then lets kbench call it. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include <asm/msr.h>

#ifdef CONFIG_KISOLATE
#include <kisolate/caps.h>
#else
#define kisolate_principal_create(...) 0
#define kisolate_principal_switch(...)
#define kisolate_principal_global(...)
#define kisolate_principal_restore()
#endif

#include "../crossing.h"

#define ROUNDS 200

static unsigned int principals, objects, size = 256, cost;
module_param(principals, uint, 0);
MODULE_PARM_DESC(principals, "Make this many principals, and count a round of work by one");
module_param(objects, uint, 0);
MODULE_PARM_DESC(objects, "Keep this many objects");
module_param(size, uint, 0);
MODULE_PARM_DESC(size, "The size of each object, and of each principal's state");
module_param(cost, uint, 0444);
MODULE_PARM_DESC(cost, "The result: instructions for one round");

static void **kept;
static unsigned int nr_kept;

static int keep(unsigned int count, bool as_principals)
{
	kept = vzalloc(array_size(count + 1, sizeof(*kept)));
	for (; kept && nr_kept < count; nr_kept++) {
		kept[nr_kept] = kzalloc(size, GFP_KERNEL);
		if (!kept[nr_kept])
			break;
		if (as_principals && kisolate_principal_create(kept[nr_kept], size))
			break;
	}
	return kept && nr_kept == count ? 0 : -ENOMEM;
}

static void work_as(long *state)
{
	long *object;

	kisolate_principal_switch(state);
	WRITE_ONCE(state[4], 1);
	object = kmalloc(64, GFP_KERNEL);
	if (object)
		WRITE_ONCE(object[4], 1);
	kfree(object);
	kisolate_principal_restore();
}

/* The least of a few tries, since one may hold a timer tick. */
static void count_rounds(void)
{
	u64 least = U64_MAX;

	for (int try = 0; try < 5; try++) {
		const u64 start = rdtsc();

		for (unsigned int round = 0; round < ROUNDS; round++)
			work_as(kept[round * 7919 % principals]);
		least = min(least, rdtsc() - start);
	}
	cost = least / ROUNDS;
}

static void free_kept(void)
{
	if (principals && nr_kept) {
		kisolate_principal_switch(kept[0]);
		kisolate_principal_global(kept[0]);
	}
	while (nr_kept)
		kfree(kept[--nr_kept]);
	vfree(kept);
}

static void call_out(unsigned long count)
{
	while (count--)
		kbench_nothing();
}

static const struct kbench_callee callee = { call_out };

static int __init confined_init(void)
{
	const int err = keep(principals ?: objects, principals);

	if (err) {
		free_kept();
		return err;
	}
	if (principals)
		count_rounds();
	kbench_set_callee(&callee);
	return 0;
}
module_init(confined_init);

static void __exit confined_exit(void)
{
	kbench_set_callee(NULL);
	free_kept();
}
module_exit(confined_exit);

MODULE_DESCRIPTION("Principals and objects for the kisolate benchmarks");
MODULE_LICENSE("GPL");
