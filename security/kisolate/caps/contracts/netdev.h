/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Network devices and NAPI. Each belongs to the principal that allocated it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 */

DATA(softnet_data);
HARMLESS(netdev_printk, netdev_err, netdev_warn, netdev_info, __dynamic_netdev_dbg, net_ratelimit,
	 eth_validate_addr);

#define NETDEV_FIELD(member)	KISOLATE_FIELD(struct net_device, member)
#define QUEUE_FIELD(member)	KISOLATE_FIELD(struct netdev_queue, member)

/* What a driver sets before it registers the device, and never again. */
static const struct kisolate_field netdev_setup_fields[] __maybe_unused = {
	NETDEV_FIELD(priv_flags_fast), NETDEV_FIELD(netdev_ops), NETDEV_FIELD(ethtool_ops),
	NETDEV_FIELD(dev.parent), NETDEV_FIELD(name), NETDEV_FIELD(watchdog_timeo),
	NETDEV_FIELD(min_mtu), NETDEV_FIELD(max_mtu), NETDEV_FIELD(hw_features),
	NETDEV_FIELD(vlan_features), NETDEV_FIELD(base_addr), NETDEV_FIELD(irq),
};

static const struct kisolate_field netdev_lasting_fields[] __maybe_unused = {
	NETDEV_FIELD(features), NETDEV_FIELD(mtu), NETDEV_FIELD(stats),
	NETDEV_FIELD(tx_global_lock),
};

/* The inlines that stop a queue and count its bytes write these. */
static const struct kisolate_field tx_queue_fields[] __maybe_unused = {
	QUEUE_FIELD(state), QUEUE_FIELD(trans_start), QUEUE_FIELD(_xmit_lock),
	QUEUE_FIELD(xmit_lock_owner),
#ifdef CONFIG_BQL
	QUEUE_FIELD(dql),
#endif
};

static __maybe_unused bool give_netdev_fields(void *object, const struct kisolate_field *fields,
					      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!kisolate_give_write(__me(), object + fields[i].offset, fields[i].size,
					 GFP_KERNEL))
			return false;
	}
	return true;
}

static __always_inline bool give_queues(struct net_device *dev)
{
	for (unsigned int i = 0; i < dev->num_tx_queues; i++) {
		struct netdev_queue *queue = netdev_get_tx_queue(dev, i);

		if (!give_ref(netdev_queue, queue) ||
		    !give_netdev_fields(queue, tx_queue_fields, ARRAY_SIZE(tx_queue_fields)))
			return false;
	}
	return true;
}

/* The REF comes first, so that it has the place in its granule where gates look first. */
static __always_inline struct net_device *give_netdev(struct net_device *dev, size_t private)
{
	if (!dev)
		return NULL;
	if (give_ref(net_device, dev) &&
	    kisolate_give_write(__me(), netdev_priv(dev), private, GFP_KERNEL) &&
	    give_netdev_fields(dev, netdev_setup_fields, ARRAY_SIZE(netdev_setup_fields)) &&
	    give_netdev_fields(dev, netdev_lasting_fields, ARRAY_SIZE(netdev_lasting_fields)) &&
	    give_queues(dev))
		return dev;
	free_netdev(dev);
	return NULL;
}

/*
 * napi_free_frags() clears napi->skb in line, so the module may write that field, except
 * while the core uses it. What is there is always an skb of the module's.
 */
static __always_inline void take_napi_skb(struct napi_struct *napi)
{
	revoke_field(napi->skb);
	if (napi->skb)
		take_unsent_skb(napi->skb);
}

/* Returns the skb, or NULL if there is none or no memory for it. */
static __always_inline struct sk_buff *give_napi_skb(struct napi_struct *napi)
{
	struct sk_buff *skb = napi->skb;

	if (skb && unlikely(!give_frags_skb(skb))) {
		free_ungiven_skb(skb);
		skb = NULL;
		napi->skb = NULL;
	}
	give_field(napi->skb);
	return skb;
}

static __always_inline void take_netdev(struct net_device *dev)
{
	struct napi_struct *napi;

	list_for_each_entry(napi, &dev->napi_list, dev_list) {
		require(test_bit(NAPI_STATE_SCHED, &napi->state) &&
			test_bit(NAPI_STATE_NPSVC, &napi->state), napi, "it is still enabled");
		take_ref(napi_struct, napi);
		take_napi_skb(napi);
	}
	kisolate_forget(dev->_tx, dev->num_tx_queues * sizeof(*dev->_tx));
	take_memory(dev, struct_size(dev, priv, dev->priv_len));
}

