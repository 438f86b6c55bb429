// SPDX-License-Identifier: GPL-2.0
/*
 * Faults against the contracts that many drivers share, and in calls between two
 * confined modules. Each has its clean twin. They need the oops policy.
 *
 * checkpatch: ignore COMPLEX_MACRO (this macro defines tests)
 */
#include "confined.h"

FIXTURE(contracts) {};

FIXTURE_SETUP(contracts)
{
	load(_metadata, true);
}

FIXTURE_TEARDOWN(contracts)
{
}

#define STOPS(name, kind, rule) \
	TEST_F(contracts, name) { check_way(_metadata, "CASE", #name, kind, rule, STOPPED); }

STOPS(fill_for_caller, "write", LACKS_WRITE)
STOPS(fill_past_loan, "write", LACKS_WRITE)
STOPS(call_unregistered, "call", LACKS_CALL)
STOPS(call_with_forgery, "write", LACKS_WRITE)
STOPS(reach_shared, "write", LACKS_WRITE)
STOPS(reach_group, "write", LACKS_WRITE)
STOPS(reach_ends, "write", LACKS_WRITE)

STOPS(print_bounded, "write", LACKS_WRITE)
STOPS(print_counted, "write", LACKS_WRITE)
STOPS(print_unbounded, "write", LACKS_WRITE)
STOPS(scan_number, "write", LACKS_WRITE)
STOPS(scan_string, "write", LACKS_WRITE)
STOPS(cut_string, "write", LACKS_WRITE)
STOPS(parse_number, "write", LACKS_WRITE)
STOPS(parse_hex, "write", LACKS_WRITE)
STOPS(random_bytes, "write", LACKS_WRITE)
STOPS(scatterlist, "write", LACKS_WRITE)
STOPS(rate_limit, "write", LACKS_WRITE)
STOPS(module_count, "ref", "it is no module")
STOPS(tree_insert, "write", LACKS_WRITE)
STOPS(tree_erase, "write", LACKS_WRITE)

STOPS(cache_overflow, "write", LACKS_WRITE)
STOPS(cache_after_free, "write", LACKS_WRITE)
STOPS(cache_of_another, "ref", LACKS("kmem_cache"))
STOPS(cache_constructor, "ref", "a cache is a plain one")
STOPS(pool_overflow, "write", LACKS_WRITE)
STOPS(pool_after_free, "write", LACKS_WRITE)
STOPS(pool_misfit, "ref", "it does not fit the pool")
STOPS(pool_function, "call", LACKS_CALL)
STOPS(pool_content, "write", LACKS_WRITE)
STOPS(duplicate_overflow, "write", LACKS_WRITE)
STOPS(after_moving, "write", LACKS_WRITE)
STOPS(after_last_reference, "write", LACKS_WRITE)

STOPS(rwlock, "write", LACKS_WRITE)
STOPS(semaphore_link, "write", LACKS_WRITE)
STOPS(semaphore_forged, "ref", UNSOUND)
STOPS(queue_link, "write", LACKS_WRITE)
STOPS(queue_forged, "ref", UNSOUND)
STOPS(sleep_state, "ref", "no task sleeps in this state")
STOPS(bit_action, "ref", "a wait for a bit is a plain sleep")
STOPS(completion_link, "write", LACKS_WRITE)
STOPS(completion_forged, "ref", UNSOUND)
STOPS(workqueue_of_another, "ref", LACKS("workqueue"))
STOPS(work_on_stack, "ref", UNSOUND)

TEST_F(contracts, report_names_the_module_that_was_called)
{
	const char *log = check_way(_metadata, "CASE", "reach_group", "write", LACKS_WRITE,
				    STOPPED);

	EXPECT_LINES(1, log, "^kisolate: write violation in provider_write_group.confined" OFFSET);
	EXPECT_LINES(1, log, "^kisolate:   principal: " PROVIDER " \\(first\\)$");
	EXPECT_LINES(1, log, "^kisolate:   owner: " PROVIDER " \\(apart\\)$");
	EXPECT_LINES(1, log, "^kisolate:   see: the contract in provider_write_group .*%s",
		     " give offset 0 of a .* object$");
}

TEST_F(contracts, withdrawn_export_is_gone)
{
	EXPECT_EQ(0, command(HOST, "FIND_EXPORT provider_fill"));
	EXPECT_LINES(1, read_text("/proc/kallsyms"), " provider_withdrawn\t");
	EXPECT_EQ(-ENOENT, command(HOST, "FIND_EXPORT provider_withdrawn"));
}

TEST_HARNESS_MAIN
