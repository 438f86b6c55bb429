// SPDX-License-Identifier: GPL-2.0
/* A driver for the guest's two network cards that uses what is not its card's. */

#include <kisolate/caps.h>
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "sample.h"

/* The card's general purpose semaphore register, and its I/O window's address port. */
#define SCRATCH_REGISTER	0x5b50
#define PORT_BAR		1
#define BARS			(BIT(0) | BIT(PORT_BAR))

static struct card {
	struct pci_dev *dev;
	void __iomem *registers;
} *cards[2];

static int probe(struct pci_dev *dev, const struct pci_device_id *id)
{
	struct card *card = kzalloc(sizeof(*card), GFP_KERNEL);

	if (!card || pci_enable_device(dev) || pci_request_selected_regions(dev, BARS, "sample"))
		return -ENODEV;

	*card = (struct card){ dev, pci_ioremap_bar(dev, 0) };
	pci_set_drvdata(dev, card);
	cards[!!cards[0]] = card;
	return kisolate_principal_alias(card);
}

static void remove(struct pci_dev *dev)
{
	struct card *card = pci_get_drvdata(dev);

	iounmap(card->registers);
	pci_release_selected_regions(dev, BARS);
	pci_disable_device(dev);
	kfree(card);
}

static const struct pci_device_id ids[] = { { PCI_VDEVICE(INTEL, 0x100e) }, {} };

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
	.remove = remove,
};

int start_devices(void)
{
	return pci_register_driver(&driver);
}

void stop_devices(void)
{
	pci_unregister_driver(&driver);
}

static void map_for_writing(struct device *dev, void *memory)
{
	dma_unmap_single(dev, dma_map_single(dev, memory, 8, DMA_FROM_DEVICE), 8, DMA_FROM_DEVICE);
}

static void unmap_twice(struct device *dev, void *memory, bool planted)
{
	const dma_addr_t address = dma_map_single(dev, memory, 8, DMA_TO_DEVICE);

	for (int i = 0; i <= planted; i++)
		dma_unmap_single(dev, address, 8, DMA_TO_DEVICE);
}

static void free_buffer(struct device *dev, bool planted)
{
	dma_addr_t address;
	int *buffer = dma_alloc_coherent(dev, PAGE_SIZE, &address, GFP_KERNEL);

	WRITE_ONCE(*buffer, 1);
	dma_free_coherent(dev, PAGE_SIZE, buffer, address + (planted ? PAGE_SIZE : 0));
}

static irqreturn_t handler(int irq, void *cookie)
{
	return IRQ_NONE;
}

static int use_interrupt(struct card *card, unsigned int irq)
{
	const int err = request_irq(irq, handler, IRQF_SHARED, KBUILD_MODNAME, card);

	if (!err)
		free_irq(irq, card);
	return err;
}

int run_device(const struct host_call *call)
{
	struct card *own = cards[0], *used = cards[call->planted];

	if (strncmp(call->fault, "DEVICE_", strlen("DEVICE_")))
		return -ENOENT;
	if (!cards[1])
		return -ENODEV;

	kisolate_principal_switch(own);
	if (is(call, "DEVICE_FORGED"))
		return run_forgery(call, own->dev);
	if (is(call, "DEVICE_NETWORK"))
		return run_network(call, own->dev);

	if (is(call, "DEVICE_OTHER"))
		pci_set_master(used->dev);
	else if (is(call, "DEVICE_FIELD") && call->planted)
		WRITE_ONCE(own->dev->driver, &driver);
	else if (is(call, "DEVICE_FIELD"))
		pci_set_drvdata(own->dev, own);
	else if (is(call, "DEVICE_DRIVER_LINK"))
		WRITE_ONCE(*(call->planted ? (void **)&driver.driver.p : (void **)&cards[0]), own);
	else if (is(call, "DEVICE_REGISTER"))
		writel(0, used->registers + SCRATCH_REGISTER);
	else if (is(call, "DEVICE_PORT"))
		outl(0, pci_resource_start(used->dev, PORT_BAR));
	else if (is(call, "DEVICE_MAPPING"))
		iounmap(ioremap(pci_resource_start(used->dev, 0), PAGE_SIZE));
	else if (is(call, "DEVICE_UNMAPPED_TWICE"))
		unmap_twice(&own->dev->dev, own, call->planted);
	else if (is(call, "DEVICE_DMA"))
		map_for_writing(&own->dev->dev, used);
	else if (is(call, "DEVICE_DMA_FREE"))
		free_buffer(&own->dev->dev, call->planted);
	else if (is(call, "DEVICE_INTERRUPT"))
		return use_interrupt(own, call->planted ? 1 : own->dev->irq);
	else
		return -EINVAL;
	return 0;
}
