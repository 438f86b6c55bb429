/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Address families and protocols. Each socket is a principal in each module that it passes.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore ASSIGN_IN_IF (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */

enum {
	/* A socket of the module's own protocol. */
	KISOLATE_REF_sock = KISOLATE_SOCKET_REFS,
	/* One that the module has allocated, for whichever protocol, and may free. */
	KISOLATE_REF_made_sock,
	/* Another module's protocol, which this one has registered for it. */
	KISOLATE_REF_foreign_proto,
	KISOLATE_REF_hrtimer,
	KISOLATE_REF_can_device,
	KISOLATE_REF_can_handler,
	KISOLATE_REF_can_listener,

	/* These are only lent. */
	KISOLATE_REF_socket,
	KISOLATE_REF_msghdr,
	KISOLATE_REF_poll_table,
	KISOLATE_REF_net,
	KISOLATE_REF_pernet,
	KISOLATE_REF_proc_dir,
	KISOLATE_REF_datagram,
	KISOLATE_REF_can_proto,
	KISOLATE_REF_incoming_frame,
	KISOLATE_REF_outgoing_frame,
	KISOLATE_REF_echo_frame,

	KISOLATE_REF_proto = KISOLATE_SOCKET_HELD_REFS,
	KISOLATE_REF_pernet_operations,
	KISOLATE_REF_packet_type,
	KISOLATE_REF_notifier_block,
	KISOLATE_REF_armed_hrtimer,
	KISOLATE_REF_callback_head,
	KISOLATE_REF_shared_callback_head,
};

#include "lent_refs.h"

/* Registration */

static int registered_family __gate_state = AF_UNSPEC;

IMPORT(sock_register, (const struct net_proto_family *, family),
       before(saved = require(family && is_constant(family) && family->owner == THIS_MODULE &&
			      family->family > AF_UNSPEC &&
			      cmpxchg(&registered_family, AF_UNSPEC, family->family) == AF_UNSPEC,
			      family, "a module registers one family, with a constant table"))
       after(if (ret && saved) registered_family = AF_UNSPEC));
IMPORT(sock_unregister, (int, family),
       before(require(family != AF_UNSPEC && family == registered_family, NULL,
		      "the family is not the module's")));

/* The core would write through each of these pointers. */
static __maybe_unused bool is_sound_proto(const void *object)
{
	const struct proto *prot = object;

	return prot->owner == THIS_MODULE && prot->obj_size >= sizeof(struct sock) &&
	       memchr(prot->name, 0, sizeof(prot->name)) &&
	       kisolate_callbacks_are_sound(prot, sizeof(*prot)) &&
	       !prot->slab && !prot->slab_flags && !prot->usersize && !prot->ipv6_pinfo_offset &&
	       !prot->memory_allocated && !prot->per_cpu_fw_alloc && !prot->sockets_allocated &&
	       !prot->memory_pressure && !prot->orphan_count && !prot->rsk_prot &&
	       !prot->twsk_prot && !prot->h.hashinfo;
}

/* Where REF(foreign_proto) lies: apart from its owner's REF(proto). */
static __always_inline void *as_foreign(struct proto *prot)
{
	return (void *)prot + KISOLATE_GRANULE;
}

/* Registering a structure twice would link it twice. */
#define hold_once(type, object, is_sound)						\
	do {										\
		require(!has_ref(type, object), object, "it is registered already");	\
		hold(type, object, is_sound);						\
	} while (0)

IMPORT(proto_register, (struct proto *, prot, int, with_cache),
       before(hold_once(proto, prot, is_sound_proto))
       after(if (ret) release(proto, prot)));
IMPORT(proto_unregister, (struct proto *, prot),
       before(check_ref(proto, prot))
       after(release(proto, prot)));

/* A socket's life */

/* Where REF(made_sock) lies: apart from REF(sock), which another module may have. */
static __always_inline void *as_made(struct sock *sk)
{
	return &sk->sk_prot;
}

static __always_inline size_t private_size(const struct sock *sk)
{
	return sk->sk_prot_creator->obj_size - sizeof(*sk);
}

/* What a protocol has of its socket, for as long as that exists. May sleep. */
static __maybe_unused bool give_sock(struct sock *sk)
{
	return kisolate_give_write(__me(), sk + 1, private_size(sk), GFP_KERNEL) &&
	       kisolate_give_write(__me(), FIELD(sk->sk_refcnt), GFP_KERNEL) &&
	       kisolate_give_write(__me(), FIELD(sk->sk_err), GFP_KERNEL) &&
	       kisolate_give_write(__me(), FIELD(sk->sk_stamp), GFP_KERNEL) &&
	       kisolate_give_write(__me(), FIELD(sk->sk_callback_lock), GFP_KERNEL) &&
	       give_ref(sock, sk);
}

/* The label is what /proc/<pid>/fd shows. Returns an error number. */
static __maybe_unused int act_for_new_socket(struct socket *sock, void *instance)
{
	char label[sizeof_field(struct kisolate_principal, label)];
	struct kisolate_principal *principal;

	snprintf(label, sizeof(label), "socket:[%lu]", SOCK_INODE(sock)->i_ino);
	principal = kisolate_instance_create(kisolate_gates.shared, instance, label);
	if (IS_ERR(principal))
		return PTR_ERR(principal) == -ENOSPC ? -ENOBUFS : PTR_ERR(principal);

	current->kisolate_frame->principal = principal;
	return 0;
}

/* The principal's instance is its struct socket until sk_alloc(), and then its struct sock. */
#define new_socket_principal(sock) \
	principal_is(ret = act_for_new_socket(sock, sock); if (ret) answer(ret))

static __always_inline void begin_create(struct net *net, struct socket *sock)
{
	lend_ref_with(socket, sock, net);
	lend_field(sock->sk);
	lend_field(sock->state);
	lend_field(sock->ops);
}

/* Ends the loans that sk_alloc() made, if they still run. */
static __maybe_unused void end_sock_setup(struct sock *sk)
{
	struct kisolate_frame *frame = current->kisolate_frame;

	for_each_loan(loan) {
		if (loan->start == (unsigned long)&sk->sk_destruct) {
			frame->nr_loans = loan - frame->loans;
			check_call(sk->sk_destruct);
			return;
		}
	}
}

/* Returns whether there is a socket now. Its operations are for the caller to check. */
static __maybe_unused bool check_created(struct socket *sock, int result)
{
	struct sock *sk = __me()->instance;
	const bool exists = sk && has_ref(made_sock, as_made(sk));

	if (exists)
		end_sock_setup(sk);
	if (result < 0) {
		require(!sock->sk, sock, "a socket that was not created has no sock");
		return false;
	}
	return require(exists && sock->sk == sk && sk->sk_socket == sock, sock,
		       "a new socket has the sock that was made for it");
}

/* For a family with protocols of its own. Returns whether there is a socket now. */
static __maybe_unused bool end_create(struct socket *sock, int result)
{
	if (!check_created(sock, result)) {
		kisolate_instance_retire(__me());
		return false;
	}
	return require(sock->ops && is_constant(sock->ops) && sock->ops->owner == THIS_MODULE,
		       sock, "its operations are a constant table of the module's");
}

CALLBACK(net_proto_family, create,
	 (struct net *, net, struct socket *, sock, int, protocol, int, kern),
	 new_socket_principal(sock)
	 before(insist(give_wait_queue(&sock->wq.wait)); begin_create(net, sock))
	 after(end_create(sock, ret)));

static __always_inline void check_sock_request(struct net *net, int family, struct proto *prot)
{
	const struct kisolate_loan *creation = lent_ref(socket, __me()->instance);

	require(creation && creation->start == (unsigned long)net && family == registered_family,
		net, "a family makes one sock for a new socket, in its namespace");
	if (!has_ref(foreign_proto, as_foreign(prot)))
		check_ref(proto, prot);
}

static __maybe_unused struct sock *give_new_sock(struct sock *sk)
{
	const bool is_own = sk && sk->sk_prot->owner == THIS_MODULE;

	if (!sk)
		return NULL;
	if (!kisolate_give_write(__me(), FIELD(sk->sk_refcnt), GFP_KERNEL) ||
	    !give_ref(made_sock, as_made(sk)) || (is_own && !give_sock(sk))) {
		sk_free(sk);
		return NULL;
	}

	__me()->instance = sk;
	lend_while(made_sock, as_made(sk), &sk->sk_destruct, sizeof(sk->sk_destruct));
	lend_while(made_sock, as_made(sk), &sk->sk_protocol, sizeof(sk->sk_protocol));
	return sk;
}

IMPORT(sk_alloc, (struct net *, net, int, family, gfp_t, flags, struct proto *, prot, int, kern),
       before(check_sock_request(net, family, prot))
       after(ret = give_new_sock(ret)));

/* The default destructor does nothing, and could not be told from a forged one. */
IMPORT(sock_init_data, (struct socket *, sock, struct sock *, sk),
       before(if (check_lent_ref(socket, sock) && check_ref(made_sock, as_made(sk)))
		      require(sk == __me()->instance && !sk->sk_data_ready, sk, "it is not new"))
       after(sk->sk_destruct = NULL));

static __maybe_unused void check_dead_sock(struct sock *sk)
{
	end_sock_setup(sk);
	require(!refcount_read(&sk->sk_refcnt) && !sk->sk_socket, sk, "it is still in use");
	if (sk->sk_prot_creator->owner == THIS_MODULE)
		kisolate_check_none_held(sk + 1, private_size(sk));
}

IMPORT(sk_free, (struct sock *, sk),
       before(if (has_ref(made_sock, as_made(sk)) || check_ref(sock, sk)) check_dead_sock(sk)));

/* A protocol of another module's family first sees its socket here. */
#define new_sock_principal(sk) \
	principal_is(ret = act_for_new_socket((sk)->sk_socket, sk); if (ret) answer(ret))

static __always_inline int end_sock_init(int result)
{
	if (result)
		kisolate_instance_retire(__me());
	return result;
}

CALLBACK(proto, init, (struct sock *, sk),
	 new_sock_principal(sk)
	 before(if (!give_sock(sk)) answer(end_sock_init(-ENOMEM)))
	 after(end_sock_init(ret)));

CALLBACK(sock, sk_destruct, (struct sock *, sk), principal(sock, sk));

#include "socket_ops.h"
#include "pernet.h"
