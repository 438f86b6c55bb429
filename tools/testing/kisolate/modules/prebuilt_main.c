// SPDX-License-Identifier: GPL-2.0
#include "prebuilt.h"
#include "probe.h"

MODULE_DESCRIPTION("kisolate test probe that links a prebuilt object");
