/* SPDX-License-Identifier: GPL-2.0 */

#include <linux/rhashtable.h>
#include <linux/sysctl.h>
#include <linux/uio.h>
#include <net/net_namespace.h>
