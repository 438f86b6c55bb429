/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of the kbench module's debugfs file, shared with the driver. */
#ifndef KBENCH_H
#define KBENCH_H

#include <linux/ioctl.h>

#define KBENCH_FILE "/sys/kernel/debug/kbench"

/* The argument of these is the number of iterations. */
#define KBENCH_EMPTY_LOOP	_IO('k', 0)
#define KBENCH_KMALLOC_CONSTANT	_IO('k', 1)
#define KBENCH_KMALLOC_VARIABLE	_IO('k', 2)
#define KBENCH_KMEMDUP		_IO('k', 3)
/* kisolate_pd_alloc(); on a kernel that has none, kmalloc(). */
#define KBENCH_PD_ALLOC		_IO('k', 4)
/* Calls into kbench_confined, and calls out of it. */
#define KBENCH_CALL_IN		_IO('k', 5)
#define KBENCH_CALL_OUT		_IO('k', 6)

/* Returns how many of the two kmalloc() calls and kmemdup() land in the module's slabs. */
#define KBENCH_COUNT_LABELLED	_IO('k', 7)

#endif /* KBENCH_H */
