/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Locks, and RCU.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(__local_bh_disable_ip, __local_bh_enable_ip, preempt_count_add, preempt_count_sub,
	 debug_smp_processor_id, __this_cpu_preempt_check, trace_hardirqs_on, trace_hardirqs_off,
	 warn_bogus_irq_restore, lock_is_held_type, lockdep_rcu_suspicious, rcu_is_watching,
	 debug_lockdep_rcu_enabled, __rcu_read_lock, __rcu_read_unlock, rcu_read_lock_held,
	 rcu_read_lock_bh_held, rcu_read_lock_sched_held, rcu_read_lock_any_held, synchronize_rcu,
	 rcu_barrier, lock_release);
DATA(rcu_lock_map, rcu_bh_lock_map, rcu_sched_lock_map, hardirq_context, hardirqs_enabled,
     lockdep_recursion);

IMPORT(_raw_spin_lock, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_lock_bh, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_lock_irq, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_lock_irqsave, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock_bh, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock_irq, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock_irqrestore, (raw_spinlock_t *, lock, unsigned long, flags),
       before(check_object(lock)));

IMPORT(_raw_spin_trylock, (raw_spinlock_t *, lock), before(check_object(lock)));

IMPORT(_raw_read_lock, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_lock_bh, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_lock_irq, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_lock_irqsave, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_unlock, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_unlock_bh, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_unlock_irq, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_lock, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_lock_bh, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_lock_irq, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_lock_irqsave, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_unlock, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_unlock_bh, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_write_unlock_irq, (rwlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_read_unlock_irqrestore, (rwlock_t *, lock, unsigned long, flags),
       before(check_object(lock)));
IMPORT(_raw_write_unlock_irqrestore, (rwlock_t *, lock, unsigned long, flags),
       before(check_object(lock)));

#ifdef CONFIG_DEBUG_SPINLOCK
IMPORT(__rwlock_init, (rwlock_t *, lock, const char *, name, struct lock_class_key *, key),
       before(check_object(lock)));
IMPORT(__raw_spin_lock_init,
       (raw_spinlock_t *, lock, const char *, name, struct lock_class_key *, key, short, inner),
       before(check_object(lock)));
#endif

#ifdef CONFIG_LOCKDEP
IMPORT(lockdep_init_map_type,
       (struct lockdep_map *, map, const char *, name, struct lock_class_key *, key, int, subclass,
	u8, inner, u8, outer, u8, type),
       before(check_object(map)));
IMPORT(lock_acquire,
       (struct lockdep_map *, map, unsigned int, subclass, int, trylock, int, read, int, check,
	struct lockdep_map *, nest, unsigned long, ip),
       before(if (map != &rcu_lock_map && map != &rcu_bh_lock_map && map != &rcu_sched_lock_map)
		      check_object(map)));
#endif

/* A mutex has a list of waiters, so it is the core's from its first use. */
static __maybe_unused bool is_unused_mutex(const void *object)
{
	const struct mutex *mutex = object;

#ifdef CONFIG_MUTEX_SPIN_ON_OWNER
	if (atomic_read(&mutex->osq.tail))
		return false;
#endif
	return !atomic_long_read(&mutex->owner) && list_empty_careful(&mutex->wait_list) &&
	       arch_spin_value_unlocked(mutex->wait_lock.raw_lock);
}

static __always_inline void hold_mutex(struct mutex *lock)
{
	if (!has_ref(mutex, lock))
		hold(mutex, lock, is_unused_mutex);
}

IMPORT(__mutex_init, (struct mutex *, lock, const char *, name, struct lock_class_key *, key),
       before(if (has_ref(mutex, lock))
		      require(is_unused_mutex(lock), lock, "it is in use");
	      else
		      check_object(lock)));
IMPORT(mutex_trylock, (struct mutex *, lock), before(hold_mutex(lock)));
IMPORT(mutex_unlock, (struct mutex *, lock), before(check_ref(mutex, lock)));

#ifdef CONFIG_DEBUG_LOCK_ALLOC
IMPORT(mutex_lock_nested, (struct mutex *, lock, unsigned int, subclass), before(hold_mutex(lock)));
#else
IMPORT(mutex_lock, (struct mutex *, lock), before(hold_mutex(lock)));
#endif

/* So is a semaphore. */
static __maybe_unused bool is_unused_rwsem(const void *object)
{
	const struct rw_semaphore *semaphore = object;

#ifdef CONFIG_RWSEM_SPIN_ON_OWNER
	if (atomic_read(&semaphore->osq.tail))
		return false;
#endif
	return !atomic_long_read(&semaphore->count) && list_empty_careful(&semaphore->wait_list) &&
	       arch_spin_value_unlocked(semaphore->wait_lock.raw_lock);
}

static __always_inline void hold_rwsem(struct rw_semaphore *semaphore)
{
	if (!has_ref(rw_semaphore, semaphore))
		hold(rw_semaphore, semaphore, is_unused_rwsem);
}

IMPORT(__init_rwsem,
       (struct rw_semaphore *, semaphore, const char *, name, struct lock_class_key *, key),
       before(if (has_ref(rw_semaphore, semaphore))
		      require(is_unused_rwsem(semaphore), semaphore, "it is in use");
	      else
		      check_object(semaphore)));
IMPORT(down_read, (struct rw_semaphore *, semaphore), before(hold_rwsem(semaphore)));
IMPORT(down_write, (struct rw_semaphore *, semaphore), before(hold_rwsem(semaphore)));
IMPORT(up_read, (struct rw_semaphore *, semaphore), before(check_ref(rw_semaphore, semaphore)));
IMPORT(up_write, (struct rw_semaphore *, semaphore), before(check_ref(rw_semaphore, semaphore)));

#ifdef CONFIG_DEBUG_LOCK_ALLOC
IMPORT(_raw_spin_lock_nested, (raw_spinlock_t *, lock, int, subclass), before(check_object(lock)));
IMPORT(down_write_nested, (struct rw_semaphore *, semaphore, int, subclass),
       before(hold_rwsem(semaphore)));
#endif

#ifdef CONFIG_DEBUG_MUTEXES
/* It follows no link, and an error path may call it on a mutex that is still all zeroes. */
IMPORT(mutex_destroy, (struct mutex *, lock),
       before(if (!has_ref(mutex, lock)) check_object(lock)));
#endif

HARMLESS(mutex_is_locked, rtnl_lock, rtnl_is_locked, lockdep_rtnl_is_held);

#ifdef CONFIG_NET
/* It runs the work that others have put off, which needs the keys that a gate opens. */
IMPORT(rtnl_unlock, (void));
#endif

IMPORT(refcount_warn_saturate, (refcount_t *, count, enum refcount_saturation_type, type),
       before(check_object(count)));
