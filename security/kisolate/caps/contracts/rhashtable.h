/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Resizable hash tables. The inline functions write the buckets and the objects' links, and
 * to resize a table the core would write through those. So it has its full size at once.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

#ifdef CONFIG_PROVE_LOCKING
HARMLESS(lockdep_rht_mutex_is_held, lockdep_rht_bucket_is_held);
#endif

static __always_inline bool give_buckets(struct rhashtable *table)
{
	struct bucket_table *buckets = rcu_dereference_raw(table->tbl);

	return kisolate_give_write(__me(), buckets->buckets,
				   flex_array_size(buckets, buckets, buckets->size), GFP_KERNEL) &&
	       give_field(buckets->dep_map) && give_field(table->nelems);
}

static __always_inline int make_hash_table(struct rhashtable *table,
					   struct rhashtable_params options)
{
	int err;

	if (!require(options.max_size >= 4 && options.max_size <= U16_MAX, table,
		     "a hash table has a largest size") ||
	    !require(!has_ref(rhashtable, table), table, "it is in use"))
		return -EINVAL;

	options.min_size = rounddown_pow_of_two(options.max_size);
	options.nelem_hint = 0;
	options.automatic_shrinking = false;

	hold(rhashtable, table, is_anything);
	err = rhashtable_init_noprof(table, &options);

	/* A lookup that is not inlined calls the hash function that the core has picked. */
	if (!err && !(give_buckets(table) && (options.hashfn || give_call(table->p.hashfn)))) {
		revoke_field(table->nelems);
		rhashtable_destroy(table);
		err = -ENOMEM;
	}
	if (err)
		release(rhashtable, table);
	return err;
}

IMPORT(rhashtable_init_noprof,
       (struct rhashtable *, table, const struct rhashtable_params *, options),
       before(answer(make_hash_table(table, *options))));
IMPORT(rhashtable_destroy, (struct rhashtable *, table),
       before(check_ref(rhashtable, table))
       after(release(rhashtable, table)));

/* A chain is full, and the core would rehash. */
IMPORT(rhashtable_insert_slow,
       (struct rhashtable *, table, const void *, key, struct rhash_head *, object),
       before(answer(ERR_PTR(-EBUSY))));

/* Only a resize makes a nested table. */
#define refuse_nested(buckets) require(false, buckets, "a module's hash table is never nested")

IMPORT(rht_bucket_nested, (const struct bucket_table *, buckets, unsigned int, hash),
       before(refuse_nested(buckets)));
IMPORT(__rht_bucket_nested, (const struct bucket_table *, buckets, unsigned int, hash),
       before(refuse_nested(buckets)));
IMPORT(rht_bucket_nested_insert,
       (struct rhashtable *, table, struct bucket_table *, buckets, unsigned int, hash),
       before(refuse_nested(buckets)));
