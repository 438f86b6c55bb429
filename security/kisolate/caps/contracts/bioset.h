/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bios that a module makes. One is new until it is sent, and spent once it has ended.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* This lies in front of each of them, out of the module's reach. */
struct bio_preface {
	struct bio *source;
} __aligned(KISOLATE_GRANULE);

static __always_inline struct bio_preface *preface_of(struct bio *bio)
{
	return (struct bio_preface *)bio - 1;
}

static __maybe_unused bool is_blank_bio_set(const void *set)
{
	return !memchr_inv(set, 0, sizeof(struct bio_set));
}

IMPORT(bioset_init, (struct bio_set *, set, unsigned int, count, unsigned int, padding, int, flags),
       before(require(!padding && !(flags & BIOSET_PERCPU_CACHE), set,
		      "a set of bios has neither padding nor a cache");
	      require(!has_ref(bio_set, set), set, "it is in use");
	      hold(bio_set, set, is_blank_bio_set);
	      padding = sizeof(struct bio_preface))
       after(if (ret) release(bio_set, set)));

/* It may be called for a set that was never set up. */
IMPORT(bioset_exit, (struct bio_set *, set),
       before(if (!set->bio_slab && !has_ref(bio_set, set)) answer(0);
	      check_ref(bio_set, set))
       after(release(bio_set, set)));

static __always_inline bool try_give_new_bio(struct bio *bio)
{
	return give_fields(bio, KISOLATE_FIELD(struct bio, bi_ioprio),
			   KISOLATE_FIELD(struct bio, bi_iter.bi_sector),
			   KISOLATE_FIELD(struct bio, bi_end_io),
			   KISOLATE_FIELD(struct bio, bi_private)) &&
	       give_ref(new_bio, bio_name(bio));
}

/* Callers that may sleep count on getting one. */
static __maybe_unused struct bio *give_new_bio(struct bio *bio, struct bio *source, gfp_t flags)
{
	if (!bio)
		return NULL;

	preface_of(bio)->source = source;
	if (gfpflags_allow_blocking(flags)) {
		insist(try_give_new_bio(bio));
	} else if (!try_give_new_bio(bio)) {
		revoke_bio_fields(bio);
		bio_put(bio);
		return NULL;
	}
	return bio;
}

IMPORT(bio_alloc_bioset,
       (struct block_device *, device, unsigned short, nr_vectors, blk_opf_t, operation,
	gfp_t, flags, struct bio_set *, set),
       before(check_ref(block_device, device); check_ref(bio_set, set);
	      require(nr_vectors <= BIO_MAX_VECS && !blk_op_is_passthrough(operation), NULL,
		      "a bio is an ordinary one"))
       after(ret = give_new_bio(ret, NULL, flags)));

IMPORT(bio_alloc_clone,
       (struct block_device *, device, struct bio *, source, gfp_t, flags, struct bio_set *, set),
       before(check_ref(block_device, device); check_ref(bio_set, set); check_bio(source);
	      pin_bio(source))
       after(ret = give_new_bio(ret, source, flags);
	     if (!ret) unpin_bio(source)));

static __always_inline void revoke_own_bio(struct bio *bio)
{
	struct bio_integrity_payload *tags = bio_integrity(bio);

	revoke_bio_fields(bio);
	if (tags)
		revoke_field(tags->bip_iter.bi_sector);
}

IMPORT(bio_put, (struct bio *, bio),
       before(if (try_take_ref(spent_bio, bio_name(bio)) || take_ref(new_bio, bio_name(bio))) {
		      check_ref(bio_set, bio->bi_pool);
		      revoke_own_bio(bio);
		      unpin_bio(preface_of(bio)->source);
	      }));

/* The REF is away during the call, or two threads could both find room for one more. */
static __always_inline bool begin_change(struct bio *bio)
{
	return take_ref(new_bio, bio_name(bio));
}

static __always_inline void end_change(struct bio *bio, bool has_begun)
{
	if (has_begun)
		give_ref(new_bio, bio_name(bio));
}

