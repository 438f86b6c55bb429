// SPDX-License-Identifier: GPL-2.0
/* One period's work, for all modules and stacks. */

#include <linux/seq_file.h>
#include <linux/smp.h>

#include <asm/tlbflush.h>

#include "core/domain.h"
#include "movement.h"
#include "mover.h"
#include "pool.h"

/* Going through all tasks is dear, so after this many failures it is tried only now and then. */
#define EAGER_PARKINGS	4
#define PARKING_ROUNDS	16

/* A call that has held a mapping for longer than this does not keep the mover awake. */
#define PATIENCE_MS	1000

/* Guards both areas, these lists, and each movement. No gate takes it. */
DEFINE_MUTEX(kisolate_moves_lock);

static LIST_HEAD(movements);

/* Those whose module is gone. */
static LIST_HEAD(orphans);

static unsigned long rounds, shootdowns;

static void forget_addresses(void *moves)
{
	__flush_tlb_all();
	if (moves)
		kisolate_evict_stacks();
}

static void shoot_down(bool moves)
{
	struct kisolate_movement *orphan, *next;

	on_each_cpu(forget_addresses, (void *)(unsigned long)moves, true);
	shootdowns++;
	kisolate_area_flushed(&kisolate_code_area);
	kisolate_stacks_flushed();

	list_for_each_entry_safe(orphan, next, &orphans, node) {
		if (!kisolate_is_drained(orphan))
			continue;
		list_del(&orphan->node);
		kisolate_movement_free(orphan);
	}
}

static bool wants_parking(const struct kisolate_movement *movement)
{
	const struct kisolate_mapping *newest;

	if (list_empty(&movement->old) || movement->holds_labels)
		return false;

	newest = list_last_entry(&movement->old, struct kisolate_mapping, node);
	return newest->reprieves < EAGER_PARKINGS || !(rounds % PARKING_ROUNDS);
}

/* Returns whether one of them was replaced lately. */
static bool reprieve_old_mappings(struct kisolate_movement *movement)
{
	struct kisolate_mapping *mapping;
	bool is_recent = false;

	list_for_each_entry(mapping, &movement->old, node) {
		mapping->reprieves += mapping->reprieves < UINT_MAX;
		is_recent = ktime_ms_delta(ktime_get(), mapping->replaced) < PATIENCE_MS;
	}
	return is_recent;
}

bool kisolate_round(bool moves)
{
	struct kisolate_movement *movement;
	bool parks = false, is_awaited = false;

	guard(mutex)(&kisolate_moves_lock);
	rounds++;
	kisolate_forget_woken();

	list_for_each_entry(movement, &movements, node) {
		kisolate_close_unused(movement);
		parks |= wants_parking(movement);
	}
	if (parks)
		kisolate_park_sleepers();

	list_for_each_entry(movement, &movements, node) {
		if (parks)
			kisolate_close_unused(movement);
		is_awaited |= reprieve_old_mappings(movement);
		if (!moves)
			continue;
		if (kisolate_move(movement))
			WRITE_ONCE(movement->domain->moves, movement->domain->moves + 1);
		else
			movement->skipped++;
	}

	if (moves)
		kisolate_move_stacks();
	shoot_down(moves);
	return is_awaited;
}

void kisolate_add_movement(struct kisolate_movement *movement)
{
	scoped_guard(mutex, &kisolate_moves_lock) {
		list_add_tail(&movement->node, &movements);
		kisolate_refill_stacks();
	}
	kisolate_ask_mover(KISOLATE_REQUEST_PLAN);
}

void kisolate_remove_movement(struct kisolate_movement *movement)
{
	guard(mutex)(&kisolate_moves_lock);
	movement->domain = NULL;
	list_move(&movement->node, &orphans);
	kisolate_close_all(movement);
	shoot_down(false);
}

bool kisolate_has_movements(void)
{
	guard(mutex)(&kisolate_moves_lock);
	return !list_empty(&movements) || !list_empty(&orphans);
}

int kisolate_mover_show(struct seq_file *seq, void *unused)
{
	guard(mutex)(&kisolate_moves_lock);
	seq_printf(seq, "modules %zu\n", list_count_nodes(&movements));
	seq_printf(seq, "orphans %zu\n", list_count_nodes(&orphans));
	seq_printf(seq, "rounds %lu\n", rounds);
	seq_printf(seq, "shootdowns %lu\n", shootdowns);
	kisolate_stacks_show(seq);
	return 0;
}
