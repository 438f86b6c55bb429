// SPDX-License-Identifier: GPL-2.0
/*
 * Structures in a module's memory that the core writes through.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the argument is an array)
 */

#include <linux/export.h>
#include <linux/hash.h>

#include "frame.h"
#include "held.h"
#include "refuse.h"

#define HOLD_HASH_BITS 6

/* What follows the work item in a struct delayed_work. */
#define DELAY_SIZE (sizeof(struct delayed_work) - offsetof(struct delayed_work, timer))

/* A call that sleeps while the core uses @object. */
struct waiter {
	const void *object;
	struct hlist_node node;
};

static struct hold_bucket {
	/* Makes each change between WRITE and REF one step. */
	spinlock_t lock;
	struct hlist_head waiters;
} hold_buckets[BIT(HOLD_HASH_BITS)] = {
	[0 ... BIT(HOLD_HASH_BITS) - 1] = { __SPIN_LOCK_UNLOCKED(hold_buckets.lock) }
};

static struct hold_bucket *bucket_of(const void *object)
{
	return &hold_buckets[hash_ptr(object, HOLD_HASH_BITS)];
}

/* One structure that a call needs held. */
struct part {
	enum kisolate_ref type;
	void *object;
	size_t size;
	bool (*is_sound)(const void *object);
};

static bool try_hold(const struct part *part)
{
	const struct kisolate_principal *acting = kisolate_current_principal(), *owner;
	const unsigned long key = kisolate_ref_key(part->type, part->object);

	if (kisolate_has_ref(acting, part->type, key))
		return true;

	/* One in the module's data stays the shared principal's. */
	owner = kisolate_writer_of(part->object, part->size);
	if (!owner || !kisolate_has_write(acting, part->object, part->size))
		return false;
	if (owner->shared != acting->shared)
		owner = acting;

	kisolate_revoke_write(part->object, part->size);
	if (part->is_sound(part->object) && kisolate_give_ref(owner, part->type, key))
		return true;
	kisolate_give_write(owner, part->object, part->size, GFP_ATOMIC);
	return false;
}

static struct kisolate_principal *holder_of(const struct part *part)
{
	return kisolate_ref_holder(kisolate_current_principal()->shared, part->type,
				   kisolate_ref_key(part->type, part->object));
}

static void release(const struct part *part)
{
	const struct kisolate_principal *owner = holder_of(part);

	if (owner) {
		kisolate_drop_ref(owner, part->type, kisolate_ref_key(part->type, part->object));
		kisolate_give_write(owner, part->object, part->size, GFP_ATOMIC);
	}
}

static unsigned long lock(const struct part *part)
	__acquires(&bucket_of(part->object)->lock)
{
	unsigned long flags;

	spin_lock_irqsave(&bucket_of(part->object)->lock, flags);
	return flags;
}

static void unlock(const struct part *part, unsigned long flags)
	__releases(&bucket_of(part->object)->lock)
{
	spin_unlock_irqrestore(&bucket_of(part->object)->lock, flags);
}

/*
 * Holds @parts, or none that was not held before. In log mode it goes on regardless.
 * Either way it returns with the lock of the first part.
 */
static unsigned long lock_and_hold(const struct part *parts, unsigned int count)
	__acquires(&bucket_of(parts->object)->lock)
{
	unsigned long flags = lock(parts);
	const bool was_held = holder_of(parts);

	for (const struct part *part = parts; part < parts + count; part++) {
		if (try_hold(part))
			continue;
		if (!was_held)
			release(parts);
		unlock(parts, flags);

		if (kisolate_has_write(kisolate_current_principal(), part->object, part->size))
			kisolate_refuse_argument(part->object, "its links or callbacks are forged");
		else
			kisolate_refuse_write(part->object, part->size);
		flags = lock(parts);
		break;
	}
	return flags;
}

void kisolate_hold(enum kisolate_ref type, void *object, size_t size,
		   bool (*is_sound)(const void *object))
{
	const struct part part = { type, object, size, is_sound };

	unlock(&part, lock_and_hold(&part, 1));
}
EXPORT_SYMBOL(kisolate_hold);

void kisolate_release(enum kisolate_ref type, void *object, size_t size)
{
	const struct part part = { type, object, size };
	const unsigned long flags = lock(&part);

	release(&part);
	unlock(&part, flags);
}
EXPORT_SYMBOL(kisolate_release);

void kisolate_check_none_held(const void *start, size_t size)
{
	if (kisolate_is_any_held(start, size))
		kisolate_refuse_argument(start, "the core still holds a part of it");
}
EXPORT_SYMBOL(kisolate_check_none_held);

void kisolate_stop_waiting(void)
{
	struct kisolate_frame *frame = current->kisolate_frame;

	if (frame->is_waiting)
		finish_wait(frame->wait_queue, &frame->waiter);
	frame->is_waiting = false;
}
EXPORT_SYMBOL(kisolate_stop_waiting);

/* Work items and timers */

static bool is_sound_work(const void *object)
{
	const struct work_struct *work = object;

	return !(atomic_long_read(&work->data) & (WORK_STRUCT_PENDING | WORK_STRUCT_PWQ)) &&
	       list_empty_careful(&work->entry) &&
	       kisolate_may_call(kisolate_current_principal(), work->func);
}

static bool is_idle_timer(const struct timer_list *timer)
{
	return !timer_pending(timer) && !(timer->flags & TIMER_MIGRATING) &&
	       (timer->flags & TIMER_CPUMASK) < nr_cpu_ids;
}

