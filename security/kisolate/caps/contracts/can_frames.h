/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frames that pass through can.ko, for its side file. Each stays with one thread.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore COMPLEX_MACRO (lists of initializers)
 */

/* Receiving. The module writes only the frame's serial number. */

ENTRY(can_set_skb_uid, void, (struct sk_buff *, skb), before(lend_field(can_skb_prv(skb)->skbcnt)));

CALLBACK(packet_type, func,
	 (struct sk_buff *, skb, struct net_device *, dev, struct packet_type *, type,
	  struct net_device *, original),
	 before(lend_ref(incoming_frame, skb); lend_field(can_skb_prv(skb)->skbcnt)));

CALL_OUT_TYPE(can_handler, kisolate_can_handler, (struct sk_buff *, skb, void *, data),
	      before(check_lent_ref(incoming_frame, skb); check_callee(listener_of(callee, data))));

/* Sending. The echo is the clone that local sockets get. */

#define OUTGOING_FIELDS									\
	{ PKT_TYPE_OFFSET, 1 }, KISOLATE_FIELD(struct sk_buff, protocol),		\
	KISOLATE_FIELD(struct sk_buff, transport_header),				\
	KISOLATE_FIELD(struct sk_buff, network_header), KISOLATE_FIELD(struct sk_buff, mac_header)

#define ECHO_FIELDS									\
	{ PKT_TYPE_OFFSET, 1 }, KISOLATE_FIELD(struct sk_buff, sk),			\
	KISOLATE_FIELD(struct sk_buff, destructor)

static __always_inline bool give_outgoing(struct sk_buff *skb)
{
	if (unlikely(!give_fields(skb, OUTGOING_FIELDS))) {
		revoke_fields(skb, OUTGOING_FIELDS);
		kfree_skb(skb);
		return false;
	}

	/* take_outgoing() counts on this order. */
	lend_ref(outgoing_frame, skb);
	lend(skb->data + offsetof(struct canfd_frame, flags), skb_headlen(skb) == CANFD_MTU);
	return true;
}

static __always_inline bool take_outgoing(struct sk_buff *skb)
{
	struct kisolate_loan *loan = lent_ref(outgoing_frame, skb);

	if (!end_loan(loan))
		return false;
	end_loan(loan + 1);
	revoke_fields(skb, OUTGOING_FIELDS);
	return true;
}

static __always_inline struct sk_buff *give_echo(struct sk_buff *skb)
{
	if (!skb)
		return NULL;
	if (unlikely(!give_fields(skb, ECHO_FIELDS))) {
		revoke_fields(skb, ECHO_FIELDS);
		kfree_skb(skb);
		return NULL;
	}
	lend_ref(echo_frame, skb);
	return skb;
}

static __always_inline bool take_echo(struct sk_buff *skb)
{
	if (!end_loan(lent_ref(echo_frame, skb)))
		return false;
	revoke_fields(skb, ECHO_FIELDS);
	check_skb_owner(skb, has_ref(made_sock, as_made(skb->sk)));
	return true;
}

static __always_inline void check_headers(const struct sk_buff *skb)
{
	const unsigned int start = skb_headroom(skb);

	require(skb->mac_header == start && skb->network_header == start &&
		skb->transport_header == start && skb->ip_summed == CHECKSUM_UNNECESSARY,
		skb, "a CAN frame has no headers and no checksum");
}

/* One that the module keeps is not its to change later. */
ENTRY(can_send, int, (struct sk_buff *, skb, int, loop),
      principal_is(if (skb->sk) act_for_sock(skb->sk))
      before(if (!give_outgoing(skb)) answer(-ENOMEM))
      after(take_outgoing(skb)));

IMPORT(skb_clone, (struct sk_buff *, skb, gfp_t, flags),
       before(check_lent_ref(outgoing_frame, skb))
       after(ret = give_echo(ret)));

IMPORT(__dev_queue_xmit, (struct sk_buff *, skb, struct net_device *, subordinate),
       before(if (__require_ref(take_outgoing(skb), KISOLATE_REF_outgoing_frame, skb))
		      check_headers(skb);
	      require(!subordinate, subordinate, "a frame goes to its own device")));

REFINE(netif_rx, (struct sk_buff *, skb),
       before(if (take_echo(skb)) {
		      check_headers(skb);
		      answer(netif_rx(skb));
	      }));

/* Freeing */

static __always_inline bool take_incoming(struct sk_buff *skb)
{
	if (!lent_ref(incoming_frame, skb))
		return false;
	end_loans();
	return true;
}

REFINE(consume_skb, (struct sk_buff *, skb),
       before(if (take_incoming(skb)) {
		      consume_skb(skb);
		      answer(0);
	      }));
REFINE(sk_skb_reason_drop, (struct sock *, sk, struct sk_buff *, skb, enum skb_drop_reason, reason),
       before(if (take_incoming(skb) || take_outgoing(skb) || take_echo(skb)) {
		      kfree_skb_reason(skb, reason);
		      answer(0);
	      }));
