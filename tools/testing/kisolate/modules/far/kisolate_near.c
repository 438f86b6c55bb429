// SPDX-License-Identifier: GPL-2.0
#include "../probe.h"

MODULE_DESCRIPTION("kisolate test probe that is not position-independent");
