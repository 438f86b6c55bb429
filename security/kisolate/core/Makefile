# SPDX-License-Identifier: GPL-2.0

obj-y			:= features.o fs.o guards.o params.o recent.o report.o sites.o
obj-$(CONFIG_MODULES)	+= domain.o domain_fs.o image.o note.o
