/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The operations on a socket, which run as its principal, and what they can do with it.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(sock_no_bind, sock_no_connect, sock_no_socketpair, sock_no_accept, sock_no_getname,
	 sock_no_ioctl, sock_no_listen, sock_no_shutdown, sock_no_mmap);

IMPORT(lock_sock_nested, (struct sock *, sk, int, subclass), before(check_ref(sock, sk)));
IMPORT(release_sock, (struct sock *, sk), before(check_ref(sock, sk)));
IMPORT(sk_error_report, (struct sock *, sk), before(check_ref(sock, sk)));
IMPORT(sock_i_ino, (struct sock *, sk), before(check_ref(sock, sk)));

CALL_OUT(sock, sk_data_ready, (struct sock *, sk),
	 before(check_callee(has_ref(sock, sk) &&
			     (callee == sk->sk_data_ready || callee == sk->sk_write_space ||
			      callee == sk->sk_state_change || callee == sk->sk_error_report))));

#define socket_principal(socket) principal(sock, (socket)->sk)

static __always_inline void check_socket(struct socket *socket)
{
	if (check_ref(sock, socket->sk))
		require(socket->sk->sk_socket == socket, socket, "it is not its sock's socket");
}

/* Closing */

/* sock_orphan() writes these in line. The gate's reference keeps them there to be checked. */
static __always_inline struct sock *begin_release(struct socket *socket)
{
	struct sock *sk = socket->sk;

	sock_hold(sk);
	lend_field(socket->sk);
	lend_field(sk->sk_flags);
	lend_field(sk->sk_socket);
	lend_field(sk->sk_wq);
	return sk;
}

static __maybe_unused void end_release(struct sock *sk)
{
	end_loans();
	require(sock_flag(sk, SOCK_DEAD) && !sk->sk_socket && !rcu_access_pointer(sk->sk_wq), sk,
		"a released socket is an orphan");
	if (refcount_dec_and_test(&sk->sk_refcnt)) {
		check_dead_sock(sk);
		sk_free(sk);
	}
	kisolate_instance_retire(__me());
}

/* peek_len has this prototype too. */
CALLBACK(proto_ops, release, (struct socket *, socket),
	 socket_principal(socket)
	 before(saved = gate == socket->ops->release ? (unsigned long)begin_release(socket) : 0)
	 after(if (saved) end_release((struct sock *)saved)));

/* Control */

static __always_inline void check_address_length(int length)
{
	require(length <= (int)sizeof(struct sockaddr_storage), NULL, "the address is too long");
}

/* getname has this prototype too. */
CALLBACK(proto_ops, bind, (struct socket *, socket, struct sockaddr *, address, int, value),
	 socket_principal(socket)
	 before(if (gate == socket->ops->getname)
			lend(address, sizeof(struct sockaddr_storage));
		else
			lend_field(socket->sk->sk_flags))
	 after(check_address_length(ret)));

CALLBACK(proto_ops, connect,
	 (struct socket *, socket, struct sockaddr *, address, int, length, int, flags),
	 socket_principal(socket));
CALLBACK(proto_ops, shutdown, (struct socket *, socket, int, value), socket_principal(socket));
CALLBACK(proto_ops, ioctl,
	 (struct socket *, socket, unsigned int, command, unsigned long, argument),
	 socket_principal(socket));
CALLBACK(proto_ops, setsockopt,
	 (struct socket *, socket, int, level, int, name, sockptr_t, value, unsigned int, length),
	 socket_principal(socket)
	 before(lend_field(socket->sk->sk_flags)));
CALLBACK(proto_ops, getsockopt,
	 (struct socket *, socket, int, level, int, name, char __user *, value,
	  int __user *, length),
	 socket_principal(socket));

IMPORT(sock_gettstamp,
       (struct socket *, socket, void __user *, stamp, bool, as_timeval, bool, in_32_bits),
       before(check_socket(socket)));

/* Polling */

static __always_inline void begin_poll(struct file *file, poll_table *table)
{
	lend_ref_with(poll_table, table, file);
}

