/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The NVMe core's controllers, for modules/nvme.h. A controller and its tag sets lie in the
 * driver's memory, and are the core's from when it first sees them.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore VOLATILE (a prototype of the core has it)
 */

/* References to devices. The driver has one at most to each, and it can outlast the binding. */

static __always_inline void *reference_to(const struct device *dev)
{
	return kisolate_in_space(KISOLATE_SPACE_BUS - 1, (unsigned long)dev);
}

IMPORT(get_device, (struct device *, dev),
       before(if (check_ref(device, dev)) insist(give_ref(device_reference, reference_to(dev)))));
IMPORT(put_device, (struct device *, dev),
       before(__require_ref(try_take_ref(device_reference, reference_to(dev)),
			    KISOLATE_REF_device_reference, dev)));

/*
 * The driver clears ctrl->tagset itself, and the core writes through that pointer. So it is
 * lent once it is NULL anyway, and must be so still when the driver next calls the core.
 */
static __always_inline void lend_cleared_tag_set(struct nvme_ctrl *ctrl)
{
	if (!ctrl->tagset)
		lend_field(ctrl->tagset);
}

static __always_inline void end_tag_set_loan(struct nvme_ctrl *ctrl)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	for (unsigned int i = 0; i < frame->nr_loans; i++) {
		if (frame->loans[i].start == (unsigned long)&ctrl->tagset) {
			end_loans();
			require(!ctrl->tagset, ctrl, "its tag set is only ever cleared");
		}
	}
}

static __always_inline void check_ctrl(struct nvme_ctrl *ctrl)
{
	if (check_ref(nvme_ctrl, ctrl))
		end_tag_set_loan(ctrl);
}

/* Its life */

/* All is zero but the work item, which the core queues. */
static __maybe_unused bool is_new_ctrl(const void *object)
{
	const struct nvme_ctrl *ctrl = object;
	const struct work_struct *work = &ctrl->reset_work;

	return mem_is_zero(ctrl, offsetof(struct nvme_ctrl, reset_work)) &&
	       mem_is_zero(work + 1, sizeof(*ctrl) - offsetofend(struct nvme_ctrl, reset_work)) &&
	       !(atomic_long_read(&work->data) & (WORK_STRUCT_PENDING | WORK_STRUCT_PWQ)) &&
	       list_empty_careful(&work->entry) && kisolate_may_call(__me(), work->func);
}

static __always_inline bool seal_variable(const void *start, size_t size)
{
	if (!within_module_core((unsigned long)start, THIS_MODULE))
		return false;
	kisolate_revoke_write(start, size);
	return true;
}

static __always_inline bool seal_files(struct attribute **slot)
{
	for (; seal_variable(slot, sizeof(*slot)); slot++) {
		const struct device_attribute *file = container_of(*slot, typeof(*file), attr);

		if (!*slot)
			return true;
		if (!seal_variable(file, sizeof(*file)) ||
		    !kisolate_callbacks_are_sound(file, sizeof(*file)))
			break;
	}
	return false;
}

/* The core follows these tables, and only the groups themselves are constants. */
static __always_inline bool seal_groups(const struct attribute_group **slot)
{
	for (; seal_variable(slot, sizeof(*slot)); slot++) {
		const struct attribute_group *group = *slot;

		if (!group)
			return true;
		if (group != &nvme_dev_attrs_group &&
		    !(is_constant(group) && !group->bin_attrs && seal_files(group->attrs)))
			break;
	}
	return false;
}

static __always_inline bool give_ctrl_fields(struct nvme_ctrl *ctrl)
{
	return give_field(ctrl->numa_node) && give_field(ctrl->queue_count) &&
	       give_field(ctrl->cap) && give_field(ctrl->max_hw_sectors) &&
	       give_field(ctrl->max_segments) && give_field(ctrl->max_integrity_segments) &&
	       give_field(ctrl->sqsize) && give_field(ctrl->abort_limit) && give_field(ctrl->npss);
}

