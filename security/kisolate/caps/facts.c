// SPDX-License-Identifier: GPL-2.0
/* What contracts need to know, and the kernel does not tell modules. */

#include <linux/export.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "facts.h"
#include "frame.h"

size_t kisolate_size_of(const void *object)
{
	const struct vm_struct *area;

	if (!is_vmalloc_addr(object))
		return ksize(object);

	area = find_vm_area(object);
	return area && area->addr == object ? get_vm_area_size(area) : 0;
}
EXPORT_SYMBOL(kisolate_size_of);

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
