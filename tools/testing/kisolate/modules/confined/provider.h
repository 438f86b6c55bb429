/* SPDX-License-Identifier: GPL-2.0 */
/* What one confined module, kisolate_provider, offers to another. */
#ifndef KISOLATE_TEST_PROVIDER_H
#define KISOLATE_TEST_PROVIDER_H

#include <linux/types.h>

/* Each is an instance with an object. The first two are one group. */
enum provider_slot {
	PROVIDER_FIRST,
	PROVIDER_SECOND,
	PROVIDER_APART,
	PROVIDER_SHARING,
	PROVIDER_SLOTS
};

extern const char provider_names[PROVIDER_SLOTS][32];

int provider_open(enum provider_slot slot);
void provider_close(enum provider_slot slot);

/* As one instance, these write the object of another. Their contracts differ in reach. */
void provider_write(enum provider_slot as, enum provider_slot slot);
void provider_write_group(enum provider_slot as, enum provider_slot slot);
void provider_write_any(enum provider_slot as, enum provider_slot slot);

struct provider_pair {
	long high, low;
};

/* These return their arguments as decimal digits. */
long provider_digits(long a, long b, long c, long d, long e, long f, long g, long h);
long provider_pair_digits(char first, struct provider_pair pair, long last);

/* Writes @to[@index]. The contract is for the first one only. */
void provider_fill(int *to, int index);

typedef void (*provider_hook)(long *value);

/* The second calls @hook with @value, or with a variable of its own. */
void provider_register(provider_hook hook);
long provider_call(provider_hook hook, long *value);

/* The side file withdraws this one. */
void provider_withdrawn(void);

#endif /* KISOLATE_TEST_PROVIDER_H */
