/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The CAN family. A socket's principal has its reference count, its filters' right to be
 * called, and the frames that it sends. The receive lists are shared.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

/* Protocols. The module can write its own table of them, so the gates keep another. */

static const struct can_proto *protocols[CAN_NPROTO] __gate_state;

static __always_inline bool is_protocol_number(int number)
{
	return number >= 0 && number < CAN_NPROTO;
}

ENTRY(can_proto_register, int, (const struct can_proto *, can),
      before(if (!is_protocol_number(can->protocol))
		     answer(-EINVAL);
	     if (cmpxchg(&protocols[can->protocol], NULL, can))
		     answer(-EBUSY);
	     lend_ref(can_proto, can->prot))
      after(if (ret) WRITE_ONCE(protocols[can->protocol], NULL)));
ENTRY(can_proto_unregister, void, (const struct can_proto *, can),
      before(lend_ref(can_proto, can->prot))
      after(if (is_protocol_number(can->protocol)) WRITE_ONCE(protocols[can->protocol], NULL)));

static int register_foreign_proto(struct proto *prot)
{
	int err;

	check_lent_ref(can_proto, prot);
	require(!has_ref(foreign_proto, as_foreign(prot)), prot, "it is registered already");
	if (!give_ref(foreign_proto, as_foreign(prot)))
		return -ENOMEM;

	err = proto_register(prot, false);
	if (err)
		drop_ref(foreign_proto, as_foreign(prot));
	return err;
}

REFINE(proto_register, (struct proto *, prot, int, with_cache),
       before(answer(register_foreign_proto(prot))));
REFINE(proto_unregister, (struct proto *, prot),
       before(check_lent_ref(can_proto, prot); take_ref(foreign_proto, as_foreign(prot));
	      proto_unregister(prot); answer(0)));

/* Sockets */

#define act_for_sock(sk) act_for(made_sock, as_made(sk))

/* A sock that was made and freed has ended its principal already. */
static void end_can_create(struct socket *sock, int protocol, int result)
{
	const struct can_proto *can = is_protocol_number(protocol) ? protocols[protocol] : NULL;

	if (check_created(sock, result))
		require(can && sock->ops == can->ops && sock->sk->sk_prot == can->prot, sock,
			"its operations are those of its protocol");
	else if (__me()->instance == sock)
		kisolate_instance_retire(__me());
}

ENTRY(can_create, int, (struct net *, net, struct socket *, sock, int, protocol, int, kern),
      new_socket_principal(sock)
      before(begin_create(net, sock))
      after(end_can_create(sock, protocol, ret)));

/* Only now is sock_orphan() needed. Of the earlier loans, that of sock->sk stays. */
static void lend_failed_sock(struct sock *sk)
{
	current->kisolate_frame->nr_loans = 2;
	lend_while(made_sock, as_made(sk), &sk->sk_callback_lock, sizeof(sk->sk_callback_lock));
	lend_while(made_sock, as_made(sk), &sk->sk_flags, sizeof(sk->sk_flags));
	lend_while(made_sock, as_made(sk), &sk->sk_socket, sizeof(sk->sk_socket));
	lend_while(made_sock, as_made(sk), &sk->sk_wq, sizeof(sk->sk_wq));
}

/* A socket is initialised once, while it is created. */
static bool begin_sock_init(struct sock *sk, const void *function)
{
	if (sk != __me()->instance || !has_ref(made_sock, as_made(sk)) ||
	    function != sk->sk_prot->init || !end_loan(lent_ref(socket, sk->sk_socket)))
		return false;

	end_sock_setup(sk);
	return true;
}

CALL_OUT(proto, init, (struct sock *, sk),
	 before(saved = begin_sock_init(sk, callee); check_callee(saved))
	 after(if (ret && saved) lend_failed_sock(sk)));

/* Every protocol's destructor ends here. */
ENTRY(can_sock_destruct, void, (struct sock *, sk),
      principal_is(act_for_sock(sk))
      after(kisolate_instance_retire(__me())));

/*
 * Filters. The module can write their records, so a call needs a REF for its pair of
 * handler and data. That lies in the data, and goes with it. Its byte numbers the handler.
 */

static kisolate_can_handler handlers[KISOLATE_GRANULE] __gate_state;
static struct mutex handlers_lock __gate_state = __MUTEX_INITIALIZER(handlers_lock);

