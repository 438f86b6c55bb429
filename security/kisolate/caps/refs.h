/* SPDX-License-Identifier: GPL-2.0 */
/* The types of REF, and the capabilities for what is not memory. */
#ifndef _KISOLATE_CAPS_REFS_H
#define _KISOLATE_CAPS_REFS_H

#include <linux/bits.h>
#include <linux/types.h>

/*
 * Gates hold these numbers, so a new type goes at the end of its list, and
 * KISOLATE_GATES_VERSION changes if another one moves.
 *
 * checkpatch: ignore COMPLEX_MACRO (the lists expand to enumerators)
 * checkpatch: ignore MACRO_ARG_REUSE (likewise)
 */
#define KISOLATE_ADDRESS_REFS(type)						\
	type(kmalloc) type(vmalloc) type(page_frag) type(iomem) type(dma_buffer)	\
	type(call) type(name) type(irq) type(irq_handler)

/* Structures that the core links into its lists, while they lie in a module's memory. */
#define KISOLATE_HELD_REFS(type)						\
	type(work_struct) type(work_delay) type(timer_list) type(napi_struct)	\
	type(pci_driver) type(target_type)

/* Other structures. */
#define KISOLATE_STRUCT_REFS(type)						\
	type(mutex) type(page) type(device) type(pci_dev) type(net_device)	\
	type(netdev_queue) type(sk_buff) type(own_skb) type(frags_skb)		\
	type(dm_target) type(bio)

#define KISOLATE_REF_NAME(type) KISOLATE_REF_##type,

enum kisolate_ref {
	KISOLATE_NO_REF,
	KISOLATE_ADDRESS_REFS(KISOLATE_REF_NAME)
	KISOLATE_BEFORE_HELD_REFS = 0xff,
	KISOLATE_HELD_REFS(KISOLATE_REF_NAME)
	KISOLATE_BEFORE_STRUCT_REFS = 0x1ff,
	KISOLATE_STRUCT_REFS(KISOLATE_REF_NAME)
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
