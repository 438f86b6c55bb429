/* SPDX-License-Identifier: GPL-2.0 */
/* The contracts of kisolate_host. Everything else that the sample uses has the kernel's. */

#include "../host.h"
#include "provider_users.contracts.h"

DATA(host_data, host_constants, host_counter, host_own_hook);
HARMLESS(host_register, host_unregister, host_call_back, host_call_hook, host_free, host_keep_skb,
	 host_revoke, host_migrate, host_drain_pool);

IMPORT(host_lend_function, (void), after(give_call(ret->function)));

CALLBACK(host_ops, run, (const struct host_call *, call), before(lend_object(call->lent)));
CALLBACK(host_hook, function, (struct host_hook *, hook));

PRIVATE(fill_for_caller, fill_past_loan, call_unregistered, call_with_forgery, reach_shared,
	reach_group, reach_ends, print_bounded, print_counted, print_unbounded, scan_number,
	scan_string, cut_string, parse_number, parse_hex, random_bytes, scatterlist, rate_limit,
	module_count, tree_insert, tree_erase, cache_overflow, cache_after_free, cache_of_another,
	cache_constructor, pool_overflow, pool_after_free, pool_misfit, pool_function,
	pool_content, duplicate_overflow, after_moving, after_last_reference, rwlock,
	semaphore_link, semaphore_forged, queue_link, queue_forged, sleep_state, bit_action,
	completion_link, completion_forged, workqueue_of_another, work_on_stack);
