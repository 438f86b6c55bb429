# SPDX-License-Identifier: GPL-2.0

obj-y					:= calls.o
obj-$(CONFIG_KISOLATE_RETURN_CHECKS)	+= edges.o returns.o rules.o thunk.o

# The returns of traced functions, and of the sanitizers' own, come through here.
CFLAGS_REMOVE_edges.o	:= $(CC_FLAGS_FTRACE)
CFLAGS_REMOVE_rules.o	:= $(CC_FLAGS_FTRACE)
KASAN_SANITIZE_rules.o	:= n
KCSAN_SANITIZE		:= n
KCOV_INSTRUMENT		:= n
