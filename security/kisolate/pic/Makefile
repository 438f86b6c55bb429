# SPDX-License-Identifier: GPL-2.0

obj-y				:= crossings.o jumps.o layout.o link.o lookup.o patch.o pic.o \
				   region.o survey.o thunk.o
obj-$(CONFIG_LIVEPATCH)		+= livepatch.o

# The return checks and the unwinder call into this file.
CFLAGS_REMOVE_lookup.o		:= $(CC_FLAGS_FTRACE)
KCSAN_SANITIZE_lookup.o		:= n
KCOV_INSTRUMENT_lookup.o	:= n
