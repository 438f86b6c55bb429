# SPDX-License-Identifier: GPL-2.0

obj-y := api.o caps.o check.o extent.o facts.o formats.o held.o principal.o rbtree.o refuse.o \
	 shadow.o store.o sweep.o thunk.o
obj-$(CONFIG_KISOLATE_SLAB)	+= labelled.o
obj-$(CONFIG_PCI)		+= iommu.o

# The tracers' and the sanitizers' own indirect calls and frees come through here.
CFLAGS_REMOVE_check.o	:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_extent.o	:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_store.o	:= $(CC_FLAGS_FTRACE)
KCSAN_SANITIZE		:= n
KCOV_INSTRUMENT		:= n
