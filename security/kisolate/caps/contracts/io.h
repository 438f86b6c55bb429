/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PCI device's I/O ports and mappings.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore VOLATILE (the kernel's prototypes have it)
 */

DATA(ioport_resource, iomem_resource);

IMPORT(pci_request_selected_regions, (struct pci_dev *, dev, int, bars, const char *, name),
       before(check_ref(pci_dev, dev))
       after(if (!ret) insist(set_ports(dev, bars, true))));
IMPORT(pci_release_selected_regions, (struct pci_dev *, dev, int, bars),
       before(if (check_ref(pci_dev, dev)) set_ports(dev, bars, false)));
IMPORT(pci_request_regions, (struct pci_dev *, dev, const char *, name),
       before(check_ref(pci_dev, dev))
       after(if (!ret) insist(set_ports(dev, ~0, true))));
IMPORT(pci_release_regions, (struct pci_dev *, dev),
       before(if (check_ref(pci_dev, dev)) set_ports(dev, ~0, false)));

static __always_inline void __iomem *give_iomem(void __iomem *mapping, size_t size)
{
	if (!mapping || give_object(iomem, mapping, size, GFP_KERNEL))
		return mapping;
	iounmap(mapping);
	return NULL;
}

static __always_inline bool is_own_bar(resource_size_t start, resource_size_t size,
				       unsigned long type)
{
	struct pci_dev *dev = __me()->instance;
	const struct resource wanted = DEFINE_RES_NAMED(start, size, NULL, type);

	for (int bar = 0; has_ref(pci_dev, dev) && bar < PCI_STD_NUM_BARS; bar++) {
		if (wanted.end >= start && resource_contains(&dev->resource[bar], &wanted))
			return true;
	}
	return false;
}

static __always_inline bool is_own_region(struct resource *root, resource_size_t start,
					  resource_size_t size)
{
	return (root == &ioport_resource || root == &iomem_resource) &&
	       is_own_bar(start, size, resource_type(root));
}

/* Drivers try where old devices might be, and take a refusal for a region in use. */
IMPORT(__request_region,
       (struct resource *, root, resource_size_t, start, resource_size_t, size, const char *, name,
	int, flags),
       before(if (!is_own_region(root, start, size)) answer(NULL))
       after(if (ret && root == &ioport_resource)
		     insist(give_write(kisolate_in_space(KISOLATE_SPACE_PORTS, start), size))));
IMPORT(__release_region, (struct resource *, root, resource_size_t, start, resource_size_t, size),
       before(require(is_own_region(root, start, size), NULL, "a device has only its own BARs"))
       after(if (root == &ioport_resource)
		     kisolate_forget(kisolate_in_space(KISOLATE_SPACE_PORTS, start), size)));

static __always_inline void check_bar(struct pci_dev *dev, unsigned int bar)
{
	check_ref(pci_dev, dev);
	require(bar < PCI_STD_NUM_BARS, dev, "there is no such BAR");
}

IMPORT(pci_ioremap_bar, (struct pci_dev *, dev, int, bar),
       before(check_bar(dev, bar))
       after(ret = give_iomem(ret, pci_resource_len(dev, bar))));
IMPORT(ioremap, (resource_size_t, start, unsigned long, size),
       before(require(is_own_bar(start, size, IORESOURCE_MEM), NULL,
		      "a device maps only its own BARs"))
       after(ret = give_iomem(ret, size)));
IMPORT(iounmap, (volatile void __iomem *, mapping), before(if (mapping) take_ref(iomem, mapping)));

/* For ports, lib/iomap.c hands out small numbers in place of addresses. */
#define PORT_COOKIES_END 0x40000

static __always_inline bool is_port(const void __iomem *cookie)
{
	return (unsigned long __force)cookie < PORT_COOKIES_END;
}

static __always_inline void __iomem *give_bar(struct pci_dev *dev, int bar, void __iomem *mapping,
					      unsigned long most)
{
	if (is_port(mapping))
		return mapping;
	return give_iomem(mapping, min_not_zero(most, (unsigned long)pci_resource_len(dev, bar)));
}

IMPORT(pci_iomap, (struct pci_dev *, dev, int, bar, unsigned long, most),
       before(check_bar(dev, bar))
       after(ret = give_bar(dev, bar, ret, most)));
IMPORT(pci_iounmap, (struct pci_dev *, dev, void __iomem *, mapping),
       before(if (!is_port(mapping)) take_ref(iomem, mapping)));

static __always_inline void check_register(const void __iomem *cookie, size_t size)
{
	const unsigned long number = (unsigned long __force)cookie;
	const void *start = is_port(cookie) ? kisolate_in_space(KISOLATE_SPACE_PORTS, (u16)number) :
					      (void *)number;

	if (!__finds_word((unsigned long)start, size))
		check_lasting_write(start, size);
}

/* To read a port can change a device too. */
IMPORT(ioread8, (const void __iomem *, from), before(check_register(from, sizeof(u8))));
IMPORT(ioread16, (const void __iomem *, from), before(check_register(from, sizeof(u16))));
IMPORT(ioread32, (const void __iomem *, from), before(check_register(from, sizeof(u32))));
IMPORT(iowrite8, (u8, value, void __iomem *, to), before(check_register(to, sizeof(u8))));
IMPORT(iowrite16, (u16, value, void __iomem *, to), before(check_register(to, sizeof(u16))));
IMPORT(iowrite32, (u32, value, void __iomem *, to), before(check_register(to, sizeof(u32))));

IMPORT(ioread16_rep, (const void __iomem *, from, void *, to, unsigned long, count),
       before(check_register(from, sizeof(u16)); check_write(to, size_mul(count, sizeof(u16)))));
IMPORT(iowrite16_rep, (void __iomem *, to, const void *, from, unsigned long, count),
       before(check_register(to, sizeof(u16))));
IMPORT(memcpy_fromio, (void *, to, const volatile void __iomem *, from, size_t, size),
       before(check_write(to, size)));
IMPORT(memcpy_toio, (volatile void __iomem *, to, const void *, from, size_t, size),
       before(check_write(to, size)));
