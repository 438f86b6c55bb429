// SPDX-License-Identifier: GPL-2.0
/* Stands for a vendor's binary object: Kbuild's C rule never sees this file. */
#include "prebuilt.h"

void probe_call(void (*function)(void))
{
	function();
}
