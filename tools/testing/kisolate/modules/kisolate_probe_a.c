// SPDX-License-Identifier: GPL-2.0
#include "probe.h"

MODULE_DESCRIPTION("kisolate test probe with every protection");
