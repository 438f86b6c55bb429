/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a protocol needs of packets and devices: its socket's queues, skbs that it
 * addresses, devices that it looks up, and the hooks for packets and for events.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore COMPLEX_MACRO (a list of initializers)
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 * checkpatch: ignore FUNCTION_ARGUMENTS (a loop behind a pragma)
 */

/* Devices */

/*
 * dev_hold() and dev_put() change a device's count in line. A thread has a loan of that
 * for the device that it found last. It is the only loan with a key and no type.
 */
static __always_inline struct kisolate_loan *device_loan(void)
{
	for_each_loan(loan) {
		if (loan->key && !loan->type)
			return loan;
	}
	return NULL;
}

static __always_inline void lend_device(struct net_device *dev)
{
#ifdef CONFIG_PCPU_DEV_REFCNT
	const int *count = (const int __force *)dev->pcpu_refcnt;
#else
	const refcount_t *count = &dev->dev_refcnt;
#endif
	struct kisolate_loan *loan = device_loan();

	if (loan)
		*loan = (struct kisolate_loan){
			(unsigned long)count, sizeof(*count), (unsigned long)dev
		};
	else
		__lend(count, sizeof(*count), KISOLATE_NO_REF, dev);
}

static __always_inline bool check_found_device(const struct net_device *dev)
{
	const struct kisolate_loan *loan = device_loan();

	return require(loan && loan->key == (unsigned long)dev, dev,
		       "it is not the device that was looked up");
}

HARMLESS(dev_get_by_index_rcu);
IMPORT(dev_get_by_index, (struct net *, net, int, index),
       before(check_own_net(net))
       after(if (ret) lend_device(ret)));

#ifdef CONFIG_NET_DEV_REFCNT_TRACKER
static __always_inline void check_tracking(struct ref_tracker_dir *dir,
					   struct ref_tracker **tracker)
{
	check_found_device(container_of(dir, struct net_device, refcnt_tracker));
	require(!tracker, tracker, "a module's references are only counted");
}

IMPORT(ref_tracker_alloc,
       (struct ref_tracker_dir *, dir, struct ref_tracker **, tracker, gfp_t, flags),
       before(check_tracking(dir, tracker)));
IMPORT(ref_tracker_free, (struct ref_tracker_dir *, dir, struct ref_tracker **, tracker),
       before(check_tracking(dir, tracker)));
#endif

/* Hooks */

static __maybe_unused bool is_sound_notifier(const void *object)
{
	return kisolate_may_call(__me(), ((const struct notifier_block *)object)->notifier_call);
}

IMPORT(register_netdevice_notifier, (struct notifier_block *, block),
       before(hold_once(notifier_block, block, is_sound_notifier))
       after(if (ret) release(notifier_block, block)));
IMPORT(unregister_netdevice_notifier, (struct notifier_block *, block),
       before(check_ref(notifier_block, block))
       after(if (!ret) release(notifier_block, block)));

static __maybe_unused bool is_sound_packet_type(const void *object)
{
	const struct packet_type *type = object;

	return kisolate_may_call(__me(), type->func) && !type->list_func && !type->id_match &&
	       !type->dev && !type->af_packet_net && type->type != htons(ETH_P_ALL);
}

IMPORT(dev_add_pack, (struct packet_type *, type),
       before(hold_once(packet_type, type, is_sound_packet_type)));
IMPORT(dev_remove_pack, (struct packet_type *, type),
       before(check_ref(packet_type, type))
       after(release(packet_type, type)));

/* A protocol's own skbs. Its side file asks for them, by refining __alloc_skb(). */

#define DATAGRAM_FIELDS									\
	KISOLATE_FIELD(struct sk_buff, dev), KISOLATE_FIELD(struct sk_buff, sk),	\
	KISOLATE_FIELD(struct sk_buff, tstamp), KISOLATE_FIELD(struct sk_buff, cb),	\
	KISOLATE_FIELD(struct sk_buff, destructor), KISOLATE_FIELD(struct sk_buff, tail), \
	KISOLATE_FIELD(struct sk_buff, data)

/*
 * The CPU fills these, and a store into an extent is slow. So a short one's data has an
 * entry for each granule.
 */
#define SHORT_DATAGRAM		128
#define SHORT_DATAGRAM_ENTRIES	(SHORT_DATAGRAM / KISOLATE_GRANULE)

