/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Per-CPU counters and allocators of numbers. Both have pointers that the core writes through.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

#ifdef CONFIG_SMP
DATA(percpu_counter_batch);

IMPORT(__percpu_counter_init_many,
       (struct percpu_counter *, counter, s64, amount, gfp_t, flags, u32, count,
	struct lock_class_key *, key),
       before(require(count == 1, counter, "counters come one at a time");
	      require(!has_ref(percpu_counter, counter), counter, "it is in use");
	      hold(percpu_counter, counter, is_anything))
       after(if (ret) release(percpu_counter, counter)));
IMPORT(percpu_counter_destroy_many, (struct percpu_counter *, counter, u32, count),
       before(require(count == 1, counter, "counters go one at a time");
	      check_ref(percpu_counter, counter))
       after(release(percpu_counter, counter)));
IMPORT(percpu_counter_add_batch, (struct percpu_counter *, counter, s64, amount, s32, batch),
       before(check_ref(percpu_counter, counter)));
IMPORT(__percpu_counter_sum, (struct percpu_counter *, counter),
       before(check_ref(percpu_counter, counter)));
#endif

/* Like a mutex, it is the core's from its first use. */
static __maybe_unused bool is_unused_ida(const void *object)
{
	const struct ida *ida = object;

	return ida_is_empty(ida) && ida->xa.xa_flags == IDA_INIT_FLAGS &&
	       arch_spin_value_unlocked(ida->xa.xa_lock.rlock.raw_lock);
}

IMPORT(ida_alloc_range, (struct ida *, ida, unsigned int, least, unsigned int, most, gfp_t, flags),
       before(if (!has_ref(ida, ida)) hold(ida, ida, is_unused_ida)));
IMPORT(ida_free, (struct ida *, ida, unsigned int, number), before(check_ref(ida, ida)));
