/* SPDX-License-Identifier: GPL-2.0 */
/* What drivers of network cards use, besides the network core. */

/* For ether_crc(). */
DATA(byte_rev_table);

#if IS_ENABLED(CONFIG_MII)
#include "mii.h"
#endif
