// SPDX-License-Identifier: GPL-2.0
/*
 * A stray write between two sound cards of one driver: the first card's PCM devices get
 * the private data of the second.
 *
 *   plant CULPRIT VICTIM	by their PCI addresses
 *   clean CULPRIT VICTIM	points them at their own card's
 *
 * The state says whether the victim's private data has changed since.
 */

#include <linux/pci.h>
#include <sound/core.h>
#include <sound/pcm.h>

#include "../command.h"

static const void *victim_data;
static size_t victim_size;
static u8 victim_before[PAGE_SIZE];

/* The test keeps the cards bound meanwhile. */
static struct snd_card *card_at(const char *address)
{
	struct device *dev = bus_find_device_by_name(&pci_bus_type, NULL, address);
	struct snd_card *card = dev ? dev_get_drvdata(dev) : NULL;

	put_device(dev);
	return card;
}

/* Only the driver core knows: a managed resource has its size in front of it. */
static size_t private_size(const struct snd_card *card)
{
	return ((const size_t *)card)[-1] - sizeof(*card);
}

static void point_streams_at(struct snd_card *card, void *data)
{
	struct snd_device *part;

	list_for_each_entry(part, &card->devices, list) {
		if (part->type == SNDRV_DEV_PCM)
			WRITE_ONCE(((struct snd_pcm *)part->device_data)->private_data, data);
	}
}

static int run_command(const char *name, const char *args)
{
	const bool planted = !strcmp(name, "plant");
	char culprit_address[16], victim_address[16];
	struct snd_card *culprit, *victim;

	if ((!planted && strcmp(name, "clean")) ||
	    sscanf(args, "%15s %15s", culprit_address, victim_address) != 2)
		return -EINVAL;

	culprit = card_at(culprit_address);
	victim = card_at(victim_address);
	if (!culprit || !victim)
		return -ENODEV;
	if (!private_size(victim) || private_size(victim) > sizeof(victim_before))
		return -ERANGE;

	victim_data = victim->private_data;
	victim_size = private_size(victim);
	memcpy(victim_before, victim_data, victim_size);
	point_streams_at(culprit, (planted ? victim : culprit)->private_data);
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "changed %d\n",
		   victim_data && memcmp(victim_before, victim_data, victim_size));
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

MODULE_DESCRIPTION("A planted fault between two sound cards");
MODULE_LICENSE("GPL");
