// SPDX-License-Identifier: GPL-2.0
/*
 * An ordinary external driver, which knows nothing of kisolate. /dev/edu-io reads and writes
 * the memory of QEMU's "edu" card by DMA, and sleeps until the card's interrupt.
 */
#include <linux/completion.h>
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pci.h>

#define EDU_IRQ_STATUS		0x24
#define EDU_IRQ_ACK		0x64
#define EDU_DMA_SOURCE		0x80
#define EDU_DMA_TARGET		0x88
#define EDU_DMA_COUNT		0x90
#define EDU_DMA_COMMAND		0x98
#define EDU_DMA_START		BIT(0)
#define EDU_DMA_FROM_CARD	BIT(1)
#define EDU_DMA_INTERRUPT	BIT(2)
#define EDU_MEMORY		0x40000
/* QEMU 7.2 aborts on a transfer that reaches the end of the card's 4 KiB. */
#define EDU_MEMORY_SIZE		SZ_2K

struct edu {
	struct miscdevice misc;
	void __iomem *registers;
	/* Guards the buffer and the card. */
	struct mutex lock;
	struct completion done;
	void *buffer;
	dma_addr_t bus_address;
};

static irqreturn_t edu_interrupt(int irq, void *data)
{
	struct edu *edu = data;
	u32 status = readl(edu->registers + EDU_IRQ_STATUS);

	if (!status)
		return IRQ_NONE;
	writel(status, edu->registers + EDU_IRQ_ACK);
	complete(&edu->done);
	return IRQ_HANDLED;
}

static void edu_transfer(struct edu *edu, u32 source, u32 target, u32 direction)
{
	writel(source, edu->registers + EDU_DMA_SOURCE);
	writel(target, edu->registers + EDU_DMA_TARGET);
	writel(EDU_MEMORY_SIZE, edu->registers + EDU_DMA_COUNT);
	writel(EDU_DMA_START | EDU_DMA_INTERRUPT | direction, edu->registers + EDU_DMA_COMMAND);
	wait_for_completion(&edu->done);
}

static ssize_t edu_read(struct file *file, char __user *to, size_t count, loff_t *position)
{
	struct edu *edu = container_of(file->private_data, struct edu, misc);

	guard(mutex)(&edu->lock);
	memset(edu->buffer, 0, EDU_MEMORY_SIZE);
	edu_transfer(edu, EDU_MEMORY, edu->bus_address, EDU_DMA_FROM_CARD);
	return simple_read_from_buffer(to, count, position, edu->buffer, EDU_MEMORY_SIZE);
}

static ssize_t edu_write(struct file *file, const char __user *from, size_t count,
			 loff_t *position)
{
	struct edu *edu = container_of(file->private_data, struct edu, misc);

	if (count != EDU_MEMORY_SIZE)
		return -EINVAL;
	guard(mutex)(&edu->lock);
	if (copy_from_user(edu->buffer, from, count))
		return -EFAULT;
	edu_transfer(edu, edu->bus_address, EDU_MEMORY, 0);
	return count;
}

static const struct file_operations edu_operations = {
	.owner = THIS_MODULE,
	.read = edu_read,
	.write = edu_write,
};

static int edu_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
	struct edu *edu = devm_kzalloc(&pci->dev, sizeof(*edu), GFP_KERNEL);
	int error;

	if (!edu)
		return -ENOMEM;
	error = pcim_enable_device(pci) ?: pcim_iomap_regions(pci, BIT(0), KBUILD_MODNAME);
	if (error)
		return error;
	edu->registers = pcim_iomap_table(pci)[0];
	edu->buffer = dmam_alloc_coherent(&pci->dev, EDU_MEMORY_SIZE, &edu->bus_address,
					  GFP_KERNEL);
	if (!edu->buffer)
		return -ENOMEM;
	mutex_init(&edu->lock);
	init_completion(&edu->done);
	error = devm_request_irq(&pci->dev, pci->irq, edu_interrupt, IRQF_SHARED, KBUILD_MODNAME,
				 edu);
	if (error)
		return error;
	pci_set_master(pci);
	pci_set_drvdata(pci, edu);

	edu->misc.minor = MISC_DYNAMIC_MINOR;
	edu->misc.name = "edu-io";
	edu->misc.fops = &edu_operations;
	return misc_register(&edu->misc);
}

static void edu_remove(struct pci_dev *pci)
{
	struct edu *edu = pci_get_drvdata(pci);

	misc_deregister(&edu->misc);
}

static const struct pci_device_id edu_ids[] = {
	{ PCI_DEVICE(0x1234, 0x11e8) },
	{ }
};

static struct pci_driver edu_driver = {
	.name = KBUILD_MODNAME,
	.id_table = edu_ids,
	.probe = edu_probe,
	.remove = edu_remove,
	/* An open file keeps the module, but not the device. */
	.driver.suppress_bind_attrs = true,
};
module_pci_driver(edu_driver);

MODULE_DESCRIPTION("DMA to and from QEMU's edu card");
MODULE_LICENSE("GPL");