static bool is_sound_delay(const void *object)
{
	const struct timer_list *timer = object;

	return is_idle_timer(timer) && timer->function == delayed_work_timer_fn;
}

/*
 * That function would take what lies in front of the timer for a work item. A timer with no
 * function is never started, and an error path may stop one that is still all zeroes.
 */
static bool is_sound_timer(const void *object)
{
	const struct timer_list *timer = object;

	return is_idle_timer(timer) && timer->function != delayed_work_timer_fn &&
	       (!timer->function ||
		kisolate_may_call(kisolate_current_principal(), timer->function));
}

static struct part work_part(struct work_struct *work)
{
	return (struct part){ KISOLATE_REF_work_struct, work, sizeof(*work), is_sound_work };
}

static struct part delay_part(struct work_struct *work)
{
	return (struct part){ KISOLATE_REF_work_delay, &to_delayed_work(work)->timer, DELAY_SIZE,
			      is_sound_delay };
}

static struct part timer_part(struct timer_list *timer)
{
	return (struct part){ KISOLATE_REF_timer_list, timer, sizeof(*timer), is_sound_timer };
}

/* The caller has the part's lock. */
static void release_if_idle(const struct part *part)
{
	const struct waiter *waiter;
	struct part delay;

	hlist_for_each_entry(waiter, &bucket_of(part->object)->waiters, node) {
		if (waiter->object == part->object)
			return;
	}

	if (part->type == KISOLATE_REF_timer_list) {
		if (!timer_pending(part->object))
			release(part);
	} else if (!work_pending((struct work_struct *)part->object)) {
		delay = delay_part(part->object);
		release(part);
		release(&delay);
	}
}

static void begin_wait(struct waiter *waiter, const struct part *parts, unsigned int count)
{
	const unsigned long flags = lock_and_hold(parts, count);

	waiter->object = parts->object;
	hlist_add_head(&waiter->node, &bucket_of(parts->object)->waiters);
	unlock(parts, flags);
}

static void end_wait(struct waiter *waiter, const struct part *part)
{
	const unsigned long flags = lock(part);

	hlist_del(&waiter->node);
	release_if_idle(part);
	unlock(part, flags);
}

/* Holds the array @parts, and makes @call before their callback can let go of them. */
#define START(parts, call)							\
	({									\
		const unsigned long flags = lock_and_hold(parts, ARRAY_SIZE(parts));	\
		const int result = (call);					\
										\
		unlock(parts, flags);						\
		result;								\
	})

/* Holds them for as long as @call waits for their callback. */
#define STOP(parts, call)							\
	({									\
		struct waiter waiter;						\
		int result;							\
										\
		begin_wait(&waiter, parts, ARRAY_SIZE(parts));			\
		result = (call);						\
		end_wait(&waiter, parts);					\
		result;								\
	})

bool kisolate_queue_work(int cpu, struct workqueue_struct *queue, struct work_struct *work)
{
	const struct part parts[] = { work_part(work) };

	return START(parts, queue_work_on(cpu, queue, work));
}
EXPORT_SYMBOL(kisolate_queue_work);

bool kisolate_queue_delayed_work(int cpu, struct workqueue_struct *queue,
				 struct delayed_work *work, unsigned long delay)
{
	const struct part parts[] = { work_part(&work->work), delay_part(&work->work) };

	return START(parts, queue_delayed_work_on(cpu, queue, work, delay));
}
EXPORT_SYMBOL(kisolate_queue_delayed_work);

bool kisolate_cancel_work_sync(struct work_struct *work)
{
	const struct part parts[] = { work_part(work) };

	return STOP(parts, cancel_work_sync(work));
}
EXPORT_SYMBOL(kisolate_cancel_work_sync);

bool kisolate_flush_work(struct work_struct *work)
{
	const struct part parts[] = { work_part(work) };

	return STOP(parts, flush_work(work));
}
EXPORT_SYMBOL(kisolate_flush_work);

bool kisolate_cancel_delayed_work_sync(struct delayed_work *work)
{
	const struct part parts[] = { work_part(&work->work), delay_part(&work->work) };

	return STOP(parts, cancel_delayed_work_sync(work));
}
EXPORT_SYMBOL(kisolate_cancel_delayed_work_sync);

int kisolate_mod_timer(struct timer_list *timer, unsigned long expires)
{
	const struct part parts[] = { timer_part(timer) };

	return START(parts, mod_timer(timer, expires));
}
EXPORT_SYMBOL(kisolate_mod_timer);

int kisolate_timer_delete_sync(struct timer_list *timer)
{
	const struct part parts[] = { timer_part(timer) };

	return STOP(parts, timer_delete_sync(timer));
}
EXPORT_SYMBOL(kisolate_timer_delete_sync);

static struct kisolate_principal *starts(struct part part)
{
	const unsigned long flags = lock(&part);
	struct kisolate_principal *owner = holder_of(&part);

	/* With no holder, it was started as a cancel ended, and that has let go of it. */
	if (owner)
		release_if_idle(&part);
	else
		owner = kisolate_writer_of(part.object, part.size);
	if (owner && owner->shared != kisolate_current_principal()->shared)
		owner = NULL;
	unlock(&part, flags);
	return owner;
}

struct kisolate_principal *kisolate_work_starts(struct work_struct *work)
{
	return starts(work_part(work));
}
EXPORT_SYMBOL(kisolate_work_starts);

struct kisolate_principal *kisolate_timer_starts(struct timer_list *timer)
{
	return starts(timer_part(timer));
}
EXPORT_SYMBOL(kisolate_timer_starts);
