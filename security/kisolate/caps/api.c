// SPDX-License-Identifier: GPL-2.0
/* Principals: the API for confined modules. */

#include <linux/export.h>
#include <linux/slab.h>

#include "api.h"
#include "facts.h"
#include "frame.h"
#include "refuse.h"

static struct kisolate_principal *named(const void *name)
{
	return kisolate_ref_holder(kisolate_current_principal()->shared, KISOLATE_REF_name,
				   (unsigned long)name);
}

int __kisolate_principal_create(void *name, size_t size)
{
	struct kisolate_principal *creator = kisolate_current_principal(), *instance;
	char label[sizeof(instance->label)];
	int err = 0;

	if (!size || !kisolate_has_ref(creator, KISOLATE_REF_kmalloc, (unsigned long)name) ||
	    size > kisolate_size_of(name))
		kisolate_refuse_ref(KISOLATE_REF_kmalloc, "kmalloc", name);
	else if (!kisolate_has_write(creator, name, size))
		kisolate_refuse_write(name, size);

	snprintf(label, sizeof(label), "instance %p", name);
	instance = kisolate_instance_create(creator->shared, name, label);
	if (IS_ERR(instance))
		return PTR_ERR(instance);

	if (!kisolate_give_object(instance, name, size, KISOLATE_REF_kmalloc, GFP_KERNEL) ||
	    !kisolate_give_ref(instance, KISOLATE_REF_name, (unsigned long)name)) {
		kisolate_give_object(creator, name, size, KISOLATE_REF_kmalloc, GFP_KERNEL);
		err = -ENOMEM;
	}
	kisolate_instance_follow(instance);
	return err;
}
EXPORT_SYMBOL(__kisolate_principal_create);

int __kisolate_principal_alias(const void *alias)
{
	const struct kisolate_principal *acting = kisolate_current_principal();

	if (!kisolate_has_write(acting, alias, 1))
		kisolate_refuse_write(alias, 1);
	else if (named(alias) || acting->role < KISOLATE_ROLE_INSTANCE)
		kisolate_refuse_argument(alias, "an alias is new, and for an instance");

	return kisolate_give_ref(acting, KISOLATE_REF_name, (unsigned long)alias) ? 0 : -ENOMEM;
}
EXPORT_SYMBOL(__kisolate_principal_alias);

void __kisolate_principal_switch(const void *name)
{
	struct kisolate_principal *acting = kisolate_current_principal(), *wanted = named(name);

	if (!wanted || (wanted != acting && acting->role >= KISOLATE_ROLE_INSTANCE))
		kisolate_refuse_ref(KISOLATE_REF_name, "name", name);
	if (wanted)
		kisolate_act_as(wanted);
}
EXPORT_SYMBOL(__kisolate_principal_switch);

void __kisolate_principal_global(const void *name)
{
	struct kisolate_principal *acting = kisolate_current_principal();

	if (named(name) != acting)
		kisolate_refuse_ref(KISOLATE_REF_name, "name", name);
	kisolate_act_as(&kisolate_confinement_of(acting)->global);
}
EXPORT_SYMBOL(__kisolate_principal_global);

/* A module that is not confined gets these, which have nothing to do. */

int kisolate_principal_create(void *name, size_t size)
{
	return 0;
}
EXPORT_SYMBOL(kisolate_principal_create);

int kisolate_principal_alias(const void *alias)
{
	return 0;
}
EXPORT_SYMBOL(kisolate_principal_alias);

void kisolate_principal_switch(const void *name)
{
}
EXPORT_SYMBOL(kisolate_principal_switch);

void kisolate_principal_global(const void *name)
{
}
EXPORT_SYMBOL(kisolate_principal_global);

void kisolate_principal_restore(void)
{
}
EXPORT_SYMBOL(kisolate_principal_restore);
