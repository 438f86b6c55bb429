// SPDX-License-Identifier: GPL-2.0
/* Owns the scratch memory that kisolate_edu tries to map. */
#include <linux/module.h>
#include <linux/slab.h>
#ifdef CONFIG_KISOLATE_SLAB
#include <kisolate/pd.h>
#endif

#include "bystander.h"

void *bystander_object;
EXPORT_SYMBOL_GPL(bystander_object);
void *bystander_secret;
EXPORT_SYMBOL_GPL(bystander_secret);

static int __init bystander_init(void)
{
	void *object __free(kfree) = kzalloc(BYSTANDER_SIZE, GFP_KERNEL);

	if (!object)
		return -ENOMEM;
#ifdef CONFIG_KISOLATE_SLAB
	bystander_secret = kisolate_pd_alloc_secret(BYSTANDER_SIZE, GFP_KERNEL);
	if (!bystander_secret)
		return -ENOMEM;
#endif
	bystander_object = no_free_ptr(object);
	return 0;
}
module_init(bystander_init);

static void __exit bystander_exit(void)
{
#ifdef CONFIG_KISOLATE_SLAB
	kisolate_pd_free(bystander_secret);
#endif
	kfree(bystander_object);
}
module_exit(bystander_exit);

MODULE_DESCRIPTION("Another domain's memory, for the kisolate DMA tests");
MODULE_LICENSE("GPL");
