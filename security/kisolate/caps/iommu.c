// SPDX-License-Identifier: GPL-2.0
/*
 * Contracts decide what a confined driver maps. This makes its device reach no more than that:
 * the kernel treats it as it does one on an external port.
 */

#include <kisolate/dma.h>
#include <linux/iommu.h>
#include <linux/pci.h>
#include <linux/seq_file.h>
#include <linux/swiotlb.h>

#include "core/domain.h"
#include "core/fs.h"
#include "iommu.h"

static bool is_translated(struct device *dev)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);

	return domain && iommu_is_dma_domain(domain);
}

static void trust_again(void *dev)
{
	to_pci_dev((struct device *)dev)->untrusted = false;
}

/* An IOMMU maps whole pages. For an untrusted device, a part of one goes through a copy. */
static int distrust(struct notifier_block *block, unsigned long event, void *data)
{
	struct device *dev = data;

	if (event == BUS_NOTIFY_BIND_DRIVER && kisolate_has_confined_driver(dev) &&
	    !to_pci_dev(dev)->untrusted && is_translated(dev) && is_swiotlb_active(dev) &&
	    !devm_add_action(dev, trust_again, dev))
		to_pci_dev(dev)->untrusted = true;
	return NOTIFY_DONE;
}

static struct notifier_block bind_notifier = { .notifier_call = distrust };

static const char *status_of(struct pci_dev *dev)
{
	if (!iommu_get_domain_for_dev(&dev->dev))
		return "unconfined (no IOMMU)";
	if (!is_translated(&dev->dev))
		return "unconfined (the IOMMU passes it through)";
	return dev->untrusted ? "confined" : "pages (no bounce buffers)";
}

static void print_dma(struct kisolate_domain *domain, struct seq_file *seq)
{
	struct pci_dev *dev = NULL;

	for_each_pci_dev(dev) {
		const struct device_driver *driver;
		bool is_bound;

		/* A module's memory is freed only after a grace period. */
		scoped_guard(rcu) {
			driver = READ_ONCE(dev->dev.driver);
			is_bound = driver && driver->owner == domain->module;
		}
		if (is_bound)
			seq_printf(seq, "%s %s\n", pci_name(dev), status_of(dev));
	}
}

static int dma_show(struct seq_file *seq, void *unused)
{
	return kisolate_show_domain(seq, print_dma);
}

int kisolate_add_dma_file(struct kisolate_domain *domain)
{
	return kisolate_fs_add_file(domain->dir, "dma", dma_show);
}

static int __init iommu_watch_init(void)
{
	return bus_register_notifier(&pci_bus_type, &bind_notifier);
}
subsys_initcall(iommu_watch_init);
