/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RDS, with its loopback transport. Any socket or worker may send a connection's queued
 * messages, deliver them and free them. So those are shared, with the fields of a socket that
 * this writes. The rest of a socket is its own.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

#include <../net/rds/rds.h>

/* These serve rds_tcp and rds_rdma. */
UNEXPORT(rds_addr_cmp, rds_atomic_send_complete, rds_cong_map_updated, rds_conn_connect_if_down,
	 rds_conn_create, rds_conn_create_outgoing, rds_conn_destroy, rds_conn_drop,
	 rds_conn_path_connect_if_down, rds_conn_path_drop, rds_connect_complete,
	 rds_connect_path_complete, rds_for_each_conn_info, rds_inc_init, rds_inc_path_init,
	 rds_inc_put, rds_info_copy, rds_info_deregister_func, rds_info_register_func,
	 rds_is_initialized, rds_message_add_extension, rds_message_add_rdma_dest_extension,
	 rds_message_addref, rds_message_populate_header, rds_message_put, rds_message_unmapped,
	 rds_page_remainder_alloc, rds_rdma_send_complete, rds_recv_incoming, rds_send_drop_acked,
	 rds_send_path_drop_acked, rds_send_path_reset, rds_send_ping, rds_send_xmit, rds_stats,
	 rds_stats_info_copy, rds_trans_register, rds_trans_unregister, rds_wq);

PRIVATE(rds_loop_xmit, rds_loop_is_unloading, rds_loop_inc_free, rds_message_inc_copy_to_user,
	rds_loop_recv_path, rds_loop_conn_alloc, rds_loop_conn_free, rds_loop_conn_path_connect,
	rds_loop_conn_path_shutdown, __rds_put_mr_final);
PRIVATE(rds_stats_info, rds_sock_info, rds_sock_inc_info, rds_conn_info, rds_conn_info_visitor,
	rds_conn_message_info_send, rds_conn_message_info_retrans);
PRIVATE(rds6_sock_info, rds6_sock_inc_info, rds6_conn_info, rds6_conn_info_visitor,
	rds6_conn_message_info_send, rds6_conn_message_info_retrans);

/* Sockets */

#define RDS_FIELD(member) KISOLATE_FIELD(struct rds_sock, member)

static const struct kisolate_field shared_rds_fields[] = {
	/* Whoever finds a socket or has a message of its holds a reference. */
	RDS_FIELD(rs_sk.sk_refcnt),
	/* Its neighbours in the module's table and lists write these. */
	RDS_FIELD(rs_bound_node), RDS_FIELD(rs_item), RDS_FIELD(rs_cong_list),
	/* Delivery. */
	RDS_FIELD(rs_recv_lock), RDS_FIELD(rs_recv_queue), RDS_FIELD(rs_rcv_bytes),
	/* Whoever has sent a message takes it off its sender's queue. */
	RDS_FIELD(rs_lock), RDS_FIELD(rs_send_queue), RDS_FIELD(rs_snd_bytes),
	/* A new connection tells each socket that monitors congestion. */
	RDS_FIELD(rs_cong_mask), RDS_FIELD(rs_cong_notify),
};

static const struct kisolate_field own_rds_fields[] = {
	RDS_FIELD(rs_bound_key), RDS_FIELD(rs_bound_sin6), RDS_FIELD(rs_hash_initval),
	RDS_FIELD(rs_conn_addr), RDS_FIELD(rs_conn_port), RDS_FIELD(rs_conn_scope_id),
	RDS_FIELD(rs_transport), RDS_FIELD(rs_conn), RDS_FIELD(rs_tos),
	RDS_FIELD(rs_recverr), RDS_FIELD(rs_cong_monitor), RDS_FIELD(rs_rx_traces),
	RDS_FIELD(rs_rx_trace), RDS_FIELD(rs_seen_congestion), RDS_FIELD(rs_cong_track),
	RDS_FIELD(rs_user_addr), RDS_FIELD(rs_user_bytes), RDS_FIELD(rs_notify_queue),
	RDS_FIELD(rs_rdma_lock), RDS_FIELD(rs_rdma_keys), RDS_FIELD(rs_zcookie_queue),
};

static __always_inline void give_rds_fields(const struct kisolate_principal *to, void *sk,
					    const struct kisolate_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		insist(kisolate_give_write(to, sk + fields[i].offset, fields[i].size, GFP_KERNEL));
}

