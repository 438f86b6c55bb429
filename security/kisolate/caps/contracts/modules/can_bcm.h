/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The broadcast manager. A socket's operations, with their timers, are its principal's.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

REFINE(__alloc_skb, (unsigned int, size, gfp_t, flags, int, sort, int, node),
       before(answer(alloc_datagram(size, flags))));
REFINE(sk_skb_reason_drop, (struct sock *, sk, struct sk_buff *, skb, enum skb_drop_reason, reason),
       before(if (has_ref(own_skb, skb)) seal_datagram(skb)));

/* The text may grow meanwhile, so no more is copied than was checked. */
IMPORT(strcpy, (char *, to, const char *, from),
       before(saved = strlen(from) + 1; check_write(to, saved); sized_strscpy(to, from, saved);
	      answer(to)));

/* How struct bcm_sock begins. */
struct bcm_sock_start {
	struct sock sk;
	int bound;
	int ifindex;
	struct list_head notifier;
};

/* All sockets are in one list, so each writes its neighbours' links. */
static bool give_bcm_sock(struct sock *sk)
{
	struct bcm_sock_start *bcm = container_of(sk, struct bcm_sock_start, sk);

	if (!give_sock(sk))
		return false;
	revoke_field(bcm->notifier);
	return kisolate_give_write(kisolate_gates.shared, FIELD(bcm->notifier), GFP_KERNEL);
}

ENTRY(bcm_init, int, (struct sock *, sk),
      new_sock_principal(sk)
      before(if (!give_bcm_sock(sk)) answer(end_sock_init(-ENOMEM)))
      after(end_sock_init(ret)));

ENTRY(bcm_rx_handler, void, (struct sk_buff *, skb, void *, op), principal(kmalloc, op));

#ifdef CONFIG_PROC_FS
static __always_inline void lend_bcm_dir(struct net *net)
{
	lend_proc_dir(net->can.bcmproc_dir);
}

ENTRY(canbcm_pernet_init, int, (struct net *, net),
      before(begin_pernet(net); lend_field(net->can.bcmproc_dir))
      after(check_proc_dir(net->can.bcmproc_dir)));

ENTRY(bcm_proc_show, int, (struct seq_file *, file, void *, unused),
      before(if (!give_ref(seq_file, file)) answer(-ENOMEM))
      after(drop_ref(seq_file, file)));
#else
static __always_inline void lend_bcm_dir(struct net *net)
{
}
#endif

ENTRY(bcm_connect, int,
      (struct socket *, socket, struct sockaddr *, address, int, length, int, flags),
      socket_principal(socket)
      before(lend_bcm_dir(sock_net(socket->sk))));

ENTRY(bcm_release, int, (struct socket *, socket),
      socket_principal(socket)
      before(lend_bcm_dir(sock_net(socket->sk)); saved = (unsigned long)begin_release(socket))
      after(end_release((struct sock *)saved)));

/* When a CAN device goes down or away, this visits every socket. */
static __always_inline void begin_event(unsigned long event, struct net_device *dev)
{
	if (!can_get_ml_priv(dev) || (event != NETDEV_DOWN && event != NETDEV_UNREGISTER))
		return;

	reach_all_instances();
	lend_ref(net, dev_net(dev));
	lend_bcm_dir(dev_net(dev));
}

ENTRY(bcm_notifier, int, (struct notifier_block *, block, unsigned long, event, void *, info),
      before(begin_event(event, netdev_notifier_info_to_dev(info))));
