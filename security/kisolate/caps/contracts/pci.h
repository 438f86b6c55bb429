/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PCI. Each device is a principal, from its probe to its removal.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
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

/* Gives or revokes the I/O ports of those of a device's resources that are in @bars. */
static __always_inline bool set_ports(struct pci_dev *dev, int bars, bool give)
{
	for (int bar = 0; bar < PCI_STD_NUM_BARS; bar++) {
		const void *ports =
			kisolate_in_space(KISOLATE_SPACE_PORTS, pci_resource_start(dev, bar));

		if (!(bars & BIT(bar) && pci_resource_flags(dev, bar) & IORESOURCE_IO))
			continue;
		if (!give)
			kisolate_forget(ports, pci_resource_len(dev, bar));
		else if (!kisolate_give_write(__me(), ports, pci_resource_len(dev, bar),
					      GFP_KERNEL))
			return false;
	}
	return true;
}

static __always_inline void end_pci_instance(struct kisolate_principal *principal,
					     struct pci_dev *dev)
{
	if (!principal)
		return;
	kisolate_forget(dev, sizeof(*dev));
	kisolate_drop_ref(principal, __TYPE_AND_KEY(irq, irq_line(dev->irq)));
	set_ports(dev, ~0, false);
	kisolate_instance_retire(principal);
}

/* This comes after the driver's managed resources, whose release can call the driver. */
static __maybe_unused void pci_unbound(void *device)
{
	struct pci_dev *dev = to_pci_dev((struct device *)device);

	end_pci_instance(holder_of(pci_dev, dev), dev);
}

static __always_inline bool give_device(struct device *dev)
{
	/* There device_set_wakeup_enable() is an inline, and its flag follows the lock. */
	return give_ref(device, dev) && give_field(dev->driver_data) &&
	       (IS_ENABLED(CONFIG_PM_SLEEP) || give_write(&dev->power.lock + 1, 1));
}

CALLBACK(pci_driver, probe, (struct pci_dev *, dev, const struct pci_device_id *, id),
	 principal_is(act_for_new(pci_dev, dev, pci_name(dev)))
	 before(if (!give_device(&dev->dev) || kisolate_on_unbind(&dev->dev, pci_unbound)) {
			end_pci_instance(__me(), dev);
			answer(-ENOMEM);
		}));

/* Also shutdown, and the error handlers' resume. */
CALLBACK(pci_driver, remove, (struct pci_dev *, dev), principal(pci_dev, dev));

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
       after(if (!ret) insist(give_ref(irq, irq_line(dev->irq)))));
IMPORT(pci_enable_device_mem, (struct pci_dev *, dev),
       before(check_ref(pci_dev, dev))
       after(if (!ret) insist(give_ref(irq, irq_line(dev->irq)))));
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
IMPORT(pci_read_config_byte, (const struct pci_dev *, dev, int, where, u8 *, value),
       before(check_ref(pci_dev, dev); check_object(value)));
IMPORT(pci_read_config_dword, (const struct pci_dev *, dev, int, where, u32 *, value),
       before(check_ref(pci_dev, dev); check_object(value)));

/* A device with another BAR would answer for another's memory. */
static __always_inline void check_config_write(const struct pci_dev *dev, int where)
{
	if (check_ref(pci_dev, dev))
		require(where >= 0 && where < dev->cfg_size &&
			!in_range(where, PCI_BASE_ADDRESS_0, PCI_STD_NUM_BARS * sizeof(u32)) &&
			!in_range(where, PCI_ROM_ADDRESS, sizeof(u32)),
			dev, "a driver does not move its device");
}

IMPORT(pci_write_config_byte, (const struct pci_dev *, dev, int, where, u8, value),
       before(check_config_write(dev, where)));
IMPORT(pci_write_config_word, (const struct pci_dev *, dev, int, where, u16, value),
       before(check_config_write(dev, where)));
IMPORT(pci_write_config_dword, (const struct pci_dev *, dev, int, where, u32, value),
       before(check_config_write(dev, where)));
