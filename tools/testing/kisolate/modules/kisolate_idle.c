// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

MODULE_DESCRIPTION("kisolate test module that allocates nothing");
MODULE_LICENSE("GPL");
