/* SPDX-License-Identifier: GPL-2.0 */
/* A moving module, and the mappings that it runs in. */
#ifndef _KISOLATE_RERAND_MOVEMENT_H
#define _KISOLATE_RERAND_MOVEMENT_H

#include <linux/ktime.h>
#include <linux/mutex.h>

#include "gate.h"
#include "window.h"

struct kisolate_domain;
struct load_info;

/* So that one module's pinned mappings cannot take all slots. */
#define KISOLATE_MAX_MAPPINGS	256

/* Every key starts with this byte, after which no address is canonical, with bit 63 set or not. */
#define KISOLATE_KEY_MARK	0x1dUL
#define KISOLATE_KEY_BITS	56

/* An allocation that sleeps could wait for a module that is waiting for a stack. */
#define KISOLATE_MOVER_GFP	(GFP_NOWAIT | __GFP_NOWARN)

/**
 * struct kisolate_mapping - One alias. A late gate may count on it, so it stays with its module.
 * @window: the module's text, tables and private data
 * @use: the calls in it
 * @movement: its module's
 * @key: a page that starts with its key, or NULL
 * @node: among the old or the spare ones
 * @opened: when it became the current one
 * @replaced: when it stopped being that
 * @reprieves: how often it was still in use when it was due
 */
struct kisolate_mapping {
	struct kisolate_window window;
	struct kisolate_use __percpu *use;
	struct kisolate_movement *movement;
	unsigned long *key;
	struct list_head node;
	ktime_t opened;
	ktime_t replaced;
	unsigned int reprieves;
};

/**
 * struct kisolate_movement - A moving module. Changes need kisolate_moves_lock.
 * @use: that of @mapping, for the gate
 * @mapping: the current one
 * @domain: the module's, or NULL once that is gone
 * @home: the start of its text
 * @home_key: the key there, or 0 if it encrypts nothing
 * @pages: what a mapping consists of
 * @nr_pages: the length of @pages
 * @key_page: the index of the key in @pages, or 0 if it has none
 * @old: the mappings that are still open, the oldest first
 * @spares: those that are closed
 * @nr_open: @old and the current one
 * @nr_gates: its entries that lead to a gate
 * @skipped: moves that could not be made
 * @parked: calls whose task sleeps, and holds no mapping
 * @holds_labels: its code has addresses of itself in registers, so it cannot be parked
 * @home_is_needed: a livepatch calls into its home
 * @node: in the list of all
 */
struct kisolate_movement {
	struct kisolate_use __percpu *use;
	struct kisolate_mapping *mapping;
	struct kisolate_domain *domain;
	unsigned long home;
	unsigned long home_key;
	pte_t *pages;
	unsigned int nr_pages;
	unsigned int key_page;
	struct list_head old;
	struct list_head spares;
	unsigned int nr_open;
	unsigned int nr_gates;
	unsigned long skipped;
	atomic_t parked;
	bool holds_labels;
	bool home_is_needed;
	struct list_head node;
};

extern struct mutex kisolate_moves_lock;
extern struct kisolate_area kisolate_code_area;

static inline struct kisolate_mapping *kisolate_mapping_at(unsigned long address)
{
	return container_of(kisolate_window_at(&kisolate_code_area, address),
			    struct kisolate_mapping, window);
}

static inline unsigned long kisolate_key_of(const struct kisolate_mapping *mapping)
{
	return mapping->key ? READ_ONCE(*mapping->key) : 0;
}

/* mapping.c */

/* Returns the module with its first mapping open, or NULL. */
struct kisolate_movement *kisolate_movement_create(struct kisolate_domain *domain, bool has_key);

/* Returns false if the move is skipped. */
bool kisolate_move(struct kisolate_movement *movement);

/* Closes the old mappings that no call is in. A shootdown has passed since the last move. */
void kisolate_close_unused(struct kisolate_movement *movement);

/* For a module that is gone, whatever calls have not ended. A shootdown has to follow. */
void kisolate_close_all(struct kisolate_movement *movement);

/* After that: whether no task can refer to it any more. */
bool kisolate_is_drained(const struct kisolate_movement *movement);
void kisolate_movement_free(struct kisolate_movement *movement);

/* entries.c */

/* Returns NULL, why the module cannot move, or an ERR_PTR() that refuses it. */
const char *kisolate_find_obstacle(const struct kisolate_domain *domain,
				   const struct load_info *info);
void kisolate_reserve_gates(const struct load_info *info);

/* Leads the entries into the module's text through the gate. */
void kisolate_make_gates(struct kisolate_movement *movement, const struct load_info *info);

/* parking.c */

/* Takes the tasks that sleep in an old mapping out of it. */
void kisolate_park_sleepers(void);

/* Frees the records of those that have woken. */
void kisolate_forget_woken(void);

#endif /* _KISOLATE_RERAND_MOVEMENT_H */
