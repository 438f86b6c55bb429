/* SPDX-License-Identifier: GPL-2.0 */
/* DMA. A principal maps only its own memory for writing, and undoes only its own mappings. */

/* Devices can have the same bus addresses, so each principal has a space of its own. */
static __always_inline void *on_bus(dma_addr_t address)
{
	const unsigned long id = kisolate_entry_id(__me()->writer);

	return kisolate_in_space(KISOLATE_SPACE_BUS + (id >> 8), (id & 0xff) << 48 ^ address);
}

/* Undoing or syncing any other mapping does nothing, and so needs no capability. */
static __always_inline bool has_effect(struct device *dev, dma_addr_t address)
{
#ifdef CONFIG_IOMMU_DMA
	if (dev->dma_iommu)
		return true;
#endif
#ifdef CONFIG_ARCH_HAS_DMA_OPS
	if (get_dma_ops(dev))
		return true;
#endif
	return dma_need_sync(dev, address);
}

static __always_inline void check_mapping(struct device *dev, dma_addr_t address, size_t size)
{
	require(kisolate_has_write(__me(), on_bus(address), size), dev,
		"the principal has no such DMA mapping");
}

static __always_inline void take_mapping(struct device *dev, dma_addr_t address, size_t size)
{
	check_mapping(dev, address, size);
	kisolate_forget(on_bus(address), size);
}

IMPORT(dma_set_mask, (struct device *, dev, u64, mask), before(check_ref(device, dev)));
IMPORT(dma_set_coherent_mask, (struct device *, dev, u64, mask), before(check_ref(device, dev)));

static __always_inline void *give_dma_buffer(struct device *dev, size_t size, void *buffer,
					     dma_addr_t address, gfp_t flags)
{
	if (!buffer || (give_object(dma_buffer, buffer, size, flags) &&
			kisolate_give_write(__me(), on_bus(address), size, flags)))
		return buffer;
	kisolate_forget(on_bus(address), size);
	dma_free_coherent(dev, size, buffer, address);
	return NULL;
}

/* The bus address goes through the gate's own frame, where the module cannot change it. */
IMPORT(dma_alloc_attrs,
       (struct device *, dev, size_t, size, dma_addr_t *, address, gfp_t, flags, unsigned long, attrs),
       before(check_ref(device, dev); check_object(address);
	      require(!(attrs & ~DMA_ATTR_NO_WARN), dev, "a buffer has no special attributes");
	      answer(dma_alloc_attrs(dev, size, (dma_addr_t *)&saved, flags, attrs)))
       after(if (ret) *address = saved; ret = give_dma_buffer(dev, size, ret, saved, flags)));

IMPORT(dma_free_attrs,
       (struct device *, dev, size_t, size, void *, buffer, dma_addr_t, address, unsigned long, attrs),
       before(check_ref(device, dev);
	      require(!(attrs & ~DMA_ATTR_NO_WARN), dev, "a buffer has no special attributes");
	      if (buffer && take_ref(dma_buffer, buffer) && check_lasting_write(buffer, size)) {
		      take_mapping(dev, address, size);
		      kisolate_forget(buffer, size);
	      }));

IMPORT(dma_map_page_attrs,
       (struct device *, dev, struct page *, page, size_t, offset, size_t, size,
	enum dma_data_direction, direction, unsigned long, attrs),
       before(check_ref(device, dev);
	      if (direction != DMA_TO_DEVICE)
		      check_lasting_write(page_address(page) + offset, size))
       after(if (ret != DMA_MAPPING_ERROR && has_effect(dev, ret)) give_write(on_bus(ret), size)));

IMPORT(dma_unmap_page_attrs,
       (struct device *, dev, dma_addr_t, address, size_t, size, enum dma_data_direction, direction,
	unsigned long, attrs),
       before(check_ref(device, dev);
	      if (has_effect(dev, address))
		      take_mapping(dev, address, size)));

#ifdef CONFIG_DMA_NEED_SYNC
IMPORT(__dma_sync_single_for_cpu,
       (struct device *, dev, dma_addr_t, address, size_t, size, enum dma_data_direction, direction),
       before(check_ref(device, dev);
	      if (has_effect(dev, address))
		      check_mapping(dev, address, size)));
IMPORT(__dma_sync_single_for_device,
       (struct device *, dev, dma_addr_t, address, size_t, size, enum dma_data_direction, direction),
       before(check_ref(device, dev);
	      if (has_effect(dev, address))
		      check_mapping(dev, address, size)));
#endif
