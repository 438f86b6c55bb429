/* SPDX-License-Identifier: GPL-2.0 */
/* Every contract that the kernel has. */
#ifndef _KISOLATE_CONTRACTS_ALL_H
#define _KISOLATE_CONTRACTS_ALL_H

/* These come first, since the notation has macros with short names. */
#include <linux/device-mapper.h>
#include <linux/dma-map-ops.h>
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/hash.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/pci.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "api.h"
#include "actions.h"

#include "compiler.h"
#include "kernel.h"
#include "library.h"
#include "locking.h"
#include "memory.h"
#include "work.h"

#ifdef CONFIG_PCI
#include "dma.h"
#include "irq.h"
#include "pci.h"
#endif

#ifdef CONFIG_NET
#include "skbuff.h"
#include "netdev.h"
#include "ethtool.h"
#endif

#if IS_ENABLED(CONFIG_BLK_DEV_DM)
#include "dm.h"
#endif

#endif /* _KISOLATE_CONTRACTS_ALL_H */
