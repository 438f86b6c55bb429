// SPDX-License-Identifier: GPL-2.0
/* Callbacks that may be NULL. origins_recorder.c runs these. */

#include "cases.h"

int optional(struct ops *ops)
{
	handler_t handler = ops->open;

	return handler ? handler(1) + 1 : 0;
}

int with_default(struct ops *ops)
{
	handler_t handler = ops->open;

	if (!handler) {
		escape(ops);
		handler = global_handler;
	}
	return handler(1) + 1;
}

// The call may take the page's shadow away, so the guard cannot wait for the test.
int tested_late(struct ops *ops)
{
	handler_t handler = ops->open;

	direct(0);
	return handler ? handler(1) + 1 : 0;
}
