// SPDX-License-Identifier: GPL-2.0
#include "sleeper.h"

long sleeper_wait(long a, long b, long c, long d, long e, long f, long g, long h)
{
	wait_for_waking();
	return a + b + c + d + e + f + g + h;
}
EXPORT_SYMBOL_GPL(sleeper_wait);

MODULE_DESCRIPTION("kisolate test module whose sleepers can be parked");
