// SPDX-License-Identifier: GPL-2.0
/* The keys in the kernel's page tables. A page that has one is mapped on its own. */

#include <linux/mm.h>
#include <linux/set_memory.h>

#include <asm/tlbflush.h>

#include "pks.h"

/* The kernel's own mask is empty unless user space has keys too. */
#define KEY_BITS ((pteval_t)(KISOLATE_NR_KEYS - 1) << _PAGE_BIT_PKEY_BIT0)

static pte_t *small_pte(const void *address)
{
	unsigned int level;
	pte_t *pte = lookup_address((unsigned long)address, &level);

	return level == PG_LEVEL_4K ? pte : NULL;
}

unsigned int kisolate_key_at(const void *address)
{
	pte_t *pte = small_pte(address);

	return pte ? (READ_ONCE(pte->pte) & KEY_BITS) >> _PAGE_BIT_PKEY_BIT0 : KISOLATE_KEY_NONE;
}

/* Returns false if the page is part of a larger mapping. */
static bool set_key(void *address, unsigned int key)
{
	pte_t *pte = small_pte(address);
	pteval_t old;

	if (!pte)
		return key == KISOLATE_KEY_NONE;

	/* The CPU may be setting the accessed and dirty bits. */
	old = READ_ONCE(pte->pte);
	while (!try_cmpxchg(&pte->pte, &old,
			    (old & ~KEY_BITS) | (pteval_t)key << _PAGE_BIT_PKEY_BIT0))
		;
	return true;
}

int kisolate_key_pages(void *start, unsigned int count, unsigned int key)
{
	void *end = start + count * PAGE_SIZE;
	int err = 0;

	for (void *page = start; !err && page < end; page += PAGE_SIZE) {
		if (!set_key(page, key) &&
		    (set_memory_4k((unsigned long)page, 1) || !set_key(page, key)))
			err = -ENOMEM;
	}
	flush_tlb_kernel_range((unsigned long)start, (unsigned long)end);
	return err;
}

bool kisolate_key_fresh_pages(void *start, unsigned int count, unsigned int key, bool may_wait)
{
	if (!kisolate_has_keys() || key == KISOLATE_KEY_NONE)
		return true;
	if (may_wait)
		return !kisolate_key_pages(start, count, key);

	/* This much needs no wait, and leaves only what other CPUs have cached. */
	guard(preempt)();
	for (void *page = start; page < start + count * PAGE_SIZE; page += PAGE_SIZE) {
		if (set_key(page, key))
			flush_tlb_one_kernel((unsigned long)page);
	}
	return false;
}

/* A CPU that has the old key cached faults, and then finds that it may go on. */
void kisolate_unkey_page(void *address)
{
	if (kisolate_has_keys())
		set_key(address, KISOLATE_KEY_NONE);
}

bool kisolate_lacks_key(void *address, unsigned int key)
{
	return kisolate_has_keys() && kisolate_key_at(address) != key;
}
