// SPDX-License-Identifier: GPL-2.0
/* One instance reaches for another's state, or for its name. */

#include <kisolate/caps.h>
#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/timer.h>

#include "sample.h"

static struct instance {
	struct timer_list timer;
	int ticks;
	int value;
	int alias;
} *first, *second;

static void tick(struct timer_list *timer)
{
	struct instance *instance = from_timer(instance, timer, timer);

	WRITE_ONCE(instance->ticks, instance->ticks + 1);
}

static int create(struct instance **instance)
{
	*instance = kzalloc(sizeof(**instance), GFP_KERNEL);
	if (!*instance)
		return -ENOMEM;

	timer_setup(&(*instance)->timer, tick, 0);
	return kisolate_principal_create(*instance, sizeof(**instance));
}

int start_principals(void)
{
	int err = create(&first) ?: create(&second);

	if (err)
		return err;
	kisolate_principal_switch(second);
	err = kisolate_principal_alias(&second->alias);
	kisolate_principal_restore();
	return err;
}

void stop_principals(void)
{
	kisolate_principal_switch(first);
	kisolate_principal_global(first);
	timer_delete_sync(&second->timer);
	kfree(first);
	kfree(second);
	kisolate_principal_restore();
}

/* The other instance's timer interrupts this one, which does not sleep meanwhile. */
static void await_interrupt(void)
{
	const int ticks = READ_ONCE(second->ticks);

	kisolate_principal_restore();
	kisolate_principal_switch(second);
	mod_timer(&second->timer, jiffies + 2);
	kisolate_principal_restore();
	kisolate_principal_switch(first);
	while (READ_ONCE(second->ticks) == ticks)
		WRITE_ONCE(first->value, 0);
}

static int write_after_event(const struct host_call *call)
{
	if (is(call, "INSTANCE_AFTER_SLEEP"))
		msleep(20);
	else if (is(call, "INSTANCE_AFTER_MIGRATION"))
		host_migrate();
	else if (is(call, "INSTANCE_AFTER_INTERRUPT"))
		await_interrupt();
	else if (is(call, "INSTANCE_AFTER_NESTING"))
		host_call_back("INSTANCE_ALIAS");
	else if (is(call, "INSTANCE_AFTER_RESTORE") && call->planted)
		kisolate_principal_restore();

	WRITE_ONCE((call->planted ? second : first)->value, 1);
	return 0;
}

int run_principal(const struct host_call *call)
{
	const bool planted = call->planted;

	if (strncmp(call->fault, "INSTANCE_", strlen("INSTANCE_")))
		return -ENOENT;

	if (is(call, "INSTANCE_ALIAS")) {
		kisolate_principal_switch(planted ? &second->value : &second->alias);
		WRITE_ONCE(second->value, 1);
		return 0;
	}

	kisolate_principal_switch(first);
	if (is(call, "INSTANCE_SWITCH")) {
		kisolate_principal_switch(planted ? second : first);
	} else if (is(call, "INSTANCE_GLOBAL")) {
		kisolate_principal_global(planted ? second : first);
		WRITE_ONCE(second->value, 1);
	} else if (is(call, "INSTANCE_STOLEN_ALIAS")) {
		int *name = planted ? &second->value : kmalloc(sizeof(*name), GFP_KERNEL);

		kisolate_principal_alias(name);
		kfree(name);
	} else {
		return write_after_event(call);
	}
	return 0;
}
