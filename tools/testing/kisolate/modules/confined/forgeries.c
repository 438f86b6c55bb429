// SPDX-License-Identifier: GPL-2.0
/*
 * Passes the kernel a copy of an object in place of the object. The way names the function.
 *
 * checkpatch: ignore MACRO_WITH_FLOW_CONTROL,MACRO_ARG_REUSE (each line is one fault)
 */

#include <linux/dma-mapping.h>
#include <linux/etherdevice.h>
#include <linux/pci.h>

#include "sample.h"

#define FORGED(object)								\
	({									\
		static typeof(*(object)) copy;					\
										\
		call->planted ? (typeof(object))memcpy(&copy, object, sizeof(copy)) : (object); \
	})

#define CALL(function, ...)							\
	do {									\
		if (by(call, #function)) {					\
			function(__VA_ARGS__);					\
			return 0;						\
		}								\
	} while (0)

static int pass_card(const struct host_call *call, struct pci_dev *card)
{
	struct pci_dev *dev = FORGED(card);
	u16 word;

	CALL(pci_set_master, dev);
	CALL(pci_clear_mwi, dev);
	CALL(pci_save_state, dev);
	CALL(pcix_get_mmrbc, dev);
	CALL(pcix_set_mmrbc, dev, 512);
	CALL(pci_set_power_state, dev, PCI_D0);
	CALL(pci_enable_wake, dev, PCI_D0, false);
	CALL(pci_wake_from_d3, dev, false);
	CALL(pci_read_config_word, dev, PCI_VENDOR_ID, &word);
	CALL(pci_release_selected_regions, dev, 0);
	CALL(dma_set_mask, &dev->dev, DMA_BIT_MASK(32));
	CALL(dma_set_coherent_mask, &dev->dev, DMA_BIT_MASK(32));

	if (by(call, "pci_enable_device"))
		return pci_enable_device(dev);
	if (by(call, "pci_request_selected_regions"))
		return pci_request_selected_regions(dev, 0, KBUILD_MODNAME);
	if (!by(call, "pci_ioremap_bar"))
		return -ENOENT;
	iounmap(pci_ioremap_bar(dev, 0));
	return 0;
}

static int idle_poll(struct napi_struct *napi, int budget)
{
	return 0;
}

static int pass_network_device(const struct host_call *call, struct net_device *real)
{
	struct napi_struct *napi = FORGED((struct napi_struct *)netdev_priv(real));
	struct netdev_queue *queue = FORGED(netdev_get_tx_queue(real, 0));
	struct net_device *dev = FORGED(real);

	CALL(netif_carrier_on, dev);
	CALL(netif_carrier_off, dev);
	CALL(netif_device_attach, dev);
	CALL(netif_device_detach, dev);
	CALL(dev_addr_mod, dev, 0, "\2kisol", ETH_ALEN);
	CALL(netif_tx_wake_queue, queue);
	CALL(dql_reset, &queue->dql);
	CALL(napi_schedule_prep, napi);

	if (by(call, "napi_get_frags"))
		AS_IN_POLL(call->planted, napi_get_frags(napi));
	else if (by(call, "napi_alloc_skb"))
		kfree_skb(AS_IN_POLL(call->planted, napi_alloc_skb(napi, 64)));
	else
		return -EINVAL;
	return 0;
}

/* A fault leaves its network device behind, unregistered. */
int run_forgery(const struct host_call *call, struct pci_dev *card)
{
	struct net_device *dev;
	int err = pass_card(call, card);

	if (err != -ENOENT)
		return err;

	dev = alloc_etherdev(sizeof(struct napi_struct));
	netif_napi_add(dev, netdev_priv(dev), idle_poll);
	err = pass_network_device(call, dev);
	free_netdev(dev);
	return err;
}