static __always_inline bool is_own_poll(struct file *file, poll_table *table)
{
	const struct kisolate_loan *loan = lent_ref(poll_table, table);

	return loan && loan->start == (unsigned long)file;
}

CALLBACK(proto_ops, poll, (struct file *, file, struct socket *, socket, poll_table *, table),
	 socket_principal(socket)
	 before(begin_poll(file, table)));

CALL_OUT_TYPE(poll_queue_proc, poll_queue_proc,
	      (struct file *, file, wait_queue_head_t *, queue, poll_table *, table),
	      before(check_callee(is_own_poll(file, table) && callee == table->_qproc);
		     hold_wait_queue(queue)));

IMPORT(datagram_poll, (struct file *, file, struct socket *, socket, poll_table *, table),
       before(check_socket(socket);
	      require(is_own_poll(file, table), table, "it is not the caller's poll table")));

/* Messages. Their iterator and their control data change only through the imports. */

static __always_inline void begin_sendmsg(struct msghdr *msg)
{
	lend_ref_with(msghdr, msg, iov_iter_count(&msg->msg_iter));
}

static __always_inline void end_sendmsg(size_t size, int result)
{
	require(result < 0 || result <= size, NULL, "more was sent than there was");
}

static __always_inline void begin_recvmsg(struct msghdr *msg)
{
	begin_sendmsg(msg);
	lend_field(msg->msg_flags);
	if (msg->msg_name) {
		lend_field(msg->msg_namelen);
		lend(msg->msg_name, sizeof(struct sockaddr_storage));
	}
}

static __always_inline void end_recvmsg(struct msghdr *msg, size_t size, int flags, int result)
{
	require(result < 0 || result <= size || flags & MSG_TRUNC, msg,
		"more was received than there is room for");
	require(result < 0 || !msg->msg_name ||
		(unsigned int)msg->msg_namelen <= sizeof(struct sockaddr_storage), msg,
		"the address is too long");
}

CALLBACK(proto_ops, sendmsg, (struct socket *, socket, struct msghdr *, msg, size_t, size),
	 socket_principal(socket)
	 before(begin_sendmsg(msg))
	 after(end_sendmsg(size, ret)));
CALLBACK(proto_ops, recvmsg,
	 (struct socket *, socket, struct msghdr *, msg, size_t, size, int, flags),
	 socket_principal(socket)
	 before(begin_recvmsg(msg))
	 after(end_recvmsg(msg, size, flags, ret)));

#define message_of(iter) container_of(iter, struct msghdr, msg_iter)

/* Whether it is that of the message which this thread sends or receives. */
#define check_iter(iter) check_lent_ref(msghdr, message_of(iter))

static __always_inline size_t bytes_done(struct iov_iter *iter)
{
	return lent_ref(msghdr, message_of(iter))->start - iov_iter_count(iter);
}

IMPORT(_copy_from_iter, (void *, to, size_t, size, struct iov_iter *, iter),
       before(check_iter(iter); check_write(to, size)));
IMPORT(_copy_to_iter, (const void *, from, size_t, size, struct iov_iter *, iter),
       before(check_iter(iter)));
IMPORT(iov_iter_revert, (struct iov_iter *, iter, size_t, size),
       before(if (check_iter(iter))
		      require(size <= bytes_done(iter), iter, "it goes back beyond its start")));

IMPORT(put_cmsg, (struct msghdr *, msg, int, level, int, type, int, length, void *, data),
       before(check_lent_ref(msghdr, msg); check_object(&msg->msg_flags);
	      require(length >= 0 && length <= PAGE_SIZE, msg, "a control message is small")));
IMPORT(sock_recv_errqueue,
       (struct sock *, sk, struct msghdr *, msg, int, size, int, level, int, type),
       before(check_ref(sock, sk); check_lent_ref(msghdr, msg); check_object(&msg->msg_flags);
	      require(size >= 0, msg, "a size is not negative")));
