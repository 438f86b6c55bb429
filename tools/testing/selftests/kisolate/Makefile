# SPDX-License-Identifier: GPL-2.0
# The tests plant faults: run them in a disposable guest, as boots.toml says.
# They need the modules in tools/testing/kisolate/modules to be installed.

CFLAGS += -Wall -O1
LDFLAGS += -static

TEST_GEN_PROGS := allocators_test caps_test cfi_test contracts_test interplay_test \
	lifetime_test loader_test overflow_test parameters_test pic_test placement_test \
	report_test rerand_test rerand_tools_test ret2usr_test securityfs_test
TEST_GEN_PROGS += dma_test neighbours_test reuse_test
TEST_GEN_PROGS += pd_calls_test pd_objects_test pd_registry_test
TEST_GEN_PROGS += pks_loader_test pks_supply_test pks_test
TEST_GEN_PROGS += damage_test fuzz_test settings_test
TEST_PROGS_EXTENDED := panic.sh
TEST_FILES := boots.toml

LOCAL_HDRS += agents.h ../../kisolate/modules/pd/orders.h
LOCAL_HDRS += confined.h fault.h guest.h harness.h image.h keyed.h moving.h slab.h
LOCAL_HDRS += random.h seed.h usage.h
EXTRA_CLEAN = $(OUTPUT)/guest.o

include ../lib.mk

$(TEST_GEN_PROGS): $(OUTPUT)/guest.o

$(OUTPUT)/guest.o: guest.c guest.h
	$(call msg,CC,,$@)
	$(Q)$(COMPILE.c) $< -o $@
