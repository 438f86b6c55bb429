# SPDX-License-Identifier: GPL-2.0

obj-y := domains.o entries.o fs.o objects.o passing.o registry.o
