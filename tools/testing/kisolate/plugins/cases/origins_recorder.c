// SPDX-License-Identifier: GPL-2.0
/*
 * Runs loads.c and optional.c, and prints where each origin guard says that a pointer came
 * from. With an argument, the page of the pointers has a shadow.
 *
 * checkpatch: ignore AVOID_EXTERNS (the cases have no header of their own)
 */

#include <stdio.h>

#include <kisolate/guards.h>

#include "cases.h"
#include "thunk.h"

int field(struct ops *ops);
int chain(struct ops *ops);
int cast(struct ops *ops);
int variable_index(struct ops *ops, long index);
int global_index(long index);
int loop(struct ops *ops, int count);
int negative_offset(handler_t *handlers);
int huge_offset(handler_t *handlers);
int fixed_global(void);
int argument(handler_t handler, struct ops *ops);
int optional(struct ops *ops);
int with_default(struct ops *ops);
int tested_late(struct ops *ops);

int direct(int value)
{
	return value + 10;
}

int other(int value)
{
	return value + 20;
}

void escape(void *object)
{
}

long kisolate_shadow[1 << KISOLATE_BUCKET_BITS];

handler_t global_handler = direct;
__page_aligned struct ops global_ops = {
	.open = direct,
	.close = other,
	.table = { direct, other, direct, other },
	.address = (unsigned long)other,
	.next = &global_ops,
};

void check_origin(char *address, handler_t value)
{
	printf(" ops+%td:%s", address - (char *)&global_ops,
	       value == direct ? "direct" : value == other ? "other" : "unknown");
}

THUNK(__kisolate_check_origin, check_origin);

#define TRY(name, ...)						\
	do {							\
		printf(#name);					\
		printf(" = %d\n", name(__VA_ARGS__));		\
	} while (0)

int main(int argc, char **argv)
{
	/* If that page has no shadow, all the others do. */
	for (unsigned int i = 0; i < 1 << KISOLATE_BUCKET_BITS; i++)
		kisolate_shadow[i] = (i == bucket_of(&global_ops)) == (argc > 1);

	TRY(field, &global_ops);
	TRY(chain, &global_ops);
	TRY(cast, &global_ops);
	TRY(variable_index, &global_ops, 3);
	TRY(global_index, 2);
	TRY(loop, &global_ops, 2);
	TRY(negative_offset, global_ops.table);
	TRY(huge_offset, (void *)((long)&global_ops.close - (8L << 28)));
	TRY(fixed_global);
	TRY(argument, direct, &global_ops);
	TRY(optional, &global_ops);
	TRY(with_default, &global_ops);
	TRY(tested_late, &global_ops);

	global_ops.open = NULL;
	TRY(tested_late, &global_ops);
	TRY(optional, &global_ops);
	return 0;
}
