/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Request-based block drivers. A tag set names its principal, which has a request from
 * when the core issues it until it ends it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

enum {
	KISOLATE_REF_request = KISOLATE_NVME_REFS,
	/* One that the driver has allocated, while it is not under way. */
	KISOLATE_REF_own_request,
	KISOLATE_REF_request_queue,
	KISOLATE_REF_filled_list,
	KISOLATE_REF_dma_pool,
	KISOLATE_REF_dma_block,
	KISOLATE_BLOCK_DRIVER_REFS,

	KISOLATE_REF_blk_mq_tag_set = KISOLATE_NVME_HELD_REFS,
	KISOLATE_REF_list_to_device,
	KISOLATE_REF_list_from_device,
	KISOLATE_BLOCK_DRIVER_HELD_REFS,
};

HARMLESS(blk_op_str, __blk_should_fake_timeout);

#define principal_of_queue(queue) principal(blk_mq_tag_set, (queue)->tag_set)

/* Requests */

/* The lists of a batch are linked in line. At other times the core has its own link there. */
#define REQUEST_LINK KISOLATE_FIELD(struct request, rq_next)

static __always_inline bool give_request(struct request *rq)
{
	if (likely(give_ref(request, rq) && give_fields(rq, REQUEST_LINK)))
		return true;
	drop_ref(request, rq);
	return false;
}

static __always_inline bool take_request(struct request *rq)
{
	if (!take_ref(request, rq))
		return false;
	revoke_fields(rq, REQUEST_LINK);
	return true;
}

CALLBACK(blk_mq_ops, queue_rq,
	 (struct blk_mq_hw_ctx *, hctx, const struct blk_mq_queue_data *, data),
	 principal_of_queue(hctx->queue)
	 before(if (!give_request(data->rq)) answer(BLK_STS_RESOURCE))
	 after(if (unlikely(ret != BLK_STS_OK)) take_request(data->rq)));

static __always_inline bool give_requests(struct rq_list *list)
{
	struct request *rq, *given;

	rq_list_for_each(list, rq) {
		if (likely(give_request(rq)))
			continue;
		for (given = list->head; given != rq; given = given->rq_next)
			take_request(given);
		return false;
	}
	return true;
}

static __always_inline void take_unstarted_requests(struct rq_list *list)
{
	struct request *rq;

	list->tail = NULL;
	for (rq = list->head; rq && take_request(rq); rq = rq->rq_next) {
		require(!blk_mq_request_started(rq), rq, "it goes back, though it has started");
		list->tail = rq;
	}
}

/*
 * They are all of one queue. The core issues those that stay on the list one by one, which
 * for a single request costs less than the checks of the driver's stores to its lists.
 */
CALLBACK(blk_mq_ops, queue_rqs, (struct rq_list *, list),
	 principal_is(if (!list->head->rq_next) answer(0))
	 principal_of_queue(list->head->q)
	 before(if (!give_requests(list)) answer(0); lend_object(list))
	 after(take_unstarted_requests(list)));

CALLBACK(blk_mq_ops, commit_rqs, (struct blk_mq_hw_ctx *, hctx), principal_of_queue(hctx->queue));
CALLBACK(blk_mq_ops, timeout, (struct request *, rq), principal_of_queue(rq->q));

IMPORT(blk_mq_start_request, (struct request *, rq), before(check_ref(request, rq)));

/* If the core passes it to another CPU, it comes back there, in the callback below. */
IMPORT(blk_mq_complete_request_remote, (struct request *, rq),
       before(saved = take_ref(request, rq))
       after(if (!ret && saved) give_ref(request, rq)));
CALLBACK(blk_mq_ops, complete, (struct request *, rq),
	 principal_of_queue(rq->q)
	 before(give_ref(request, rq)));

/* Batches of completions */

/* The core gets a copy, whose head cannot change after the check. */
static __always_inline void end_batch(struct io_comp_batch *batch)
{
	struct io_comp_batch copy = { .req_list.head = READ_ONCE(batch->req_list.head),
				      .need_ts = batch->need_ts };
	struct request *rq = copy.req_list.head;

	while (rq && take_request(rq))
		rq = rq->rq_next;
	rq_list_init(&batch->req_list);
	blk_mq_end_request_batch(&copy);
}

IMPORT(blk_mq_end_request_batch, (struct io_comp_batch *, batch),
       before(check_object(&batch->req_list); end_batch(batch); answer(0)));

static __always_inline bool is_own_batch(const struct io_comp_batch *batch)
{
	return rq_list_empty(&batch->req_list) || has_ref(request, batch->req_list.head);
}

/*
 * A stacked device polls several others with one batch. Only the first to use it gets it,
 * and the others end their requests at once.
 */
