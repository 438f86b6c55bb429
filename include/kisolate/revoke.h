/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks for the allocators: memory that is freed is no longer anyone's. */
#ifndef _KISOLATE_REVOKE_H
#define _KISOLATE_REVOKE_H

#ifdef CONFIG_KISOLATE_CAPS

#include <kisolate/guards.h>
#include <linux/jump_label.h>
#include <linux/mm.h>

/* From the first confined module on. */
DECLARE_STATIC_KEY_FALSE(kisolate_caps_in_use);

/**
 * kisolate_forget() - Revoke every capability for a range, from every principal.
 * @start: the first byte
 * @size: how many
 *
 * Context: Any.
 */
void kisolate_forget(const void *start, size_t size);

/* Every free in the kernel comes here, and most pages have no shadow. */
static __always_inline bool kisolate_may_be_shadowed(const void *address)
{
	unsigned long bucket;
	bool is_shadowed;

	asm volatile(__KISOLATE_BUCKET("%k2", "%k0") "cmpq $0, kisolate_shadow(, %0, 8)"
		     : "=r"(bucket), "=@ccne"(is_shadowed) : "r"(address));
	return unlikely(is_shadowed);
}

static __always_inline bool kisolate_spans_pages(const void *start, size_t size)
{
	return unlikely(offset_in_page(start) + size > PAGE_SIZE);
}

/**
 * kisolate_memory_freed() - Note that an object or a mapping is about to go.
 * @start: its first byte
 * @size: its size
 */
static __always_inline void kisolate_memory_freed(const void *start, size_t size)
{
	if (static_branch_unlikely(&kisolate_caps_in_use) &&
	    (kisolate_may_be_shadowed(start) || kisolate_spans_pages(start, size)))
		kisolate_forget(start, size);
}

/**
 * kisolate_pages_freed() - Note that pages are about to go.
 * @page: the first
 * @order: how many, as a power of two
 */
static __always_inline void kisolate_pages_freed(struct page *page, unsigned int order)
{
	if (!static_branch_unlikely(&kisolate_caps_in_use))
		return;

	if (order || kisolate_may_be_shadowed(page_address(page)))
		kisolate_forget(page_address(page), PAGE_SIZE << order);
	if (kisolate_may_be_shadowed(page) ||
	    ((order || PAGE_SIZE % sizeof(*page)) &&
	     kisolate_spans_pages(page, sizeof(*page) << order)))
		kisolate_forget(page, sizeof(*page) << order);
}

#else

#define kisolate_memory_freed(...)
#define kisolate_pages_freed(...)

#endif /* CONFIG_KISOLATE_CAPS */

#endif /* _KISOLATE_REVOKE_H */
