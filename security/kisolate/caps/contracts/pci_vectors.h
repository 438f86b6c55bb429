/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What PCI Express devices add: interrupt vectors, resets and virtual functions.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(pcie_aspm_enabled);

IMPORT(pci_device_is_present, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pcie_reset_flr, (struct pci_dev *, dev, bool, probe), before(check_ref(pci_dev, dev)));
IMPORT(pci_restore_state, (struct pci_dev *, dev), before(check_ref(pci_dev, dev)));
IMPORT(pci_load_saved_state, (struct pci_dev *, dev, struct pci_saved_state *, state),
       before(check_ref(pci_dev, dev); require(!state, state, "a state is only discarded")));
IMPORT(pcibios_resource_to_bus,
       (struct pci_bus *, bus, struct pci_bus_region *, region, struct resource *, resource),
       before(check_object(region)));

#ifdef CONFIG_PCI_IOV
IMPORT(pci_sriov_configure_simple, (struct pci_dev *, dev, int, count),
       before(check_ref(pci_dev, dev)));
#endif

/* Vectors. A device that uses none has its line from pci_enable_device(). */

#ifdef CONFIG_PCI_MSI
static __always_inline void set_vectors(struct pci_dev *dev, bool give)
{
	for (int nr = 0; pci_dev_msi_enabled(dev) && pci_irq_vector(dev, nr) > 0; nr++) {
		const void *line = irq_line(pci_irq_vector(dev, nr));

		if (give)
			insist(give_ref(irq, line));
		else
			drop_ref(irq, line);
	}
}

IMPORT(pci_irq_vector, (struct pci_dev *, dev, unsigned int, nr), before(check_ref(pci_dev, dev)));
IMPORT(pci_alloc_irq_vectors,
       (struct pci_dev *, dev, unsigned int, least, unsigned int, most, unsigned int, flags),
       before(check_ref(pci_dev, dev))
       after(if (ret > 0) set_vectors(dev, true)));
IMPORT(pci_free_irq_vectors, (struct pci_dev *, dev),
       before(if (check_ref(pci_dev, dev)) set_vectors(dev, false)));

/* The core fills an array of one mask for each vector by these numbers. */
static __always_inline void check_sets(const struct irq_affinity *wishes, unsigned int vectors)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < min(wishes->nr_sets, IRQ_AFFINITY_MAX_SETS); i++)
		sum += wishes->set_size[i];
	require(!vectors || sum <= vectors, wishes, "its sets have more vectors than there are");
}

CALLBACK(irq_affinity, calc_sets, (struct irq_affinity *, wishes, unsigned int, vectors),
	 principal_is(act_for_caller())
	 before(lend_field(wishes->nr_sets); lend_field(wishes->set_size))
	 after(check_sets(wishes, vectors)));

/* The core works on a copy, which only the callback above can change. */
static __always_inline int spread_vectors(struct pci_dev *dev, unsigned int least,
					  unsigned int most, unsigned int flags,
					  struct irq_affinity *wishes)
{
	struct irq_affinity copy = *wishes;
	int count;

	barrier_data(&copy);
	check_call(copy.calc_sets);
	require((u64)copy.pre_vectors + copy.post_vectors <= least, wishes,
		"it reserves more vectors than there may be");
	count = pci_alloc_irq_vectors_affinity(dev, least, most, flags, &copy);
	wishes->nr_sets = copy.nr_sets;
	memcpy(wishes->set_size, copy.set_size, sizeof(copy.set_size));
	return count;
}

IMPORT(pci_alloc_irq_vectors_affinity,
       (struct pci_dev *, dev, unsigned int, least, unsigned int, most, unsigned int, flags,
	struct irq_affinity *, wishes),
       before(check_ref(pci_dev, dev);
	      if (wishes) {
		      check_object(wishes);
		      answer(spread_vectors(dev, least, most, flags, wishes));
	      })
       after(if (ret > 0) set_vectors(dev, true)));
#endif

static __always_inline __printf(6, 0)
int request_vector(struct pci_dev *dev, unsigned int nr, irq_handler_t handler,
		   irq_handler_t thread, void *cookie, const char *format, va_list arguments)
{
	char name[64];

	vsnprintf(name, sizeof(name), format, arguments);
	return pci_request_irq(dev, nr, handler, thread, cookie, "%s", name);
}

#define vector_handler(dev, nr, cookie) irq_handler(pci_irq_vector(dev, nr), cookie)

/* The handler can run before this returns. */
VARIADIC_IMPORT(pci_request_irq,
		(struct pci_dev *, dev, unsigned int, nr, irq_handler_t, handler,
		 irq_handler_t, thread, void *, cookie, const char *, format),
		request_vector(dev, nr, handler, thread, cookie, format, arguments),
		before(check_ref(pci_dev, dev); check_call(handler); check_call(thread);
		       saved = has_ref(irq_handler, vector_handler(dev, nr, cookie));
		       if (!give_ref(irq_handler, vector_handler(dev, nr, cookie)))
			       answer(-ENOMEM))
		after(if (ret && !saved) drop_ref(irq_handler, vector_handler(dev, nr, cookie))));

IMPORT(pci_free_irq, (struct pci_dev *, dev, unsigned int, nr, void *, cookie),
       before(check_ref(pci_dev, dev); check_ref(irq_handler, vector_handler(dev, nr, cookie)))
       after(drop_ref(irq_handler, vector_handler(dev, nr, cookie))));
