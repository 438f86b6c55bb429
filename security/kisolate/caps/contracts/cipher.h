/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests to ciphers. A cipher keeps pointers and callbacks in its request, so it never sees
 * the module's: it gets a checked copy, with lists of its own.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* The gate compares a callback with this, and then does the waiting itself. */
SUPPORT(crypto_req_done);

#define MAX_CIPHER_PIECES 4

/**
 * struct cipher_call - What goes with the copy of a request.
 * @principal: who has made it
 * @complete: the module's callback
 * @data: its argument
 * @bio: the bio whose pages are written, or NULL
 * @from: the input
 * @to: the output
 * @request: the copy, and the cipher's context
 */
struct cipher_call {
	struct kisolate_principal *principal;
	crypto_completion_t complete;
	void *data;
	struct bio *bio;
	struct scatterlist from[MAX_CIPHER_PIECES];
	struct scatterlist to[MAX_CIPHER_PIECES];
	u8 request[] CRYPTO_MINALIGN_ATTR;
};

static __always_inline bool copy_pieces(struct scatterlist *copy, const struct scatterlist *list,
					u64 least_size)
{
	u64 size = 0;

	for (unsigned int i = 0; i < MAX_CIPHER_PIECES; i++) {
		copy[i] = (struct scatterlist){
			.page_link = READ_ONCE(list[i].page_link),
			.offset = READ_ONCE(list[i].offset),
			.length = READ_ONCE(list[i].length),
		};
		size += copy[i].length;
		if (sg_is_chain(&copy[i]))
			break;
		if (sg_is_last(&copy[i]))
			return require(size >= least_size, list, "the list is too short");
	}
	return require(false, list, "a list has at most four entries, and no chain");
}

static __always_inline void check_output(struct cipher_call *call)
{
	call->bio = NULL;
	for (struct scatterlist *piece = call->to;; piece++) {
		struct bio *bio = bio_that_lends(sg_virt(piece), piece->length);

		if (bio && !call->bio)
			call->bio = bio;
		else
			check_lasting_write(sg_virt(piece), piece->length);
		if (sg_is_last(piece))
			return;
	}
}

static __maybe_unused void end_cipher_call(void *data, int error)
{
	struct cipher_call *call = data;
	const crypto_completion_t complete = call->complete;
	struct kisolate_frame frame __uninitialized;

	/* The callback's gate takes its principal from this frame, with act_for_caller(). */
	kisolate_enter(&frame, end_cipher_call);
	frame.principal = call->principal;
	data = call->data;

	/* That one only says that the request has left the backlog. */
	if (error != -EINPROGRESS) {
		unpin_bio(call->bio);
		kfree(call);
	}
	complete(data, error);
	kisolate_leave(&frame);
}

/* The module has a reserve for its requests, so that writeback goes on. This is the copy's. */
static __always_inline struct cipher_call *alloc_cipher_call(size_t request_size)
{
	return kmalloc(sizeof(struct cipher_call) + request_size,
		       GFP_ATOMIC | __GFP_MEMALLOC | __GFP_NOWARN);
}

enum cipher_job { ENCRYPT_PLAINLY, DECRYPT_PLAINLY, ENCRYPT_WITH_TAG, DECRYPT_WITH_TAG };

static __always_inline int do_cipher_job(enum cipher_job job, void *request)
{
	if (job == ENCRYPT_PLAINLY)
		return crypto_skcipher_encrypt(request);
	if (job == DECRYPT_PLAINLY)
		return crypto_skcipher_decrypt(request);
	if (job == ENCRYPT_WITH_TAG)
		return crypto_aead_encrypt(request);
	return crypto_aead_decrypt(request);
}

/* Runs the request in @call, which is from alloc_cipher_call(), and has it freed. */
static __always_inline int run_cipher_call(struct cipher_call *call,
					   struct crypto_async_request *base, enum cipher_job job)
{
	int error;

	pin_bio(call->bio);
	if (!(base->tfm->__crt_alg->cra_flags & CRYPTO_ALG_ASYNC)) {
		base->complete = NULL;
		error = do_cipher_job(job, call->request);
	} else if (base->complete == crypto_req_done) {
		DECLARE_CRYPTO_WAIT(wait);

		base->data = &wait;
		error = crypto_wait_req(do_cipher_job(job, call->request), &wait);
	} else {
		require(base->complete, NULL, "a request has a callback");
		check_call(base->complete);
		call->principal = __me();
		call->complete = base->complete;
		call->data = base->data;
		base->complete = end_cipher_call;
		base->data = call;
		error = do_cipher_job(job, call->request);
		if (error == -EINPROGRESS || error == -EBUSY)
			return error;
	}
	unpin_bio(call->bio);
	kfree(call);
	return error;
}

