/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Spinlocks and mutexes.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(__local_bh_disable_ip, __local_bh_enable_ip, preempt_count_add, preempt_count_sub,
	 debug_smp_processor_id, __this_cpu_preempt_check, trace_hardirqs_on, trace_hardirqs_off,
	 warn_bogus_irq_restore, lock_is_held_type, lockdep_rcu_suspicious, rcu_is_watching,
	 debug_lockdep_rcu_enabled, __rcu_read_lock, __rcu_read_unlock);

IMPORT(_raw_spin_lock, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_lock_bh, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_lock_irq, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_lock_irqsave, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock_bh, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock_irq, (raw_spinlock_t *, lock), before(check_object(lock)));
IMPORT(_raw_spin_unlock_irqrestore, (raw_spinlock_t *, lock, unsigned long, flags),
       before(check_object(lock)));

#ifdef CONFIG_DEBUG_SPINLOCK
IMPORT(__raw_spin_lock_init,
       (raw_spinlock_t *, lock, const char *, name, struct lock_class_key *, key, short, inner),
       before(check_object(lock)));
#endif

#ifdef CONFIG_LOCKDEP
IMPORT(lockdep_init_map_type,
       (struct lockdep_map *, map, const char *, name, struct lock_class_key *, key, int, subclass,
	u8, inner, u8, outer, u8, type),
       before(check_object(map)));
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
IMPORT(mutex_unlock, (struct mutex *, lock), before(check_ref(mutex, lock)));

#ifdef CONFIG_DEBUG_LOCK_ALLOC
IMPORT(mutex_lock_nested, (struct mutex *, lock, unsigned int, subclass), before(hold_mutex(lock)));
#else
IMPORT(mutex_lock, (struct mutex *, lock), before(hold_mutex(lock)));
#endif
