// SPDX-License-Identifier: GPL-2.0
/* A confined module that exports functions, and brings the contracts for them. */

#include <linux/module.h>
#include <linux/slab.h>

#include "provider.h"

const char provider_names[PROVIDER_SLOTS][32] = { "first", "second", "apart", "sharing" };
EXPORT_SYMBOL_GPL(provider_names);

static int *objects[PROVIDER_SLOTS];

int provider_open(enum provider_slot slot)
{
	objects[slot] = kmalloc(sizeof(*objects[slot]), GFP_KERNEL);
	return objects[slot] ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_GPL(provider_open);

void provider_close(enum provider_slot slot)
{
	kfree(objects[slot]);
}
EXPORT_SYMBOL_GPL(provider_close);

void provider_write(enum provider_slot as, enum provider_slot slot)
{
	WRITE_ONCE(*objects[slot], 1);
}
EXPORT_SYMBOL_GPL(provider_write);

void provider_write_group(enum provider_slot as, enum provider_slot slot)
{
	WRITE_ONCE(*objects[slot], 1);
}
EXPORT_SYMBOL_GPL(provider_write_group);

void provider_write_any(enum provider_slot as, enum provider_slot slot)
{
	WRITE_ONCE(*objects[slot], 1);
}
EXPORT_SYMBOL_GPL(provider_write_any);

long provider_digits(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return ((((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g) * 10 + h;
}
EXPORT_SYMBOL_GPL(provider_digits);

long provider_pair_digits(char first, struct provider_pair pair, long last)
{
	return provider_digits(0, 0, 0, 0, first, pair.high, pair.low, last);
}
EXPORT_SYMBOL_GPL(provider_pair_digits);

void provider_fill(int *to, int index)
{
	to[index] = 1;
}
EXPORT_SYMBOL_GPL(provider_fill);

void provider_register(provider_hook hook)
{
}
EXPORT_SYMBOL_GPL(provider_register);

long provider_call(provider_hook hook, long *value)
{
	long own = 0;

	hook(value ?: &own);
	return own;
}
EXPORT_SYMBOL_GPL(provider_call);

void provider_withdrawn(void)
{
}
EXPORT_SYMBOL_GPL(provider_withdrawn);

MODULE_DESCRIPTION("A confined module with exports, for the kisolate tests");
MODULE_LICENSE("GPL");