/* Most others make the core take the private area for a structure of its own, as a bridge's. */
#define PLAIN_NETDEV_FLAGS								\
	(IFF_XMIT_DST_RELEASE | IFF_XMIT_DST_RELEASE_PERM | IFF_NO_QUEUE | IFF_TX_SKB_SHARING | \
	 IFF_SUPP_NOFCS | IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE)

static __always_inline void check_setup(struct net_device *dev)
{
	for (size_t i = 0; i < ARRAY_SIZE(netdev_setup_fields); i++)
		kisolate_revoke_write((void *)dev + netdev_setup_fields[i].offset,
				      netdev_setup_fields[i].size);
	require(dev->netdev_ops && is_constant(dev->netdev_ops) && dev->ethtool_ops &&
		(is_constant(dev->ethtool_ops) ||
		 kisolate_is_empty_table(dev->ethtool_ops, sizeof(*dev->ethtool_ops))),
		dev, "its operations are constant tables of the module's");
	require(memchr(dev->name, 0, sizeof(dev->name)), dev, "its name has no end");
	require(!(dev->priv_flags & ~PLAIN_NETDEV_FLAGS), dev,
		"its flags are those of a plain card");
	if (dev->dev.parent)
		check_ref(device, dev->dev.parent);

	/* A REF is not counted, so an skb must not be queued twice. */
	dev->priv_flags &= ~IFF_TX_SKB_SHARING;
}

IMPORT(alloc_etherdev_mqs, (int, private, unsigned int, tx_queues, unsigned int, rx_queues),
       before(require(private >= 0, NULL, "a size is not negative"))
       after(ret = give_netdev(ret, private)));
IMPORT(register_netdev, (struct net_device *, dev),
       before(if (check_ref(net_device, dev)) check_setup(dev)));
IMPORT(unregister_netdev, (struct net_device *, dev), before(check_ref(net_device, dev)));
IMPORT(free_netdev, (struct net_device *, dev),
       before(if (take_ref(net_device, dev)) take_netdev(dev)));

IMPORT(netif_carrier_on, (struct net_device *, dev), before(check_ref(net_device, dev)));
IMPORT(netif_carrier_off, (struct net_device *, dev), before(check_ref(net_device, dev)));
IMPORT(netif_device_attach, (struct net_device *, dev), before(check_ref(net_device, dev)));
IMPORT(netif_device_detach, (struct net_device *, dev), before(check_ref(net_device, dev)));
IMPORT(dev_addr_mod,
       (struct net_device *, dev, unsigned int, offset, const void *, address, size_t, length),
       before(check_ref(net_device, dev);
	      require(size_add(offset, length) <= MAX_ADDR_LEN, dev, "the address is too long")));
IMPORT(eth_mac_addr, (struct net_device *, dev, void *, address),
       before(check_ref(net_device, dev)));

IMPORT(netif_schedule_queue, (struct netdev_queue *, queue),
       before(check_ref(netdev_queue, queue)));
IMPORT(netif_tx_wake_queue, (struct netdev_queue *, queue), before(check_ref(netdev_queue, queue)));

#ifdef CONFIG_BQL
/* The REF of the queue stands for the WRITE that came with it. */
#define check_dql(limits) check_ref(netdev_queue, container_of(limits, struct netdev_queue, dql))

IMPORT(dql_completed, (struct dql *, limits, unsigned int, bytes), before(check_dql(limits)));
IMPORT(dql_reset, (struct dql *, limits), before(check_dql(limits)));
#endif

/* Sending */

/* A driver unshares the headers that it rewrites, but by then the loan has been made. */
static __always_inline void lend_to_send(struct sk_buff *skb)
{
	if (skb_is_gso(skb))
		skb_cow_head(skb, 0);
	lend_headers(skb);
}

CALLBACK(net_device_ops, ndo_start_xmit, (struct sk_buff *, skb, struct net_device *, dev),
	 principal(net_device, dev)
	 before(if (!give_ref(sk_buff, skb)) answer(NETDEV_TX_BUSY); lend_to_send(skb))
	 after(if (!dev_xmit_complete(ret) && take_ref(sk_buff, skb))
		       check_geometry(skb, skb->data_len)));

/* Receiving */

/* The weight only bounds a poll, and a driver may set it at any time. */
static __maybe_unused bool is_new_napi(const void *napi)
{
	const size_t rest = offsetofend(struct napi_struct, weight);

	return mem_is_zero(napi, offsetof(struct napi_struct, weight)) &&
	       mem_is_zero(napi + rest, sizeof(struct napi_struct) - rest);
}

typedef int (*kisolate_poll_function)(struct napi_struct *, int);

