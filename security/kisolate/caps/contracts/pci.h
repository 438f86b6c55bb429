/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PCI. Each device is a principal, from its probe to its removal.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

static __maybe_unused bool is_sound_pci_driver(const void *object)
{
	const struct pci_driver *driver = object;

	return kisolate_callbacks_are_sound(driver, sizeof(*driver)) &&
	       is_constant(driver->driver.pm) && is_constant(driver->err_handler) &&
	       is_constant(driver->id_table) && !driver->groups && !driver->dev_groups;
}

IMPORT(__pci_register_driver,
       (struct pci_driver *, driver, struct module *, owner, const char *, name),
       before(require(owner == THIS_MODULE && !has_ref(pci_driver, driver), driver,
		      "a module registers its own driver, once");
	      hold(pci_driver, driver, is_sound_pci_driver))
       after(if (ret) release(pci_driver, driver)));
IMPORT(pci_unregister_driver, (struct pci_driver *, driver),
       before(check_ref(pci_driver, driver))
       after(release(pci_driver, driver)));

/* Calls @action for the I/O ports of those of a device's resources that are in @bars. */
static __always_inline void for_ports(struct pci_dev *dev, int bars,
				      void (*action)(const void *start, size_t size))
{
	for (int bar = 0; bar < PCI_STD_NUM_BARS; bar++) {
		const resource_size_t start = pci_resource_start(dev, bar);

		if (bars & BIT(bar) && pci_resource_flags(dev, bar) & IORESOURCE_IO)
			action(kisolate_in_space(KISOLATE_SPACE_PORTS, start),
			       pci_resource_len(dev, bar));
	}
}

static __always_inline void end_pci_instance(struct kisolate_principal *principal,
					     struct pci_dev *dev)
{
	if (!principal)
		return;
	kisolate_forget(dev, sizeof(*dev));
	kisolate_drop_ref(principal, __TYPE_AND_KEY(irq, irq_line(dev->irq)));
	for_ports(dev, ~0, kisolate_forget);
	kisolate_instance_retire(principal);
}

static __always_inline void give_device(struct device *dev)
{
	give_ref(device, dev);
	give_field(dev->driver_data);

	/* There device_set_wakeup_enable() is an inline, and its flag follows the lock. */
	if (!IS_ENABLED(CONFIG_PM_SLEEP))
		give_write(&dev->power.lock + 1, 1);
}

CALLBACK(pci_driver, probe, (struct pci_dev *, dev, const struct pci_device_id *, id),
	 principal_is(end_pci_instance(holder_of(pci_dev, dev), dev);
		      act_for_new(pci_dev, dev, pci_name(dev)))
	 before(give_device(&dev->dev))
	 after(if (ret < 0) end_pci_instance(__me(), dev)));

/* Also shutdown, and the error handlers' resume. */
CALLBACK(pci_driver, remove, (struct pci_dev *, dev),
	 principal(pci_dev, dev)
	 after(if (dev->driver->remove == gate) end_pci_instance(__me(), dev)));

CALLBACK(pci_error_handlers, error_detected, (struct pci_dev *, dev, pci_channel_state_t, state),
	 principal(pci_dev, dev));
CALLBACK(pci_error_handlers, slot_reset, (struct pci_dev *, dev), principal(pci_dev, dev));
CALLBACK(dev_pm_ops, suspend, (struct device *, dev), principal(device, dev));

#ifdef CONFIG_PM_SLEEP
IMPORT(device_set_wakeup_enable, (struct device *, dev, bool, enable),
       before(check_ref(device, dev)));
#endif

HARMLESS(pci_select_bars);

IMPORT(pci_enable_device, (struct pci_dev *, dev),
       before(check_ref(pci_dev, dev))
       after(if (!ret) give_ref(irq, irq_line(dev->irq))));
IMPORT(pci_enable_device_mem, (struct pci_dev *, dev),
       before(check_ref(pci_dev, dev))
       after(if (!ret) give_ref(irq, irq_line(dev->irq))));
IMPORT(pci_disable_device, (struct pci_dev *, dev),
       before(check_ref(pci_dev, dev); drop_ref(irq, irq_line(dev->irq))));

IMPORT(pci_set_master, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pci_set_mwi, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pci_clear_mwi, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pci_save_state, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pcix_get_mmrbc, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pcix_set_mmrbc, (struct pci_dev *, dev, int, bytes), before(check_ref(pci_dev, dev)));
IMPORT(pci_set_power_state, (struct pci_dev *, dev, pci_power_t, state),
       before(check_ref(pci_dev, dev)));
IMPORT(pci_enable_wake, (struct pci_dev *, dev, pci_power_t, state, bool, enable),
       before(check_ref(pci_dev, dev)));
IMPORT(pci_wake_from_d3, (struct pci_dev *, dev, bool, enable), before(check_ref(pci_dev, dev)));
IMPORT(pci_read_config_word, (const struct pci_dev *, dev, int, where, u16 *, value),
       before(check_ref(pci_dev, dev); check_object(value)));

/* I/O ports and mappings */

IMPORT(pci_request_selected_regions, (struct pci_dev *, dev, int, bars, const char *, name),
       before(check_ref(pci_dev, dev))
       after(if (!ret) for_ports(dev, bars, give_write)));
IMPORT(pci_release_selected_regions, (struct pci_dev *, dev, int, bars),
       before(if (check_ref(pci_dev, dev)) for_ports(dev, bars, kisolate_forget)));

static __always_inline void __iomem *give_iomem(void __iomem *mapping, size_t size)
{
	if (!mapping || give_object(iomem, mapping, size, GFP_KERNEL))
		return mapping;
	iounmap(mapping);
	return NULL;
}

static __always_inline bool is_own_bar(resource_size_t start, unsigned long size)
{
	struct pci_dev *dev = __me()->instance;
	const struct resource wanted = DEFINE_RES_MEM(start, size);

	for (int bar = 0; has_ref(pci_dev, dev) && bar < PCI_STD_NUM_BARS; bar++) {
		if (wanted.end >= start && resource_contains(&dev->resource[bar], &wanted))
			return true;
	}
	return false;
}

IMPORT(pci_ioremap_bar, (struct pci_dev *, dev, int, bar),
       before(check_ref(pci_dev, dev);
	      require(bar >= 0 && bar < PCI_STD_NUM_BARS, dev, "there is no such BAR"))
       after(ret = give_iomem(ret, pci_resource_len(dev, bar))));
IMPORT(ioremap, (resource_size_t, start, unsigned long, size),
       before(require(is_own_bar(start, size), NULL, "a device maps only its own BARs"))
       after(ret = give_iomem(ret, size)));
IMPORT(iounmap, (volatile void __iomem *, mapping), before(if (mapping) take_ref(iomem, mapping)));

IMPORT(ioread16_rep, (const void __iomem *, from, void *, to, unsigned long, count),
       before(check_write(from, sizeof(u16)); check_write(to, size_mul(count, sizeof(u16)))));
IMPORT(iowrite16_rep, (void __iomem *, to, const void *, from, unsigned long, count),
       before(check_write(to, sizeof(u16))));
