// SPDX-License-Identifier: GPL-2.0
#include "../crash.h"

MODULE_DESCRIPTION("An oops in a confined module");
