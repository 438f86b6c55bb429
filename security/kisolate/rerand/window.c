// SPDX-License-Identifier: GPL-2.0
/*
 * A slot is one entry of the lowest table that all processes share for good. A window
 * brings the tables below that along, so moving it allocates nothing.
 */

#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "window.h"

/* What a 32-bit distance from a window reaches is all in its area. */
#define MARGIN_SLOTS	2

/* With half of the slots taken, these all fail once in 2^32 moves. */
#define MAX_ATTEMPTS	32

struct kisolate_areas kisolate_areas;
EXPORT_SYMBOL(kisolate_areas);

static_assert(offsetof(struct kisolate_areas, code_start) == KISOLATE_CODE_START);
static_assert(offsetof(struct kisolate_areas, code_size) == KISOLATE_CODE_SIZE);
static_assert(offsetof(struct kisolate_areas, slot_bits) == KISOLATE_SLOT_BITS);
static_assert(offsetof(struct kisolate_areas, shifts) == KISOLATE_SHIFTS);

unsigned long __init kisolate_area_init(struct kisolate_area *area, unsigned int thirty_seconds,
					unsigned int alignment)
{
	const unsigned long bits = pgtable_l5_enabled() ? P4D_SHIFT : PUD_SHIFT;
	const unsigned long space = VMALLOC_END + 1 - VMALLOC_START;
	const unsigned long slots = min_t(unsigned long, space / 8 >> bits, KISOLATE_SLOTS);
	const unsigned long start = ALIGN(VMALLOC_START + space / 32 * thirty_seconds, P4D_SIZE);
	const unsigned long size = (slots + 2 * MARGIN_SLOTS) << bits;

	if (!__get_vm_area_caller(size, 0, start, start + size + PAGE_SIZE, kisolate_window_open))
		return 0;

	kisolate_areas.slot_bits = bits;
	area->start = start + ((unsigned long)MARGIN_SLOTS << bits);
	area->alignment = alignment;
	area->nr_slots = slots;
	return slots << bits;
}

void kisolate_area_flushed(struct kisolate_area *area)
{
	bitmap_zero(area->stale, KISOLATE_SLOTS);
}

bool kisolate_window_init(struct kisolate_window *window, struct kisolate_area *area,
			  unsigned int nr_pages, gfp_t flags)
{
	/* So that at least half of a table's entries can be the first page. */
	const unsigned int nr_tables = DIV_ROUND_UP(nr_pages + PTRS_PER_PTE / 2, PTRS_PER_PTE);

	window->area = area;
	window->nr_pages = nr_pages;
	window->tables = kcalloc(nr_tables, sizeof(*window->tables), flags);
	if (!window->tables)
		return false;

	window->nr_tables = nr_tables;
	for (unsigned int i = 0; i < nr_tables; i++) {
		window->tables[i] = (pte_t *)get_zeroed_page(flags);
		if (!window->tables[i])
			return false;
	}
	window->middle = (pmd_t *)get_zeroed_page(flags);
	if (pgtable_l5_enabled())
		window->upper = (pud_t *)get_zeroed_page(flags);
	return window->middle && (window->upper || !pgtable_l5_enabled());
}

void kisolate_window_destroy(struct kisolate_window *window)
{
	for (unsigned int i = 0; i < window->nr_tables; i++)
		free_page((unsigned long)window->tables[i]);
	free_page((unsigned long)window->middle);
	free_page((unsigned long)window->upper);
	kfree(window->tables);
}

/* NULL for @pages clears the entries. */
static __always_inline void set_pages(const struct kisolate_window *window, const pte_t *pages)
{
	for (unsigned int done = 0, count; done < window->nr_pages; done += count) {
		const unsigned int index = window->first + done;
		pte_t *entry = window->tables[index / PTRS_PER_PTE] + index % PTRS_PER_PTE;

		count = min_t(unsigned int, window->nr_pages - done,
			      PTRS_PER_PTE - index % PTRS_PER_PTE);
		for (const pte_t *end = entry + count; entry < end; entry++)
			native_set_pte(entry, pages ? *pages++ : native_make_pte(0));
	}
}

static __always_inline unsigned long entry_for(const void *table, bool present)
{
	return present ? __pa(table) | _KERNPG_TABLE : 0;
}

static void link_tables(const struct kisolate_window *window, bool present)
{
	const unsigned long address = window->address - window->first * PAGE_SIZE;
	p4d_t *shared = p4d_offset(pgd_offset_k(address), address);
	pud_t *upper = window->upper ?: p4d_pgtable(*shared);

	for (unsigned int i = 0; i < window->nr_tables; i++)
		native_set_pmd(window->middle + pmd_index(address) + i,
			       native_make_pmd(entry_for(window->tables[i], present)));
	native_set_pud(upper + pud_index(address),
		       native_make_pud(entry_for(window->middle, present)));
	if (window->upper)
		native_set_p4d(shared, native_make_p4d(entry_for(window->upper, present)));
}

/* Takes a number below @limit off @random. */
static unsigned long draw(u64 *random, unsigned long limit)
{
	const unsigned long number = *random % limit;

	*random /= limit;
	return number;
}

bool kisolate_window_open(struct kisolate_window *window, const pte_t *pages)
{
	struct kisolate_area *area = window->area;
	const unsigned int room = window->nr_tables * PTRS_PER_PTE - window->nr_pages;

	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		u64 random = get_random_u64();
		const unsigned long slot = draw(&random, area->nr_slots);

		if (area->windows[slot] || test_bit(slot, area->stale))
			continue;

		window->first = draw(&random, room / area->alignment + 1) * area->alignment;
		window->address = area->start + (slot << kisolate_areas.slot_bits) +
				  draw(&random, window->upper ? PTRS_PER_PUD : 1) * PUD_SIZE +
				  draw(&random, PTRS_PER_PMD + 1 - window->nr_tables) * PMD_SIZE +
				  window->first * PAGE_SIZE;
		set_pages(window, pages);
		link_tables(window, true);
		WRITE_ONCE(area->windows[slot], window);
		return true;
	}
	return false;
}

void kisolate_window_close(struct kisolate_window *window)
{
	struct kisolate_area *area = window->area;
	const unsigned long slot = kisolate_slot_of(area, window->address);

	WRITE_ONCE(area->windows[slot], NULL);
	__set_bit(slot, area->stale);
	link_tables(window, false);
	set_pages(window, NULL);
	WRITE_ONCE(window->address, 0);
}

void kisolate_window_retire(struct kisolate_window *window, rcu_callback_t release)
{
	/* This lock keeps ptdump out, and the grace period /proc/kcore. */
	mmap_read_lock(&init_mm);
	mmap_read_unlock(&init_mm);
	call_rcu(&window->rcu, release);
}
