// SPDX-License-Identifier: GPL-2.0
/*
 * Places modules' text at random in one half of the vmalloc space. That half is
 * reserved as one area, since vmalloc never frees a page table.
 */

#include <kisolate/pic.h>
#include <linux/kmemleak.h>
#include <linux/random.h>
#include <linux/set_memory.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/xarray.h>

#include <asm/pgalloc.h>
#include <asm/tlbflush.h>

#include "region.h"

/* What a 32-bit distance from far text reaches is all in the region. */
#define MARGIN		SZ_2G

/* With half of the zones taken, these all fail once in 2^64 loads. */
#define MAX_ATTEMPTS	64

static unsigned long region_start __ro_after_init, region_size __ro_after_init;

/* The placements, by the number of their zone. */
static DEFINE_XARRAY(zones);

/* Guards the zones and the region's page tables. */
static DEFINE_MUTEX(region_lock);

bool __init kisolate_region_init(void)
{
	const unsigned long space = VMALLOC_END + 1 - VMALLOC_START;
	/* No table below the top level's is shared with other areas, nor the guard page's. */
	const unsigned long start = ALIGN(VMALLOC_START + space / 4, P4D_SIZE);
	const unsigned long size = ALIGN(space / 2 + 2UL * MARGIN, P4D_SIZE);

	if (!__get_vm_area_caller(size, 0, start, start + size + PAGE_SIZE, kisolate_far_alloc))
		return false;

	region_start = start + MARGIN;
	region_size = size - 2UL * MARGIN;
	return true;
}

unsigned int kisolate_region_bits(void)
{
	return ilog2(region_size >> PAGE_SHIFT);
}

notrace bool kisolate_is_far(const void *address)
{
	return (unsigned long)address - region_start < region_size;
}

static unsigned long zone_of(const void *address)
{
	return ((unsigned long)address - region_start) / KISOLATE_ZONE_SIZE;
}

struct kisolate_placement *kisolate_placement_at(const void *address)
{
	return kisolate_is_far(address) ? xa_load(&zones, zone_of(address)) : NULL;
}

/* The text comes first, and the init text last, with a hole after each part. */
static unsigned long offset_of(const struct module *mod, enum mod_mem_type type)
{
	static const enum mod_mem_type order[] = {
		MOD_TEXT, MOD_FAR_RODATA, MOD_FAR_DATA, MOD_INIT_TEXT
	};
	unsigned long offset = 0;

	for (int i = 0; i < ARRAY_SIZE(order) && order[i] != type; i++)
		offset += PAGE_ALIGN((unsigned long)mod->mem[order[i]].size) + PAGE_SIZE;
	return offset;
}

static void *claim_zone(unsigned long size)
{
	struct kisolate_placement *placement = kzalloc(sizeof(*placement), GFP_KERNEL);
	int err = placement ? -EBUSY : -ENOMEM;

	for (int attempt = 0; attempt < MAX_ATTEMPTS && err == -EBUSY; attempt++) {
		const unsigned long zone = get_random_u32_below(region_size / KISOLATE_ZONE_SIZE);
		const unsigned long page =
			get_random_u32_below((KISOLATE_ZONE_SIZE - size) / PAGE_SIZE);

		err = xa_insert(&zones, zone, placement, GFP_KERNEL);
		if (!err)
			return (void *)region_start + zone * KISOLATE_ZONE_SIZE + page * PAGE_SIZE;
	}
	kfree(placement);
	return NULL;
}

static bool is_empty(const pud_t *table)
{
	for (int i = 0; i < PTRS_PER_PUD; i++) {
		if (!pud_none(table[i]))
			return false;
	}
	return true;
}

static void free_lower_tables(pmd_t *table)
{
	for (int i = 0; i < PTRS_PER_PMD; i++) {
		if (pmd_none(table[i]))
			continue;
		paravirt_release_pte(pmd_pfn(table[i]));
		pte_free_kernel(&init_mm, (pte_t *)pmd_page_vaddr(table[i]));
	}
	paravirt_release_pmd(PHYS_PFN(__pa(table)));
	pmd_free(&init_mm, table);
}

