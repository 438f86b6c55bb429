/* SPDX-License-Identifier: GPL-2.0 */
/* What a confined driver's devices can reach. */
#ifndef _KISOLATE_CAPS_IOMMU_H
#define _KISOLATE_CAPS_IOMMU_H

struct kisolate_domain;

#ifdef CONFIG_PCI
int kisolate_add_dma_file(struct kisolate_domain *domain);
#else
#define kisolate_add_dma_file NULL
#endif

#endif /* _KISOLATE_CAPS_IOMMU_H */
