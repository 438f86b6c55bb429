/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The MII library. It follows the pointers in a struct mii_if_info, which the driver may write
 * at any time, or keep on its stack. So it gets a checked copy in the gate's frame.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */

static __always_inline void copy_and_check_mii(struct mii_if_info *copy,
					       const struct mii_if_info *mii)
{
	*copy = *mii;
	barrier_data(copy);
	check_ref(net_device, copy->dev);
	check_call(copy->mdio_read);
	check_call(copy->mdio_write);
}

/* Only what the library has changed, since another CPU may have changed the rest. */
static __always_inline void update_mii(struct mii_if_info *mii, const struct mii_if_info *old,
				       const struct mii_if_info *new)
{
	if (new->advertising != old->advertising)
		mii->advertising = new->advertising;
	if (new->full_duplex != old->full_duplex)
		mii->full_duplex = new->full_duplex;
	if (new->force_media != old->force_media)
		mii->force_media = new->force_media;
}

/* Calls @function with a copy of @mii, and the other arguments. */
#define call_with_mii(function, mii, ...)						\
	({										\
		struct mii_if_info old, new;						\
		int result;								\
											\
		check_object(mii);							\
		copy_and_check_mii(&old, mii);						\
		new = old;								\
		result = __VALUE_OF(function(&new, ##__VA_ARGS__));			\
		update_mii(mii, &old, &new);						\
		result;									\
	})

IMPORT(mii_link_ok, (struct mii_if_info *, mii), before(answer(call_with_mii(mii_link_ok, mii))));
IMPORT(mii_nway_restart, (struct mii_if_info *, mii),
       before(answer(call_with_mii(mii_nway_restart, mii))));
IMPORT(mii_check_media, (struct mii_if_info *, mii, unsigned int, print, unsigned int, is_first),
       before(answer(call_with_mii(mii_check_media, mii, print, is_first))));

IMPORT(mii_ethtool_get_link_ksettings,
       (struct mii_if_info *, mii, struct ethtool_link_ksettings *, link),
       before(check_object(link);
	      answer(call_with_mii(mii_ethtool_get_link_ksettings, mii, link))));
IMPORT(mii_ethtool_set_link_ksettings,
       (struct mii_if_info *, mii, const struct ethtool_link_ksettings *, link),
       before(answer(call_with_mii(mii_ethtool_set_link_ksettings, mii, link))));
IMPORT(mii_ethtool_gset, (struct mii_if_info *, mii, struct ethtool_cmd *, link),
       before(check_object(link); answer(call_with_mii(mii_ethtool_gset, mii, link))));
IMPORT(mii_ethtool_sset, (struct mii_if_info *, mii, struct ethtool_cmd *, link),
       before(answer(call_with_mii(mii_ethtool_sset, mii, link))));

IMPORT(generic_mii_ioctl,
       (struct mii_if_info *, mii, struct mii_ioctl_data *, data, int, command,
	unsigned int *, changed),
       before(check_object(data);
	      if (changed)
		      check_object(changed);
	      answer(call_with_mii(generic_mii_ioctl, mii, data, command, changed))));

CALLBACK(mii_if_info, mdio_read, (struct net_device *, dev, int, phy, int, reg),
	 principal(net_device, dev));
CALLBACK(mii_if_info, mdio_write, (struct net_device *, dev, int, phy, int, reg, int, value),
	 principal(net_device, dev));
