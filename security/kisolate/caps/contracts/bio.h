/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Block I/O.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

IMPORT(bio_endio, (struct bio *, bio), before(take_ref(bio, bio)));
IMPORT(zero_fill_bio_iter, (struct bio *, bio, struct bvec_iter, part),
       before(if (check_ref(bio, bio))
		      require(bio_op(bio) == REQ_OP_READ &&
			      !memcmp(&part, &bio->bi_iter, sizeof(part)),
			      bio, "only what a bio is to read may be filled")));
