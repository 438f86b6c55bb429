/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The NVMe core's requests and commands, for modules/nvme.h.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(__nvme_check_ready, nvme_get_opcode_str, nvme_get_admin_opcode_str);

/*
 * What follows a request is the core's struct nvme_request, and then the driver's. It is
 * given once, for the request's life, since the core follows no pointer in what is given.
 */
static __always_inline bool give_request_data(const struct blk_mq_tag_set *set, struct request *rq)
{
	struct nvme_request *common = nvme_req(rq);

	return kisolate_give_object(__me(), common + 1, set->cmd_size - sizeof(*common),
				    KISOLATE_NO_REF, GFP_NOIO) &&
	       give_field(common->result) && give_field(common->genctr) &&
	       give_field(common->flags) && give_field(common->status);
}

static __always_inline void check_request_data(const struct blk_mq_tag_set *set, struct request *rq)
{
	const struct nvme_request *common = nvme_req(rq);
	const size_t room = set->cmd_size - sizeof(*common) - sizeof(*common->cmd);

	require(common->ctrl == set->driver_data &&
		(unsigned long)common->cmd - (unsigned long)(common + 1) <= room,
		rq, "a request points to its own controller and command");
}

CALLBACK(blk_mq_ops, init_request,
	 (struct blk_mq_tag_set *, set, struct request *, rq, unsigned int, index,
	  unsigned int, node),
	 principal(blk_mq_tag_set, set)
	 before(if (!give_request_data(set, rq)) answer(-ENOMEM);
		lend_field(nvme_req(rq)->ctrl); lend_field(nvme_req(rq)->cmd))
	 after(if (!ret) check_request_data(set, rq)));

/* The driver maps a request's data next. */
IMPORT(nvme_setup_cmd, (struct nvme_ns *, ns, struct request *, rq),
       before(if (check_ref(request, rq)) prepare_request(rq, NULL);
	      require(ns == rq->q->queuedata, ns, "it is not the request's namespace")));

IMPORT(nvme_cleanup_cmd, (struct request *, rq), before(check_ref(request, rq)));
IMPORT(nvme_complete_batch_req, (struct request *, rq), before(check_ref(request, rq)));
IMPORT(nvme_complete_rq, (struct request *, rq), before(take_request(rq)));

/* It either ends the request, or leaves it for the driver to hand back. */
IMPORT(nvme_fail_nonready_command, (struct nvme_ctrl *, ctrl, struct request *, rq),
       before(check_ctrl(ctrl); saved = take_request(rq))
       after(if (ret != BLK_STS_OK && saved) give_request(rq)));

#ifdef CONFIG_NVME_MULTIPATH
IMPORT(nvme_mpath_start_request, (struct request *, rq), before(check_ref(request, rq)));
#endif
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
IMPORT(nvme_should_fail, (struct request *, rq), before(check_ref(request, rq)));
#endif

/* The driver's own commands. The core changes the flags of each. */

static __always_inline void check_no_data(const void *data)
{
	require(!data, data, "the driver's own commands have no data");
}

IMPORT(nvme_init_request, (struct request *, rq, struct nvme_command *, command),
       before(check_ref(own_request, rq); check_object(command)));
IMPORT(nvme_submit_sync_cmd,
       (struct request_queue *, queue, struct nvme_command *, command, void *, data,
	unsigned int, size),
       before(check_ref(request_queue, queue); check_object(command); check_no_data(data)));
IMPORT(nvme_get_features,
       (struct nvme_ctrl *, ctrl, unsigned int, feature, unsigned int, value, void *, data,
	size_t, size, u32 *, result),
       before(check_ctrl(ctrl); check_no_data(data); if (result) check_object(result)));
IMPORT(nvme_set_features,
       (struct nvme_ctrl *, ctrl, unsigned int, feature, unsigned int, value, void *, data,
	size_t, size, u32 *, result),
       before(check_ctrl(ctrl); check_no_data(data); if (result) check_object(result)));
IMPORT(nvme_set_queue_count, (struct nvme_ctrl *, ctrl, int *, count),
       before(check_ctrl(ctrl); check_object(count)));

#ifdef CONFIG_TRACEPOINTS
DATA(__tracepoint_nvme_sq, __SCK__tp_func_nvme_sq);

/* A probe writes through its first argument, so the gate looks that up again. */
DIRECT_IMPORT(__SCT__tp_func_nvme_sq, (void *, data, struct request *, rq, __le16, head, int, tail),
	      before(trace_nvme_sq(rq, head, tail); answer(0)));
#endif
