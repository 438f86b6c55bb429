/* SPDX-License-Identifier: GPL-2.0 */
/*
 * DMA for block requests. Their data is the device's to write, and never the driver's.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/*
 * No call that maps names a request. So a thread's last loan, of no bytes, says which one it
 * is preparing, and which scatterlist the core has just filled for that.
 */
static __always_inline struct kisolate_loan *preparation(void)
{
	struct kisolate_frame *frame = current->kisolate_frame;
	struct kisolate_loan *end = frame->loans + frame->nr_loans;

	return frame->nr_loans && end[-1].type == (int)KISOLATE_REF_request ? end - 1 : NULL;
}

static __always_inline void prepare_request(struct request *rq, struct scatterlist *list)
{
	if (preparation())
		current->kisolate_frame->nr_loans--;
	lend_while(request, rq, list, 0);
}

/* NULL unless the principal still has it, and its data goes that way. */
static __always_inline struct request *prepared_request(enum dma_data_direction direction)
{
	const struct kisolate_loan *loan = preparation();
	struct request *rq;

	if (!loan)
		return NULL;
	rq = (void *)loan->key - KISOLATE_STRUCT_KEY_OFFSET;
	return has_ref(request, rq) && direction == rq_dma_dir(rq) ? rq : NULL;
}

static __always_inline bool is_same_buffer(struct bio_vec buffer, const struct page *page,
					   size_t offset, size_t size)
{
	return buffer.bv_page == page && buffer.bv_offset == offset && buffer.bv_len == size;
}

static __always_inline bool is_request_buffer(const struct page *page, size_t offset, size_t size,
					      enum dma_data_direction direction)
{
	struct request *rq = prepared_request(direction);

	return rq &&
	       ((blk_rq_nr_phys_segments(rq) && is_same_buffer(req_bvec(rq), page, offset, size)) ||
		(blk_integrity_rq(rq) && is_same_buffer(rq_integrity_vec(rq), page, offset, size)));
}

/*
 * A scatterlist is not writable from when the core fills it until it is freed, so it is its
 * own record of what is mapped. Its REF keeps clear of the allocator's.
 */
#define list_name(list) (&(list)->dma_address)

static __always_inline bool seal_list(struct request *rq, struct scatterlist *list,
				      unsigned int count)
{
	if (!check_ref(request, rq) || !count || !check_lasting_write(list, count * sizeof(*list)))
		return true;

	kisolate_revoke_write(list, count * sizeof(*list));
	sg_init_table(list, count);
	prepare_request(rq, list);
	return give_ref(filled_list, list_name(list));
}

IMPORT(__blk_rq_map_sg,
       (struct request_queue *, queue, struct request *, rq, struct scatterlist *, list,
	struct scatterlist **, last),
       before(check_object(last);
	      require(!*last && blk_rq_nr_phys_segments(rq), rq, "it has data, for a new list");
	      saved = 0;
	      if (!seal_list(rq, list, blk_rq_nr_phys_segments(rq)))
		      answer(0);
	      answer(__blk_rq_map_sg(rq->q, rq, list, (struct scatterlist **)&saved)))
       after(*last = (struct scatterlist *)saved));

#ifdef CONFIG_BLK_DEV_INTEGRITY
IMPORT(blk_rq_map_integrity_sg, (struct request *, rq, struct scatterlist *, list),
       before(require(blk_integrity_rq(rq) && rq->nr_integrity_segments, rq, "it has no metadata");
	      if (!seal_list(rq, list, rq->nr_integrity_segments))
		      answer(0)));
#endif

static __always_inline bool take_mapped_list(struct scatterlist *list,
					     enum dma_data_direction direction)
{
	if (direction == DMA_TO_DEVICE)
		return take_ref(list_to_device, list_name(list));
	return take_ref(list_from_device, list_name(list));
}

static __always_inline void check_whole_list(struct scatterlist *list, unsigned int count)
{
	require(count == sg_nents(list), list, "a list is mapped as a whole");
}

static __always_inline int map_list(struct device *dev, struct sg_table *table,
				    enum dma_data_direction direction, unsigned long attrs)
{
	struct sg_table copy = { .sgl = READ_ONCE(table->sgl),
				 .orig_nents = READ_ONCE(table->orig_nents) };
	int err;

	require(prepared_request(direction) && preparation()->start == (unsigned long)copy.sgl,
		copy.sgl, "a list is mapped for its request, in that one's direction");
	if (take_ref(filled_list, list_name(copy.sgl)))
		check_whole_list(copy.sgl, copy.orig_nents);
	if (!(direction == DMA_TO_DEVICE ? give_ref(list_to_device, list_name(copy.sgl)) :
					   give_ref(list_from_device, list_name(copy.sgl))))
		return -ENOMEM;

	err = dma_map_sgtable(dev, &copy, direction, attrs);
	if (err)
		take_mapped_list(copy.sgl, direction);
	else
		table->nents = copy.nents;
	return err;
}

IMPORT(dma_map_sgtable,
       (struct device *, dev, struct sg_table *, table, enum dma_data_direction, direction,
	unsigned long, attrs),
       before(check_ref(device, dev); check_object(&table->nents);
	      answer(map_list(dev, table, direction, attrs))));
IMPORT(dma_unmap_sg_attrs,
       (struct device *, dev, struct scatterlist *, list, int, count,
	enum dma_data_direction, direction, unsigned long, attrs),
       before(check_ref(device, dev);
	      if (take_mapped_list(list, direction))
		      check_whole_list(list, count)));
