// SPDX-License-Identifier: GPL-2.0
#define TENANT tenant_b
#include "tenant.c"
