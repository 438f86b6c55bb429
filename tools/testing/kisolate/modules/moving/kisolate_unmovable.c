// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

static __used noinstr void without_instrumentation(void)
{
}

MODULE_DESCRIPTION("kisolate test module that asks to move, and cannot");
MODULE_LICENSE("GPL");
