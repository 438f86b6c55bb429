/* SPDX-License-Identifier: GPL-2.0 */
/*
 * dm-snapshot. A write to an origin makes exceptions in each of its snapshots, so the targets
 * of one origin are a group, and the callbacks that can lead to such a write reach that.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 * checkpatch: ignore COMPLEX_MACRO (a macro stands for two arguments)
 */

enum {
	KISOLATE_REF_throttle_queue = KISOLATE_DM_SIDE_FILE_REFS,

	/* These are lent. */
	KISOLATE_REF_relinking,
	KISOLATE_REF_held_origin,
	KISOLATE_REF_stopped_origin,
};

/* These are for exception stores in other modules, and the kernel has none. */
UNEXPORT(dm_snap_origin, dm_snap_cow, dm_exception_store_create, dm_exception_store_destroy,
	 dm_exception_store_type_register, dm_exception_store_type_unregister);

PRIVATE(dm_add_exception, pending_complete, persistent_ctr, persistent_dtr,
	persistent_read_metadata, persistent_prepare_exception, persistent_commit_exception,
	persistent_prepare_merge, persistent_commit_merge, persistent_drop_snapshot,
	persistent_usage, persistent_status, transient_ctr, transient_dtr, transient_read_metadata,
	transient_prepare_exception, transient_commit_exception, transient_usage, transient_status);

#include "dm_snapshot_targets.h"

static __always_inline bool begin_snapshot_mapping(struct dm_target *target, struct bio *bio)
{
	struct dm_instance *instance = __me()->instance;

	if (!begin_mapping(target, bio))
		return false;
	WRITE_ONCE(instance->end_io, bio->bi_end_io);
	return true;
}

/* Writes to an origin */

ENTRY(origin_map, int, (struct dm_target *, target, struct bio *, bio),
      principal(dm_target, target)
      before(if (!begin_snapshot_mapping(target, bio)) answer(DM_MAPIO_KILL);
	     if (op_is_write(bio_op(bio))) reach_group())
      after(end_mapping(target, bio, ret)));
ENTRY(snapshot_merge_map, int, (struct dm_target *, target, struct bio *, bio),
      principal(dm_target, target)
      before(if (!begin_snapshot_mapping(target, bio)) answer(DM_MAPIO_KILL);
	     if (op_is_write(bio_op(bio))) reach_group())
      after(end_mapping(target, bio, ret)));

/* The first tries the origin's waiting bios again, and the second starts the next merge. */
ENTRY(copy_callback, void, (int, read_error, unsigned long, write_errors, void *, context),
      principal_is(act_for_context(context))
      before(reach_group()));
ENTRY(merge_callback, void, (int, read_error, unsigned long, write_errors, void *, context),
      principal_is(act_for_context(context))
      before(reach_group()));

/* Returns whom to go back to. Without the REF nothing changes, and the call is refused. */
#define act_as_holder(type, object)							\
	({										\
		struct kisolate_principal *acting = __me();				\
											\
		if (has_ref(type, object))						\
			kisolate_act_as(holder_of(type, object) ?: acting);		\
		(unsigned long)acting;							\
	})

/* A pending exception is the snapshot's, whoever makes it. So is the writing of its header. */
REFINE(mempool_alloc_noprof, (mempool_t *, pool, gfp_t, flags),
       before(saved = act_as_holder(mempool, pool))
       after(kisolate_act_as((void *)saved)));
REFINE(queue_work_on, (int, cpu, struct workqueue_struct *, queue, struct work_struct *, work),
       before(saved = act_as_holder(workqueue, queue))
       after(kisolate_act_as((void *)saved)));

/* Writes to a snapshot. One that fills a chunk is made to end in the module first. */

static __always_inline struct dm_instance *instance_of(struct bio *bio)
{
	struct kisolate_principal *holder = holder_of(dm_target, target_of(bio));

	return holder ? holder->instance : NULL;
}

/* bi_private follows, and the core has no use for that of a bio which it has mapped. */
#define ENDING(bio) &(bio)->bi_end_io, offsetofend(struct bio, bi_private) - \
				       offsetof(struct bio, bi_end_io)
static_assert(offsetofend(struct bio, bi_end_io) == offsetof(struct bio, bi_private));

static __maybe_unused void take_ending(struct bio *bio)
{
	const struct dm_instance *instance;

	if (!has_bio(bio))
		return;

	kisolate_revoke_write(ENDING(bio));
	instance = instance_of(bio);
	if (!instance || bio->bi_end_io != READ_ONCE(instance->end_io))
		require(bio->bi_end_io && kisolate_may_call(__me(), bio->bi_end_io), bio,
			"it ends in device mapper, or in the module");
}

ENTRY(snapshot_map, int, (struct dm_target *, target, struct bio *, bio),
      principal(dm_target, target)
      before(if (!begin_snapshot_mapping(target, bio)) answer(DM_MAPIO_KILL);
	     if (op_is_write(bio_op(bio))) insist(give_write(ENDING(bio))))
      after(if (ret != DM_MAPIO_SUBMITTED) take_ending(bio);
	    end_mapping(target, bio, ret)));

/* This can neither fail nor sleep. The shadow has had room for these entries before. */
ENTRY(full_bio_end_io, void, (struct bio *, bio),
      principal(dm_target, target_of(bio))
      before(give_bio(bio); give_write(ENDING(bio))));

REFINE(submit_bio_noacct, (struct bio *, bio), before(take_ending(bio)));
REFINE(bio_endio, (struct bio *, bio), before(take_ending(bio)));

/*
 * A writer that has to wait for copies links its stack into a wait queue in line, which writes
 * to the stack of the writer before it. So the core never gets that queue: it is emptied
 * whenever it is locked, and each writer looks again after a tick.
 */

SUPPORT(default_wake_function);

REFINE(__init_waitqueue_head,
       (struct wait_queue_head *, queue, const char *, name, struct lock_class_key *, key),
       after(insist(give_ref(throttle_queue, queue))));
REFINE(_raw_spin_lock, (raw_spinlock_t *, lock),
       after(struct wait_queue_head *queue = container_of(lock, typeof(*queue), lock.rlock);

	     if (has_ref(throttle_queue, queue) && check_lasting_write(FIELD(queue->head)))
		     INIT_LIST_HEAD(&queue->head)));
REFINE(io_schedule, (void), before(check_own_state(); answer(io_schedule_timeout(1))));
REFINE(__wake_up_locked, (struct wait_queue_head *, queue, unsigned int, mode, int, count),
       before(answer(0)));
IMPORT(remove_wait_queue, (struct wait_queue_head *, queue, struct wait_queue_entry *, entry),
       before(answer(0)));
