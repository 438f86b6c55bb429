/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ethtool. A callback is lent the buffers that it fills, but not the lengths that bound them.
 *
 * checkpatch: ignore LEADING_SPACE (clauses are macro arguments)
 */

#define ETHTOOL(member, list, ...) \
	CALLBACK(ethtool_ops, member, list, principal(net_device, dev) before(__VA_ARGS__))

ETHTOOL(get_link, (struct net_device *, dev));
ETHTOOL(set_phys_id, (struct net_device *, dev, enum ethtool_phys_id_state, state));
ETHTOOL(set_link_ksettings,
	(struct net_device *, dev, const struct ethtool_link_ksettings *, link));

ETHTOOL(get_link_ksettings, (struct net_device *, dev, struct ethtool_link_ksettings *, link),
	lend_object(link));
ETHTOOL(get_drvinfo, (struct net_device *, dev, struct ethtool_drvinfo *, info), lend_object(info));
ETHTOOL(get_wol, (struct net_device *, dev, struct ethtool_wolinfo *, wol), lend_object(wol));
ETHTOOL(set_wol, (struct net_device *, dev, struct ethtool_wolinfo *, wol));
ETHTOOL(get_pauseparam, (struct net_device *, dev, struct ethtool_pauseparam *, pause),
	lend_object(pause));
ETHTOOL(set_pauseparam, (struct net_device *, dev, struct ethtool_pauseparam *, pause));
ETHTOOL(get_ringparam,
	(struct net_device *, dev, struct ethtool_ringparam *, ring,
	 struct kernel_ethtool_ringparam *, more, struct netlink_ext_ack *, ack),
	lend_object(ring); lend_object(more));
ETHTOOL(set_ringparam,
	(struct net_device *, dev, struct ethtool_ringparam *, ring,
	 struct kernel_ethtool_ringparam *, more, struct netlink_ext_ack *, ack));
ETHTOOL(get_coalesce,
	(struct net_device *, dev, struct ethtool_coalesce *, coalesce,
	 struct kernel_ethtool_coalesce *, more, struct netlink_ext_ack *, ack),
	lend_object(coalesce); lend_object(more));

ETHTOOL(get_eeprom, (struct net_device *, dev, struct ethtool_eeprom *, eeprom, u8 *, data),
	lend_field(eeprom->magic); lend(data, eeprom->len));
ETHTOOL(get_ethtool_stats, (struct net_device *, dev, struct ethtool_stats *, stats, u64 *, data),
	lend(data, array_size(stats->n_stats, sizeof(*data))));
ETHTOOL(self_test, (struct net_device *, dev, struct ethtool_test *, test, u64 *, data),
	lend_field(test->flags); lend(data, array_size(test->len, sizeof(*data))));

/* No argument gives the size of these two buffers, so their allocator is asked. */
ETHTOOL(get_regs, (struct net_device *, dev, struct ethtool_regs *, regs, void *, data),
	lend_field(regs->version); lend(data, kisolate_size_of(data)));
ETHTOOL(get_strings, (struct net_device *, dev, u32, set, u8 *, data),
	lend(data, kisolate_size_of(data)));

IMPORT(ethtool_op_get_ts_info, (struct net_device *, dev, struct kernel_ethtool_ts_info *, info),
       before(check_object(info)));
IMPORT(ethtool_convert_legacy_u32_to_link_mode, (unsigned long *, modes, u32, legacy),
       before(check_write(modes, bitmap_size(__ETHTOOL_LINK_MODE_MASK_NBITS))));
IMPORT(ethtool_convert_link_mode_to_legacy_u32, (u32 *, legacy, const unsigned long *, modes),
       before(check_object(legacy)));
