/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Device mapper's libraries for I/O: dm-io, kcopyd and dm-bufio. The module can change a
 * request while the core reads it, so gates check a copy and pass that on.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */

/* dm-io: one region, to or from vmalloc()ed memory, and the caller waits. */

IMPORT(dm_io_client_create, (void), after(if (!IS_ERR(ret)) insist(give_ref(dm_io_client, ret))));
IMPORT(dm_io_client_destroy, (struct dm_io_client *, client),
       before(take_ref(dm_io_client, client)));

static __always_inline int do_dm_io(struct dm_io_request request, struct dm_io_region region,
				    unsigned short priority)
{
	const blk_opf_t operation = request.bi_opf & ~(REQ_PREFLUSH | REQ_FUA | REQ_SYNC);

	check_ref(dm_io_client, request.client);
	check_ref(block_device, region.bdev);
	require(!request.notify.fn && request.mem.type == DM_IO_VMA &&
		is_vmalloc_addr(request.mem.ptr.vma) &&
		(operation == REQ_OP_READ || operation == REQ_OP_WRITE), NULL,
		"dm_io() reads or writes a vmalloc() area, and waits");
	check_lasting_write(request.mem.ptr.vma, size_mul(region.count, SECTOR_SIZE));
	return dm_io(&request, 1, &region, NULL, priority);
}

IMPORT(dm_io,
       (struct dm_io_request *, request, unsigned int, count, struct dm_io_region *, regions,
	unsigned long *, errors, unsigned short, priority),
       before(if (require(count == 1 && !errors, request, "dm_io() is for one region"))
		      answer(do_dm_io(*request, *regions, priority))));

/* kcopyd */

/* The core keeps only numbers in a throttle. */
IMPORT(dm_kcopyd_client_create, (struct dm_kcopyd_throttle *, throttle),
       before(if (throttle && check_lasting_write(throttle, sizeof(*throttle)))
		      require(within_module_core((unsigned long)throttle, THIS_MODULE), throttle,
			      "a throttle is one of the module's variables"))
       after(if (!IS_ERR(ret)) insist(give_ref(dm_kcopyd_client, ret))));
IMPORT(dm_kcopyd_client_destroy, (struct dm_kcopyd_client *, client),
       before(take_ref(dm_kcopyd_client, client)));

/* A job's context is an allocation or a bio. Its callback runs as the holder of that. */
static __maybe_unused struct kisolate_principal *holder_of_context(void *context)
{
	return holder_of(kmalloc, context) ?: holder_of_bio(context);
}

static __always_inline void check_job(struct dm_kcopyd_client *client,
				      dm_kcopyd_notify_fn function, void *context)
{
	check_call(function);
	if (check_ref(dm_kcopyd_client, client))
		require(function &&
			holder_of_context(context) == holder_of(dm_kcopyd_client, client), context,
			"a job has a callback, and a context of its client's holder");
}

#define act_for_context(context) \
	__act_for(holder_of_context(context), KISOLATE_REF_kmalloc, context)

CALLBACK_TYPE(dm_kcopyd_notify, dm_kcopyd_notify_fn,
	      (int, read_error, unsigned long, write_errors, void *, context),
	      principal_is(act_for_context(context)));

/* With no @source, it writes zeros. */
static __always_inline int start_job(struct dm_kcopyd_client *client,
				     const struct dm_io_region *source, struct dm_io_region to,
				     dm_kcopyd_notify_fn function, void *context)
{
	struct dm_io_region from = source ? *source : to;

	check_job(client, function, context);
	check_ref(block_device, from.bdev);
	check_ref(block_device, to.bdev);
	require(from.count == to.count, NULL, "a copy is as long as its source");
	dm_kcopyd_copy(client, source ? &from : NULL, 1, &to, 0, function, context);
	return 0;
}

#define is_plain_job(count, flags) \
	require((count) == 1 && !(flags), NULL, "a job has one destination, and no flags")

IMPORT(dm_kcopyd_copy,
       (struct dm_kcopyd_client *, client, struct dm_io_region *, from, unsigned int, count,
	struct dm_io_region *, to, unsigned int, flags, dm_kcopyd_notify_fn, function,
	void *, context),
       before(if (is_plain_job(count, flags))
		      answer(start_job(client, from, *to, function, context))));
IMPORT(dm_kcopyd_zero,
       (struct dm_kcopyd_client *, client, unsigned int, count, struct dm_io_region *, to,
	unsigned int, flags, dm_kcopyd_notify_fn, function, void *, context),
       before(if (is_plain_job(count, flags))
		      answer(start_job(client, NULL, *to, function, context))));

IMPORT(dm_kcopyd_prepare_callback,
       (struct dm_kcopyd_client *, client, dm_kcopyd_notify_fn, function, void *, context),
       before(check_job(client, function, context))
       after(insist(give_ref(dm_kcopyd_job, ret))));
IMPORT(dm_kcopyd_do_callback, (void *, job, int, read_error, unsigned long, write_errors),
       before(take_ref(dm_kcopyd_job, job)));

/* dm-bufio, for reading: no buffer is writable. */

#if IS_ENABLED(CONFIG_DM_BUFIO)
typedef void (*kisolate_buffer_function)(struct dm_buffer *);

HARMLESS(dm_bufio_get_device_size);

IMPORT(dm_bufio_client_create,
       (struct block_device *, bdev, unsigned int, block_size, unsigned int, reserve,
	unsigned int, extra_size, kisolate_buffer_function, on_alloc,
	kisolate_buffer_function, on_write, unsigned int, flags),
       before(check_ref(block_device, bdev);
	      require(!extra_size && !on_alloc && !on_write && !flags, NULL,
		      "a client of dm-bufio is a plain one"))
       after(if (!IS_ERR(ret)) insist(give_ref(dm_bufio_client, ret))));
IMPORT(dm_bufio_client_destroy, (struct dm_bufio_client *, client),
       before(take_ref(dm_bufio_client, client)));
IMPORT(dm_bufio_set_minimum_buffers, (struct dm_bufio_client *, client, unsigned int, count),
       before(check_ref(dm_bufio_client, client)));
IMPORT(dm_bufio_prefetch, (struct dm_bufio_client *, client, sector_t, block, unsigned int, count),
       before(check_ref(dm_bufio_client, client)));
IMPORT(dm_bufio_forget, (struct dm_bufio_client *, client, sector_t, block),
       before(check_ref(dm_bufio_client, client)));

static __always_inline void *read_buffer(struct dm_bufio_client *client, sector_t block,
					 struct dm_buffer **result)
{
	struct dm_buffer *buffer;
	void *data = dm_bufio_read(client, block, &buffer);

	if (!IS_ERR_OR_NULL(data)) {
		insist(give_ref(dm_buffer, buffer));
		*result = buffer;
	}
	return data;
}

IMPORT(dm_bufio_read,
       (struct dm_bufio_client *, client, sector_t, block, struct dm_buffer **, result),
       before(check_ref(dm_bufio_client, client); check_object(result);
	      answer(read_buffer(client, block, result))));
IMPORT(dm_bufio_release, (struct dm_buffer *, buffer), before(take_ref(dm_buffer, buffer)));
#endif
