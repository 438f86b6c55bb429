/* SPDX-License-Identifier: GPL-2.0 */
/*
 * DMA. A principal maps only its own memory for writing, and undoes only its own mappings.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

/*
 * A mapping is WRITE for its bus addresses. Devices can have the same ones, so each principal
 * has a space of its own, and another for the mappings that copy nothing back.
 */
static __always_inline void *on_bus(dma_addr_t address, enum dma_data_direction direction)
{
	const bool read_only = direction == DMA_TO_DEVICE;
	const unsigned long id = kisolate_entry_id(__me()->writer) * 2 + read_only;

	return kisolate_in_space(KISOLATE_SPACE_BUS + (id >> 9), (id & 0x1ff) << 47 ^ address);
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
#ifdef CONFIG_DMA_NEED_SYNC
	return unlikely(dma_dev_need_sync(dev)) && aside(__dma_need_sync, dev, address);
#else
	return false;
#endif
}

static __always_inline void check_mapping(struct device *dev, dma_addr_t address, size_t size,
					  enum dma_data_direction direction)
{
	check_ref(device, dev);
	if (has_effect(dev, address))
		require(aside(kisolate_has_write, __me(), on_bus(address, direction), size), dev,
			"the principal has no such DMA mapping");
}

static __always_inline dma_addr_t give_mapping(struct device *dev, dma_addr_t address, size_t size,
					       enum dma_data_direction direction)
{
	if (address == DMA_MAPPING_ERROR || !has_effect(dev, address) ||
	    kisolate_give_object(__me(), on_bus(address, direction), size, KISOLATE_NO_REF,
				 GFP_ATOMIC))
		return address;
	dma_unmap_page_attrs(dev, address, size, direction, DMA_ATTR_SKIP_CPU_SYNC);
	return DMA_MAPPING_ERROR;
}

#ifdef CONFIG_BLOCK
/* See dma_lists.h. */
static __always_inline bool is_request_buffer(const struct page *page, size_t offset, size_t size,
					      enum dma_data_direction direction);
#else
#define is_request_buffer(...) false
#endif

/* A device obeys no protection key. */
static __always_inline void check_readable(const void *start, size_t size)
{
#ifdef CONFIG_KISOLATE_SLAB
	if (static_branch_unlikely(&kisolate_secrets_exist))
		aside(kisolate_pd_check_readable, THIS_MODULE, start, size);
#endif
}

HARMLESS(debug_dma_map_single, debug_dma_mapping_error, dma_opt_mapping_size,
	 dma_pci_p2pdma_supported);

IMPORT(dma_set_mask, (struct device *, dev, u64, mask), before(check_ref(device, dev)));
IMPORT(dma_set_coherent_mask, (struct device *, dev, u64, mask), before(check_ref(device, dev)));

IMPORT(dma_map_page_attrs,
       (struct device *, dev, struct page *, page, size_t, offset, size_t, size,
	enum dma_data_direction, direction, unsigned long, attrs),
       before(check_ref(device, dev);
	      if (direction == DMA_TO_DEVICE)
		      check_readable(page_address(page) + offset, size);
	      else if (!is_request_buffer(page, offset, size, direction))
		      check_lasting_write(page_address(page) + offset, size))
       after(ret = give_mapping(dev, ret, size, direction)));

IMPORT(dma_unmap_page_attrs,
       (struct device *, dev, dma_addr_t, address, size_t, size, enum dma_data_direction, direction,
	unsigned long, attrs),
       before(check_mapping(dev, address, size, direction);
	      if (has_effect(dev, address))
		      aside(kisolate_forget, on_bus(address, direction), size)));

#ifdef CONFIG_DMA_NEED_SYNC
IMPORT(__dma_sync_single_for_cpu,
       (struct device *, dev, dma_addr_t, address, size_t, size,
	enum dma_data_direction, direction),
       before(check_mapping(dev, address, size, direction)));
IMPORT(__dma_sync_single_for_device,
       (struct device *, dev, dma_addr_t, address, size_t, size,
	enum dma_data_direction, direction),
       before(check_mapping(dev, address, size, direction)));
#endif

/* Such a buffer is for the device alone, and what stands for it is no address. */
#define is_unmapped(attrs) ((attrs) & DMA_ATTR_NO_KERNEL_MAPPING)

/* A coherent buffer is freed by all four of these, so its REF is for them together. */
static __always_inline void *dma_buffer(void *buffer, dma_addr_t address, size_t size,
					unsigned long attrs)
{
	const siphash_key_t key = {};

	return kisolate_in_space(KISOLATE_SPACE_DMA_BUFFERS,
				 siphash_4u64((unsigned long)buffer, address, size,
					      is_unmapped(attrs), &key));
}

static __always_inline void *give_dma_buffer(struct device *dev, size_t size, void *buffer,
					     dma_addr_t address, gfp_t flags, unsigned long attrs)
{
	const size_t writable = is_unmapped(attrs) ? 0 : size;

	if (!buffer || (kisolate_give_object(__me(), buffer, writable, KISOLATE_NO_REF, flags) &&
			give_ref(dma_buffer, dma_buffer(buffer, address, size, attrs))))
		return buffer;
	kisolate_forget(buffer, writable);
	dma_free_attrs(dev, size, buffer, address, attrs);
	return NULL;
}

static __always_inline void take_dma_buffer(void *buffer, dma_addr_t address, size_t size,
					    unsigned long attrs)
{
	if (__require_ref(try_take_ref(dma_buffer, dma_buffer(buffer, address, size, attrs)),
			  KISOLATE_REF_dma_buffer, buffer) && !is_unmapped(attrs))
		take_memory(buffer, size);
}

static __always_inline void check_buffer_request(struct device *dev, unsigned long attrs)
{
	check_ref(device, dev);
	require(!(attrs & ~(DMA_ATTR_NO_WARN | DMA_ATTR_NO_KERNEL_MAPPING)), dev,
		"a buffer has no special attributes");
}

/* The bus address goes through the gate's own frame, where the module cannot change it. */
IMPORT(dma_alloc_attrs,
       (struct device *, dev, size_t, size, dma_addr_t *, address, gfp_t, flags,
	unsigned long, attrs),
       before(check_buffer_request(dev, attrs); check_object(address);
	      answer(dma_alloc_attrs(dev, size, (dma_addr_t *)&saved, flags, attrs)))
       after(if (ret) *address = saved;
	     ret = give_dma_buffer(dev, size, ret, saved, flags, attrs)));

IMPORT(dma_free_attrs,
       (struct device *, dev, size_t, size, void *, buffer, dma_addr_t, address,
	unsigned long, attrs),
       before(check_buffer_request(dev, attrs);
	      if (buffer)
		      take_dma_buffer(buffer, address, size, attrs)));
