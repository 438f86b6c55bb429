/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Device mapper. Each target is a principal, from its constructor to its destructor.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

enum {
	/* Unloading with one of these is a violation, since its jobs call back. */
	KISOLATE_REF_dm_kcopyd_client = KISOLATE_DM_HELD_REFS,

	KISOLATE_REF_dm_kcopyd_job = KISOLATE_DM_REFS,
	KISOLATE_REF_dm_io_client,
	KISOLATE_REF_dm_bufio_client,
	KISOLATE_REF_dm_buffer,

	/* These are lent. */
	KISOLATE_REF_dm_new_target,
	KISOLATE_REF_dm_mapped_bio,
	KISOLATE_REF_dm_visitor,
	KISOLATE_REF_dm_visitor_data,
	KISOLATE_REF_dm_zone_report,

	KISOLATE_DM_SIDE_FILE_REFS,
};

#ifndef lend_ref
#include "lent_refs.h"
#endif

#include "dm_instance.h"
#include "dm_bio.h"
#include "dm_io.h"

HARMLESS(dm_device_name, dm_suspended, dm_table_device_name, dm_table_get_md, dm_table_get_mode,
	 dm_table_get_size, dm_audit_log_bio, dm_audit_log_ti);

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

/* Constructors and destructors */

/* A target's settings are its last members. Its table, its type and its place come first. */
static __always_inline void begin_construction(struct dm_target *target)
{
	lend_ref(dm_new_target, target);
	lend(&target->max_io_len, sizeof(*target) - offsetof(struct dm_target, max_io_len));
}

static __always_inline void end_construction(struct dm_target *target, int error)
{
	if (error)
		return end_target(target);

	/* The core adds its own structures to this, in an unsigned int. */
	require(target->per_io_data_size <= SZ_1M, target, "it asks for too much data per bio");
	if (!target->type->dtr)
		kisolate_instance_follow(__me());
}

/* dm_split_args() leaves the arguments in one buffer, in order. The core is done with them. */
static __always_inline void lend_arguments(char **argv, unsigned int count)
{
	if (!count)
		return;
	lend(argv, count * sizeof(*argv));
	lend(argv[0], argv[count - 1] + strlen(argv[count - 1]) + 1 - argv[0]);
}

CALLBACK(target_type, ctr, (struct dm_target *, target, unsigned int, count, char **, argv),
	 principal_is(ret = act_for_target(make_target_principal(target), target);
		      if (ret) answer(ret))
	 before(begin_construction(target); lend_arguments(argv, count))
	 after(end_construction(target, ret)));

/* Also the callbacks around a suspension, and resume. */
CALLBACK(target_type, dtr, (struct dm_target *, target),
	 principal(dm_target, target)
	 before(if (target->type->dtr == gate) lend_field(target->private))
	 after(if (target->type->dtr == gate) end_target(target)));

CALLBACK(target_type, preresume, (struct dm_target *, target), principal(dm_target, target));

IMPORT(dm_shift_arg, (struct dm_arg_set *, set), before(check_object(set)));
IMPORT(dm_consume_args, (struct dm_arg_set *, set, unsigned int, count),
       before(check_object(set)));
IMPORT(dm_read_arg_group,
       (const struct dm_arg *, rule, struct dm_arg_set *, set, unsigned int *, count,
	char **, error),
       before(check_object(set); check_object(count); check_object(error)));
IMPORT(dm_set_target_max_io_len, (struct dm_target *, target, sector_t, sectors),
       before(check_object(&target->max_io_len); check_object(&target->error)));

/* Devices */

static __maybe_unused int get_target_device(struct dm_target *target, const char *path,
					    blk_mode_t mode, struct dm_dev **result)
{
	struct dm_dev *dev;
	int error = dm_get_device(target, path, mode, &dev);

	if (error)
		return error;
	if (!begin_use(target, dev)) {
		dm_put_device(target, dev);
		return -ENOMEM;
	}
	*result = dev;
	return 0;
}

IMPORT(dm_get_device,
       (struct dm_target *, target, const char *, path, blk_mode_t, mode, struct dm_dev **, result),
       before(check_object(result);
	      if (require(lent_ref(dm_new_target, target) && has_instance(target), target,
			  "a constructor gets the devices, for a type that has a destructor"))
		      answer(get_target_device(target, path, mode, result))));
IMPORT(dm_put_device, (struct dm_target *, target, struct dm_dev *, dev),
       before(require(dev && has_instance(target) && end_use(__me(), target, dev), dev,
		      "a target puts a device that it has got")));

CALLBACK(target_type, iterate_devices,
	 (struct dm_target *, target, iterate_devices_callout_fn, visitor, void *, data),
	 principal(dm_target, target)
	 before(lend_ref(dm_visitor, visitor); lend_ref(dm_visitor_data, data)));
CALL_OUT_TYPE(dm_visitor, iterate_devices_callout_fn,
	      (struct dm_target *, target, struct dm_dev *, dev, sector_t, start, sector_t, length,
	       void *, data),
	      before(check_callee(lent_ref(dm_visitor, callee));
		     require(lent_ref(dm_visitor_data, data) && uses_device(target, dev), dev,
			     "a target shows its own devices, and passes the core's data on")));

CALLBACK(target_type, io_hints, (struct dm_target *, target, struct queue_limits *, limits),
	 principal(dm_target, target)
	 before(lend_field(limits->logical_block_size); lend_field(limits->physical_block_size);
		lend_field(limits->io_min); lend_field(limits->dma_alignment);
		lend_field(limits->max_hw_sectors); lend_field(limits->max_hw_discard_sectors);
		lend_field(limits->discard_granularity)));

#ifdef CONFIG_BLK_DEV_ZONED
CALLBACK(target_type, report_zones,
	 (struct dm_target *, target, struct dm_report_zones_args *, report, unsigned int, count),
	 principal(dm_target, target)
	 before(lend_ref_with(dm_zone_report, report, (long)count)));

/* The core has room for that many zones, so there is one such call. */
IMPORT(dm_report_zones,
       (struct block_device *, bdev, sector_t, start, sector_t, sector,
	struct dm_report_zones_args *, report, unsigned int, count),
       before(struct kisolate_loan *request = lent_ref(dm_zone_report, report);

	      check_ref(block_device, bdev);
	      require(request && count <= request->start, report,
		      "a target passes on the core's request for zones, once");
	      end_loan(request)));
#endif

/* Status and messages */

/* The core puts the next target's line behind the end of this one's. */
CALLBACK(target_type, status,
	 (struct dm_target *, target, status_type_t, type, unsigned int, flags, char *, line,
	  unsigned int, size),
	 principal(dm_target, target)
	 before(lend(line, size))
	 after(if (size) line[size - 1] = '\0'));

CALLBACK(target_type, message,
	 (struct dm_target *, target, unsigned int, count, char **, argv, char *, reply,
	  unsigned int, size),
	 principal(dm_target, target)
	 before(lend_arguments(argv, count); lend(reply, size))
	 after(if (ret == 1 && size) reply[size - 1] = '\0'));
