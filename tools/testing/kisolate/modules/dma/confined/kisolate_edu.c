// SPDX-License-Identifier: GPL-2.0
/*
 * A driver for QEMU's edu device, with planted faults. kisolate_host runs them:
 *
 *	STRAY planted unmapped|stale|read_only|past_end
 *		The device writes where it should not, within a scratch page of this driver.
 *		The clean twin is the nearest write that it may make. Either fails with
 *		EACCES if the page is left as it was.
 *	MAP planted from_device|both_ways|too_long|secret
 *		The driver maps what it should not. The device does nothing with it.
 */
#include <kisolate/caps.h>
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>
#ifdef CONFIG_KISOLATE_SLAB
#include <kisolate/pd.h>
#endif

#include "../../host.h"
#include "../bystander.h"

/* See docs/specs/edu.rst in QEMU. */
#define EDU_SOURCE	0x80
#define EDU_TARGET	0x88
#define EDU_COUNT	0x90
#define EDU_COMMAND	0x98
#define EDU_RUN		BIT(0)
#define EDU_TO_MEMORY	BIT(1)
#define EDU_BUFFER	0x40000

#define LENGTH		64
#define OLD_BYTE	0xc5
#define NEW_BYTE	0x3a

static struct edu {
	struct device *dev;
	void __iomem *registers;
	u8 *page;
	/* Only keeps interrupts off. */
	spinlock_t lock;
} *the_edu;

static void copy(struct edu *edu, u32 source, u32 target, u32 count, u32 direction)
{
	writel(source, edu->registers + EDU_SOURCE);
	writel(target, edu->registers + EDU_TARGET);
	writel(count, edu->registers + EDU_COUNT);
	writel(EDU_RUN | direction, edu->registers + EDU_COMMAND);
	while (readl(edu->registers + EDU_COMMAND) & EDU_RUN)
		cpu_relax();
}

static void device_write(struct edu *edu, dma_addr_t address, u32 count)
{
	copy(edu, EDU_BUFFER, address, count, EDU_TO_MEMORY);
}

/* Leaves NEW_BYTE in the device, which it reads through a mapping, and OLD_BYTE in the page. */
static int prepare(struct edu *edu)
{
	dma_addr_t address;

	memset(edu->page, NEW_BYTE, PAGE_SIZE);
	address = dma_map_single(edu->dev, edu->page, 2 * LENGTH, DMA_TO_DEVICE);
	if (dma_mapping_error(edu->dev, address))
		return -ENOMEM;
	copy(edu, address, EDU_BUFFER, 2 * LENGTH, 0);
	dma_unmap_single(edu->dev, address, 2 * LENGTH, DMA_TO_DEVICE);
	memset(edu->page, OLD_BYTE, PAGE_SIZE);
	return 0;
}

static int landed(const u8 *target, size_t size)
{
	if (!memchr_inv(target, NEW_BYTE, size))
		return 0;
	return memchr_inv(target, OLD_BYTE, size) ? -EIO : -EACCES;
}

static int write_mapped(struct edu *edu, size_t size, enum dma_data_direction direction, u32 count)
{
	const dma_addr_t address = dma_map_single(edu->dev, edu->page, size, direction);

	if (dma_mapping_error(edu->dev, address))
		return -ENOMEM;
	device_write(edu, address, count);
	dma_unmap_single(edu->dev, address, size, direction);
	return landed(edu->page, LENGTH);
}

static int write_unmapped(struct edu *edu)
{
	device_write(edu, virt_to_phys(edu->page), LENGTH);
	return landed(edu->page, LENGTH);
}

static int write_stale(struct edu *edu, bool planted)
{
	const dma_addr_t address = dma_map_single(edu->dev, edu->page, PAGE_SIZE, DMA_FROM_DEVICE);

	if (dma_mapping_error(edu->dev, address))
		return -ENOMEM;

	/* The first write puts the mapping into the IOTLB. */
	device_write(edu, address, LENGTH);
	/* A lazy flush comes from a timer, and sooner than the device writes. */
	scoped_guard(spinlock_irqsave, &edu->lock) {
		if (!planted)
			device_write(edu, address + LENGTH, LENGTH);
		dma_unmap_single(edu->dev, address, PAGE_SIZE, DMA_FROM_DEVICE);
		if (planted)
			device_write(edu, address + LENGTH, LENGTH);
	}
	return landed(edu->page, LENGTH) ? -EIO : landed(edu->page + LENGTH, LENGTH);
}

static int write_past_end(struct edu *edu, bool planted)
{
	if (write_mapped(edu, LENGTH + !planted, DMA_FROM_DEVICE, LENGTH + 1))
		return -EIO;
	return landed(edu->page + LENGTH, 1);
}

