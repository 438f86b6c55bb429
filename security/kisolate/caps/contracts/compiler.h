/* SPDX-License-Identifier: GPL-2.0 */
/* What compilers, sanitizers and guards put into any module. */

SUPPORT(__fentry__, __stack_chk_fail, __x86_return_thunk, __x86_indirect_thunk_r11);
SUPPORT(__kisolate_return, __kisolate_keeping_return, __kisolate_far_return);
SUPPORT(__kisolate_route, __kisolate_check_store);
DATA(kisolate_shadow, kisolate_no_block, kisolate_writer, kisolate_store_masks);
DATA(kisolate_shared_writers, kisolate_areas);

/* These have their own calling conventions. put_user() checks its address itself. */
SUPPORT(__sw_hweight32, __sw_hweight64, __get_user_1, __get_user_2, __get_user_4, __get_user_8,
	__put_user_1, __put_user_2, __put_user_4, __put_user_8, preempt_schedule_thunk,
	preempt_schedule_notrace_thunk, BUG_func);

SUPPORT(__SCT__might_resched, __SCT__cond_resched, __SCT__preempt_schedule,
	__SCT__preempt_schedule_notrace);

SUPPORT(__fortify_panic, __copy_overflow, __check_object_size, __list_add_valid_or_report,
	__list_del_entry_valid_or_report, __ubsan_handle_out_of_bounds,
	__ubsan_handle_shift_out_of_bounds, __ubsan_handle_load_invalid_value);

#ifdef CONFIG_KASAN
SUPPORT(__asan_load1_noabort, __asan_load2_noabort, __asan_load4_noabort, __asan_load8_noabort,
	__asan_load16_noabort, __asan_loadN_noabort, __asan_store1_noabort, __asan_store2_noabort,
	__asan_store4_noabort, __asan_store8_noabort, __asan_store16_noabort,
	__asan_storeN_noabort, __asan_handle_no_return, __asan_register_globals,
	__asan_unregister_globals, __kasan_check_read, __kasan_check_write);
SUPPORT(__asan_report_load1_noabort, __asan_report_load2_noabort, __asan_report_load4_noabort,
	__asan_report_load8_noabort, __asan_report_load16_noabort, __asan_report_load_n_noabort,
	__asan_report_store1_noabort, __asan_report_store2_noabort, __asan_report_store4_noabort,
	__asan_report_store8_noabort, __asan_report_store16_noabort, __asan_report_store_n_noabort);
#endif
