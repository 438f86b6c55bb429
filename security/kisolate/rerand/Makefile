# SPDX-License-Identifier: GPL-2.0

obj-y					:= calls.o entries.o gate.o lookup.o mapping.o mover.o \
					   parking.o period.o rerand.o round.o window.o
obj-$(CONFIG_KISOLATE_RERAND_STACK)	+= pool.o stack_lookup.o

# Gates, the unwinder and the context switch call into these files.
CFLAGS_REMOVE_calls.o		:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_lookup.o		:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_mover.o		:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_parking.o		:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_pool.o		:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_stack_lookup.o	:= $(CC_FLAGS_FTRACE)
KCSAN_SANITIZE			:= n
KCOV_INSTRUMENT			:= n
