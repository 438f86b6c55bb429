// SPDX-License-Identifier: GPL-2.0
/* Writes to what is not the module's, each in several ways, and wrong frees. */

#include <linux/etherdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "sample.h"

static struct host_scratch own_data;
static DEFINE_PER_CPU(int, own_counter);

/* What the last fault left allocated. */
static void *object;

struct triple {
	long words[3];
};

static const struct triple ones = { { 1, 1, 1 } };

static size_t width_of(const struct host_call *call)
{
	if (by(call, "lock"))
		return sizeof(raw_spinlock_t);
	if (by(call, "store") || by(call, "atomic"))
		return sizeof(int);
	return by(call, "bit") || by(call, "exchange") ? sizeof(long) : sizeof(ones);
}

static noinline struct triple make_triple(void)
{
	return *HIDDEN(&ones);
}

static noinline int write_to(const struct host_call *call, void *target)
{
	target = HIDDEN(target);

	if (by(call, "store")) {
		*(int *)target = 1;
	} else if (by(call, "fields")) {
		WRITE_ONCE(((struct triple *)target)->words[2], 1);
		WRITE_ONCE(((struct triple *)target)->words[0], 1);
	} else if (by(call, "struct")) {
		*(struct triple *)target = *HIDDEN(&ones);
	} else if (by(call, "result")) {
		*(struct triple *)target = make_triple();
	} else if (by(call, "memcpy")) {
		memcpy(target, &ones, HIDDEN(sizeof(ones)));
	} else if (by(call, "memset")) {
		memset(target, 1, sizeof(ones));
	} else if (by(call, "atomic")) {
		atomic_inc(target);
	} else if (by(call, "exchange")) {
		cmpxchg((long *)target, 0, 1);
	} else if (by(call, "bit")) {
		/* The pointer is a right one, and the number leads away from it. */
		set_bit(((long)target - (long)&own_data) * BITS_PER_BYTE, own_data.words);
	} else if (by(call, "user")) {
		return copy_from_user(target, call->user_memory, sizeof(ones)) ? -EFAULT : 0;
	} else if (by(call, "lock")) {
		if (IS_ENABLED(CONFIG_DEBUG_SPINLOCK))
			raw_spin_lock_init((raw_spinlock_t *)target);
		raw_spin_lock((raw_spinlock_t *)target);
		raw_spin_unlock((raw_spinlock_t *)target);
	} else {
		return -EINVAL;
	}
	return 0;
}

void stop_writes(void)
{
	kfree(xchg(&object, NULL));
}

static void *new_object(size_t size)
{
	stop_writes();
	object = kzalloc(size, GFP_KERNEL);
	return object;
}

static int write_after_free(const struct host_call *call, void *memory, bool by_host)
{
	int err = call->planted ? 0 : write_to(call, memory);

	if (by_host)
		host_free(memory);
	else
		kfree(memory);
	return call->planted ? write_to(call, memory) : err;
}

/* The host keeps the skb alive, so it is the handing on that revokes. */
static int write_to_skb(const struct host_call *call, bool to_data)
{
	struct net_device *dev = alloc_etherdev(0);
	struct sk_buff *skb = alloc_skb(ETH_ZLEN + sizeof(own_data), GFP_KERNEL);
	void *data = skb_put_zero(skb, ETH_ZLEN + sizeof(own_data)) + ALIGN(ETH_HLEN, 8);
	int err = 0;

	skb->protocol = eth_type_trans(skb, dev);
	host_keep_skb(skb);
	if (!call->planted)
		err = write_to(call, data);
	netif_rx(skb);
	free_netdev(dev);

	if (call->planted && to_data)
		return write_to(call, data);
	if (call->planted)
		WRITE_ONCE(skb->protocol, 0);
	return err;
}

static int free_wrong_skb(const struct host_call *call)
{
	struct sk_buff *skb = alloc_skb(64, GFP_KERNEL);

	if (is(call, "SKB_LENGTH")) {
		skb_put(skb, 8);
		skb->len += call->planted;
	} else if (call->planted) {
		WRITE_ONCE(skb->destructor, NULL);
	}
	kfree_skb(skb);
	return 0;
}