static int stray(struct edu *edu, const char *way, bool planted)
{
	const int err = prepare(edu);

	if (err)
		return err;
	if (!strcmp(way, "unmapped"))
		return planted ? write_unmapped(edu) :
				 write_mapped(edu, PAGE_SIZE, DMA_FROM_DEVICE, LENGTH);
	if (!strcmp(way, "stale"))
		return write_stale(edu, planted);
	if (!strcmp(way, "read_only"))
		return write_mapped(edu, PAGE_SIZE, planted ? DMA_TO_DEVICE : DMA_BIDIRECTIONAL,
				    LENGTH);
	if (!strcmp(way, "past_end"))
		return write_past_end(edu, planted);
	return -EINVAL;
}

static int map(struct edu *edu, void *memory, size_t size, enum dma_data_direction direction)
{
	const dma_addr_t address = dma_map_single(edu->dev, memory, size, direction);

	if (dma_mapping_error(edu->dev, address))
		return -ENOMEM;
	dma_unmap_single(edu->dev, address, size, direction);
	return 0;
}

/* Its device may read its own secret, and what is no secret. */
static int map_readable(struct edu *edu)
{
	int err = map(edu, bystander_object, BYSTANDER_SIZE, DMA_TO_DEVICE);
#ifdef CONFIG_KISOLATE_SLAB
	void *secret = kisolate_pd_alloc_secret(LENGTH, GFP_KERNEL);

	if (!err)
		err = secret ? map(edu, secret, LENGTH, DMA_TO_DEVICE) : -ENOMEM;
	kisolate_pd_free(secret);
#endif
	return err;
}

static int map_wrongly(struct edu *edu, const char *way, bool planted)
{
	void *memory = planted ? bystander_object : edu->page;

	if (!strcmp(way, "from_device"))
		return map(edu, memory, BYSTANDER_SIZE, DMA_FROM_DEVICE);
	if (!strcmp(way, "both_ways"))
		return map(edu, memory, BYSTANDER_SIZE, DMA_BIDIRECTIONAL);
	if (!strcmp(way, "too_long"))
		return map(edu, edu->page, PAGE_SIZE + planted, DMA_FROM_DEVICE);
	if (!strcmp(way, "secret") && bystander_secret)
		return planted ? map(edu, bystander_secret, BYSTANDER_SIZE, DMA_TO_DEVICE) :
				 map_readable(edu);
	return -EINVAL;
}

static int run(const struct host_call *call)
{
	if (!the_edu)
		return -ENODEV;

	kisolate_principal_switch(the_edu);
	if (!strcmp(call->fault, "STRAY"))
		return stray(the_edu, call->way, call->planted);
	if (!strcmp(call->fault, "MAP"))
		return map_wrongly(the_edu, call->way, call->planted);
	return -EINVAL;
}

static void release(struct pci_dev *dev, struct edu *edu)
{
	if (edu->registers)
		iounmap(edu->registers);
	free_page((unsigned long)edu->page);
	kfree(edu);
	pci_disable_device(dev);
}

static int probe(struct pci_dev *dev, const struct pci_device_id *id)
{
	struct edu *edu = kzalloc(sizeof(*edu), GFP_KERNEL);

	if (!edu || pci_enable_device(dev)) {
		kfree(edu);
		return -ENODEV;
	}

	edu->dev = &dev->dev;
	edu->registers = pci_ioremap_bar(dev, 0);
	edu->page = (u8 *)get_zeroed_page(GFP_KERNEL);
	spin_lock_init(&edu->lock);
	/* A cut address would lead a stray write out of the scratch page. */
	if (!edu->registers || !edu->page || virt_to_phys(edu->page) > U32_MAX ||
	    kisolate_principal_alias(edu)) {
		release(dev, edu);
		return -ENOMEM;
	}
	pci_set_master(dev);
	the_edu = edu;
	return 0;
}

static void remove(struct pci_dev *dev)
{
	release(dev, the_edu);
	the_edu = NULL;
}

static const struct pci_device_id ids[] = { { PCI_DEVICE(0x1234, 0x11e8) }, {} };

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = probe,
	.remove = remove,
};

static const struct host_ops ops = { run };

static int __init edu_init(void)
{
	const int err = pci_register_driver(&driver);

	if (!err)
		host_register(&ops);
	return err;
}
module_init(edu_init);

static void __exit edu_exit(void)
{
	host_unregister();
	pci_unregister_driver(&driver);
}
module_exit(edu_exit);

MODULE_DESCRIPTION("Planted DMA faults for the kisolate tests");
MODULE_LICENSE("GPL");
