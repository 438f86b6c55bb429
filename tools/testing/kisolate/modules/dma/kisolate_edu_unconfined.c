// SPDX-License-Identifier: GPL-2.0
/* The same driver, not confined: what its device can do is what confinement takes away. */
#include "confined/kisolate_edu.c"
