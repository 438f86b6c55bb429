# SPDX-License-Identifier: GPL-2.0

obj-y					+= attempt.o log.o params_test.o report_test.o
obj-$(CONFIG_MODULES)			+= note_test.o
obj-$(CONFIG_KISOLATE_RET2USR)		+= ret2usr_test.o
obj-$(CONFIG_KISOLATE_CFI)		+= cfi_calls_test.o
obj-$(CONFIG_KISOLATE_CFI_RETURNS)	+= cfi_returns_test.o
obj-$(CONFIG_KISOLATE_SLAB)		+= slab_test.o
obj-$(CONFIG_KISOLATE_CAPS)		+= caps_origin_test.o caps_store_test.o

ifdef CONFIG_DYNAMIC_FTRACE
obj-$(CONFIG_KISOLATE_CFI_RETURNS)	+= cfi_tracers_test.o
endif

# A sanitizer turns pic off.
ifeq ($(CONFIG_KASAN)$(CONFIG_KMSAN),)
obj-$(CONFIG_KISOLATE_PIC)		+= pic_test.o
endif
