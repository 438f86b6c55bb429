/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Modules, their parameters, principals, logging and time.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */

static __always_inline void check_all_released(void)
{
	require(!kisolate_count_holdings(kisolate_confinement_of(__me())).held, THIS_MODULE,
		"a module does not go while the core holds a structure or a handler of its own");
}

CALLBACK(module, init, (void),
	 after(if (ret < 0 && gate == THIS_MODULE->init) check_all_released()));

#ifdef CONFIG_MODULE_UNLOAD
CALLBACK(module, exit, (void), after(if (gate == THIS_MODULE->exit) check_all_released()));

#define check_module(mod) require(kisolate_is_module(mod), mod, "it is no module")

IMPORT(try_module_get, (struct module *, mod), before(check_module(mod)));
IMPORT(__module_get, (struct module *, mod), before(check_module(mod)));
IMPORT(module_put, (struct module *, mod), before(check_module(mod)));
#else
CALLBACK_TYPE(module_exit, void (*)(void), (void));
#endif

HARMLESS(__request_module);

DATA(param_ops_int, param_ops_uint, param_ops_long, param_ops_ulong, param_ops_bool,
     param_ops_bint, param_ops_charp, param_array_ops);

/* The parameter is copied, so that it cannot change after the check. */
IMPORT(param_set_uint, (const char *, text, const struct kernel_param *, parameter),
       before(const struct kernel_param copy = *parameter;

	      check_write(copy.arg, sizeof(unsigned int));
	      answer(param_set_uint(text, &copy))));
IMPORT(param_set_uint_minmax,
       (const char *, text, const struct kernel_param *, parameter, unsigned int, least,
	unsigned int, most),
       before(const struct kernel_param copy = *parameter;

	      check_write(copy.arg, sizeof(unsigned int));
	      answer(param_set_uint_minmax(text, &copy, least, most))));
IMPORT(param_get_uint, (char *, text, const struct kernel_param *, parameter),
       before(check_write(text, PAGE_SIZE)));

CALLBACK(kernel_param_ops, set, (const char *, text, const struct kernel_param *, parameter));
CALLBACK(kernel_param_ops, get, (char *, text, const struct kernel_param *, parameter),
	 before(lend(text, PAGE_SIZE)));

DATA(__cpu_online_mask, __cpu_possible_mask, __cpu_present_mask, __num_online_cpus,
     __per_cpu_offset);
DATA(__this_module, jiffies, system_state, pcpu_hot, this_cpu_off, pv_ops, boot_cpu_data,
     nr_cpu_ids, const_pcpu_hot, klp_sched_try_switch_key, debug_locks, oops_in_progress);

HARMLESS(_printk, _dev_err, _dev_warn, _dev_info, __warn_printk, print_hex_dump, dev_driver_string,
	 __dynamic_pr_debug, __dynamic_dev_dbg, _dev_notice, _dev_crit, _dev_printk, vprintk,
	 __printk_ratelimit, dump_stack);
HARMLESS(ktime_get, ktime_get_with_offset, local_clock, jiffies_to_msecs, __msecs_to_jiffies);
HARMLESS(__udelay, __const_udelay, msleep, msleep_interruptible, usleep_range_state,
	 __cond_resched, __klp_sched_try_switch, __might_resched, __might_sleep, __might_fault);

IMPORT(___ratelimit, (struct ratelimit_state *, state, const char *, name),
       before(check_object(state)));

/* The core would patch text by a static key that the module can write, so that stays on. */
static __maybe_unused DEFINE_SPINLOCK(once_lock);

IMPORT(__do_once_start, (bool *, done, unsigned long *, flags),
       before(check_object(flags);
	      if (smp_load_acquire(done)) /* Pairs with the release below. */
		      answer(false);
	      spin_lock_irqsave(&once_lock, *flags);
	      if (!*done)
		      answer(true);
	      spin_unlock_irqrestore(&once_lock, *flags);
	      answer(false)));
IMPORT(__do_once_done,
       (bool *, done, struct static_key_true *, key, unsigned long *, flags, struct module *, mod),
       before(check_object(done);
	      smp_store_release(done, true); /* What was done once comes first. */
	      spin_unlock_irqrestore(&once_lock, *flags);
	      answer(0)));

DIRECT_IMPORT(kisolate_principal_create, (void *, name, size_t, size),
	      before(answer(__kisolate_principal_create(name, size))));
DIRECT_IMPORT(kisolate_principal_alias, (const void *, alias),
	      before(answer(__kisolate_principal_alias(alias))));
DIRECT_IMPORT(kisolate_principal_switch, (const void *, name),
	      before(__kisolate_principal_switch(name)));
DIRECT_IMPORT(kisolate_principal_global, (const void *, name),
	      before(__kisolate_principal_global(name)));
DIRECT_IMPORT(kisolate_principal_restore, (void),
	      before(kisolate_act_as(current->kisolate_frame->entered_as)));
