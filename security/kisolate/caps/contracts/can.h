/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a protocol must hold to call can.ko. That module's own side is in modules/can.h,
 * and neither side relies on the other being confined.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

#include "datagram.h"
#include "hrtimer.h"
#include "rcu.h"

#if IS_ENABLED(CONFIG_CAN)

typedef void (*kisolate_can_handler)(struct sk_buff *, void *);

static __always_inline bool check_can_proto(const struct can_proto *can)
{
	return require(can && is_constant(can) && can->ops && is_constant(can->ops), can,
		       "a protocol and its operations are constant tables of the module's");
}

IMPORT(can_proto_register, (const struct can_proto *, can),
       before(if (check_can_proto(can)) hold_once(proto, can->prot, is_sound_proto))
       after(if (ret) release(proto, can->prot)));
IMPORT(can_proto_unregister, (const struct can_proto *, can),
       before(if (check_can_proto(can)) check_ref(proto, can->prot))
       after(release(proto, can->prot)));

/*
 * A filter's data is an allocation of the socket's, which picks the principal for its
 * handler. Its device stays known to all sockets until it is freed, since a REF for each
 * would lie in one granule.
 */
static __always_inline void check_filter(struct net *net, kisolate_can_handler handler, void *data)
{
	check_own_net(net);
	require(handler, NULL, "a filter has a handler");
	check_call(handler);
	check_ref(kmalloc, data);
}

static __always_inline bool share_can_device(struct net_device *dev)
{
	return !check_found_device(dev) || !can_get_ml_priv(dev) ||
	       kisolate_give_ref(kisolate_gates.shared, __TYPE_AND_KEY(can_device, dev));
}

IMPORT(can_rx_register,
       (struct net *, net, struct net_device *, dev, canid_t, id, canid_t, mask,
	kisolate_can_handler, handler, void *, data, char *, name, struct sock *, sk),
       before(check_filter(net, handler, data); check_ref(sock, sk);
	      require(is_constant(name), name, "a filter's name is a constant");
	      if (dev && !share_can_device(dev))
		      answer(-ENOMEM)));

/* The caller goes on to drop its reference to the device. */
IMPORT(can_rx_unregister,
       (struct net *, net, struct net_device *, dev, canid_t, id, canid_t, mask,
	kisolate_can_handler, handler, void *, data),
       before(check_filter(net, handler, data); saved = dev && check_ref(can_device, dev))
       after(if (saved) lend_device(dev)));

IMPORT(can_send, (struct sk_buff *, skb, int, loop),
       before(if (take_datagram(skb)) check_found_device(skb->dev)));
IMPORT(can_set_skb_uid, (struct sk_buff *, skb), before(check_ref(own_skb, skb)));

/* It ends the socket's principal in can.ko. */
IMPORT(can_sock_destruct, (struct sock *, sk),
       before(if (check_ref(sock, sk))
		      require(!refcount_read(&sk->sk_refcnt), sk, "it is still in use")));

#endif /* CONFIG_CAN */
