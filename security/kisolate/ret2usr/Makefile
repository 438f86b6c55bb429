# SPDX-License-Identifier: GPL-2.0

obj-y := ret2usr.o
