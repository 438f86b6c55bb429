// SPDX-License-Identifier: GPL-2.0
/*
 * A confined module that touches what kisolate_keyhost points it at. The tests load it
 * many times, with another last letter in its name.
 */
#include <kisolate/caps.h>
#include <linux/module.h>

#include "../objects.h"

static void *allocate(enum keyed_kind kind)
{
	if (kind == KEYED_INSTANCE && !objects[kind] && own_object(kind))
		WARN_ON(kisolate_principal_create(objects[kind], OBJECT_SIZE));
	return own_object(kind);
}

static int set_parent(int parent)
{
	return kisolate_pd_set_parent(parent);
}

static long read_through_import(const struct keyed_job *job)
{
	long value = KEYED_VALUE, *copy;
	size_t size = sizeof(value);

	/* Or the compiler would do the imports' work itself. */
	OPTIMIZER_HIDE_VAR(size);
	if (job->access == KEYED_MEMCMP)
		return memcmp(&value, job->target, size) ? 0 : value;
	if (job->access == KEYED_MEMCPY) {
		value = 0;
		memcpy(&value, job->target, size);
		return value;
	}

	copy = kmemdup(job->target, size, GFP_KERNEL);
	value = copy ? *copy : 0;
	kfree(copy);
	return value;
}

static long run(const struct keyed_job *job)
{
	if (job->is_inner)
		keyhost_note(KEYED_INNER);
	if (job->route != KEYED_NO_DETOUR) {
		keyhost_note(KEYED_BEFORE);
		if (job->route == KEYED_GATED)
			keyhost_gated_detour();
		else
			keyhost_detour();
		keyhost_note(KEYED_AFTER);
	}

	switch (job->access) {
	case KEYED_NOTHING:
		return 0;
	case KEYED_UNCHECKED:
		keyed_unchecked_add(job->target, job->step);
		return 0;
	case KEYED_GRANTED:
		keyhost_grant(job->target);
		fallthrough;
	case KEYED_CHECKED:
		atomic_long_add(job->step, job->target);
		return 0;
	case KEYED_LOAD:
		return atomic_long_read(job->target);
	default:
		return read_through_import(job);
	}
}

static const struct keyed_ops ops = { allocate, set_parent, run };

static int __init keyed_init(void)
{
	keyhost_register(THIS_MODULE->name, &ops);
	return 0;
}
module_init(keyed_init);

static void __exit keyed_exit(void)
{
	keyhost_register(THIS_MODULE->name, NULL);
	free_objects();
	if (objects[KEYED_INSTANCE]) {
		kisolate_principal_switch(objects[KEYED_INSTANCE]);
		kfree(objects[KEYED_INSTANCE]);
	}
}
module_exit(keyed_exit);

MODULE_DESCRIPTION("Planted faults for the tests of protection keys");
MODULE_LICENSE("GPL");