IMPORT(__bio_add_page,
       (struct bio *, bio, struct page *, page, unsigned int, size, unsigned int, offset),
       before(saved = begin_change(bio);
	      if (saved && check_ref(page, page))
		      require(bio->bi_vcnt < bio->bi_max_vecs &&
			      size <= UINT_MAX - bio->bi_iter.bi_size &&
			      (size_t)offset + size <= page_size(page), bio, "that does not fit"))
       after(end_change(bio, saved)));

static __always_inline void check_may_fill(struct bio *bio)
{
	struct bvec_iter iterator;
	struct bio_vec vector;

	if (has_bio(bio))
		check_is_read(bio);
	else if (check_ref(new_bio, bio_name(bio)))
		bio_for_each_bvec(vector, bio, iterator)
			check_lasting_write(bvec_virt(&vector), vector.bv_len);
}

IMPORT(bio_copy_data, (struct bio *, to, struct bio *, from), before(check_may_fill(to)));

#ifdef CONFIG_BLK_DEV_INTEGRITY
static __always_inline struct bio_integrity_payload *
give_tags(struct bio_integrity_payload *tags)
{
	/* They stay with the bio, and are freed with it. */
	return IS_ERR(tags) || give_field(tags->bip_iter.bi_sector) ? tags : ERR_PTR(-ENOMEM);
}

IMPORT(bio_integrity_alloc, (struct bio *, bio, gfp_t, flags, unsigned int, nr_vectors),
       before(saved = begin_change(bio);
	      require(nr_vectors == 1, bio, "its tags are in one piece"))
       after(ret = give_tags(ret); end_change(bio, saved)));

IMPORT(bio_integrity_add_page,
       (struct bio *, bio, struct page *, page, unsigned int, size, unsigned int, offset),
       before(saved = begin_change(bio);
	      if (saved)
		      require(bio_integrity(bio) &&
			      bio_integrity(bio)->bip_vcnt < bio_integrity(bio)->bip_max_vcnt,
			      bio, "that does not fit");
	      check_lasting_write(page_address(page) + offset, size))
       after(end_change(bio, saved)));
#endif

/* For the import that submits it. Each REF takes the last one's place, and so needs no memory. */
static __maybe_unused void send_own_bio(struct bio *bio)
{
	if (!take_ref(new_bio, bio_name(bio)))
		return;

	give_ref(sent_bio, bio_name(bio));
	revoke_own_bio(bio);
	check_ref(block_device, bio->bi_bdev);
	require(bio->bi_end_io, bio, "a bio has a function that ends it");
	check_call(bio->bi_end_io);
}

static __always_inline bool has_own_bio(struct bio *bio)
{
	return has_ref(new_bio, bio_name(bio)) || has_ref(spent_bio, bio_name(bio));
}

/* The module may rewind a spent bio, since nothing but a read goes by its iterator any more. */
CALLBACK(bio, bi_end_io, (struct bio *, bio),
	 principal(sent_bio, bio_name(bio))
	 before(if (try_take_ref(sent_bio, bio_name(bio))) {
			give_ref(spent_bio, bio_name(bio));
			if (bio_op(bio) == REQ_OP_READ && !preface_of(bio)->source)
				give_field(bio->bi_iter);
		}));

/* The module can write the lists of a plug on its stack, so another stands in for it. */
static __always_inline void start_plug(void)
{
	struct blk_plug *plug;

	if (current->plug)
		return;

	plug = kmalloc(sizeof(*plug), GFP_NOWAIT | __GFP_NOWARN);
	if (plug && give_ref(blk_plug, plug))
		blk_start_plug(plug);
	else
		kfree(plug);
}

static __always_inline void finish_plug(void)
{
	struct blk_plug *plug = current->plug;

	if (plug && try_take_ref(blk_plug, plug)) {
		blk_finish_plug(plug);
		kfree(plug);
	}
}

IMPORT(blk_start_plug, (struct blk_plug *, plug), before(start_plug(); answer(0)));
IMPORT(blk_finish_plug, (struct blk_plug *, plug), before(finish_plug(); answer(0)));
