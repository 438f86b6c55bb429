/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The NVMe core has no public header, so its contracts are here, with those of its PCI driver.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

#include <linux/pci-p2pdma.h>

#include <../drivers/nvme/host/nvme.h>
#include <../drivers/nvme/host/trace.h>

enum {
	KISOLATE_REF_added_ctrl = KISOLATE_BLOCK_DRIVER_REFS,
	KISOLATE_REF_device_reference,

	KISOLATE_REF_nvme_ctrl = KISOLATE_BLOCK_DRIVER_HELD_REFS,
};

#include "../nvme_ctrl.h"
#include "../nvme_request.h"

DATA(admin_timeout, nvme_io_timeout, nvme_wq, nvme_dev_attrs_group, pm_suspend_global_flags);
HARMLESS(acpi_storage_d3, dmi_match, memremap_compat_align);

ENTRY(nvme_pci_free_ctrl, void, (struct nvme_ctrl *, ctrl),
      principal(nvme_ctrl, ctrl)
      before(let_go_of_ctrl(ctrl)));

/* The work items of a controller are the core's, and stay so while they run. */

#define ctrl_of(work, member) container_of(work, struct nvme_ctrl, member)

ENTRY(nvme_reset_work, void, (struct work_struct *, work),
      principal(nvme_ctrl, ctrl_of(work, reset_work))
      after(end_tag_set_loan(ctrl_of(work, reset_work))));

REFINE(flush_work, (struct work_struct *, work),
       before(if (has_ref(nvme_ctrl, ctrl_of(work, reset_work)) ||
		  has_ref(nvme_ctrl, ctrl_of(work, scan_work)))
		      answer(flush_work(work))));
REFINE(__flush_workqueue, (struct workqueue_struct *, queue),
       before(if (queue == nvme_wq) { __flush_workqueue(queue); answer(0); }));

/*
 * The handler of a timeout masks its queue's interrupt with no lock, while another one may
 * free the vectors. A number that is no longer the device's is therefore ignored.
 */
static __always_inline bool is_own_interrupt(unsigned int irq)
{
	const struct pci_dev *dev = __me()->instance;

	return has_ref(irq, irq_line(irq)) || (has_ref(pci_dev, dev) && irq == dev->irq);
}

REFINE(disable_irq, (unsigned int, irq),
       before(if (is_own_interrupt(irq)) disable_irq(irq); answer(0)));
REFINE(enable_irq, (unsigned int, irq),
       before(if (is_own_interrupt(irq)) enable_irq(irq); answer(0)));

/* Attributes */

#define principal_of_device(dev) principal(nvme_ctrl, dev_get_drvdata(dev))

#define SHOW(function)									\
	ENTRY(function, ssize_t,							\
	      (struct device *, dev, struct device_attribute *, file, char *, text),	\
	      principal_of_device(dev) before(lend(text, PAGE_SIZE)))

SHOW(cmb_show);
SHOW(cmbloc_show);
SHOW(cmbsz_show);
SHOW(hmb_show);

ENTRY(hmb_store, ssize_t,
      (struct device *, dev, struct device_attribute *, file, const char *, text, size_t, size),
      principal_of_device(dev));
ENTRY(nvme_pci_attrs_are_visible, umode_t,
      (struct kobject *, object, struct attribute *, file, int, index),
      principal_of_device(kobj_to_dev(object)));

#ifdef CONFIG_SYSFS
VARIADIC_IMPORT(sysfs_emit, (char *, text, const char *, format),
		vscnprintf(text, PAGE_SIZE, format, arguments),
		before(check_write(text, PAGE_SIZE)));
#endif

/* A controller's own memory is not used, just as in a kernel without this option. */
#ifdef CONFIG_PCI_P2PDMA
#define refuse_own_memory(object) require(false, object, "a controller's memory is not in use")

IMPORT(pci_p2pdma_add_resource, (struct pci_dev *, dev, int, bar, size_t, size, u64, offset),
       before(answer(-EOPNOTSUPP)));
IMPORT(pci_alloc_p2pmem, (struct pci_dev *, dev, size_t, size), before(refuse_own_memory(dev)));
IMPORT(pci_free_p2pmem, (struct pci_dev *, dev, void *, memory, size_t, size),
       before(refuse_own_memory(dev)));
IMPORT(pci_p2pmem_virt_to_bus, (struct pci_dev *, dev, void *, memory),
       before(refuse_own_memory(dev)));
IMPORT(pci_p2pmem_publish, (struct pci_dev *, dev, bool, publish), before(refuse_own_memory(dev)));
IMPORT(sysfs_update_group, (struct kobject *, object, const struct attribute_group *, group),
       before(refuse_own_memory(object)));
#endif
