// SPDX-License-Identifier: GPL-2.0
/*
 * Wrong uses of a network driver's own objects. The way names the fault.
 *
 * checkpatch: ignore CONST_STRUCT (a table that can be changed is one of the faults)
 */

#include <linux/etherdevice.h>
#include <linux/pci.h>

#include "sample.h"

#define FRAGMENT_SIZE 1024

static int idle_poll(struct napi_struct *napi, int budget)
{
	return 0;
}

static int use_fragment(const struct host_call *call)
{
	char *fragment = netdev_alloc_frag(FRAGMENT_SIZE);
	const bool planted = call->planted;
	const bool too_small = planted && by(call, "fragment_too_small");
	struct sk_buff *skb;

	WRITE_ONCE(fragment[FRAGMENT_SIZE - !(planted && by(call, "fragment_overflow"))], 1);
	if (by(call, "fragment_freed_twice")) {
		for (int i = 0; i <= planted; i++)
			skb_free_frag(fragment + 64);
		return 0;
	}

	skb = AS_IN_POLL(too_small, napi_build_skb(fragment, FRAGMENT_SIZE << too_small));
	if (planted && by(call, "fragment_shared_info"))
		WRITE_ONCE(skb_shinfo(skb)->nr_frags, 0);
	if (planted && by(call, "fragment_freed_under_skb"))
		skb_free_frag(fragment);
	kfree_skb(skb);
	return 0;
}

static int allocate_on_node(const struct host_call *call)
{
	kfree_skb(__alloc_skb(ETH_ZLEN, GFP_KERNEL, 0, call->planted ? MAX_NUMNODES : 0));
	return 0;
}

/* With no poll to flush it, the clean frame stays in the batch of GRO. */
static int receive_frame(const struct host_call *call, struct napi_struct *napi)
{
	struct sk_buff *skb = alloc_skb(ETH_ZLEN, GFP_KERNEL);
	const int detour = call->planted ? 2 * ETH_HLEN : 0;

	skb_put_zero(skb, ETH_ZLEN);
	skb->data += detour;
	skb->protocol = eth_type_trans(skb, napi->dev);
	skb->data -= detour;

	if (by(call, "header_rx"))
		netif_rx(skb);
	else if (by(call, "header_receive"))
		AS_IN_POLL(call->planted, netif_receive_skb(skb));
	else
		AS_IN_POLL(call->planted, napi_gro_receive(napi, skb));
	return 0;
}

static int use_page(const struct host_call *call, struct napi_struct *napi)
{
	struct page *page = alloc_page(GFP_KERNEL);
	const bool planted = call->planted;
	struct sk_buff *skb = AS_IN_POLL(false, napi_get_frags(napi));
	const int length = PAGE_SIZE + (planted && by(call, "page_too_small"));

	skb_fill_page_desc(skb, 0, page, 0, length);
	skb->len = length;
	skb->data_len = length;
	if (planted && by(call, "page_of_another"))
		skb_frag_fill_page_desc(skb_shinfo(skb)->frags, virt_to_page(current), 0, length);
	if (planted && by(call, "page_flags"))
		skb->cloned = 1;
	napi_free_frags(napi);

	if (planted && by(call, "page_handed_on"))
		WRITE_ONCE(*(int *)page_address(page), 1);
	return 0;
}

static int register_device(const struct host_call *call, struct net_device *dev)
{
	static const struct net_device_ops constant_ops;
	static struct net_device_ops variable_ops;
	const bool planted = call->planted;
	int err;

	dev->netdev_ops = planted && by(call, "ops_variable") ? &variable_ops : &constant_ops;
	WRITE_ONCE(variable_ops.ndo_open, NULL);
	if (planted && by(call, "ops_of_a_bridge"))
		dev->priv_flags |= IFF_EBRIDGE;
	err = register_netdev(dev);
	if (err)
		return err;

	unregister_netdev(dev);
	if (planted && by(call, "ops_replaced"))
		WRITE_ONCE(dev->netdev_ops, &variable_ops);
	return 0;
}

static int use_napi(const struct host_call *call, struct napi_struct *napi)
{
	if (call->planted && by(call, "napi_link"))
		INIT_LIST_HEAD(&napi->poll_list);

	napi_enable(napi);
	if (!call->planted || !by(call, "napi_freed_enabled"))
		napi_disable(napi);
	return 0;
}

static bool starts(const struct host_call *call, const char *prefix)
{
	return !strncmp(call->way, prefix, strlen(prefix));
}

/* A fault leaves its network device behind, unregistered. */
int run_network(const struct host_call *call, struct pci_dev *card)
{
	struct net_device *dev = alloc_etherdev(sizeof(struct napi_struct));
	struct napi_struct *napi = netdev_priv(dev);
	int err = -EINVAL;

	SET_NETDEV_DEV(dev, &card->dev);
	netif_napi_add(dev, napi, idle_poll);

	if (starts(call, "fragment_"))
		err = use_fragment(call);
	else if (by(call, "skb_on_no_node"))
		err = allocate_on_node(call);
	else if (starts(call, "header_"))
		err = receive_frame(call, napi);
	else if (starts(call, "page_"))
		err = use_page(call, napi);
	else if (starts(call, "ops_"))
		err = register_device(call, dev);
	else if (starts(call, "napi_"))
		err = use_napi(call, napi);
	free_netdev(dev);
	return err;
}