IMPORT(nvme_init_ctrl,
       (struct nvme_ctrl *, ctrl, struct device *, dev, const struct nvme_ctrl_ops *, ops,
	unsigned long, quirks),
       before(check_ref(device, dev);
	      require(ops && is_constant(ops) && ops->module == THIS_MODULE &&
		      seal_groups(ops->dev_attr_groups),
		      ops, "its operations and attributes are the module's own tables");
	      require(!has_ref(nvme_ctrl, ctrl), ctrl, "it is in use");
	      hold(nvme_ctrl, ctrl, is_new_ctrl))
       after(if (ret) {
		     release(nvme_ctrl, ctrl);
	     } else {
		     insist(give_ctrl_fields(ctrl) &&
			    give_ref(device_reference, reference_to(ctrl->device)));
		     lend_field(dev->dma_parms->max_segment_size);
		     lend_field(dev->dma_parms->min_align_mask);
	     }));

IMPORT(nvme_add_ctrl, (struct nvme_ctrl *, ctrl),
       before(check_ctrl(ctrl); require(!dev_name(ctrl->device), ctrl, "it is added once"))
       after(if (!ret) insist(give_ref(added_ctrl, &ctrl->cdev))));
IMPORT(nvme_uninit_ctrl, (struct nvme_ctrl *, ctrl),
       before(check_ctrl(ctrl); take_ref(added_ctrl, &ctrl->cdev)));

/* The core is done with it. A tag set that is still set up stays held. */
static __always_inline void let_go_of_ctrl(struct nvme_ctrl *ctrl)
{
	drop_ref(nvme_ctrl, ctrl);
	drop_ref(request_queue, ctrl->admin_q);
	if (ctrl->admin_tagset && !ctrl->admin_tagset->tags)
		drop_ref(blk_mq_tag_set, ctrl->admin_tagset);
	lend_cleared_tag_set(ctrl);
}

/* Tag sets. The core clears one before it sets it up. */

static __always_inline void hold_tag_set(struct blk_mq_tag_set *set, const struct blk_mq_ops *ops,
					 unsigned int size)
{
	require(ops && is_constant(ops) && ops->init_request, ops,
		"its operations are a constant table of the module's");
	require(size >= sizeof(struct nvme_request) + sizeof(struct nvme_command) &&
		size <= PAGE_SIZE, set, "a request has room for its command");
	require(!has_ref(blk_mq_tag_set, set), set, "it is in use");
	hold(blk_mq_tag_set, set, is_anything);
}

IMPORT(nvme_alloc_admin_tag_set,
       (struct nvme_ctrl *, ctrl, struct blk_mq_tag_set *, set, const struct blk_mq_ops *, ops,
	unsigned int, size),
       before(check_ctrl(ctrl); require(!ctrl->admin_tagset, ctrl, "it has one already");
	      hold_tag_set(set, ops, size))
       after(if (ret)
		     release(blk_mq_tag_set, set);
	     else
		     insist(give_ref(request_queue, ctrl->admin_q))));

/* The dead queue still points to it, so it is held for as long as the controller. */
IMPORT(nvme_remove_admin_tag_set, (struct nvme_ctrl *, ctrl),
       before(check_ctrl(ctrl);
	      require(ctrl->admin_tagset && ctrl->admin_tagset->tags, ctrl, "it has none")));

IMPORT(nvme_alloc_io_tag_set,
       (struct nvme_ctrl *, ctrl, struct blk_mq_tag_set *, set, const struct blk_mq_ops *, ops,
	unsigned int, maps, unsigned int, size),
       before(check_ctrl(ctrl); require(!ctrl->tagset, ctrl, "it has one already");
	      hold_tag_set(set, ops, size))
       after(if (ret) release(blk_mq_tag_set, set)));

/* This also comes after the core has let go of the controller, so the set vouches for that. */
static __always_inline void remove_io_tag_set(struct nvme_ctrl *ctrl)
{
	struct blk_mq_tag_set *set = READ_ONCE(ctrl->tagset);

	if (check_ref(blk_mq_tag_set, set))
		require(set->driver_data == ctrl && set != ctrl->admin_tagset &&
			list_empty(&set->tag_list), set, "a tag set goes after its namespaces");
	nvme_remove_io_tag_set(ctrl);
	ctrl->tagset = NULL;
	release(blk_mq_tag_set, set);
	lend_cleared_tag_set(ctrl);
}

