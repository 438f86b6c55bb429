/* SPDX-License-Identifier: GPL-2.0 */
/* The same, with the RET of the helpers that must keep %r11. */
#define HOP cfi_hop_helper
#include "cfi_hop.S"
