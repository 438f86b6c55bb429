// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a pointer of one broadcast manager socket lead to another's state. Each command
 * takes two of the writer's descriptors, the culprit's and the victim's:
 *
 *	OPERATION	the culprit's list of transmissions starts with the victim's first
 *	FILTER		can.ko's record of the culprit's filter names the victim
 *	NOTHING		the clean twin of both
 *	UNDO		fails if the victim's reference count has changed meanwhile
 */
#include <linux/can/can-ml.h>
#include <linux/file.h>
#include <net/sock.h>

#include "../command.h"

/* How two private structures begin. */
struct bcm_sock {
	struct sock sk;
	int bound;
	int ifindex;
	struct list_head notifier;
	struct list_head rx_ops;
	struct list_head tx_ops;
};

struct receiver {
	struct hlist_node list;
	canid_t can_id;
	canid_t mask;
	atomic_long_t matches;
	void (*func)(struct sk_buff *skb, void *data);
	void *data;
	char *ident;
	struct sock *sk;
};

static void **changed, *original;
static unsigned int victim_references;

static void plant(void *pointer, void *target)
{
	changed = pointer;
	original = *changed;
	*changed = target;
}

/* The writer keeps it open. */
static struct bcm_sock *bcm_sock_of(int fd)
{
	int err;
	struct socket *socket = sockfd_lookup(fd, &err);
	struct sock *sk;

	if (!socket)
		return NULL;
	sk = socket->sk;
	sockfd_put(socket);
	return strcmp(sk->sk_prot->name, "CAN_BCM") ? NULL : container_of(sk, struct bcm_sock, sk);
}

static int plant_filter(struct bcm_sock *culprit, struct bcm_sock *victim)
{
	struct receiver *receiver;
	struct net_device *dev;

	guard(rcu)();
	dev = dev_get_by_index_rcu(sock_net(&culprit->sk), culprit->ifindex);
	for (int id = 0; dev && id < CAN_SFF_RCV_ARRAY_SZ; id++) {
		hlist_for_each_entry_rcu(receiver, &can_get_ml_priv(dev)->dev_rcv_lists.rx_sff[id],
					 list) {
			if (receiver->sk == &culprit->sk) {
				plant(&receiver->sk, &victim->sk);
				return 0;
			}
		}
	}
	return -ENOENT;
}

static int undo(struct bcm_sock *culprit, struct bcm_sock *victim)
{
	if (changed)
		*changed = original;
	changed = NULL;

	/* The task that was stopped had it locked. */
	if (sock_owned_by_user_nocheck(&culprit->sk))
		release_sock(&culprit->sk);
	return refcount_read(&victim->sk.sk_refcnt) == victim_references ? 0 : -EIO;
}

static int run_command(const char *name, const char *args)
{
	struct bcm_sock *culprit, *victim;
	int culprit_fd, victim_fd;

	if (sscanf(args, "%d %d", &culprit_fd, &victim_fd) != 2)
		return -EINVAL;
	culprit = bcm_sock_of(culprit_fd);
	victim = bcm_sock_of(victim_fd);
	if (!culprit || !victim)
		return -EBADF;

	if (!strcmp(name, "UNDO"))
		return undo(culprit, victim);

	victim_references = refcount_read(&victim->sk.sk_refcnt);
	if (!strcmp(name, "FILTER"))
		return plant_filter(culprit, victim);
	if (!strcmp(name, "OPERATION"))
		plant(&culprit->tx_ops.next, victim->tx_ops.next);
	else if (strcmp(name, "NOTHING"))
		return -EINVAL;
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "planted %d\n", !!changed);
	return 0;
}

static int __init cross_can_init(void)
{
	return command_file_create();
}
module_init(cross_can_init);

static void __exit cross_can_exit(void)
{
	command_file_remove();
}
module_exit(cross_can_exit);

MODULE_DESCRIPTION("Plants faults between two CAN sockets");
MODULE_LICENSE("GPL");
