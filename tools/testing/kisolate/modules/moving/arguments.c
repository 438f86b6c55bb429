// SPDX-License-Identifier: GPL-2.0
/* A call through a pointer passes the gate, also within the module. */
#include "moving.h"

struct pair {
	long first, second;
};

struct large {
	long words[5];
};

static long nine(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

static long by_value(struct large large, int factor)
{
	return factor * (large.words[0] + large.words[4]);
}

/* The pair does not fit into the one register that is left. */
static struct pair split(long a, long b, long c, long d, long e, struct pair pair, long f)
{
	return (struct pair){ pair.second + f, pair.first + a + b + c + d + e };
}

static long variadic(int count, ...)
{
	va_list numbers;
	long sum = 0;

	va_start(numbers, count);
	while (count--)
		sum += va_arg(numbers, int);
	va_end(numbers);
	return sum;
}

bool moving_arguments(void)
{
	const struct pair pair = opaque(split)(1, 2, 3, 4, 5, (struct pair){ 10, 20 }, 6);

	return holds(opaque(nine)(1, 2, 3, 4, 5, 6, 7, 8, 9) == 285) &&
	       holds(opaque(by_value)((struct large){ { 1, 2, 3, 4, 5 } }, 2) == 12) &&
	       holds(pair.first == 26) && holds(pair.second == 25) &&
	       holds(opaque(variadic)(12, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12) == 78) &&
	       holds(opaque(moving_last_of_nine)(1, 2, 3, 4, 5, 6, 7, 8, 9) == 9);
}