CALLBACK(blk_mq_ops, poll, (struct blk_mq_hw_ctx *, hctx, struct io_comp_batch *, batch),
	 principal_of_queue(hctx->queue)
	 before(if (batch && is_own_batch(batch))
			lend_object(batch);
		else
			batch = NULL)
	 after(if (batch) {
		       require(is_own_batch(batch), batch, "a batch has the principal's requests");
		       require(batch->complete || rq_list_empty(&batch->req_list), batch,
			       "a batch has a function that ends it");
		       check_call(batch->complete);
	       }));
CALLBACK(io_comp_batch, complete, (struct io_comp_batch *, batch),
	 principal(request, batch->req_list.head)
	 before(lend_object(&batch->req_list)));

/* The driver's own commands */

static __always_inline struct request *give_own_request(struct request *rq)
{
	if (IS_ERR(rq) ||
	    (give_ref(own_request, rq) && give_field(rq->end_io) && give_field(rq->end_io_data)))
		return rq;
	kisolate_forget(rq, sizeof(*rq));
	blk_mq_free_request(rq);
	return ERR_PTR(-ENOMEM);
}

static __always_inline void take_own_request(struct request *rq)
{
	if (take_ref(own_request, rq)) {
		revoke_field(rq->end_io);
		revoke_field(rq->end_io_data);
	}
}

IMPORT(blk_mq_alloc_request,
       (struct request_queue *, queue, blk_opf_t, operation, blk_mq_req_flags_t, flags),
       before(check_ref(request_queue, queue);
	      require(operation == REQ_OP_DRV_IN || operation == REQ_OP_DRV_OUT, queue,
		      "a driver's own request is a plain command"))
       after(ret = give_own_request(ret)));
IMPORT(blk_mq_free_request, (struct request *, rq), before(take_own_request(rq)));
IMPORT(blk_execute_rq_nowait, (struct request *, rq, bool, at_head),
       before(take_own_request(rq); check_call(rq->end_io)));

CALLBACK(request, end_io, (struct request *, rq, blk_status_t, status),
	 principal_of_queue(rq->q)
	 before(give_ref(own_request, rq))
	 after(if (ret == RQ_END_IO_FREE) take_own_request(rq)));

/* Tag sets and their queues. Whoever sets one up holds it. */

CALLBACK(blk_mq_ops, init_hctx, (struct blk_mq_hw_ctx *, hctx, void *, data, unsigned int, index),
	 principal_of_queue(hctx->queue)
	 before(lend_field(hctx->driver_data)));

IMPORT(blk_mq_update_nr_hw_queues, (struct blk_mq_tag_set *, set, int, count),
       before(check_ref(blk_mq_tag_set, set)));

static_assert(offsetofend(struct blk_mq_queue_map, nr_queues) ==
	      offsetof(struct blk_mq_queue_map, queue_offset));

static __always_inline void lend_queue_maps(struct blk_mq_tag_set *set)
{
	for (unsigned int i = 0; i < set->nr_maps; i++)
		lend_while(blk_mq_tag_set, set, &set->map[i].nr_queues, 2 * sizeof(unsigned int));
}

static __always_inline void check_queue_map(const struct blk_mq_queue_map *map)
{
	const struct kisolate_frame *frame = current->kisolate_frame;
	bool is_lent = false;

	for (unsigned int i = 0; i < frame->nr_loans; i++)
		is_lent |= frame->loans[i].type == (int)KISOLATE_REF_blk_mq_tag_set &&
			   frame->loans[i].start == (unsigned long)&map->nr_queues;
	require(is_lent, map, "only the callback that is asked for a map fills it");
}

/* The core uses these as indices. A sound driver's are too high if the core got no memory. */
static __always_inline void bound_queue_maps(struct blk_mq_tag_set *set)
{
	unsigned int cpu;

	for (unsigned int i = 0; i < set->nr_maps; i++) {
		for_each_possible_cpu(cpu) {
			if (set->map[i].mq_map[cpu] >= set->nr_hw_queues)
				set->map[i].mq_map[cpu] = 0;
		}
	}
}

CALLBACK(blk_mq_ops, map_queues, (struct blk_mq_tag_set *, set),
	 principal(blk_mq_tag_set, set)
	 before(lend_queue_maps(set))
	 after(bound_queue_maps(set)));

IMPORT(blk_mq_map_queues, (struct blk_mq_queue_map *, map), before(check_queue_map(map)));

#ifdef CONFIG_PCI
IMPORT(blk_mq_pci_map_queues, (struct blk_mq_queue_map *, map, struct pci_dev *, dev, int, offset),
       before(check_queue_map(map); check_ref(pci_dev, dev)));

#include "dma_lists.h"
#include "dma_pools.h"
#include "pci_vectors.h"
#endif
