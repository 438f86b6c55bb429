// SPDX-License-Identifier: GPL-2.0
/*
 * Faults in a confined module, each with its clean twin. The "caps" and "devices"
 * fixtures need the oops policy; choose the variant of "scratch" that fits the boot.
 *
 * checkpatch: ignore COMPLEX_MACRO (these macros define tests)
 */
#include "confined.h"

static const char *const ways[] = {
	"store", "struct", "result", "memcpy", "memset", "atomic", "exchange", "bit", "user",
	"lock", "fields",
};

#define CHECK(fault, kind, rule) check_way(_metadata, fault, "store", kind, rule, STOPPED)

#define STOPS(fixture, name, fault, kind, rule) \
	TEST_F(fixture, name) { CHECK(fault, kind, rule); }

#define STOPS_EVERY_WAY(fixture, name, fault)						\
	TEST_F(fixture, name)								\
	{										\
		for (int i = 0; i < ARRAY_SIZE(ways); i++)				\
			check_way(_metadata, fault, ways[i], "write", LACKS_WRITE, STOPPED); \
	}

FIXTURE(caps) {};

FIXTURE_SETUP(caps)
{
	load(_metadata, true);
}

FIXTURE_TEARDOWN(caps)
{
}

STOPS_EVERY_WAY(caps, overflow_by_one_byte, "OVERFLOW")
STOPS_EVERY_WAY(caps, write_after_free, "AFTER_FREE")
STOPS_EVERY_WAY(caps, write_to_kernel_data, "KERNEL_DATA")
STOPS_EVERY_WAY(caps, write_to_read_only_data, "READ_ONLY")
STOPS_EVERY_WAY(caps, write_to_callers_stack, "CALLER_STACK")

TEST_F(caps, one_of_several_stores)
{
	check_way(_metadata, "HOLE", "first", "write", LACKS_WRITE, STOPPED);
	check_way(_metadata, "HOLE", "middle", "write", LACKS_WRITE, STOPPED);
	check_way(_metadata, "HOLE", "last", "write", LACKS_WRITE, STOPPED);
}

STOPS(caps, write_after_the_core_frees, "AFTER_CORE_FREE", "write", LACKS_WRITE)
STOPS(caps, write_after_the_core_frees_pages, "AFTER_CORE_PAGE_FREE", "write", LACKS_WRITE)
STOPS(caps, write_after_the_core_unmaps, "AFTER_CORE_VFREE", "write", LACKS_WRITE)
STOPS(caps, write_above_own_frames, "ABOVE_OWN_STACK", "write", LACKS_WRITE)
STOPS(caps, write_to_an_earlier_loan, "EARLIER_LOAN", "write", LACKS_WRITE)
STOPS(caps, write_to_own_struct_module, "OWN_MODULE", "write", LACKS_WRITE)
STOPS(caps, write_to_per_cpu_data, "PER_CPU", "write", LACKS_WRITE)
STOPS(caps, size_that_wraps, "SIZE_WRAP", "write", LACKS_WRITE)
STOPS(caps, double_free, "DOUBLE_FREE", "ref", LACKS("kmalloc"))
STOPS(caps, free_of_an_inner_pointer, "FREE_INSIDE", "ref", LACKS("kmalloc"))

STOPS(caps, link_of_queued_work, "HELD_WORK_LINK", "write", LACKS_WRITE)
STOPS(caps, link_of_pending_timer, "HELD_TIMER_LINK", "write", LACKS_WRITE)
STOPS(caps, link_of_used_mutex, "HELD_MUTEX_LINK", "write", LACKS_WRITE)
STOPS(caps, work_with_forged_link, "HELD_FORGED_LINK", "ref", UNSOUND)
STOPS(caps, work_with_forged_function, "HELD_FORGED_FUNCTION", "ref", UNSOUND)
STOPS(caps, forged_timer_among_zeroes, "HELD_ZEROES", "ref", UNSOUND)
STOPS(caps, free_of_queued_work, "HELD_WORK_FREED", "ref", "the core still holds a part of it")