static __always_inline int handler_number(const void *handler)
{
	for (int number = 0; number < ARRAY_SIZE(handlers); number++) {
		if (READ_ONCE(handlers[number]) == handler)
			return number;
	}
	return -ENOENT;
}

/* A handler's REF goes when its module is unloaded, and then its number is free. */
static int number_handler(kisolate_can_handler handler)
{
	int number;

	guard(mutex)(&handlers_lock);
	if (!kisolate_give_ref(kisolate_gates.shared, __TYPE_AND_KEY(can_handler, handler)))
		return -ENOMEM;

	number = handler_number(handler);
	for (int i = 0; number < 0 && i < ARRAY_SIZE(handlers); i++) {
		if (!handlers[i] || !has_ref(can_handler, handlers[i])) {
			WRITE_ONCE(handlers[i], handler);
			number = i;
		}
	}
	return number < 0 ? -ENOSPC : number;
}

/* In the second granule, since a socket's REF may be in the first. */
static __always_inline void *listener(void *data, int number)
{
	return data + KISOLATE_GRANULE - KISOLATE_STRUCT_KEY_OFFSET + number;
}

static __always_inline struct kisolate_principal *listener_of(const void *handler, void *data)
{
	const int number = handler_number(handler);

	return number < 0 ? NULL : holder_of(can_listener, listener(data, number));
}

static int give_listener(kisolate_can_handler handler, void *data)
{
	const int number = number_handler(handler);

	if (number < 0)
		return number;
	return give_ref(can_listener, listener(data, number)) ? 0 : -ENOMEM;
}

static __always_inline void lend_receive_lists(struct net_device *dev)
{
	if (dev && can_get_ml_priv(dev))
		lend_field(can_get_ml_priv(dev)->dev_rcv_lists);
}

ENTRY(can_rx_register, int,
      (struct net *, net, struct net_device *, dev, canid_t, id, canid_t, mask,
       kisolate_can_handler, handler, void *, data, char *, name, struct sock *, sk),
      principal_is(if (sk) act_for_sock(sk))
      before(ret = give_listener(handler, data);
	     if (ret)
		     answer(ret);
	     share_allocations();
	     lend_receive_lists(dev)));

/* A protocol may remove a filter that it has not added, which draws only a warning. */
ENTRY(can_rx_unregister, void,
      (struct net *, net, struct net_device *, dev, canid_t, id, canid_t, mask,
       kisolate_can_handler, handler, void *, data),
      principal_is(current->kisolate_frame->principal =
			   listener_of(handler, data) ?: kisolate_gates.shared)
      before(lend_receive_lists(dev)));

#include "contracts/can_frames.h"

/* Namespaces */

static __always_inline void lend_from_to(void *start, void *last)
{
	lend(start, last + sizeof(void *) - start);
}

static __always_inline void take_can_net(struct net *net)
{
	take_memory(FIELD(net->can.rcvlists_lock));
	take_memory(FIELD(net->can.stattimer));
}

static bool give_can_net(struct net *net)
{
	if (!kisolate_give_write(__me(), FIELD(net->can.rcvlists_lock), GFP_KERNEL) ||
	    !kisolate_give_write(__me(), FIELD(net->can.stattimer), GFP_KERNEL)) {
		take_can_net(net);
		return false;
	}

	begin_pernet(net);
	lend_field(net->can.rx_alldev_list);
	lend_from_to(&net->can.pkg_stats, &net->can.rcv_lists_stats);
#ifdef CONFIG_PROC_FS
	lend_from_to(&net->can.proc_dir, &net->can.pde_rcvlist_err);
#endif
	return true;
}

#ifdef CONFIG_PROC_FS
static __always_inline struct proc_dir_entry *can_dir(struct net *net)
{
	return net->can.proc_dir;
}

CALLBACK(seq_operations, show, (struct seq_file *, file, void *, unused),
	 before(if (!give_ref(seq_file, file)) answer(-ENOMEM))
	 after(drop_ref(seq_file, file)));
#else
static __always_inline struct proc_dir_entry *can_dir(struct net *net)
{
	return NULL;
}
#endif

ENTRY(can_pernet_init, int, (struct net *, net),
      before(if (!give_can_net(net)) answer(-ENOMEM))
      after(if (ret) take_can_net(net); else check_proc_dir(can_dir(net))));
ENTRY(can_pernet_exit, void, (struct net *, net),
      before(begin_pernet(net); lend_proc_dir(can_dir(net)))
      after(take_can_net(net)));
