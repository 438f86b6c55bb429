// SPDX-License-Identifier: GPL-2.0
/*
 * Uses of low pointers. Sparse must flag the marked lines, and no others. It is never loaded.
 *
 * checkpatch: ignore SPACING (it does not know __low)
 */

#include <kisolate/pd.h>
#include <linux/module.h>

struct message {
	int length;
};

static bool is_sound(const void *content, size_t size, const void *context)
{
	return size == sizeof(struct message);
}

static int length_of(const struct message *message)
{
	return message->length;
}

static int unendorsed(struct message __low *low)
{
	struct message *plain, copy;
	int sum = low->length;				/* sparse: dereference of noderef */

	sum += length_of(low);				/* sparse: different address spaces */
	memcpy(&copy, low, sizeof(copy));		/* sparse: address space */
	plain = (struct message *)low;			/* sparse: cast removes address space */
	return sum + plain->length + copy.length;
}

static void results_are_low(void *high)
{
	void *to;

	to = kisolate_pd_alloc_low(1, GFP_KERNEL);	/* sparse: different address spaces */
	to = kisolate_pd_alloc_shared(1, GFP_KERNEL);	/* sparse: different address spaces */
	to = kisolate_pd_degrade(high, GFP_KERNEL);	/* sparse: different address spaces */
	to = kisolate_pd_transfer(high, 1, GFP_KERNEL);	/* sparse: different address spaces */
	kisolate_pd_free(to);
}

static int endorsed(struct message __low *low)
{
	struct message *high, copy = {};

	kisolate_pd_write(low, &copy, sizeof(copy));
	if (kisolate_pd_endorse_copy(&copy, low, sizeof(copy), is_sound, NULL))
		return 0;
	high = kisolate_pd_endorse(low, is_sound, NULL, GFP_KERNEL);
	return IS_ERR(high) ? copy.length : length_of(high);
}

static int __init low_uses_init(void)
{
	struct message __low *low = kisolate_pd_alloc_low(sizeof(*low), GFP_KERNEL);

	results_are_low(kisolate_pd_new(struct message, GFP_KERNEL));
	return unendorsed(low) + endorsed(low);
}
module_init(low_uses_init);

MODULE_DESCRIPTION("Uses of low pointers, for sparse");
MODULE_LICENSE("GPL");
