// SPDX-License-Identifier: GPL-2.0

#include "cases.h"

static inline int inner(struct ops *ops, int value)
{
	return ops->open(value);
}

int outer(struct ops *ops, int value)
{
	return inner(ops, value) + 1;
}