/* NULL if they cannot be changed in line. */
static __always_inline u32 *short_datagram_entries(const struct sk_buff *skb)
{
	return skb->end >= SHORT_DATAGRAM ?
	       __plain_entries((unsigned long)skb->head, SHORT_DATAGRAM) : NULL;
}

static __always_inline u64 twice(u32 entry)
{
	return (u64)entry << 32 | entry;
}

static __always_inline void fill_short_datagram(u32 *entries, u32 entry)
{
	__unrolled
	for (int i = 0; i < SHORT_DATAGRAM_ENTRIES; i += 2)
		WRITE_ONCE(*(u64 *)&entries[i], twice(entry));
}

static __always_inline bool give_datagram_data(struct sk_buff *skb, unsigned int size)
{
	u32 *entries = size <= SHORT_DATAGRAM ? short_datagram_entries(skb) : NULL;

	if (!entries)
		return give_skb_data(skb);
	fill_short_datagram(entries, __me()->writer);
	return true;
}

/* If an entry has changed, the core may hold a part, and the long way looks for that. */
static __always_inline void take_datagram_data(struct sk_buff *skb)
{
	u32 *entries = short_datagram_entries(skb);
	const u64 *pairs = (u64 *)entries, own = twice(__me()->writer);

	static_assert(SHORT_DATAGRAM_ENTRIES == 8);
	if (!pairs || pairs[0] != own || pairs[1] != own || pairs[2] != own || pairs[3] != own)
		take_skb_data(skb);
	else
		fill_short_datagram(entries, 0);
}

static __always_inline struct sk_buff *alloc_datagram(unsigned int size, gfp_t flags)
{
	struct sk_buff *skb = alloc_skb(size, flags);

	if (!skb || likely(give_fields(skb, DATAGRAM_FIELDS) && give_datagram_data(skb, size) &&
			   give_ref(own_skb, skb)))
		return skb;
	kfree_skb(skb);
	return NULL;
}

/* The destructor drops a reference to the sock. */
#define check_skb_owner(skb, is_own_sock)						\
	require((skb)->sk ? (skb)->destructor == sock_efree && (is_own_sock) :		\
			    !(skb)->destructor, skb, "its sock is not the principal's")

static __always_inline void seal_datagram(struct sk_buff *skb)
{
	revoke_fields(skb, DATAGRAM_FIELDS);
	check_skb_owner(skb, has_ref(sock, skb->sk));
}

static __always_inline bool take_datagram(struct sk_buff *skb)
{
	if (!take_ref(own_skb, skb))
		return false;
	seal_datagram(skb);
	take_datagram_data(skb);
	check_geometry(skb, 0);
	return true;
}

/* Its address is for skb->destructor. */
IMPORT(sock_efree, (struct sk_buff *, skb),
       before(require(false, skb, "only the core runs a destructor")));

/* A socket's queues */

/* One that was not queued can only be freed. */
IMPORT(sock_queue_rcv_skb_reason,
       (struct sock *, sk, struct sk_buff *, skb, enum skb_drop_reason *, reason),
       before(check_ref(sock, sk);
	      if (reason)
		      check_object(reason);
	      if (take_datagram(skb))
		      require(!skb->dev, skb, "a message for a socket names no device"))
       after(if (ret) give_ref(sk_buff, skb)));

/* With MSG_PEEK, several threads can have one skb. */
IMPORT(skb_recv_datagram, (struct sock *, sk, unsigned int, flags, int *, error),
       before(check_ref(sock, sk); check_object(error))
       after(if (ret) lend_ref(datagram, ret)));
IMPORT(skb_free_datagram, (struct sock *, sk, struct sk_buff *, skb),
       before(take_lent_ref(datagram, skb)));
IMPORT(__sock_recv_cmsgs, (struct msghdr *, msg, struct sock *, sk, struct sk_buff *, skb),
       before(check_lent_ref(msghdr, msg); check_ref(sock, sk); check_lent_ref(datagram, skb)));

#define is_made_queue(queue, member) \
	has_ref(made_sock, as_made(container_of(queue, struct sock, member)))

IMPORT(skb_queue_purge_reason, (struct sk_buff_head *, queue, enum skb_drop_reason, reason),
       before(require(is_made_queue(queue, sk_receive_queue) ||
		      is_made_queue(queue, sk_error_queue),
		      queue, "it is no queue of the principal's socket")));
