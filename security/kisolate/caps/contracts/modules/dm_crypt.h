/* SPDX-License-Identifier: GPL-2.0 */
/*
 * dm-crypt. It decrypts within the pages of the bio that is read, one sector after another.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

PRIVATE(crypt_iv_plain_gen, crypt_iv_plain64_gen, crypt_iv_plain64be_gen, crypt_iv_essiv_gen,
	crypt_iv_null_gen, crypt_iv_random_gen, crypt_iv_benbi_ctr, crypt_iv_benbi_dtr,
	crypt_iv_benbi_gen, crypt_iv_eboiv_ctr, crypt_iv_eboiv_gen);
PRIVATE(crypt_iv_lmk_ctr, crypt_iv_lmk_dtr, crypt_iv_lmk_init, crypt_iv_lmk_wipe,
	crypt_iv_lmk_gen, crypt_iv_lmk_post);
PRIVATE(crypt_iv_tcw_ctr, crypt_iv_tcw_dtr, crypt_iv_tcw_init, crypt_iv_tcw_wipe,
	crypt_iv_tcw_gen, crypt_iv_tcw_post);
PRIVATE(crypt_iv_elephant_ctr, crypt_iv_elephant_dtr, crypt_iv_elephant_init,
	crypt_iv_elephant_wipe, crypt_iv_elephant_gen, crypt_iv_elephant_post);
PRIVATE(set_key_user, set_key_encrypted, set_key_trusted);

ENTRY(dmcrypt_write, int, (void *, config), principal(kmalloc, config));

/*
 * How two of its structures start. They only tell which sector it is at: what is lent goes
 * by the bio, so a wrong layout or a forged value gets nothing that the bio does not have.
 */
struct convert_context {
	struct completion restart;
	struct bio *bio_in;
	struct bvec_iter iter_in;
	struct bio *bio_out;
	struct bvec_iter iter_out;
	atomic_t cc_pending;
	unsigned int tag_offset;
	u64 cc_sector;
	void *request;
};

struct dm_crypt_request {
	struct convert_context *ctx;
	struct scatterlist sg_in[4];
	struct scatterlist sg_out[4];
};

/* Both sorts of cipher request lie just in front of @request, and have it for their callback. */
static __always_inline bool leads_to(const void *cipher, const struct dm_crypt_request *request)
{
	return (size_t)((void *)request - cipher) < PAGE_SIZE &&
	       (((const struct skcipher_request *)cipher)->base.data == request ||
		((const struct aead_request *)cipher)->base.data == request);
}

/* It starts on a sector by clearing sg_in, and then sg_out, in front of which lie stale bytes. */
static __always_inline void lend_next_sector(struct scatterlist *list)
{
	const struct dm_crypt_request *request = container_of(list, typeof(*request), sg_in[0]);
	const struct convert_context *context = READ_ONCE(request->ctx);
	struct bio_vec sector;
	struct bio *bio;

	if ((long)context >= 0 || !kisolate_has_write(__me(), FIELD(context->request)) ||
	    !leads_to(READ_ONCE(context->request), request))
		return;

	bio = READ_ONCE(context->bio_out);
	if (bio_op(bio) != REQ_OP_READ)
		return;

	sector = bio_iter_iovec(bio, context->iter_out);
	if (!bio_that_lends(bvec_virt(&sector), sector.bv_len)) {
		end_loans();
		lend_bio_segment(bio, bvec_virt(&sector));
	}
}

REFINE(sg_init_table, (struct scatterlist *, list, unsigned int, count),
       after(lend_next_sector(list)));

/* The modes lmk and elephant change a sector once more. With tags, it is the third entry. */
static __always_inline void lend_finished_sector(struct dm_crypt_request *request)
{
	struct scatterlist *sector = &request->sg_out[sg_is_last(request->sg_out) ? 0 : 2];

	lend_bio_segment(READ_ONCE(request->ctx->bio_out), sg_virt(sector));
}

ENTRY(kcryptd_async_done, void, (void *, request, int, error),
      principal_is(act_for_caller())
      before(if (!error) lend_finished_sector(request)));