IMPORT(netif_napi_add_weight,
       (struct net_device *, dev, struct napi_struct *, napi, kisolate_poll_function, poll,
	int, weight),
       before(check_ref(net_device, dev); check_call(poll); hold(napi_struct, napi, is_new_napi))
       after(if (has_ref(napi_struct, napi))
		     insist(give_field(napi->skb) && give_field(napi->weight))));
IMPORT(napi_enable, (struct napi_struct *, napi), before(check_ref(napi_struct, napi)));
IMPORT(napi_disable, (struct napi_struct *, napi), before(check_ref(napi_struct, napi)));
IMPORT(napi_schedule_prep, (struct napi_struct *, napi), before(check_ref(napi_struct, napi)));
IMPORT(__napi_schedule, (struct napi_struct *, napi),
       before(check_ref(napi_struct, napi);
	      require(list_empty(&napi->poll_list), napi, "it is scheduled already")));
IMPORT(napi_complete_done, (struct napi_struct *, napi, int, done),
       before(check_ref(napi_struct, napi)));

CALLBACK(napi_struct, poll, (struct napi_struct *, napi, int, budget),
	 principal(napi_struct, napi));

IMPORT(napi_alloc_skb, (struct napi_struct *, napi, unsigned int, length),
       before(check_ref(napi_struct, napi))
       after(ret = give_new_skb(ret)));
IMPORT(__netdev_alloc_skb, (struct net_device *, dev, unsigned int, length, gfp_t, flags),
       before(if (dev) check_ref(net_device, dev))
       after(ret = give_new_skb(ret)));
IMPORT(eth_type_trans, (struct sk_buff *, skb, struct net_device *, dev),
       before(check_own_skb(skb); check_ref(net_device, dev)));

/* eth_type_trans() took it from skb->data, which may have been wrong just then. */
static __always_inline void check_mac_header(const struct sk_buff *skb)
{
	require(skb->mac_header <= skb_headroom(skb) && skb->mac_header + ETH_HLEN <= skb->end,
		skb, "its MAC header lies in its buffer, before its data");
}

IMPORT(napi_gro_receive, (struct napi_struct *, napi, struct sk_buff *, skb),
       before(check_ref(napi_struct, napi); take_own_skb(skb); check_mac_header(skb)));
IMPORT(netif_receive_skb, (struct sk_buff *, skb),
       before(take_own_skb(skb); check_mac_header(skb)));
IMPORT(netif_rx, (struct sk_buff *, skb), before(take_unsent_skb(skb); check_mac_header(skb)));

IMPORT(napi_get_frags, (struct napi_struct *, napi),
       before(saved = check_ref(napi_struct, napi); if (saved) take_napi_skb(napi))
       after(if (saved) ret = give_napi_skb(napi)));
IMPORT(napi_gro_frags, (struct napi_struct *, napi),
       before(saved = check_ref(napi_struct, napi); if (saved) take_napi_skb(napi))
       after(if (saved) give_napi_skb(napi)));

/* Control. Many operations share each of these prototypes, some of ethtool's among them. */

CALLBACK(net_device_ops, ndo_open, (struct net_device *, dev), principal(net_device, dev));
CALLBACK(net_device_ops, ndo_set_rx_mode, (struct net_device *, dev), principal(net_device, dev));
CALLBACK(net_device_ops, ndo_change_mtu, (struct net_device *, dev, int, value),
	 principal(net_device, dev));
CALLBACK(net_device_ops, ndo_tx_timeout, (struct net_device *, dev, unsigned int, value),
	 principal(net_device, dev));
CALLBACK(net_device_ops, ndo_set_mac_address, (struct net_device *, dev, void *, address),
	 principal(net_device, dev));
CALLBACK(net_device_ops, ndo_vlan_rx_add_vid, (struct net_device *, dev, __be16, protocol, u16, id),
	 principal(net_device, dev));
CALLBACK(net_device_ops, ndo_fix_features, (struct net_device *, dev, netdev_features_t, features),
	 principal(net_device, dev));
CALLBACK(net_device_ops, ndo_set_features, (struct net_device *, dev, netdev_features_t, features),
	 principal(net_device, dev));
CALLBACK(net_device_ops, ndo_get_stats, (struct net_device *, dev), principal(net_device, dev));
CALLBACK(net_device_ops, ndo_get_stats64,
	 (struct net_device *, dev, struct rtnl_link_stats64 *, stats),
	 principal(net_device, dev)
	 before(lend_object(stats)));
CALLBACK(net_device_ops, ndo_eth_ioctl,
	 (struct net_device *, dev, struct ifreq *, request, int, command),
	 principal(net_device, dev)
	 before(lend_field(request->ifr_ifru)));

IMPORT(netdev_stats_to_stats64,
       (struct rtnl_link_stats64 *, to, const struct net_device_stats *, from),
       before(check_object(to)));
