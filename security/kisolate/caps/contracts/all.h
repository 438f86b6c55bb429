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
#include <linux/mempool.h>
#include <linux/once.h>
#include <linux/pci.h>
#include <linux/random.h>
#include <linux/rtnetlink.h>
#include <linux/scatterlist.h>
#include <linux/sched/task_stack.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
#include <linux/wait_bit.h>

#include "headers/bio.h"
#include "headers/block.h"
#include "headers/dm.h"
#include "headers/nic.h"
#include "headers/rds.h"
#include "headers/socket.h"
#include "headers/sound.h"

#include "../../labels/checked.h"
#include "../api.h"
#include "../formats.h"
#include "../rbtree.h"
#include "actions.h"

#include "compiler.h"
#include "kernel.h"
#include "library.h"
#include "locking.h"
#include "memory.h"
#include "pools.h"
#include "waiting.h"
#include "work.h"

#ifdef CONFIG_KISOLATE_SLAB
#include "labels.h"
#endif

#ifdef CONFIG_PCI
#include "dma.h"
#include "irq.h"
#include "pci.h"
#include "io.h"
#endif

#ifdef CONFIG_NET
#include "skbuff.h"
#include "netdev.h"
#include "ethtool.h"
#include "nic.h"
#include "socket.h"
#include "can.h"
#include "rds.h"
#endif

#ifdef CONFIG_BLOCK
#include "bio.h"
#include "block.h"
#endif

#include "crypto.h"

#if IS_ENABLED(CONFIG_BLK_DEV_DM)
#include "dm.h"
#endif

#if IS_ENABLED(CONFIG_SND) && defined(CONFIG_PCI)
#include "sound.h"
#endif

#endif /* _KISOLATE_CONTRACTS_ALL_H */
