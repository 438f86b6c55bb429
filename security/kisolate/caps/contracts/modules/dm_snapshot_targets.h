/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of dm-snapshot's contracts that is about targets as they come and go.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* Under RCU. Every instance of this module has a struct dm_instance. */
static __maybe_unused struct dm_instance *instance_numbered(unsigned int id,
							    struct kisolate_principal **principal)
{
	*principal = READ_ONCE(kisolate_principals[id]);
	if (!*principal || (*principal)->shared != kisolate_gates.shared)
		return NULL;
	return READ_ONCE((*principal)->instance);
}

/* Counts one more target for another principal that has the key of @own, if there is one. */
static __maybe_unused struct kisolate_principal *join_twin(const struct dm_instance *own)
{
	struct kisolate_principal *principal;

	guard(rcu)();
	for (unsigned int id = 1; id < KISOLATE_NR_IDS; id++) {
		struct dm_instance *instance = instance_numbered(id, &principal);

		if (instance && instance != own && READ_ONCE(instance->key) == own->key &&
		    refcount_inc_not_zero(&instance->targets))
			return principal;
	}
	return NULL;
}

/*
 * A snapshot with the origin and the COW device of another takes over that one's exceptions
 * and store when it is resumed. They are one snapshot, and so one principal.
 */
static __maybe_unused struct kisolate_principal *principal_for(struct dm_target *target,
							       char **paths, unsigned int count)
{
	struct kisolate_principal *principal, *twin;
	struct dm_instance *instance;
	dev_t devices[2] = {};

	if (!require(target->type->dtr, target, "its type has a destructor"))
		return ERR_PTR(-EINVAL);

	for (unsigned int i = 0; i < count; i++) {
		const int error = dm_devt_from_path(paths[i], &devices[i]);

		if (error) {
			target->error = i ? "Cannot get COW device" : "Cannot get origin device";
			return ERR_PTR(error);
		}
	}

	principal = make_target_principal(target);
	if (IS_ERR(principal))
		return principal;

	principal->group = (void *)(long)devices[0];
	if (count < 2)
		return principal;

	instance = principal->instance;
	WRITE_ONCE(instance->key, (u64)devices[0] << 32 | devices[1]);
	twin = instance->key ? join_twin(instance) : NULL;
	if (!twin)
		return principal;
	put_dm_instance(principal);
	return twin;
}

/*
 * The lists of origins and of their snapshots run through all targets. Their lock is the only
 * semaphore among the module's variables, and with it comes the right to write any neighbour.
 */
static __always_inline void allow_relinking(void)
{
	lend_ref_with(relinking, NULL, (long)current->kisolate_frame->reach);
}

static __always_inline struct kisolate_loan *is_relinking(const struct rw_semaphore *semaphore)
{
	if (!within_module_core((unsigned long)semaphore, THIS_MODULE))
		return NULL;
	return lent_ref(relinking, NULL);
}

REFINE(down_write, (struct rw_semaphore *, semaphore),
       after(if (is_relinking(semaphore)) reach_all_instances()));
REFINE(up_write, (struct rw_semaphore *, semaphore),
       before(const struct kisolate_loan *outer = is_relinking(semaphore);

	      if (outer)
		      current->kisolate_frame->reach = outer->start));

/* A handover sets max_io_len, in the callback of either target. */
ENTRY(snapshot_ctr, int, (struct dm_target *, target, unsigned int, count, char **, argv),
      principal_is(ret = act_for_target(principal_for(target, argv, count < 4 ? 0 : 2), target);
		   if (ret) answer(ret))
      before(begin_construction(target); insist(give_field(target->max_io_len));
	     allow_relinking())
      after(end_construction(target, ret)));
ENTRY(origin_ctr, int, (struct dm_target *, target, unsigned int, count, char **, argv),
      principal_is(ret = act_for_target(principal_for(target, argv, count == 1), target);
		   if (ret) answer(ret))
      before(begin_construction(target))
      after(end_construction(target, ret)));

/* Each of these has the prototype of a destructor, so the module could offer it as one. */
#define RELINKS(function, ...)								\
	ENTRY(function, void, (struct dm_target *, target),				\
	      principal(dm_target, target)						\
	      before(__VA_ARGS__; allow_relinking())					\
	      after(if (target->type->dtr == gate) end_target(target)))

RELINKS(snapshot_dtr);
RELINKS(origin_resume);
RELINKS(origin_postsuspend);

/* These stop and start a merge into the same origin. */
RELINKS(snapshot_resume, reach_group());
RELINKS(snapshot_merge_resume, reach_group());

static __always_inline bool is_within_reach(const struct kisolate_principal *principal)
{
	return principal == __me() || (current->kisolate_frame->reach != KISOLATE_REACH_OWN &&
				       principal->group == __me()->group);
}

/* Whether a target within reach is in @table, or in a table of @md. */
static __maybe_unused bool reaches_target(const struct dm_table *table,
					  const struct mapped_device *md)
{
	struct kisolate_principal *principal;
	const struct dm_use *use;

	guard(rcu)();
	for (unsigned int id = 1; id < KISOLATE_NR_IDS; id++) {
		struct dm_instance *instance = instance_numbered(id, &principal);

		if (!instance || !is_within_reach(principal))
			continue;

		guard(spinlock)(&instance->lock);
		list_for_each_entry(use, &instance->uses, node) {
			if (use->target->table == table ||
			    dm_table_get_md(use->target->table) == md)
				return true;
		}
	}
	return false;
}

IMPORT(dm_table_event, (struct dm_table *, table),
       before(require(reaches_target(table, NULL), table, "it has no target within reach")));

/* A snapshot stops its origin's I/O while it is resumed. These four come in this order. */
IMPORT(dm_hold, (struct mapped_device *, md),
       before(require(reaches_target(NULL, md), md, "it has no target within reach"))
       after(if (!ret) lend_ref(held_origin, md)));
IMPORT(dm_internal_suspend_fast, (struct mapped_device *, md),
       before(take_lent_ref(held_origin, md))
       after(lend_ref(stopped_origin, md)));
IMPORT(dm_internal_resume_fast, (struct mapped_device *, md),
       before(take_lent_ref(stopped_origin, md))
       after(lend_ref(held_origin, md)));
IMPORT(dm_put, (struct mapped_device *, md), before(take_lent_ref(held_origin, md)));
