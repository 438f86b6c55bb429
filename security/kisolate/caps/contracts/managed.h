/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Resources that the driver core releases, after the driver's remove callback or its failed
 * probe. The module gets no REF with which it could release one a second time.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* This comes before the device is disabled, which without ACPI's routing clears its number. */
static __maybe_unused void forget_managed_line(void *device)
{
	struct pci_dev *dev = device;
	struct kisolate_principal *holder = holder_of(pci_dev, dev);

	if (holder)
		kisolate_drop_ref(holder, __TYPE_AND_KEY(irq, irq_line(dev->irq)));
}

IMPORT(pcim_enable_device, (struct pci_dev *, dev),
       before(check_ref(pci_dev, dev))
       after(ret = ret ?: devm_add_action(&dev->dev, forget_managed_line, dev);
	     if (!ret) insist(give_ref(irq, irq_line(dev->irq)))));

static __maybe_unused void forget_managed_handler(void *handler)
{
	struct kisolate_principal *holder = holder_of(irq_handler, handler);

	if (holder)
		kisolate_drop_ref(holder, __TYPE_AND_KEY(irq_handler, handler));
}

/* Releases run in reverse order, so the REF outlasts the handler that needs it. */
static __always_inline bool give_managed_handler(struct device *dev, void *handler)
{
	return !devm_add_action(dev, forget_managed_handler, handler) &&
	       give_ref(irq_handler, handler);
}

IMPORT(devm_request_threaded_irq,
       (struct device *, dev, unsigned int, irq, irq_handler_t, handler, irq_handler_t, thread,
	unsigned long, flags, const char *, name, void *, cookie),
       before(check_ref(device, dev); check_ref(irq, irq_line(irq));
	      check_call(handler); check_call(thread);
	      if (!give_managed_handler(dev, irq_handler(irq, cookie)))
		      answer(-ENOMEM)));

#define MANAGED_MAPPING_TRIES 8

/*
 * Drivers tend not to check this result, and using NULL is a violation, so a shortage of
 * memory gets time to pass. I/O ports come with their region.
 */
static __always_inline void __iomem *map_managed(struct pci_dev *dev, int bar, unsigned long most)
{
	const size_t size = min_not_zero(most, (unsigned long)pci_resource_len(dev, bar));
	void __iomem *mapping = pcim_iomap(dev, bar, most);

	for (int tries = 1; !mapping && size && tries < MANAGED_MAPPING_TRIES; tries++) {
		memalloc_retry_wait(GFP_KERNEL);
		mapping = pcim_iomap(dev, bar, most);
	}
	if (!is_port(mapping))
		insist(kisolate_give_write(__me(), (void __force *)mapping, size, GFP_KERNEL));
	return mapping;
}

IMPORT(pcim_iomap, (struct pci_dev *, dev, int, bar, unsigned long, most),
       before(check_bar(dev, bar); answer(map_managed(dev, bar, most))));
