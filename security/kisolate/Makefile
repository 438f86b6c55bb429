# SPDX-License-Identifier: GPL-2.0

subdir-ccflags-y := -I$(src)
subdir-asflags-y := -I$(src)

obj-y					+= core/
obj-$(CONFIG_KISOLATE_RET2USR)		+= ret2usr/
obj-$(CONFIG_KISOLATE_CFI)		+= cfi/
obj-$(CONFIG_KISOLATE_SLAB)		+= slab/ labels/
obj-$(CONFIG_KISOLATE_CAPS)		+= caps/
obj-$(CONFIG_KISOLATE_PIC)		+= pic/
obj-$(CONFIG_KISOLATE_RERAND)		+= rerand/
obj-$(CONFIG_KISOLATE_PKS)		+= pks/
obj-$(CONFIG_KISOLATE_KUNIT_TEST)	+= tests/
