/* SPDX-License-Identifier: GPL-2.0 */

#include <linux/dmapool.h>
#include <linux/siphash.h>

#ifdef CONFIG_BLOCK
#include <linux/blk-integrity.h>
#include <linux/blk-mq.h>
#include <linux/blk-mq-pci.h>
#endif