IMPORT(nvme_remove_io_tag_set, (struct nvme_ctrl *, ctrl),
       before(remove_io_tag_set(ctrl); answer(0)));

/* A reset that finds no queues for I/O goes on to clear the pointer, whatever that was. */
IMPORT(nvme_remove_namespaces, (struct nvme_ctrl *, ctrl),
       before(check_ctrl(ctrl))
       after(if (current_work() == &ctrl->reset_work) lend_cleared_tag_set(ctrl)));

/* Its states */

#define CTRL_IMPORT(function) IMPORT(function, (struct nvme_ctrl *, ctrl), before(check_ctrl(ctrl)))

CTRL_IMPORT(nvme_enable_ctrl);
CTRL_IMPORT(nvme_start_ctrl);
CTRL_IMPORT(nvme_stop_ctrl);
CTRL_IMPORT(nvme_wait_reset);
CTRL_IMPORT(nvme_try_sched_reset);
CTRL_IMPORT(nvme_start_freeze);
CTRL_IMPORT(nvme_wait_freeze);
CTRL_IMPORT(nvme_unfreeze);
CTRL_IMPORT(nvme_sync_queues);
CTRL_IMPORT(nvme_quiesce_admin_queue);
CTRL_IMPORT(nvme_unquiesce_admin_queue);
CTRL_IMPORT(nvme_quiesce_io_queues);
CTRL_IMPORT(nvme_unquiesce_io_queues);
CTRL_IMPORT(nvme_cancel_tagset);
CTRL_IMPORT(nvme_cancel_admin_tagset);
CTRL_IMPORT(nvme_mark_namespaces_dead);

IMPORT(nvme_disable_ctrl, (struct nvme_ctrl *, ctrl, bool, shutdown), before(check_ctrl(ctrl)));
IMPORT(nvme_init_ctrl_finish, (struct nvme_ctrl *, ctrl, bool, was_suspended),
       before(check_ctrl(ctrl)));
IMPORT(nvme_change_ctrl_state, (struct nvme_ctrl *, ctrl, enum nvme_ctrl_state, state),
       before(check_ctrl(ctrl)));
IMPORT(nvme_wait_freeze_timeout, (struct nvme_ctrl *, ctrl, long, timeout),
       before(check_ctrl(ctrl)));
IMPORT(nvme_complete_async_event,
       (struct nvme_ctrl *, ctrl, __le16, status, volatile union nvme_result *, result),
       before(check_ctrl(ctrl)));

CALLBACK(nvme_ctrl_ops, reg_read32, (struct nvme_ctrl *, ctrl, u32, offset, u32 *, value),
	 principal(nvme_ctrl, ctrl) before(lend_object(value)));
CALLBACK(nvme_ctrl_ops, reg_read64, (struct nvme_ctrl *, ctrl, u32, offset, u64 *, value),
	 principal(nvme_ctrl, ctrl) before(lend_object(value)));
CALLBACK(nvme_ctrl_ops, reg_write32, (struct nvme_ctrl *, ctrl, u32, offset, u32, value),
	 principal(nvme_ctrl, ctrl));
CALLBACK(nvme_ctrl_ops, get_address, (struct nvme_ctrl *, ctrl, char *, text, int, size),
	 principal(nvme_ctrl, ctrl) before(lend(text, size)));
CALLBACK(nvme_ctrl_ops, submit_async_event, (struct nvme_ctrl *, ctrl), principal(nvme_ctrl, ctrl));
CALLBACK(nvme_ctrl_ops, subsystem_reset, (struct nvme_ctrl *, ctrl), principal(nvme_ctrl, ctrl));
CALLBACK(nvme_ctrl_ops, supports_pci_p2pdma, (struct nvme_ctrl *, ctrl),
	 principal(nvme_ctrl, ctrl));
