/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Modules, principals, logging and waiting.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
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
#else
struct kisolate_module_exit {
	void (*function)(void);
};

CALLBACK(kisolate_module_exit, function, (void));
#endif

DATA(__this_module, param_ops_int, param_ops_uint, param_ops_bool, param_array_ops);
DATA(jiffies, system_state, pcpu_hot, this_cpu_off, pv_ops, boot_cpu_data, nr_cpu_ids,
     const_pcpu_hot, klp_sched_try_switch_key, debug_locks, oops_in_progress);

HARMLESS(_printk, _dev_err, _dev_warn, _dev_info, __warn_printk, print_hex_dump, dev_driver_string,
	 __dynamic_pr_debug, __dynamic_dev_dbg);
HARMLESS(__udelay, __const_udelay, msleep, msleep_interruptible, usleep_range_state,
	 __cond_resched, __klp_sched_try_switch, __might_resched, __might_sleep, __might_fault);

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