/* The shared fields come first, so that they get the slots which stores check in line. */
static __always_inline void share_rds_sock(struct sock *sk)
{
	kisolate_revoke_write(FIELD(sk->sk_refcnt));
	kisolate_revoke_write(sk + 1, private_size(sk));
	give_rds_fields(kisolate_gates.shared, sk, shared_rds_fields,
			ARRAY_SIZE(shared_rds_fields));
	give_rds_fields(__me(), sk, own_rds_fields, ARRAY_SIZE(own_rds_fields));

	/* The last reference can be a message's. */
	drop_ref(made_sock, as_made(sk));
	as_shared(insist(give_ref(made_sock, as_made(sk))));
}

REFINE(sk_alloc, (struct net *, net, int, family, gfp_t, flags, struct proto *, prot, int, kern),
       before(require(prot->obj_size == sizeof(struct rds_sock), prot, "it is not for RDS"))
       after(if (ret) share_rds_sock(ret)));

/* RDS_INFO_SOCKETS lists them all. */
REFINE(sock_i_ino, (struct sock *, sk),
       before(check_ref(made_sock, as_made(sk)); answer(sock_i_ino(sk))));

ENTRY(rds_create, int, (struct net *, net, struct socket *, sock, int, protocol, int, kern),
      new_socket_principal(sock)
      before(begin_create(net, sock))
      after(if (end_create(sock, ret)) as_shared(insist(give_wait_queue(&sock->wq.wait)))));

ENTRY(rds_release, int, (struct socket *, socket),
      socket_principal(socket)
      before(saved = (unsigned long)begin_release(socket))
      after(as_shared(drop_ref(wait_queue, &socket->wq.wait.head));
	    end_release((struct sock *)saved)));

/* It writes nothing, and may run after its principal has ended. */
ENTRY(rds_sock_destruct, void, (struct sock *, sk));

/* For kmap_atomic(). */
ENTRY(rds_getsockopt, int,
      (struct socket *, socket, int, level, int, name, char __user *, value, int __user *, length),
      socket_principal(socket)
      before(saved = current->pagefault_disabled; lend_field(current->pagefault_disabled))
      after(current->pagefault_disabled = saved));

/* Messages */

/* This gives no right. It makes the inline checks pass shared memory, in place of its own. */
static __always_inline void expect_shared_stores(void)
{
	kisolate_set_writer(kisolate_gates.shared->writer);
}

ENTRY(rds_sendmsg, int, (struct socket *, socket, struct msghdr *, msg, size_t, size),
      socket_principal(socket)
      before(begin_sendmsg(msg); share_allocations(); expect_shared_stores())
      after(end_sendmsg(size, ret)));
ENTRY(rds_recvmsg, int, (struct socket *, socket, struct msghdr *, msg, size_t, size, int, flags),
      socket_principal(socket)
      before(begin_recvmsg(msg); expect_shared_stores())
      after(end_recvmsg(msg, size, flags, ret)));

/* For the same reason, these would look for the socket's own REF the long way. */
static __always_inline bool finds_own_sock(struct sock *sk)
{
	const unsigned long key = kisolate_ref_key(KISOLATE_REF_sock, sk);

	return likely(__entry_at(key) == ((__me()->writer & KISOLATE_ENTRY_ID) |
					  kisolate_ref_entry(KISOLATE_REF_sock, key)));
}

REFINE(lock_sock_nested, (struct sock *, sk, int, subclass),
       before(if (finds_own_sock(sk)) answer((lock_sock_nested(sk, subclass), 0))));
REFINE(release_sock, (struct sock *, sk),
       before(if (finds_own_sock(sk)) answer((release_sock(sk), 0))));

/* One page has the data of many sockets, and rds never stores to it. */
#ifdef CONFIG_NUMA
REFINE(alloc_pages_noprof, (gfp_t, flags, unsigned int, order),
       before(answer(new_sealed_page(flags, order))));
#else
REFINE(__alloc_pages_noprof, (gfp_t, flags, unsigned int, order, int, node, nodemask_t *, nodes),
       before(answer(new_sealed_page(flags, order))));
#endif
REFINE(__free_pages, (struct page *, page, unsigned int, order),
       before(put_sealed_page(page); answer(0)));

/* Only rds_tcp sends without a copy. */
IMPORT(mm_account_pinned_pages, (struct mmpin *, pin, size_t, size), before(answer(-EOPNOTSUPP)));
IMPORT(mm_unaccount_pinned_pages, (struct mmpin *, pin), before(answer(0)));
IMPORT(iov_iter_get_pages2,
       (struct iov_iter *, iter, struct page **, pages, size_t, size, unsigned int, count,
	size_t *, offset),
       before(answer(-EOPNOTSUPP)));
