/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's headers for socket.h and can.h. */

#include <linux/hrtimer.h>

#ifdef CONFIG_NET
#include <linux/can/can-ml.h>
#include <linux/can/core.h>
#include <linux/can/skb.h>
#include <linux/net.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/uio.h>
#include <net/net_namespace.h>
#include <net/sock.h>
#endif
