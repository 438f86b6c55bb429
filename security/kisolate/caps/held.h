/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Structures in a module's memory that the core writes through. While the core holds
 * one, its owner has a REF for it in place of WRITE. These act for the current principal.
 */
#ifndef _KISOLATE_CAPS_HELD_H
#define _KISOLATE_CAPS_HELD_H

#include <linux/timer.h>
#include <linux/workqueue.h>

#include "store.h"

/**
 * kisolate_hold() - Turn WRITE for a structure into a REF, unless that has been done.
 * @type: its type
 * @object: the structure
 * @size: its size
 * @is_sound: says whether the core can use it as it is, once nobody can change it
 *
 * Anything else is reported.
 */
void kisolate_hold(enum kisolate_ref type, void *object, size_t size,
		   bool (*is_sound)(const void *object));

/**
 * kisolate_release() - Undo kisolate_hold(), if the module has the REF.
 * @type: its type
 * @object: the structure
 * @size: its size
 */
void kisolate_release(enum kisolate_ref type, void *object, size_t size);

/**
 * kisolate_check_none_held() - Report memory that is to be freed while the core holds a part.
 * @start: the first byte
 * @size: how many
 */
void kisolate_check_none_held(const void *start, size_t size);

/*
 * Work items and timers are held from the call that starts them until they are idle.
 * Their callback can race with that call, so these make it themselves.
 */
bool kisolate_queue_work(int cpu, struct workqueue_struct *queue, struct work_struct *work);
bool kisolate_queue_delayed_work(int cpu, struct workqueue_struct *queue,
				 struct delayed_work *work, unsigned long delay);
bool kisolate_flush_work(struct work_struct *work);
bool kisolate_cancel_work_sync(struct work_struct *work);
bool kisolate_cancel_delayed_work_sync(struct delayed_work *work);
int kisolate_mod_timer(struct timer_list *timer, unsigned long expires);
int kisolate_timer_delete_sync(struct timer_list *timer);

/* These let go of what is about to run, and return its owner, or NULL. */
struct kisolate_principal *kisolate_work_starts(struct work_struct *work);
struct kisolate_principal *kisolate_timer_starts(struct timer_list *timer);

#endif /* _KISOLATE_CAPS_HELD_H */
