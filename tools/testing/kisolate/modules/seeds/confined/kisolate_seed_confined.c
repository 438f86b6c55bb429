// SPDX-License-Identifier: GPL-2.0
/* A module with gates, for tests to damage. None of this code ever runs. */

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static void *object;

static void renew(struct work_struct *work)
{
	kfree(object);
	object = kmalloc(32, GFP_KERNEL);
}

static __used DECLARE_WORK(work, renew);

MODULE_DESCRIPTION("Confined kisolate test module for damaging");
MODULE_LICENSE("GPL");
