// SPDX-License-Identifier: GPL-2.0
#include "../agent.h"

MODULE_DESCRIPTION("A confined protection domain for the kisolate tests");