STOPS(caps, callback_turned_user_address, "CALLBACK_ZEROED", "call", WRITABLE_HOOK)
STOPS(caps, call_of_what_was_not_imported, "CALL_NOT_IMPORTED", "call", LACKS_CALL)
STOPS(caps, import_through_a_pointer, "IMPORT_BY_POINTER", "ref", LACKS("kmalloc"))
STOPS(caps, own_callback_lends_nothing, "CALLBACK_BY_POINTER", "write", LACKS_WRITE)
STOPS(caps, wrong_return, "RETURN", "cfi-return", "returns only to a call site that can call it")

STOPS(caps, principal_outlasts_sleep, "INSTANCE_AFTER_SLEEP", "write", LACKS_WRITE)
STOPS(caps, principal_outlasts_migration, "INSTANCE_AFTER_MIGRATION", "write", LACKS_WRITE)
STOPS(caps, principal_outlasts_interrupt, "INSTANCE_AFTER_INTERRUPT", "write", LACKS_WRITE)
STOPS(caps, principal_outlasts_nested_call, "INSTANCE_AFTER_NESTING", "write", LACKS_WRITE)
STOPS(caps, shared_cannot_write_an_instance, "INSTANCE_AFTER_RESTORE", "write", LACKS_WRITE)
STOPS(caps, switch_to_another_instance, "INSTANCE_SWITCH", "ref", LACKS("name"))
STOPS(caps, switch_to_what_is_no_name, "INSTANCE_ALIAS", "ref", LACKS("name"))
STOPS(caps, global_with_anothers_name, "INSTANCE_GLOBAL", "ref", LACKS("name"))
STOPS(caps, alias_in_anothers_memory, "INSTANCE_STOLEN_ALIAS", "write", LACKS_WRITE)

TEST_F(caps, callback_replaced)
{
	const char *log = CHECK("CALLBACK_REPLACED", "call", WRITABLE_HOOK);

	EXPECT_LINES(1, log, "^kisolate: call violation in host_call_hook" OFFSET " .%s.$", HOST);
	EXPECT_LINES(1, log, "^kisolate:   principal: " MODULE " \\(shared\\)$");
	EXPECT_LINES(1, log, "^kisolate:   attempted: call to own_function\\+0x0/");
	EXPECT_EQ(0, field(module_state(HOST), "own_hook_calls"));
}

TEST_F(caps, report_names_everyone)
{
	const long before = atol(domain_text(MODULE, "violations"));
	const char *log = CHECK("KERNEL_DATA", "write", LACKS_WRITE);

	EXPECT_LINES(1, log, "^kisolate: write violation in write_to.*" OFFSET " .%s.$", MODULE);
	EXPECT_LINES(1, log, "^kisolate:   principal: " MODULE " \\(shared\\)$");
	EXPECT_LINES(1, log, "^kisolate:   attempted: write of 4 bytes to .* \\[" HOST "\\]$");
	EXPECT_LINES(1, log, "^kisolate:   owner: " HOST "$");
	EXPECT_LINES(1, log, "^ kisolate_gate_sample_run_[0-9]+" OFFSET);
	EXPECT_EQ(before + 1, atol(domain_text(MODULE, "violations")));
}

/* This comes last, since it leaves the module stuck. */
TEST_F(caps, exit_with_queued_work)
{
	int mark, status;

	ASSERT_EQ(0, command(HOST, "HELD_AT_EXIT clean"));
	ASSERT_EQ(0, module_unload(MODULE));
	load(_metadata, true);
	ASSERT_EQ(0, command(HOST, "HELD_AT_EXIT planted"));

	mark = expect_begin();
	if (!fork())
		_exit(module_unload(MODULE));
	wait(&status);
	EXPECT_LINES(1, expect_end(mark), "^kisolate:   rule: a module does not go while the core");
	EXPECT_TRUE(WIFSIGNALED(status));
	EXPECT_TRUE(exists("/sys/module/" MODULE));
}

