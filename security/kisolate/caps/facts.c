// SPDX-License-Identifier: GPL-2.0
/* What contracts need to know, and the kernel does not tell modules. */

#include <linux/device.h>
#include <linux/export.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include <asm/sections.h>

#include "../../../mm/slab.h"
#include "facts.h"
#include "frame.h"

size_t kisolate_size_of(const void *object)
{
	size_t size = 0;

	/* ksize() would warn of the few pages that a labelled slab can fall back on. */
	if (!is_vmalloc_addr(object))
		return virt_to_slab(object) ? ksize(object) : folio_size(virt_to_folio(object));

	/* Up to the guard page. find_vm_area() cannot be called in an interrupt. */
	while (vmalloc_to_page(object + size))
		size += PAGE_SIZE;
	return size;
}
EXPORT_SYMBOL(kisolate_size_of);

struct kmem_cache *kisolate_cache_of(const void *address, size_t *offset)
{
	struct slab *slab = virt_addr_valid(address) ? virt_to_slab(address) : NULL;

	if (!slab)
		return NULL;
	if (offset)
		*offset = address - (kfence_object_start(address) ?:
				     nearest_obj(slab->slab_cache, slab, (void *)address));
	return slab->slab_cache;
}
EXPORT_SYMBOL(kisolate_cache_of);

const char *kisolate_cache_name(const struct kmem_cache *cache)
{
	return cache->name;
}

bool kisolate_is_module(const struct module *mod)
{
	guard(preempt)();
	return __module_address((unsigned long)mod) == mod;
}
EXPORT_SYMBOL(kisolate_is_module);

int kisolate_on_unbind(struct device *dev, void (*action)(void *dev))
{
	return devm_add_action(dev, action, dev);
}
EXPORT_SYMBOL(kisolate_on_unbind);

bool kisolate_callbacks_are_sound(const void *object, size_t size)
{
	for (const void *const *word = object; (void *)(word + 1) <= object + size; word++) {
		if (kernel_text_address((unsigned long)*word) &&
		    !kisolate_may_call(kisolate_current_principal(), *word))
			return false;
	}
	return true;
}
EXPORT_SYMBOL(kisolate_callbacks_are_sound);

bool kisolate_is_empty_table(const void *table, size_t size)
{
	return is_kernel_rodata((unsigned long)table) && mem_is_zero(table, size);
}
EXPORT_SYMBOL(kisolate_is_empty_table);
