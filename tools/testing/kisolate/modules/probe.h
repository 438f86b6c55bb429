/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The body of a small module that shows which protections it really has. It is
 * built under several names and with several Kbuild settings.
 *
 * "CALL user" and "CALL kernel" are as in kisolate_fault. Reading the control
 * file also shows the owner of an object that the module allocated.
 */
#include <linux/slab.h>

#include "command.h"
#include "owner.h"
#include "user_page.h"

static bool fail_init;
module_param(fail_init, bool, 0);
MODULE_PARM_DESC(fail_init, "Allocate, then fail with ENODEV");

static atomic_t landings;
static unsigned long last_address;
static struct kmem_cache *cache;
static void *objects[4];

static void probe_land(void)
{
	atomic_inc(&landings);
}

#ifndef PROBE_CALL_IS_EXTERNAL
static noinline void probe_call(void (*function)(void))
{
	OPTIMIZER_HIDE_VAR(function);
	function();
	barrier();	/* Not a tail call. */
}
#endif

static int call_user(void)
{
	unsigned long page = user_page_map(false);
	int err;

	if (IS_ERR_VALUE(page))
		return page;
	last_address = page;
	err = user_stub_write(page, &landings, NULL);
	if (!err)
		probe_call((void *)page);
	vm_munmap(page, PAGE_SIZE);
	return err;
}

static int run_command(const char *name, const char *args)
{
	if (strcmp(name, "CALL"))
		return -EINVAL;
	if (!strcmp(args, "user"))
		return call_user();
	if (strcmp(args, "kernel"))
		return -EINVAL;
	probe_call(probe_land);
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "landings %d\naddress %#lx\nowner %s\n",
		   atomic_read(&landings), last_address,
		   owner_name(objects[0]));
	return 0;
}

static void free_objects(void)
{
	for (int i = 0; i < ARRAY_SIZE(objects); i++)
		kfree(objects[i]);
	kmem_cache_destroy(cache);
}

/* Several kinds, so that a reload has several kinds of state to leak. */
static int allocate_objects(void)
{
	cache = kmem_cache_create(KBUILD_MODNAME, 72, 0, 0, NULL);
	if (!cache)
		return -ENOMEM;

	objects[0] = kmalloc(64, GFP_KERNEL);
	objects[1] = kmalloc(200, GFP_KERNEL_ACCOUNT);
	objects[2] = kmalloc(4 * PAGE_SIZE, GFP_KERNEL);
	objects[3] = kmem_cache_alloc(cache, GFP_KERNEL);
	for (int i = 0; i < ARRAY_SIZE(objects); i++) {
		if (!objects[i])
			return -ENOMEM;
	}
	return 0;
}

static int __init probe_init(void)
{
	int err = allocate_objects();

	if (!err)
		err = fail_init ? -ENODEV : command_file_create();
	if (err)
		free_objects();
	return err;
}
module_init(probe_init);

static void __exit probe_exit(void)
{
	command_file_remove();
	free_objects();
}
module_exit(probe_exit);

MODULE_LICENSE("GPL");
