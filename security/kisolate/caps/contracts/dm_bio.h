/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bios that device mapper gives to a target, and the target's data in front of each.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(dm_per_bio_data, dm_bio_get_target_bio_nr);

/* The end of the private struct dm_target_io. begin_mapping() checks that it still is. */
struct dm_clone {
	struct dm_target *target;
	unsigned int *length;
	sector_t old_sector;
	struct bio bio;
};

static __always_inline struct dm_target *target_of(struct bio *bio)
{
	return container_of(bio, struct dm_clone, bio)->target;
}

static __always_inline void revoke_target_data(const struct dm_target *target, struct bio *bio)
{
	const size_t size = target->per_io_data_size;

	if (size)
		take_memory(dm_per_bio_data(bio, size), size);
}

static __always_inline bool is_on_mapped_device(struct bio *bio, const struct block_device *device)
{
	return device == dm_disk(dm_table_get_md(target_of(bio)->table))->part0;
}

/* A target that sees a bio again when it ends keeps its data until then. */
static __always_inline void end_dm_bio(struct bio *bio)
{
	const struct dm_target *target = target_of(bio);

	if (!target->type->end_io)
		revoke_target_data(target, bio);
}

static __always_inline bool give_target_bio(const struct dm_target *target, struct bio *bio)
{
	const size_t size = target->per_io_data_size;

	if (size && !kisolate_give_object(__me(), dm_per_bio_data(bio, size), size, KISOLATE_NO_REF,
					  bio->bi_opf & REQ_NOWAIT ? GFP_NOWAIT : GFP_NOIO))
		return false;
	if (likely(give_bio(bio)))
		return true;
	revoke_target_data(target, bio);
	return false;
}

static __always_inline bool begin_mapping(struct dm_target *target, struct bio *bio)
{
	if (WARN_ON_ONCE(target_of(bio) != target))
		return false;

	while (unlikely(!give_target_bio(target, bio))) {
		if (bio->bi_opf & REQ_NOWAIT)
			return false;
		memalloc_retry_wait(GFP_NOIO);
	}
	lend_ref(dm_mapped_bio, bio);
	return true;
}

static __always_inline void take_remapped_bio(struct bio *bio)
{
	if (take_bio(bio))
		end_dm_bio(bio);
}

static __always_inline void end_mapping(struct dm_target *target, struct bio *bio, int outcome)
{
	if (outcome == DM_MAPIO_REMAPPED)
		take_remapped_bio(bio);
	else if (outcome != DM_MAPIO_SUBMITTED && take_bio(bio))
		revoke_target_data(target, bio);
}

CALLBACK(target_type, map, (struct dm_target *, target, struct bio *, bio),
	 principal(dm_target, target)
	 before(if (!begin_mapping(target, bio)) answer(DM_MAPIO_KILL))
	 after(end_mapping(target, bio, ret)));

/* The bio is not the target's here, so it cannot keep it. */
CALLBACK(target_type, end_io,
	 (struct dm_target *, target, struct bio *, bio, blk_status_t *, error),
	 principal(dm_target, target)
	 before(lend_object(error))
	 after(revoke_target_data(target, bio)));

/* This writes to a variable of the function that called map(). */
IMPORT(dm_accept_partial_bio, (struct bio *, bio, unsigned int, sectors),
       before(check_bio(bio);
	      require(lent_ref(dm_mapped_bio, bio), bio, "a bio is split while it is mapped")));

IMPORT(dm_submit_bio_remap, (struct bio *, bio, struct bio *, own),
       before(if (!own || own == bio) {
		      take_remapped_bio(bio);
	      } else {
		      check_bio(bio);
		      send_own_bio(own);
	      }));
