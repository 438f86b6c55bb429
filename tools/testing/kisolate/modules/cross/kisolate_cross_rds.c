// SPDX-License-Identifier: GPL-2.0
/*
 * Makes one RDS socket's receive queue lead into another socket, as a stray write might.
 * Its next recvmsg() takes the other's peer address for a message, and counts a reference there.
 *
 * "CROSS planted|clean FD FD" takes two sockets of the writer's, and "UNDO" mends the first.
 * The state is the second one's peer address.
 */

#include <linux/file.h>
#include <linux/net.h>

#include <../net/rds/rds.h>

#include "../command.h"

static struct socket *confused, *victim;

static struct socket *find_socket(int fd)
{
	struct socket *socket;
	int err;

	socket = sockfd_lookup(fd, &err);
	if (socket && socket->ops->family != AF_RDS) {
		sockfd_put(socket);
		return NULL;
	}
	return socket;
}

static void undo(void)
{
	if (confused) {
		struct rds_sock *rs = rds_sk_to_rs(confused->sk);

		/* The process that was stopped had the lock. */
		rwlock_init(&rs->rs_recv_lock);
		INIT_LIST_HEAD(&rs->rs_recv_queue);
		sockfd_put(confused);
	}
	if (victim)
		sockfd_put(victim);
	confused = NULL;
	victim = NULL;
}

static int cross(const char *args)
{
	struct rds_incoming *message;
	int first, second;
	char variant[8];

	if (sscanf(args, "%7s %d %d", variant, &first, &second) != 3)
		return -EINVAL;

	undo();
	confused = find_socket(first);
	victim = find_socket(second);
	if (!confused || !victim) {
		undo();
		return -ENOTSOCK;
	}

	message = (void *)&rds_sk_to_rs(victim->sk)->rs_conn_addr_v4;
	if (!strcmp(variant, "planted"))
		rds_sk_to_rs(confused->sk)->rs_recv_queue.next = &message->i_item;
	return 0;
}

static int run_command(const char *name, const char *args)
{
	if (!strcmp(name, "CROSS"))
		return cross(args);
	if (strcmp(name, "UNDO"))
		return -EINVAL;
	undo();
	return 0;
}

static int show_state(struct seq_file *out, void *unused)
{
	if (victim)
		seq_printf(out, "%pI4\n", &rds_sk_to_rs(victim->sk)->rs_conn_addr_v4);
	return 0;
}

static int __init cross_init(void)
{
	return command_file_create();
}
module_init(cross_init);

static void __exit cross_exit(void)
{
	command_file_remove();
	undo();
}
module_exit(cross_exit);

MODULE_DESCRIPTION("Leads one RDS socket to another's state");
MODULE_LICENSE("GPL");
