/* SPDX-License-Identifier: GPL-2.0 */
/* The types of REF, and the capabilities for what is not memory. */
#ifndef _KISOLATE_CAPS_REFS_H
#define _KISOLATE_CAPS_REFS_H

#include <linux/bits.h>
#include <linux/types.h>

/*
 * Gates hold these numbers, so KISOLATE_GATES_VERSION changes if one moves. A subsystem's
 * contracts number their own types, from the start of their range.
 */
enum kisolate_ref {
	KISOLATE_NO_REF,

	/* These are for an address. */
	KISOLATE_REF_kmalloc,
	KISOLATE_REF_vmalloc,
	KISOLATE_REF_page_frag,
	KISOLATE_REF_iomem,
	KISOLATE_REF_dma_buffer,
	KISOLATE_REF_call,
	KISOLATE_REF_name,
	KISOLATE_REF_irq,
	KISOLATE_REF_irq_handler,

	/* No REF, but a sort of loan. */
	KISOLATE_PAGE_LIST = 0xfe,

	/* Structures that the core links into its lists, while they lie in a module's memory. */
	KISOLATE_BEFORE_HELD_REFS = 0xff,
	KISOLATE_REF_work_struct,
	KISOLATE_REF_work_delay,
	KISOLATE_REF_timer_list,
	KISOLATE_REF_napi_struct,
	KISOLATE_REF_pci_driver,
	KISOLATE_REF_target_type,
	KISOLATE_REF_mempool,

	KISOLATE_NIC_HELD_REFS		= 0x120,
	KISOLATE_SOUND_HELD_REFS	= 0x130,
	KISOLATE_BIO_HELD_REFS		= 0x140,
	KISOLATE_DM_HELD_REFS		= 0x150,
	KISOLATE_SOCKET_HELD_REFS	= 0x160,
	KISOLATE_RDS_HELD_REFS		= 0x170,
	KISOLATE_NVME_HELD_REFS		= 0x180,
	KISOLATE_EXTERNAL_HELD_REFS	= 0x1e0,

	/* Other structures. */
	KISOLATE_BEFORE_STRUCT_REFS = 0x1ff,
	KISOLATE_REF_mutex,
	KISOLATE_REF_page,
	KISOLATE_REF_device,
	KISOLATE_REF_pci_dev,
	KISOLATE_REF_net_device,
	KISOLATE_REF_netdev_queue,
	KISOLATE_REF_sk_buff,
	KISOLATE_REF_own_skb,
	KISOLATE_REF_frags_skb,
	KISOLATE_REF_dm_target,
	KISOLATE_REF_bio,
	KISOLATE_REF_rw_semaphore,
	KISOLATE_REF_wait_queue,
	KISOLATE_REF_swait_queue,
	KISOLATE_REF_workqueue,
	KISOLATE_REF_kmem_cache,
	KISOLATE_REF_made_mempool,
	KISOLATE_REF_seq_file,

	KISOLATE_NIC_REFS		= 0x240,
	KISOLATE_SOUND_REFS		= 0x260,
	KISOLATE_BIO_REFS		= 0x280,
	KISOLATE_DM_REFS		= 0x2a0,
	KISOLATE_SOCKET_REFS		= 0x2c0,
	KISOLATE_RDS_REFS		= 0x2e0,
	KISOLATE_NVME_REFS		= 0x300,

	/* For side files of modules from outside the kernel, up to 0x7ff. */
	KISOLATE_EXTERNAL_REFS		= 0x700,
};

static inline bool kisolate_is_held_type(unsigned int type)
{
	return type > KISOLATE_BEFORE_HELD_REFS && type < KISOLATE_BEFORE_STRUCT_REFS;
}

/*
 * Where a REF is kept. A structure's lies in the first granule that is all its own,
 * where it competes with no neighbour's entry.
 */
#define KISOLATE_STRUCT_KEY_OFFSET 8

static __always_inline unsigned long kisolate_ref_key(enum kisolate_ref type,
						      const void *object)
{
	return (unsigned long)object +
	       (type > KISOLATE_BEFORE_HELD_REFS ? KISOLATE_STRUCT_KEY_OFFSET : 0);
}

/* These have addresses that are not canonical, so that no store can succeed there. */
enum kisolate_space {
	KISOLATE_SPACE_PORTS = 0x40,
	KISOLATE_SPACE_IRQS,
	KISOLATE_SPACE_IRQ_HANDLERS,
	KISOLATE_SPACE_DMA_BUFFERS,
	KISOLATE_SPACE_BUS = 0x80,
};

/* The last term keeps an address apart from the bucket of its real twin. */
static __always_inline void *kisolate_in_space(enum kisolate_space space, unsigned long number)
{
	return (void *)((unsigned long)space << 56 | ((number + BIT(26)) & GENMASK(55, 0)));
}

#endif /* _KISOLATE_CAPS_REFS_H */
