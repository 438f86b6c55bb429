/* SPDX-License-Identifier: GPL-2.0 */
/* What gates remember about device-mapper targets, where no module can write it. */

/**
 * struct dm_instance - What a principal stands for, if its type of target has a destructor.
 * @targets: how many it acts for; one, unless a side file joins them
 * @lock: for @uses, and for the REFs that follow from them
 * @uses: their devices
 * @key: for a side file, to find the principal by
 * @end_io: for a side file, the function with which the core learns of a bio's end
 * @rcu: for freeing
 */
struct dm_instance {
	refcount_t targets;
	spinlock_t lock; /* Only tasks take it. */
	struct list_head uses;
	u64 key;
	bio_end_io_t *end_io;
	struct rcu_head rcu;
};

/* One dm_get_device(). A REF has no count, so the last use of a device drops it. */
struct dm_use {
	struct dm_target *target;
	struct dm_dev *dev;
	struct block_device *bdev;
	struct list_head node;
};

static __maybe_unused struct kisolate_principal *make_target_principal(struct dm_target *target)
{
	struct kisolate_principal *principal;
	struct dm_instance *instance = NULL;
	char label[sizeof(principal->label)];

	if (target->type->dtr) {
		instance = kzalloc(sizeof(*instance), GFP_KERNEL);
		if (!instance)
			return ERR_PTR(-ENOMEM);
		refcount_set(&instance->targets, 1);
		spin_lock_init(&instance->lock);
		INIT_LIST_HEAD(&instance->uses);
		/* Others find it through the principal, with no lock. */
		smp_wmb();
	}

	snprintf(label, sizeof(label), "%s at %llu", dm_table_device_name(target->table),
		 target->begin);
	principal = kisolate_instance_create(kisolate_gates.shared, instance ?: (void *)target,
					     label);
	if (IS_ERR(principal))
		kfree(instance);
	return principal;
}

static __maybe_unused void put_dm_instance(struct kisolate_principal *principal)
{
	struct dm_instance *instance = principal->instance;

	if (refcount_dec_and_test(&instance->targets)) {
		kisolate_instance_retire(principal);
		kfree_rcu(instance, rcu);
	}
}

/* These two need the lock. With no @dev, any of the target's will do. */
static __maybe_unused struct dm_use *find_use(struct dm_instance *instance,
					      const struct dm_target *target,
					      const struct dm_dev *dev)
{
	struct dm_use *use;

	list_for_each_entry(use, &instance->uses, node) {
		if (use->target == target && (!dev || use->dev == dev))
			return use;
	}
	return NULL;
}

static __maybe_unused bool is_in_use(struct dm_instance *instance, const struct block_device *bdev)
{
	const struct dm_use *use;

	list_for_each_entry(use, &instance->uses, node) {
		if (use->bdev == bdev)
			return true;
	}
	return false;
}

static __maybe_unused bool end_use(struct kisolate_principal *principal,
				   const struct dm_target *target, const struct dm_dev *dev)
{
	struct dm_instance *instance = principal->instance;
	struct dm_use *use;

	guard(spinlock)(&instance->lock);
	use = find_use(instance, target, dev);
	if (!use)
		return false;

	list_del(&use->node);
	if (!is_in_use(instance, use->bdev))
		kisolate_drop_ref(principal, __TYPE_AND_KEY(block_device, use->bdev));
	kfree(use);
	return true;
}

/* Whether the target is the acting principal's own, and that has a struct dm_instance. */
static __always_inline bool has_instance(struct dm_target *target)
{
	return holder_of(dm_target, target) == __me() && target->type->dtr;
}

static __maybe_unused bool uses_device(struct dm_target *target, const struct dm_dev *dev)
{
	struct dm_instance *instance = __me()->instance;

	if (!dev || !has_instance(target))
		return false;

	guard(spinlock)(&instance->lock);
	return find_use(instance, target, dev);
}

static __maybe_unused bool begin_use(struct dm_target *target, struct dm_dev *dev)
{
	struct dm_instance *instance = __me()->instance;
	struct dm_use *use = kmalloc(sizeof(*use), GFP_KERNEL);

	if (!use)
		return false;

	*use = (struct dm_use){ .target = target, .dev = dev, .bdev = dev->bdev };
	scoped_guard(spinlock, &instance->lock)
		list_add(&use->node, &instance->uses);
	insist(give_ref(block_device, dev->bdev));
	return true;
}

/* After a destructor, or a constructor that has failed. */
static __maybe_unused void end_target(struct dm_target *target)
{
	struct kisolate_principal *principal = holder_of(dm_target, target);

	if (!principal)
		return;

	kisolate_forget(target, sizeof(*target));
	if (!target->type->dtr)
		return kisolate_instance_retire(principal);

	while (end_use(principal, target, NULL))
		;
	put_dm_instance(principal);
}

/* For the principal_is() clause of a constructor. @principal may be an error. */
static __always_inline int act_for_target(struct kisolate_principal *principal,
					  struct dm_target *target)
{
	if (IS_ERR(principal))
		return PTR_ERR(principal);

	insist(kisolate_give_ref(principal, __TYPE_AND_KEY(dm_target, target)));
	current->kisolate_frame->principal = principal;
	return 0;
}
