/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sleeping, wait queues and completions. A queue's list is the core's from its first use.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */

/* The module sets its task's state in line, and some states are only the scheduler's. */
static __always_inline void check_state(unsigned int state)
{
	require(!(state & ~(TASK_NORMAL | TASK_WAKEKILL | TASK_NOLOAD | TASK_FREEZABLE |
			    TASK_WAKING)), NULL, "no task sleeps in this state");
}

#define check_own_state() check_state(READ_ONCE(current->__state))

IMPORT(schedule, (void), before(check_own_state()));
IMPORT(io_schedule, (void), before(check_own_state()));
IMPORT(schedule_timeout, (long, timeout), before(check_own_state()));
HARMLESS(schedule_timeout_interruptible, schedule_timeout_uninterruptible);

/* Wait queues. The lock stays writable, as any spinlock does. */

static __maybe_unused bool is_empty_list(const void *list)
{
	return list_empty_careful(list);
}

/* For a queue of the core's. */
#define give_wait_queue(queue)	give_ref(wait_queue, &(queue)->head)
#define has_wait_queue(queue)	has_ref(wait_queue, &(queue)->head)

#define hold_wait_queue(queue)								\
	do {										\
		if (unlikely(!has_wait_queue(queue))) {					\
			check_lasting_write(FIELD((queue)->lock));			\
			hold(wait_queue, &(queue)->head, is_empty_list);		\
		}									\
	} while (0)

IMPORT(__init_waitqueue_head,
       (struct wait_queue_head *, queue, const char *, name, struct lock_class_key *, key),
       before(check_object(&queue->lock);
	      if (has_wait_queue(queue))
		      /* Without its lock: nobody may use a queue while it is set up. */
		      require(!waitqueue_active(queue), queue, "it is in use");
	      else
		      check_object(&queue->head)));

/* The core's own entries, such as poll's, would take a key for what it is not. */
static __always_inline void check_wake_up(unsigned int mode, void *key)
{
	require(!(mode & ~TASK_NORMAL) && (unsigned long)key <= U32_MAX, NULL,
		"a wake-up has a plain mode, and no key but poll events");
}

IMPORT(__wake_up, (struct wait_queue_head *, queue, unsigned int, mode, int, count, void *, key),
       before(check_wake_up(mode, key); hold_wait_queue(queue)));
IMPORT(__wake_up_locked, (struct wait_queue_head *, queue, unsigned int, mode, int, count),
       before(check_wake_up(mode, NULL); hold_wait_queue(queue)));

/* The module can write its own entry, so the one in the gate's frame is queued for it. */
static __always_inline struct wait_queue_entry *stand_in(struct wait_queue_head *queue,
							 const struct wait_queue_entry *entry)
{
	struct kisolate_frame *frame = current->kisolate_frame;

	if (frame->is_waiting && frame->wait_queue == queue)
		return &frame->waiter;

	kisolate_stop_waiting();
	init_wait_entry(&frame->waiter, entry->flags & WQ_FLAG_EXCLUSIVE);
	frame->wait_queue = queue;
	frame->is_waiting = true;
	return &frame->waiter;
}

IMPORT(init_wait_entry, (struct wait_queue_entry *, entry, int, flags),
       before(check_object(entry)));
IMPORT(prepare_to_wait_event,
       (struct wait_queue_head *, queue, struct wait_queue_entry *, entry, int, state),
       before(check_state(state); hold_wait_queue(queue); entry = stand_in(queue, entry)));
IMPORT(finish_wait, (struct wait_queue_head *, queue, struct wait_queue_entry *, entry),
       before(kisolate_stop_waiting(); __set_current_state(TASK_RUNNING); answer(0)));

/* Bits. Their queues are the core's own. */

SUPPORT(bit_wait, bit_wait_io);
HARMLESS(wake_up_bit);

IMPORT(out_of_line_wait_on_bit,
       (void *, word, int, bit, wait_bit_action_f *, action, unsigned int, state),
       before(check_state(state);
	      require(action == bit_wait || action == bit_wait_io, action,
		      "a wait for a bit is a plain sleep")));

/* Completions. reinit_completion() writes the count in line. */

static __maybe_unused bool is_idle_swait_queue(const void *object)
{
	const struct swait_queue_head *queue = object;

	return list_empty_careful(&queue->task_list) &&
	       arch_spin_value_unlocked(queue->lock.raw_lock);
}

/* Only its own thread can write one on a stack, and that is within the call. */
static __always_inline void check_completion(struct completion *completion)
{
	if (object_is_on_stack(completion)) {
		check_object(completion);
		require(list_empty_careful(&completion->wait.task_list), completion,
			"its links or callbacks are forged");
		return;
	}
	check_object(&completion->done);
	if (unlikely(!has_ref(swait_queue, &completion->wait)))
		hold(swait_queue, &completion->wait, is_idle_swait_queue);
}

IMPORT(__init_swait_queue_head,
       (struct swait_queue_head *, queue, const char *, name, struct lock_class_key *, key),
       before(if (has_ref(swait_queue, queue))
		      require(!swait_active(queue), queue, "it is in use");
	      else
		      check_object(queue)));

IMPORT(complete, (struct completion *, completion), before(check_completion(completion)));
IMPORT(try_wait_for_completion, (struct completion *, completion),
       before(check_completion(completion)));
IMPORT(wait_for_completion, (struct completion *, completion),
       before(check_completion(completion)));
IMPORT(wait_for_completion_timeout, (struct completion *, completion, unsigned long, timeout),
       before(check_completion(completion)));
IMPORT(wait_for_completion_io_timeout, (struct completion *, completion, unsigned long, timeout),
       before(check_completion(completion)));
