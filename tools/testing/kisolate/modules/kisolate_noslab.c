// SPDX-License-Identifier: GPL-2.0
#include "probe.h"

MODULE_DESCRIPTION("kisolate test probe whose object opts out of slab");