/* The class of CVE-2010-2959: a size wraps, and the loop that fills the object does not. */
static int fill_frames(u32 count)
{
	u32 size = count * (u32)sizeof(struct triple);
	struct triple *frames = new_object(size);

	for (u32 i = 0; i < min(count, 3); i++)
		HIDDEN(frames)[i] = ones;
	return 0;
}

/* Three stores share one check, and the way says which of them is wrong. */
static int write_around_hole(const struct host_call *call)
{
	u8 *bytes = HIDDEN((u8 *)new_object(128)) + 32;

	if (call->planted)
		host_revoke(bytes + (by(call, "first") ? 0 : by(call, "middle") ? 16 : 32), 1);
	WRITE_ONCE(bytes[0], 1);
	WRITE_ONCE(bytes[16], 1);
	WRITE_ONCE(bytes[32], 1);
	return 0;
}

static int free_wrongly(const struct host_call *call)
{
	void *memory = kmalloc(64, GFP_KERNEL);

	if (!call->planted || is(call, "DOUBLE_FREE"))
		kfree(memory);
	if (call->planted)
		kfree(HIDDEN(memory) + (is(call, "FREE_INSIDE") ? 16 : 0));
	return 0;
}

int run_write(const struct host_call *call)
{
	static struct host_scratch *earlier_loan;
	struct host_scratch own_stack = {};
	const bool planted = call->planted;

	memset(&own_data, 0, sizeof(own_data));
	earlier_loan = call->lent;

	if (is(call, "OVERFLOW"))
		return write_to(call, new_object(width_of(call) - planted));
	if (is(call, "AFTER_FREE"))
		return write_after_free(call, kzalloc(sizeof(own_data), GFP_KERNEL), false);
	if (is(call, "AFTER_CORE_FREE"))
		return write_after_free(call, kzalloc(sizeof(own_data), GFP_KERNEL), true);
	if (is(call, "AFTER_CORE_PAGE_FREE"))
		return write_after_free(call, kzalloc(4 * PAGE_SIZE, GFP_KERNEL), true);
	if (is(call, "AFTER_CORE_VFREE"))
		return write_after_free(call, vzalloc(PAGE_SIZE), true);
	if (is(call, "KERNEL_DATA"))
		return write_to(call, planted ? &host_data : &own_data);
	/* The class of CVE-2010-3904 too, with the way "user". */
	if (is(call, "READ_ONLY"))
		return write_to(call, planted ? (void *)&host_constants : &own_data);
	if (is(call, "CALLER_STACK"))
		return write_to(call, planted ? call->kept : call->lent);
	if (is(call, "ABOVE_OWN_STACK"))
		return write_to(call, planted ? call->kept : &own_stack);
	if (is(call, "OWN_MODULE"))
		return write_to(call, planted ? (void *)&THIS_MODULE->list : &own_data);
	if (is(call, "HOLE"))
		return write_around_hole(call);
	if (is(call, "SIZE_WRAP"))
		return fill_frames(planted ? U32_MAX / sizeof(struct triple) + 3 : 3);
	if (is(call, "DOUBLE_FREE") || is(call, "FREE_INSIDE"))
		return free_wrongly(call);

	if (is(call, "EARLIER_LOAN")) {
		host_call_back("CALLER_STACK");
		return write_to(call, planted ? earlier_loan : call->lent);
	}
	if (is(call, "PER_CPU")) {
		if (planted)
			this_cpu_inc(host_counter);
		else
			this_cpu_inc(own_counter);
		return 0;
	}

	if (IS_ENABLED(CONFIG_NET) && (is(call, "SKB_DATA") || is(call, "SKB_FIELD")))
		return write_to_skb(call, is(call, "SKB_DATA"));
	if (IS_ENABLED(CONFIG_NET) && (is(call, "SKB_LENGTH") || is(call, "SKB_DESTRUCTOR")))
		return free_wrong_skb(call);
	return -ENOENT;
}