/* These need the network stack, the two cards, and swiotlb=force. */
FIXTURE(devices) {};

FIXTURE_SETUP(devices)
{
	load(_metadata, true);
	ASSERT_EQ(2, field(domain_text(MODULE, "caps"), "instances"));
}

FIXTURE_TEARDOWN(devices)
{
}

STOPS_EVERY_WAY(devices, data_of_an_skb_handed_on, "SKB_DATA")
STOPS(devices, field_of_an_skb_handed_on, "SKB_FIELD", "write", LACKS_WRITE)
STOPS(devices, destructor_of_own_skb, "SKB_DESTRUCTOR", "write", LACKS_WRITE)
STOPS(devices, length_of_own_skb, "SKB_LENGTH", "ref", "do not add up")

#define STOPS_NETWORK(name, kind, rule) \
	TEST_F(devices, name) \
	{ check_way(_metadata, "DEVICE_NETWORK", #name, kind, rule, STOPPED); }

STOPS_NETWORK(fragment_overflow, "write", LACKS_WRITE)
STOPS_NETWORK(fragment_shared_info, "write", LACKS_WRITE)
STOPS_NETWORK(fragment_freed_twice, "ref", LACKS("page_frag"))
STOPS_NETWORK(fragment_freed_under_skb, "ref", LACKS("page_frag"))
STOPS_NETWORK(fragment_too_small, "ref", "has no room for an skb")
STOPS_NETWORK(skb_on_no_node, "ref", "there is no such node")
STOPS_NETWORK(header_rx, "ref", "before its data")
STOPS_NETWORK(header_receive, "ref", "before its data")
STOPS_NETWORK(header_gro, "ref", "before its data")
STOPS_NETWORK(page_too_small, "ref", "lies within its page")
STOPS_NETWORK(page_of_another, "ref", LACKS("page"))
STOPS_NETWORK(page_flags, "ref", "not those that it was made with")
STOPS_NETWORK(page_handed_on, "write", LACKS_WRITE)
STOPS_NETWORK(ops_variable, "ref", "constant tables of the module's")
STOPS_NETWORK(ops_of_a_bridge, "ref", "those of a plain card")
STOPS_NETWORK(ops_replaced, "write", LACKS_WRITE)
STOPS_NETWORK(napi_link, "write", LACKS_WRITE)
STOPS_NETWORK(napi_freed_enabled, "ref", "it is still enabled")

TEST_F(devices, forged_objects)
{
	static const char *const calls[][2] = {
		{ "pci_dev", "pci_enable_device" }, { "pci_dev", "pci_set_master" },
		{ "pci_dev", "pci_clear_mwi" }, { "pci_dev", "pci_save_state" },
		{ "pci_dev", "pcix_get_mmrbc" }, { "pci_dev", "pcix_set_mmrbc" },
		{ "pci_dev", "pci_set_power_state" }, { "pci_dev", "pci_enable_wake" },
		{ "pci_dev", "pci_wake_from_d3" }, { "pci_dev", "pci_read_config_word" },
		{ "pci_dev", "pci_request_selected_regions" }, { "pci_dev", "pci_ioremap_bar" },
		{ "pci_dev", "pci_release_selected_regions" },
		{ "device", "dma_set_mask" }, { "device", "dma_set_coherent_mask" },
		{ "net_device", "netif_carrier_on" }, { "net_device", "netif_carrier_off" },
		{ "net_device", "netif_device_attach" }, { "net_device", "netif_device_detach" },
		{ "net_device", "dev_addr_mod" },
		{ "netdev_queue", "netif_tx_wake_queue" }, { "netdev_queue", "dql_reset" },
		{ "napi_struct", "napi_schedule_prep" }, { "napi_struct", "napi_get_frags" },
		{ "napi_struct", "napi_alloc_skb" },
	};

	for (int i = 0; i < ARRAY_SIZE(calls); i++) {
		const char *log = check_way(_metadata, "DEVICE_FORGED", calls[i][1], "ref",
					    format(LACKS("%s"), calls[i][0]), STOPPED);

		EXPECT_LINES(1, log, "violation in kisolate_import_%s[.+]", calls[i][1]);
	}
}

STOPS(devices, other_cards_bar, "DEVICE_MAPPING", "ref", "maps only its own BARs")
STOPS(devices, other_pci_dev, "DEVICE_OTHER", "ref", LACKS("pci_dev"))
STOPS(devices, field_of_own_pci_dev, "DEVICE_FIELD", "write", LACKS_WRITE)
STOPS(devices, link_of_registered_driver, "DEVICE_DRIVER_LINK", "write", LACKS_WRITE)
STOPS(devices, other_cards_memory_for_dma, "DEVICE_DMA", "write", LACKS_WRITE)
STOPS(devices, forged_bus_address, "DEVICE_DMA_FREE", "ref", LACKS("dma_buffer"))
STOPS(devices, bounce_buffer_unmapped_twice, "DEVICE_UNMAPPED_TWICE", "ref", "no such DMA mapping")
STOPS(devices, other_interrupt, "DEVICE_INTERRUPT", "ref", LACKS("irq"))

TEST_F(devices, other_cards_register)
{
	const char *log = CHECK("DEVICE_REGISTER", "write", LACKS_WRITE);

	EXPECT_LINES(1, log, "^kisolate:   principal: " MODULE " \\(0000:00:03.0\\)$");
	EXPECT_LINES(1, log, "^kisolate:   owner: " MODULE " \\(0000:00:04.0\\)$");
}

TEST_F(devices, other_cards_port)
{
	EXPECT_LINES(1, CHECK("DEVICE_PORT", "write", LACKS_WRITE),
		     "^kisolate:   attempted: access to I/O port 0x[0-9a-f]+$");
}

/* The faults are real: where nothing stops them, they reach the scratch memory. */
FIXTURE(scratch) {};

FIXTURE_VARIANT(scratch) {
	enum verdict verdict;
};

FIXTURE_VARIANT_ADD(scratch, log) { LOGGED };
FIXTURE_VARIANT_ADD(scratch, off) { UNNOTICED };

FIXTURE_SETUP(scratch)
{
	load(_metadata, variant->verdict == LOGGED);
}

FIXTURE_TEARDOWN(scratch)
{
}

TEST_F(scratch, write_goes_ahead)
{
	static const char *const some_ways[] = { "store", "memcpy", "atomic", "bit" };

	for (int i = 0; i < ARRAY_SIZE(some_ways); i++) {
		check_way(_metadata, "KERNEL_DATA", some_ways[i], "write", LACKS_WRITE,
			  variant->verdict);
		EXPECT_EQ(1, field(module_state(HOST), "changed"));
	}
}

TEST_F(scratch, reports_are_grouped_by_site)
{
	const int reports = variant->verdict == LOGGED;
	const long counted = violations();
	const int mark = expect_begin();

	for (int i = 0; i < 30; i++) {
		EXPECT_EQ(0, command(HOST, "KERNEL_DATA planted exchange"));
		EXPECT_EQ(0, command(HOST, "CALLER_STACK planted memset"));
	}
	EXPECT_LINES(2 * reports, expect_end(mark), "^kisolate: write violation in ");
	EXPECT_EQ(counted + 60 * reports, violations());
	EXPECT_LINES(2 * reports, read_text(SECURITYFS "sites"),
		     "^30 write violation in .* .%s.: %s; the contract in %s", MODULE, LACKS_WRITE,
		     "kisolate_gate_sample_run_[0-9]+ ");
	EXPECT_LINES(reports, read_text(SECURITYFS "sites"),
		     "^30 .* give a buffer on a caller's stack$");
}

TEST_F(scratch, call_goes_ahead)
{
	check_way(_metadata, "CALLBACK_REPLACED", "store", "call", WRITABLE_HOOK, variant->verdict);
	EXPECT_EQ(1, field(module_state(HOST), "own_hook_calls"));
}

TEST_HARNESS_MAIN
