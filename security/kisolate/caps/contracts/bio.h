/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bios that the device mapper hands to a target, which remaps or ends them.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

enum {
	KISOLATE_REF_block_device = KISOLATE_BIO_REFS,
	KISOLATE_REF_new_bio,
	KISOLATE_REF_spent_bio,

	KISOLATE_REF_sent_bio = KISOLATE_BIO_HELD_REFS,
	KISOLATE_REF_bio_set,
	KISOLATE_REF_blk_plug,
};

/* What a bio's REFs are for. At its start they would share a granule with writable fields. */
static __always_inline void *bio_name(const struct bio *bio)
{
	return (void *)&bio->bi_io_vec - KISOLATE_STRUCT_KEY_OFFSET;
}

#define has_bio(object)		has_ref(bio, bio_name(object))
#define check_bio(object)	check_ref(bio, bio_name(object))
#define holder_of_bio(object)	holder_of(bio, bio_name(object))

static __always_inline void revoke_bio_fields(struct bio *bio)
{
	kisolate_revoke_write(bio, offsetofend(struct bio, bi_private));
}

/* This does not sleep. A caller that may can insist() on it. */
static __maybe_unused bool give_bio(struct bio *bio)
{
	if (give_fields(bio, KISOLATE_FIELD(struct bio, bi_next),
			KISOLATE_FIELD(struct bio, bi_bdev), KISOLATE_FIELD(struct bio, bi_flags),
			KISOLATE_FIELD(struct bio, bi_status),
			KISOLATE_FIELD(struct bio, bi_iter.bi_sector)) &&
	    give_ref(bio, bio_name(bio)))
		return true;
	revoke_bio_fields(bio);
	return false;
}

/* With any of these, the block layer would follow or release what the bio does not have. */
#define FOREIGN_BIO_FLAGS								\
	(BIT(BIO_PAGE_PINNED) | BIT(BIO_BOUNCED) | BIT(BIO_CHAIN) | BIT(BIO_REFFED) |	\
	 BIT(BIO_ZONE_WRITE_PLUGGING) | BIT(BIO_EMULATES_ZONE_APPEND))

#if IS_ENABLED(CONFIG_BLK_DEV_DM)
/* Takes what came with the bio. It is in dm.h. */
static __always_inline void end_dm_bio(struct bio *bio);

/* A bio that has not been remapped still names the mapped device. */
static __always_inline bool is_on_mapped_device(struct bio *bio, const struct block_device *device);
#else
static __always_inline void end_dm_bio(struct bio *bio)
{
}

static __always_inline bool is_on_mapped_device(struct bio *bio, const struct block_device *device)
{
	return false;
}
#endif

static __always_inline void check_bio_device(struct bio *bio)
{
	struct block_device *device = READ_ONCE(bio->bi_bdev);

	if (!is_on_mapped_device(bio, device))
		check_ref(block_device, device);
}

/*
 * A clone or a cipher that uses a bio's pages pins it, and then it cannot be handed back.
 * The block layer looks at this count only in a bio that has BIO_CHAIN.
 */
static __always_inline void pin_bio(struct bio *bio)
{
	if (bio)
		atomic_inc(&bio->__bi_remaining);
}

static __always_inline void unpin_bio(struct bio *bio)
{
	if (bio)
		atomic_dec(&bio->__bi_remaining);
}

static __maybe_unused bool take_bio(struct bio *bio)
{
	if (!take_ref(bio, bio_name(bio)))
		return false;

	revoke_bio_fields(bio);
	bio->bi_next = NULL;
	check_bio_device(bio);
	require(!(bio->bi_flags & FOREIGN_BIO_FLAGS), bio, "its flags are forged");
	require(atomic_read(&bio->__bi_remaining) <= 1, bio, "its pages are still in use");
	return true;
}

IMPORT(bio_endio, (struct bio *, bio), before(if (take_bio(bio)) end_dm_bio(bio)));
IMPORT(submit_bio_noacct, (struct bio *, bio), before(take_bio(bio)));
IMPORT(blkdev_issue_flush, (struct block_device *, device),
       before(check_ref(block_device, device)));

#ifdef CONFIG_BLK_CGROUP
IMPORT(bio_associate_blkg, (struct bio *, bio), before(if (check_bio(bio)) check_bio_device(bio)));
#endif

/* The data */

static __always_inline bool check_is_read(const struct bio *bio)
{
	return require(bio_op(bio) == REQ_OP_READ, bio, "only what a bio is to read may be filled");
}

IMPORT(zero_fill_bio_iter, (struct bio *, bio, struct bvec_iter, part),
       before(if (check_bio(bio) && check_is_read(bio))
		      require(!memcmp(&part, &bio->bi_iter, sizeof(part)), bio,
			      "a bio is filled as a whole")));

/*
 * Lends the segment that has @address, if @bio is the principal's to fill. It cannot be given:
 * one page can be in several bios at once, and each would revoke it from the others.
 */
static __maybe_unused void lend_bio_segment(struct bio *bio, const void *address)
{
	const struct bio_vec *vector;
	unsigned int done, left;

	if (!has_bio(bio) || bio_op(bio) != REQ_OP_READ)
		return;

	vector = &bio->bi_io_vec[bio->bi_iter.bi_idx];
	done = bio->bi_iter.bi_bvec_done;
	for (left = bio->bi_iter.bi_size; left; vector++, done = 0) {
		const void *start = page_address(vector->bv_page) + vector->bv_offset + done;
		const unsigned int size = min(vector->bv_len - done, left);

		if ((size_t)(address - start) < size) {
			lend_while(bio, bio_name(bio), start, size);
			return;
		}
		left -= size;
	}
}

/* The bio of which these bytes have been lent, or NULL. */
static __always_inline struct bio *bio_that_lends(const void *start, size_t size)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	for (const struct kisolate_loan *loan = frame->loans; loan < frame->loans + frame->nr_loans;
	     loan++) {
		if (loan->type == KISOLATE_REF_bio && size <= loan->size &&
		    (unsigned long)start - loan->start <= loan->size - size &&
		    __has_ref(loan->type, loan->key))
			return container_of((struct bio_vec **)loan->key, struct bio, bi_io_vec);
	}
	return NULL;
}

#include "bioset.h"
