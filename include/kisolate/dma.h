/* SPDX-License-Identifier: GPL-2.0 */
/* The hook for the IOMMU's DMA layer. */
#ifndef _KISOLATE_DMA_H
#define _KISOLATE_DMA_H

#ifdef CONFIG_KISOLATE_CAPS

#include <linux/types.h>

struct device;

/**
 * kisolate_has_confined_driver() - Tell whether a device must lose a mapping at once.
 * @dev: the device
 *
 * Context: Any.
 * Return: whether a confined module drives it.
 */
bool kisolate_has_confined_driver(struct device *dev);

#else

#define kisolate_has_confined_driver(...) false

#endif /* CONFIG_KISOLATE_CAPS */

#endif /* _KISOLATE_DMA_H */
