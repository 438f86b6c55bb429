// SPDX-License-Identifier: GPL-2.0
/*
 * Plants pointers from eth0 to eth1 in 8139too and pcnet32, and takes them down paths that
 * QEMU's cards do not. Write to /sys/kernel/debug/kisolate_cross_nic:
 *
 *	MII planted|clean		eth0's struct mii_if_info names eth1, or eth0 again
 *	INIT_BLOCK planted|clean	pcnet32's eth0 has eth1's init block, or its own again
 *	OLD_REVISION			makes each RTL8139 one that 8139too takes
 *	MANY_PHYS			makes pcnet32 believe that eth0 has two PHYs
 *	TIMEOUT				tells eth0's driver that sending has timed out
 *
 * Reading the file shows the part of eth1 that the planted pointer leads to.
 */
#include <linux/mii.h>
#include <linux/netdevice.h>
#include <linux/pci.h>

#include "../command.h"

#if defined(CONFIG_NET) && defined(CONFIG_PCI)

/* 8139too leaves this revision and later ones to 8139cp. */
#define RTL8139_PLUS_REVISION	0x20
#define PCNET32_MII_FLAG	BIT(2)

/* How pcnet32's private structure begins. */
struct pcnet32_head {
	__le16 *init_block;
};

/* And how it goes on from its NAPI structure. */
struct pcnet32_tail {
	struct napi_struct napi;
	char is_full;
	char nr_phys;
	int options;
	unsigned int flags;
	struct net_device *next;
	struct mii_if_info mii;
	struct timer_list watchdog;
	u32 message_level;
	u32 phy_mask;
};

/* Without the RTNL, which a stopped driver keeps. The test does not remove a card meanwhile. */
static struct net_device *card_named(const char *name)
{
	guard(rcu)();
	return dev_get_by_name_rcu(&init_net, name);
}

static bool is_pcnet32(const struct net_device *card)
{
	return card->dev.parent && !strcmp(dev_driver_string(card->dev.parent), "pcnet32");
}

/* In both drivers, this has the last pointer to the device. */
static struct mii_if_info *find_mii(struct net_device *card, const struct net_device *named)
{
	for (size_t i = card->priv_len / sizeof(void *); i--;) {
		struct net_device **word = (struct net_device **)netdev_priv(card) + i;

		if (*word == named)
			return container_of(word, struct mii_if_info, dev);
	}
	return NULL;
}

static int cross_mii(struct net_device *card, struct net_device *victim, bool planted)
{
	struct mii_if_info *mii = find_mii(card, victim) ?: find_mii(card, card);

	if (!mii)
		return -ENOENT;
	WRITE_ONCE(mii->dev, planted ? victim : card);
	return 0;
}

static int cross_init_block(struct net_device *card, struct net_device *victim, bool planted)
{
	struct pcnet32_head *head = netdev_priv(card), *other = netdev_priv(victim);
	static __le16 *own_block;

	if (!is_pcnet32(card) || !is_pcnet32(victim))
		return -ENODEV;
	if (head->init_block != other->init_block)
		own_block = head->init_block;
	WRITE_ONCE(head->init_block, planted ? other->init_block : own_block);
	return 0;
}

static int lower_revisions(void)
{
	struct pci_dev *dev = NULL;

	while ((dev = pci_get_device(PCI_VENDOR_ID_REALTEK, PCI_DEVICE_ID_REALTEK_8139, dev)))
		dev->revision = RTL8139_PLUS_REVISION - 1;
	return 0;
}

static int pretend_phys(struct net_device *card)
{
	struct pcnet32_tail *tail =
		list_first_entry(&card->napi_list, struct pcnet32_tail, napi.dev_list);

	if (!is_pcnet32(card) || &tail->mii != find_mii(card, card))
		return -ENODEV;
	tail->flags |= PCNET32_MII_FLAG;
	tail->nr_phys = 2;
	tail->phy_mask = GENMASK(1, 0);
	return 0;
}

static int time_out(struct net_device *card)
{
	netif_tx_lock_bh(card);
	card->netdev_ops->ndo_tx_timeout(card, 0);
	netif_tx_unlock_bh(card);
	return 0;
}

static int run_command(const char *name, const char *args)
{
	struct net_device *card = card_named("eth0"), *victim = card_named("eth1");
	const bool planted = !strcmp(args, "planted");

	if (!strcmp(name, "OLD_REVISION"))
		return lower_revisions();
	if (!card)
		return -ENODEV;
	if (!strcmp(name, "MANY_PHYS"))
		return pretend_phys(card);
	if (!strcmp(name, "TIMEOUT"))
		return time_out(card);

	if (!victim)
		return -ENODEV;
	if (!planted && strcmp(args, "clean"))
		return -EINVAL;
	if (!strcmp(name, "MII"))
		return cross_mii(card, victim, planted);
	if (!strcmp(name, "INIT_BLOCK"))
		return cross_init_block(card, victim, planted);
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	struct net_device *victim = card_named("eth1");
	const struct mii_if_info *mii = victim ? find_mii(victim, victim) : NULL;

	if (!mii)
		return -ENODEV;

	if (is_pcnet32(victim))
		seq_printf(out, "mode %#x\n",
			   le16_to_cpup(((struct pcnet32_head *)netdev_priv(victim))->init_block));
	else
		seq_printf(out, "bmcr %#x\n", mii->mdio_read(victim, mii->phy_id, MII_BMCR));
	return 0;
}

static int __init cross_init(void)
{
	return command_file_create();
}
module_init(cross_init);

static void __exit cross_exit(void)
{
	command_file_remove();
}
module_exit(cross_exit);

#endif

MODULE_DESCRIPTION("Planted faults that cross from one network card to another");
MODULE_LICENSE("GPL");