static __always_inline void copy_request_base(struct crypto_async_request *copy,
					      const struct crypto_async_request *base,
					      struct crypto_tfm *transform)
{
	*copy = (struct crypto_async_request){
		.complete = READ_ONCE(base->complete),
		.data = READ_ONCE(base->data),
		.tfm = transform,
		.flags = READ_ONCE(base->flags) & CRYPTO_TFM_REQ_MASK,
	};
}

/* Plain ciphers */

static __always_inline bool copy_skcipher_request(struct cipher_call *call,
						  const struct skcipher_request *request,
						  struct crypto_skcipher *cipher)
{
	struct skcipher_request *copy = (void *)call->request;
	struct scatterlist *from = READ_ONCE(request->src), *to = READ_ONCE(request->dst);

	copy_request_base(&copy->base, &request->base, &cipher->base);
	skcipher_request_set_crypt(copy, from == to ? call->to : call->from, call->to,
				   READ_ONCE(request->cryptlen), READ_ONCE(request->iv));
	if (!copy_pieces(call->from, from, copy->cryptlen) ||
	    !copy_pieces(call->to, to, copy->cryptlen))
		return false;

	check_output(call);
	if (crypto_skcipher_ivsize(cipher))
		check_lasting_write(copy->iv, crypto_skcipher_ivsize(cipher));
	return true;
}

static __always_inline int
call_skcipher(const struct skcipher_request *request, enum cipher_job job)
{
	struct crypto_skcipher *cipher = __crypto_skcipher_cast(READ_ONCE(request->base.tfm));
	union {
		struct cipher_call call;
		u8 room[sizeof(struct cipher_call) + sizeof(*request) + MAX_SYNC_SKCIPHER_REQSIZE];
	} on_stack __uninitialized;
	struct cipher_call *call = &on_stack.call;
	struct skcipher_request *copy = (void *)call->request;
	int error;

	check_ref(crypto_skcipher, cipher);
	if (!(cipher->base.__crt_alg->cra_flags & CRYPTO_ALG_ASYNC) &&
	    crypto_skcipher_reqsize(cipher) <= MAX_SYNC_SKCIPHER_REQSIZE) {
		if (!copy_skcipher_request(call, request, cipher))
			return -EINVAL;
		copy->base.complete = NULL;
		pin_bio(call->bio);
		error = do_cipher_job(job, copy);
		unpin_bio(call->bio);
		return error;
	}

	call = alloc_cipher_call(sizeof(*request) + crypto_skcipher_reqsize(cipher));
	if (!call)
		return -ENOMEM;
	if (!copy_skcipher_request(call, request, cipher)) {
		kfree(call);
		return -EINVAL;
	}
	copy = (void *)call->request;
	return run_cipher_call(call, &copy->base, job);
}

/* Ciphers that authenticate. Their tag follows the ciphertext. */

static __always_inline int call_aead(const struct aead_request *request, enum cipher_job job)
{
	struct crypto_aead *cipher = __crypto_aead_cast(READ_ONCE(request->base.tfm));
	struct scatterlist *from = READ_ONCE(request->src), *to = READ_ONCE(request->dst);
	struct aead_request *copy;
	struct cipher_call *call;
	u64 size, tag_size;

	check_ref(crypto_aead, cipher);
	call = alloc_cipher_call(sizeof(*request) + crypto_aead_reqsize(cipher));
	if (!call)
		return -ENOMEM;

	copy = (void *)call->request;
	copy_request_base(&copy->base, &request->base, &cipher->base);
	aead_request_set_ad(copy, READ_ONCE(request->assoclen));
	aead_request_set_crypt(copy, from == to ? call->to : call->from, call->to,
			       READ_ONCE(request->cryptlen), READ_ONCE(request->iv));
	size = (u64)copy->assoclen + copy->cryptlen;
	tag_size = job == ENCRYPT_WITH_TAG ? crypto_aead_authsize(cipher) : 0;
	if (!copy_pieces(call->from, from, size) || !copy_pieces(call->to, to, size + tag_size)) {
		kfree(call);
		return -EINVAL;
	}

	check_output(call);
	if (crypto_aead_ivsize(cipher))
		check_lasting_write(copy->iv, crypto_aead_ivsize(cipher));
	return run_cipher_call(call, &copy->base, job);
}

IMPORT(crypto_skcipher_encrypt, (struct skcipher_request *, request),
       before(answer(call_skcipher(request, ENCRYPT_PLAINLY))));
IMPORT(crypto_skcipher_decrypt, (struct skcipher_request *, request),
       before(answer(call_skcipher(request, DECRYPT_PLAINLY))));
IMPORT(crypto_aead_encrypt, (struct aead_request *, request),
       before(answer(call_aead(request, ENCRYPT_WITH_TAG))));
IMPORT(crypto_aead_decrypt, (struct aead_request *, request),
       before(answer(call_aead(request, DECRYPT_WITH_TAG))));
