/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Device mapper. Each target is a principal, for as long as its table exists.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore SUSPECT_CODE_INDENT (likewise)
 */

static __maybe_unused bool is_sound_target_type(const void *object)
{
	const struct target_type *type = object;

	return type->module == THIS_MODULE && is_constant(type->name) &&
	       kisolate_callbacks_are_sound(type, sizeof(*type));
}

IMPORT(dm_register_target, (struct target_type *, type),
       before(saved = has_ref(target_type, type); hold(target_type, type, is_sound_target_type))
       after(if (ret && !saved) release(target_type, type)));
IMPORT(dm_unregister_target, (struct target_type *, type),
       before(check_ref(target_type, type))
       after(release(target_type, type)));

/* The flags are bit-fields, and the last members. */
static __always_inline void lend_target_flags(struct dm_target *target)
{
	lend(&target->error + 1, sizeof(*target) - offsetofend(struct dm_target, error));
}

CALLBACK(target_type, ctr, (struct dm_target *, target, unsigned int, count, char **, arguments),
	 principal_is(act_for_new(dm_target, target, "target"))
	 before(lend_field(target->error); lend_field(target->private);
		lend_field(target->num_discard_bios); lend_target_flags(target))
	 after(kisolate_instance_follow(__me())));

CALLBACK(target_type, io_hints, (struct dm_target *, target, struct queue_limits *, limits),
	 principal(dm_target, target)
	 before(lend_field(limits->max_hw_discard_sectors);
		lend_field(limits->discard_granularity)));

static __always_inline void end_dm_bio(struct bio *bio)
{
}

CALLBACK(target_type, map, (struct dm_target *, target, struct bio *, bio),
	 principal(dm_target, target)
	 before(if (!give_bio(bio)) answer(DM_MAPIO_KILL))
	 after(if (ret != DM_MAPIO_SUBMITTED) take_bio(bio)));
