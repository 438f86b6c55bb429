/* SPDX-License-Identifier: GPL-2.0 */
/* Pages that can be given a new random address cheaply, since their page tables go along. */
#ifndef _KISOLATE_RERAND_WINDOW_H
#define _KISOLATE_RERAND_WINDOW_H

#include <kisolate/moved.h>
#include <linux/bitmap.h>
#include <linux/pgtable.h>
#include <linux/rcupdate.h>

/**
 * struct kisolate_area - A part of the vmalloc space. Changes need kisolate_moves_lock.
 * @start: its first slot
 * @nr_slots: at most KISOLATE_SLOTS
 * @alignment: of its windows, in pages
 * @windows: the one in each slot, or NULL
 * @stale: the slots that were left since the last shootdown
 */
struct kisolate_area {
	unsigned long start;
	unsigned int nr_slots;
	unsigned int alignment;
	struct kisolate_window *windows[KISOLATE_SLOTS];
	DECLARE_BITMAP(stale, KISOLATE_SLOTS);
};

/**
 * struct kisolate_window - A run of pages.
 * @area: where it is opened
 * @address: of its first page, or 0 while it is closed
 * @nr_pages: its length
 * @nr_tables: the length of @tables
 * @first: the index of its first page in those
 * @tables: its page tables, which lie side by side
 * @middle: the table above those
 * @upper: with 5-level paging, the one above that
 * @rcu: for freeing
 */
struct kisolate_window {
	struct kisolate_area *area;
	unsigned long address;
	unsigned int nr_pages;
	unsigned int nr_tables;
	unsigned int first;
	pte_t **tables;
	pmd_t *middle;
	pud_t *upper;
	struct rcu_head rcu;
};

/* Reserves an eighth of the vmalloc space from @thirty_seconds of it on. Returns its size, or 0. */
unsigned long kisolate_area_init(struct kisolate_area *area, unsigned int thirty_seconds,
				 unsigned int alignment);

/* After a shootdown, the slots that were left can be used again. */
void kisolate_area_flushed(struct kisolate_area *area);

static __always_inline unsigned long kisolate_slot_of(const struct kisolate_area *area,
						      unsigned long address)
{
	return (address - area->start) >> kisolate_areas.slot_bits;
}

/* Returns the window in the slot of any @address, or NULL. Windows are freed by RCU. */
static __always_inline struct kisolate_window *kisolate_window_at(const struct kisolate_area *area,
								  unsigned long address)
{
	const unsigned long slot = kisolate_slot_of(area, address);

	return slot < area->nr_slots ? READ_ONCE(area->windows[slot]) : NULL;
}

/* @window is zeroed. After a failure too, it needs kisolate_window_destroy(). */
bool kisolate_window_init(struct kisolate_window *window, struct kisolate_area *area,
			  unsigned int nr_pages, gfp_t flags);
void kisolate_window_destroy(struct kisolate_window *window);

/* Maps @pages, among which may be holes, somewhere new. Returns false if the area is full. */
bool kisolate_window_open(struct kisolate_window *window, const pte_t *pages);

/* TLBs may hold the address until the next shootdown. */
void kisolate_window_close(struct kisolate_window *window);

/* After that shootdown: calls @release once nothing can be walking the window's tables. */
void kisolate_window_retire(struct kisolate_window *window, rcu_callback_t release);

#endif /* _KISOLATE_RERAND_WINDOW_H */