/* Every process has a copy of the top level, so the tables that it points to stay. */
static void free_page_tables(unsigned long address)
{
	p4d_t *p4d = p4d_offset(pgd_offset_k(address), address);
	pud_t *upper = NULL;
	pmd_t *middle = NULL;

	if (p4d_none(*p4d))
		return;

	/* This lock keeps ptdump out, and the grace period /proc/kcore. */
	mmap_read_lock(&init_mm);
	if (!pud_none(*pud_offset(p4d, address))) {
		middle = pud_pgtable(*pud_offset(p4d, address));
		pud_clear(pud_offset(p4d, address));
	}
	if (pgtable_l5_enabled() && is_empty(p4d_pgtable(*p4d))) {
		upper = p4d_pgtable(*p4d);
		p4d_clear(p4d);
	}
	mmap_read_unlock(&init_mm);

	flush_tlb_all();
	synchronize_rcu_expedited();

	if (middle)
		free_lower_tables(middle);
	if (upper) {
		paravirt_release_pud(PHYS_PFN(__pa(upper)));
		pud_free(&init_mm, upper);
	}
}

static unsigned long count_tables(unsigned long address)
{
	p4d_t *p4d = p4d_offset(pgd_offset_k(address), address);
	unsigned long count = pgtable_l5_enabled();

	if (p4d_none(*p4d))
		return 0;

	for (const pud_t *pud = p4d_pgtable(*p4d); pud < p4d_pgtable(*p4d) + PTRS_PER_PUD; pud++) {
		if (pud_none(*pud))
			continue;
		count++;
		for (int i = 0; i < PTRS_PER_PMD; i++)
			count += !pmd_none(pud_pgtable(*pud)[i]);
	}
	return count;
}

/* From the tables themselves, so that a leak shows. */
unsigned long kisolate_region_tables(void)
{
	unsigned long count = 0;

	guard(mutex)(&region_lock);
	for (unsigned long offset = 0; offset < region_size; offset += P4D_SIZE)
		count += count_tables(region_start + offset);
	return count;
}

static int map_page(pte_t *pte, unsigned long address, void *unused)
{
	struct page *page = alloc_page(GFP_KERNEL);

	if (!page)
		return -ENOMEM;

	set_pte_at(&init_mm, address, pte, mk_pte(page, PAGE_KERNEL));
	return 0;
}

/* As in vfree(), no page is writable through the direct map while a TLB may still run it. */
static void unmap_part(void *start)
{
	struct page *page, *next;
	LIST_HEAD(pages);
	void *end;

	for (end = start; (page = vmalloc_to_page(end)); end += PAGE_SIZE) {
		set_direct_map_invalid_noflush(page);
		list_add(&page->lru, &pages);
	}
	if (end == start)
		return;

	vunmap_range((unsigned long)start, (unsigned long)end);
	flush_tlb_all();

	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		set_direct_map_default_noflush(page);
		__free_page(page);
	}
}

static void free_part(void *start)
{
	struct kisolate_placement *placement = kisolate_placement_at(start);

	unmap_part(start);
	if (--placement->parts)
		return;

	free_page_tables((unsigned long)start);
	xa_erase(&zones, zone_of(start));
	kvfree(placement->pending);
	kfree(placement);
}

void *kisolate_far_alloc(const struct module *mod, enum mod_mem_type type)
{
	const unsigned int size = mod->mem[type].size;
	void *start;

	guard(mutex)(&region_lock);
	if (type == MOD_TEXT)
		start = claim_zone(offset_of(mod, MOD_INVALID));
	else
		start = mod->mem[MOD_TEXT].base + offset_of(mod, type);
	if (!start)
		return NULL;

	kisolate_placement_at(start)->parts++;
	if (apply_to_page_range(&init_mm, (unsigned long)start, size, map_page, NULL)) {
		free_part(start);
		return NULL;
	}
	kmemleak_alloc(start, size, 1, GFP_KERNEL);
	return start;
}

bool kisolate_far_free(void *start)
{
	if (!kisolate_is_far(start))
		return false;

	kmemleak_free(start);
	guard(mutex)(&region_lock);
	free_part(start);
	return true;
}
