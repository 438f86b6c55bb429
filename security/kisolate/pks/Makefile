# SPDX-License-Identifier: GPL-2.0

obj-y := fault.o instructions.o keyring.o pages.o pks.o pools.o

# A tracer's own write may be the one that has faulted.
CFLAGS_REMOVE_fault.o := $(CC_FLAGS_FTRACE)
