// SPDX-License-Identifier: GPL-2.0
/* A second kisolate_alloc: Kbuild does not link one object into two modules. */
#include "alloc_main.c"
#include "allocators.c"
