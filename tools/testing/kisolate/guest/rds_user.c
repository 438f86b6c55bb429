// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: rds_user STEP [ARGUMENT...]
 *
 * Uses RDS sockets over the loopback transport. The status is 1 if a call fails, and
 * WRONG_DATA if one succeeds with the wrong result.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/rds.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define WRONG_DATA	2
#define LONGEST		(1024 * 1024)
#define PAGE		4096
#define PATIENCE_MS	60000
#define CROWD		4

struct endpoint {
	int fd;
	struct sockaddr_in name;
};

static unsigned char outgoing[LONGEST], incoming[LONGEST + 1];

static long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void expect(bool holds, const char *what)
{
	if (!holds)
		errx(WRONG_DATA, "not so: %s", what);
}

static void expect_error(long result, int error, const char *what)
{
	if (result >= 0)
		errx(WRONG_DATA, "%s succeeded", what);
	if (errno != error)
		err(1, "%s", what);
}

static void set_option(int fd, int level, int option, int value)
{
	checked(setsockopt(fd, level, option, &value, sizeof(value)), "setsockopt");
}

static void set_patience(int fd, int option, int ms)
{
	const struct timeval time = { ms / 1000, ms % 1000 * 1000 };

	checked(setsockopt(fd, SOL_SOCKET, option, &time, sizeof(time)), "a timeout");
}

/* Binds to 127.0.0.@host. Each pair of hosts has a connection of its own. */
static struct endpoint open_endpoint(int host)
{
	struct endpoint end = {
		.fd = checked(socket(AF_RDS, SOCK_SEQPACKET, 0), "socket"),
		.name = { .sin_family = AF_INET, .sin_addr = { htonl(127 << 24 | host) } },
	};
	socklen_t size = sizeof(end.name);

	checked(bind(end.fd, (struct sockaddr *)&end.name, size), "bind");
	checked(getsockname(end.fd, (struct sockaddr *)&end.name, &size), "getsockname");
	set_option(end.fd, SOL_SOCKET, SO_SNDBUFFORCE, 2 * LONGEST);
	set_patience(end.fd, SO_RCVTIMEO, PATIENCE_MS);
	return end;
}

static void run_on(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	checked(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static void wait_for_children(void)
{
	int status, worst = 0;

	while (wait(&status) > 0) {
		status = WIFEXITED(status) ? WEXITSTATUS(status) : WRONG_DATA;
		worst = status > worst ? status : worst;
	}
	if (worst)
		exit(worst);
}

static void compose(unsigned int seed, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(seed)) {
		seed = seed * 1103515245 + 12345;
		memcpy(outgoing + i, &seed, sizeof(seed));
	}
}

static void compare(unsigned int seed, size_t size, size_t received)
{
	compose(seed, size);
	expect(received == size && !memcmp(incoming, outgoing, size), "a message arrives as sent");
}

static ssize_t try_send(const struct endpoint *from, const struct endpoint *to, size_t size,
			int flags)
{
	return sendto(from->fd, outgoing, size, flags, (const struct sockaddr *)&to->name,
		      sizeof(to->name));
}

/* A call that finds no memory neither sends nor takes a message, so it can be repeated. */
static bool lacked_memory(ssize_t result, int *tries)
{
	return result < 0 && (errno == ENOMEM || errno == EFAULT) && ++*tries < 1000;
}

static void send_message(const struct endpoint *from, const struct endpoint *to,
			 unsigned int seed, size_t size)
{
	ssize_t sent;
	int tries = 0;

	compose(seed, size);
	do {
		sent = try_send(from, to, size, 0);
	} while (lacked_memory(sent, &tries));
	expect((size_t)checked(sent, "sendto") == size, "all of a message is sent");
}

static size_t receive(const struct endpoint *at, struct sockaddr_in *sender, int flags)
{
	socklen_t size = sizeof(*sender);
	ssize_t received;
	int tries = 0;

	do {
		received = recvfrom(at->fd, incoming, sizeof(incoming), flags,
				    (struct sockaddr *)sender, &size);
	} while (lacked_memory(received, &tries));
	return checked(received, "recvfrom");
}

static void receive_message(const struct endpoint *at, const struct endpoint *from,
			    unsigned int seed, size_t size)
{
	struct sockaddr_in sender;

	compare(seed, size, receive(at, &sender, 0));
	expect(!memcmp(&sender, &from->name, sizeof(sender)), "a message names its sender");
}

static void exchange(const struct endpoint *from, const struct endpoint *to, size_t size)
{
	send_message(from, to, size, size);
	receive_message(to, from, size, size);
}

static void expect_nothing(const struct endpoint *at)
{
	expect_error(recv(at->fd, incoming, 1, MSG_DONTWAIT), EAGAIN, "a receive of nothing");
}

static void sizes(void)
{
	const struct endpoint one = open_endpoint(1), other = open_endpoint(2);
	struct sockaddr_in sender;
	int ends[2];

	for (size_t size = 1; size < LONGEST; size *= 2) {
		exchange(&one, &other, size - 1);
		exchange(&other, &one, size);
		exchange(&one, &one, size + 1);
	}
	exchange(&one, &other, LONGEST);

	send_message(&one, &other, 1, 5000);
	compare(1, 5000, receive(&other, &sender, MSG_PEEK));
	compare(1, 100, checked(recv(other.fd, incoming, 100, 0), "recv"));
	expect_nothing(&other);

	/* Here the destination is the kernel's memory. */
	checked(pipe(ends), "pipe");
	send_message(&one, &other, 2, 5000);
	checked(splice(other.fd, NULL, ends[1], NULL, 5000, 0), "splice");
	compare(2, 5000, checked(read(ends[0], incoming, sizeof(incoming)), "read"));
}

static size_t size_in_round(int round)
{
	return round % 16 ? round * 37 % 3000 : round * 997 % 20000;
}

/* Each member sends to all, and takes its messages in whatever order the senders have. */
static void take_part(const struct endpoint *crowd, int me, int rounds)
{
	int next[CROWD] = {};

	run_on(me);
	for (int round = 0; round < rounds; round++) {
		for (int to = 0; to < CROWD; to++)
			send_message(&crowd[me], &crowd[to], (round * CROWD + me) * CROWD + to,
				     size_in_round(round));

		for (int i = 0; i < CROWD; i++) {
			struct sockaddr_in sender;
			const size_t size = receive(&crowd[me], &sender, 0);
			int from = 0;

			while (from < CROWD && memcmp(&sender, &crowd[from].name, sizeof(sender)))
				from++;
			expect(from < CROWD, "the sender is one of the crowd");
			compare((next[from] * CROWD + from) * CROWD + me, size_in_round(next[from]),
				size);
			next[from]++;
		}
	}
}

/* Members on two CPUs share each connection, so one sends what another has queued. */
static void crowd(int rounds)
{
	struct endpoint members[CROWD];

	for (int i = 0; i < CROWD; i++)
		members[i] = open_endpoint(1 + i / 2);
	for (int i = 0; i < CROWD; i++) {
		int tries = 0;
		pid_t child;

		do {
			child = fork();
		} while (lacked_memory(child, &tries));
		if (!checked(child, "fork")) {
			take_part(members, i, rounds);
			exit(0);
		}
	}
	wait_for_children();
}

static short poll_for(const struct endpoint *end, short events, int ms)
{
	struct pollfd watched = { .fd = end->fd, .events = events };

	checked(poll(&watched, 1, ms), "poll");
	return watched.revents;
}

static void waiting(void)
{
	const struct endpoint one = open_endpoint(1), other = open_endpoint(1);
	/* Not every kernel has it. */
	const int epoll = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN };

	/* Or a new connection would wake every poll. */
	set_option(other.fd, SOL_RDS, RDS_CONG_MONITOR, 1);
	expect(poll_for(&other, POLLIN | POLLOUT, 0) == POLLOUT, "a new socket is only writable");

	if (!checked(fork(), "fork")) {
		run_on(1);
		for (int i = 0; i < 3; i++) {
			usleep(100000);
			send_message(&one, &other, i, 100);
			receive_message(&one, &other, 0, 0);
		}
		exit(0);
	}
	run_on(0);
	for (int i = 0; i < 3; i++) {
		if (i == 1)
			expect(poll_for(&other, POLLIN, PATIENCE_MS) == POLLIN, "poll wakes");
		if (i == 2 && epoll >= 0) {
			checked(epoll_ctl(epoll, EPOLL_CTL_ADD, other.fd, &event), "epoll_ctl");
			expect(epoll_wait(epoll, &event, 1, PATIENCE_MS) == 1, "epoll wakes");
		}
		receive_message(&other, &one, i, 100);
		send_message(&other, &one, 0, 0);
	}
	wait_for_children();

	set_patience(other.fd, SO_RCVTIMEO, 20);
	expect_error(recv(other.fd, incoming, 1, 0), ETIMEDOUT, "a receive that times out");
}

/* The loopback transport marks no port as congested, but a new connection sends its map. */
static void congestion(void)
{
	const struct endpoint sender = open_endpoint(10), slow = open_endpoint(11);
	const struct endpoint monitor = open_endpoint(12), bystander = open_endpoint(12);

	set_option(monitor.fd, SOL_RDS, RDS_CONG_MONITOR, 1);
	set_option(slow.fd, SOL_RDS, RDS_CONG_MONITOR, 1);
	set_option(slow.fd, SOL_SOCKET, SO_RCVBUF, PAGE);
	poll_for(&bystander, POLLWRBAND, 0);

	for (int i = 0; i < 64; i++)
		send_message(&sender, &slow, i, PAGE);
	for (int i = 0; i < 64; i++)
		receive_message(&slow, &sender, i, PAGE);
	expect(poll_for(&bystander, POLLWRBAND, 0) == POLLWRBAND, "a map's update is signalled");
	set_option(monitor.fd, SOL_RDS, RDS_CONG_MONITOR, 0);
}

/* Returns the number of records. */
static int query(int fd, int what, void *buffer, socklen_t size)
{
	const int each = checked(getsockopt(fd, SOL_RDS, what, buffer, &size), "RDS_INFO");

	return size / each;
}

static int count_records(int fd, int what)
{
	return query(fd, what, incoming, sizeof(incoming));
}

/*
 * Messages wait in their socket until a worker has brought the connection up. The caller
 * keeps workers to the first CPU, so they run only when this process sleeps.
 */
static void queued(void)
{
	const struct sched_param priority = { .sched_priority = 1 };
	const struct endpoint sender = open_endpoint(20), leaver = open_endpoint(20);
	const struct endpoint kept = open_endpoint(21), cancelled = open_endpoint(21);

	set_option(sender.fd, SOL_SOCKET, SO_SNDBUF, PAGE);
	run_on(0);
	usleep(100000);
	checked(sched_setscheduler(0, SCHED_FIFO, &priority), "sched_setscheduler");

	send_message(&sender, &kept, 1, PAGE / 2);
	send_message(&sender, &cancelled, 2, PAGE / 2);
	send_message(&leaver, &kept, 3, 100);
	expect_error(try_send(&sender, &kept, 1, MSG_DONTWAIT), EAGAIN, "a send with no room");
	expect(count_records(sender.fd, RDS_INFO_SEND_MESSAGES) == 3, "three messages wait");

	checked(setsockopt(sender.fd, SOL_RDS, RDS_CANCEL_SENT_TO, &cancelled.name,
			   sizeof(cancelled.name)), "RDS_CANCEL_SENT_TO");
	close(leaver.fd);
	expect(count_records(sender.fd, RDS_INFO_SEND_MESSAGES) == 1, "one message is left");

	/* The second of these sleeps until the worker has made room. */
	send_message(&sender, &kept, 4, PAGE / 2);
	send_message(&sender, &kept, 5, PAGE / 2);
	receive_message(&kept, &sender, 1, PAGE / 2);
	receive_message(&kept, &sender, 4, PAGE / 2);
	receive_message(&kept, &sender, 5, PAGE / 2);
	expect_nothing(&cancelled);
}

/* A message keeps its sender's socket, which the receiver therefore frees. */
static void closing(void)
{
	const struct endpoint reader = open_endpoint(1), deaf = open_endpoint(1);

	exchange(&reader, &deaf, 1);
	for (int i = 0; i < 20; i++) {
		const struct endpoint sender = open_endpoint(1);
		struct endpoint gone = open_endpoint(1);

		close(gone.fd);
		send_message(&sender, &gone, i, 100);
		send_message(&sender, &deaf, i, 500 * i);
		send_message(&sender, &reader, i, 500 * i);
		checked(recv(reader.fd, incoming, 1, MSG_PEEK), "recv");
		close(sender.fd);
		receive_message(&reader, &sender, i, 500 * i);
	}
}

static bool has_control(struct msghdr *message, int level, int type)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(message);

	while (control && (control->cmsg_level != level || control->cmsg_type != type))
		control = CMSG_NXTHDR(message, control);
	return control;
}

static void options(void)
{
	const struct endpoint one = open_endpoint(1), other = open_endpoint(1);
	const struct rds_rx_trace_so trace = { 2, { 0, 2 } };
	struct endpoint pinged = other, peer;
	long controls[32];
	struct iovec parts[] = { { incoming, 3 }, { incoming + 3, 61 } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts),
				  .msg_control = controls, .msg_controllen = sizeof(controls) };
	socklen_t size = sizeof(peer.name);
	int value, fd;

	checked(connect(one.fd, (const struct sockaddr *)&other.name, size), "connect");
	checked(getpeername(one.fd, (struct sockaddr *)&peer.name, &size), "getpeername");
	expect(!memcmp(&peer.name, &other.name, size), "the peer is as set");

	set_option(other.fd, SOL_RDS, SO_TIMESTAMP, 1);
	checked(setsockopt(other.fd, SOL_RDS, SO_RDS_MSG_RXPATH_LATENCY, &trace, sizeof(trace)),
		"SO_RDS_MSG_RXPATH_LATENCY");
	compose(1, 100);
	checked(send(one.fd, outgoing, 100, 0), "send");
	compare(1, 64, checked(recvmsg(other.fd, &message, 0), "recvmsg"));
	expect(message.msg_flags & MSG_TRUNC, "a cut is flagged");
	expect(has_control(&message, SOL_SOCKET, SO_TIMESTAMP), "there is a time stamp");
	expect(has_control(&message, SOL_RDS, RDS_CMSG_RXPATH_LATENCY), "there is a trace");
	set_option(other.fd, SOL_RDS, SO_TIMESTAMP, 0);

	set_option(one.fd, SOL_RDS, RDS_RECVERR, 1);
	size = sizeof(value);
	checked(getsockopt(one.fd, SOL_RDS, RDS_RECVERR, &value, &size), "RDS_RECVERR");
	expect(value == 1, "an option is as set");
	checked(ioctl(one.fd, SIOCRDSGETTOS, &value), "SIOCRDSGETTOS");

	/* Port 0 answers with an empty message. */
	pinged.name.sin_port = 0;
	send_message(&one, &pinged, 0, 0);
	receive_message(&one, &pinged, 0, 0);

	fd = checked(socket(AF_RDS, SOCK_SEQPACKET, 0), "socket");
	value = RDS_TRANS_GAP;
	expect_error(setsockopt(fd, SOL_RDS, SO_RDS_TRANSPORT, &value, sizeof(value)), ENOPROTOOPT,
		     "the choice of no transport");
	expect_error(bind(fd, (const struct sockaddr *)&one.name, sizeof(one.name)), EADDRINUSE,
		     "a second bind to a port");
	expect_error(send(fd, outgoing, 1, 0), ENOTCONN, "a send with no address");
	expect_error(listen(fd, 1), EOPNOTSUPP, "listen");
	expect_error(shutdown(fd, SHUT_RDWR), EOPNOTSUPP, "shutdown");
	expect_error(recv(fd, incoming, 1, MSG_ERRQUEUE), EAGAIN, "a receive of no error");
	expect_error(socket(AF_RDS, SOCK_DGRAM, 0), ESOCKTNOSUPPORT, "a datagram socket");
}

static ssize_t send_control(const struct endpoint *to, int type, const void *data, size_t size,
			    int flags)
{
	long controls[32] = {};
	struct iovec part = { outgoing, 100 };
	struct msghdr message = { .msg_name = (void *)&to->name, .msg_namelen = sizeof(to->name),
				  .msg_iov = &part, .msg_iovlen = 1,
				  .msg_control = controls, .msg_controllen = CMSG_SPACE(size) };
	struct cmsghdr *control = CMSG_FIRSTHDR(&message);

	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_RDS,
				     .cmsg_type = type };
	memcpy(CMSG_DATA(control), data, size);
	return sendmsg(to->fd, &message, flags);
}

/* What the loopback transport does not offer, and buffers that are not mapped. */
static void refusals(void)
{
	const struct endpoint end = open_endpoint(1);
	const struct rds_iovec local = { (unsigned long)incoming, 2 * PAGE };
	const struct rds_rdma_args rdma = { .remote_vec = local, .nr_local = 1,
					    .local_vec_addr = (unsigned long)&local,
					    .flags = RDS_RDMA_NOTIFY_ME };
	const struct rds_atomic_args atomic = { .local_addr = local.addr & -8UL };
	const struct rds_get_mr_args region = { .vec = local };
	const struct rds_free_mr_args no_region = { .cookie = 1 };
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	socklen_t size = 2 * PAGE;
	const __u32 cookie = 1;

	expect_error(send_control(&end, RDS_CMSG_RDMA_ARGS, &rdma, sizeof(rdma), 0), EOPNOTSUPP,
		     "RDMA");
	expect_error(send_control(&end, RDS_CMSG_ATOMIC_FADD, &atomic, sizeof(atomic), 0),
		     EOPNOTSUPP, "a remote addition");
	expect_error(setsockopt(end.fd, SOL_RDS, RDS_GET_MR, &region, sizeof(region)), EOPNOTSUPP,
		     "RDS_GET_MR");
	expect_error(setsockopt(end.fd, SOL_RDS, RDS_FREE_MR, &no_region, sizeof(no_region)),
		     EINVAL, "RDS_FREE_MR");
	set_option(end.fd, SOL_SOCKET, SO_ZEROCOPY, 1);
	expect_error(send_control(&end, RDS_CMSG_ZCOPY_COOKIE, &cookie, sizeof(cookie),
				  MSG_ZEROCOPY), EOPNOTSUPP, "a send without a copy");

	checked(mprotect(pages + PAGE, PAGE, PROT_NONE), "mprotect");
	expect_error(sendto(end.fd, pages, size, 0, (const struct sockaddr *)&end.name,
			    sizeof(end.name)), EFAULT, "a send from half a buffer");
	expect_error(getsockopt(end.fd, SOL_RDS, RDS_INFO_COUNTERS, pages, &size), EAGAIN,
		     "a query into half a buffer");
	send_message(&end, &end, 1, 2 * PAGE);
	expect_error(recv(end.fd, pages, 2 * PAGE, 0), EFAULT, "a receive into half a buffer");
	receive_message(&end, &end, 1, 2 * PAGE);
	expect_nothing(&end);
}

static bool lists_socket(const struct rds_info_socket *sockets, int count,
			 const struct endpoint *end)
{
	while (count--) {
		if (sockets[count].bound_port == end->name.sin_port &&
		    sockets[count].bound_addr == end->name.sin_addr.s_addr)
			return true;
	}
	return false;
}

static void info(void)
{
	const struct endpoint one = open_endpoint(1), other = open_endpoint(2);
	const struct rds_info_message *message = (void *)incoming;
	const struct rds_info_connection *connection = (void *)incoming;
	char *page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	const struct rds_info_counter *counter = (void *)(page + PAGE - 7);
	socklen_t size = 0;

	checked(page == MAP_FAILED ? -1 : 0, "mmap");
	send_message(&one, &other, 1, 123);
	checked(recv(other.fd, incoming, 1, MSG_PEEK), "recv");
	expect(count_records(one.fd, RDS_INFO_RECV_MESSAGES) == 1 && message->len == 123,
	       "the message is listed");
	expect(count_records(one.fd, RDS_INFO_CONNECTIONS) &&
	       !strcmp((const char *)connection->transport, "loopback"),
	       "the connection is listed");
	count_records(one.fd, RDS_INFO_RETRANS_MESSAGES);

	expect_error(getsockopt(one.fd, SOL_RDS, RDS_INFO_COUNTERS, NULL, &size), ENOSPC,
		     "a query with no room");
	query(one.fd, RDS_INFO_COUNTERS, (void *)counter, size);
	expect(!strcmp((const char *)counter->name, "conn_reset"), "a record spans two pages");

	/* Two CPUs have the same page pinned, and neither's end may cut the other short. */
	for (int cpu = 0; cpu < 2; cpu++) {
		void *half = page + cpu * PAGE / 2;

		if (checked(fork(), "fork"))
			continue;
		run_on(cpu);
		for (int i = 0; i < 200; i++) {
			memset(half, 0, PAGE / 2);
			expect(lists_socket(half, query(one.fd, RDS_INFO_SOCKETS, half, PAGE / 2),
					    &other), "the socket is listed");
		}
		exit(0);
	}
	wait_for_children();
}

/* More than the table of bindings would hold before it grew. */
static void many(void)
{
	static struct endpoint ends[900];
	const struct rlimit files = { 2048, 2048 };

	checked(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		ends[i] = open_endpoint(1);
	for (size_t i = 1; i < ARRAY_SIZE(ends); i++)
		exchange(&ends[i - 1], &ends[i], i);
	expect(count_records(ends[0].fd, RDS_INFO_SOCKETS) >= (int)ARRAY_SIZE(ends),
	       "all are listed");
}

/* Each CPU keeps what is left of its last page. This leaves nothing. */
static void use_up_pages(void)
{
	const struct endpoint end = open_endpoint(1);

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		run_on(cpu);
		exchange(&end, &end, PAGE - 1);
	}
}

/* Runs a command with two sockets as its descriptors 8 and 9. */
static void with_sockets(char **command)
{
	for (int fd = 8; fd <= 9; fd++) {
		const struct endpoint end = open_endpoint(1);

		checked(connect(end.fd, (const struct sockaddr *)&end.name, sizeof(end.name)),
			"connect");
		checked(dup2(end.fd, fd), "dup2");
		close(end.fd);
	}
	checked(execvp(command[0], command), command[0]);
}

/* One of those must be empty, and get a message that it sends to its peer, itself. */
static void echo(int fd)
{
	struct endpoint end = { .fd = fd };
	socklen_t size = sizeof(end.name);

	expect_nothing(&end);
	checked(getpeername(fd, (struct sockaddr *)&end.name, &size), "getpeername");
	exchange(&end, &end, 100);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} steps[] = {
		{ "sizes", sizes }, { "waiting", waiting }, { "congestion", congestion },
		{ "queued", queued }, { "closing", closing }, { "options", options },
		{ "refusals", refusals }, { "info", info }, { "many", many },
		{ "use-up-pages", use_up_pages },
	};

	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(steps); i++) {
		if (!strcmp(argv[1], steps[i].name)) {
			steps[i].run();
			return 0;
		}
	}
	if (argc == 3 && !strcmp(argv[1], "crowd"))
		crowd(atoi(argv[2]));
	else if (argc == 3 && !strcmp(argv[1], "echo"))
		echo(atoi(argv[2]));
	else if (argc > 2 && !strcmp(argv[1], "with-sockets"))
		with_sockets(argv + 2);
	else
		errx(1, "usage: rds_user STEP [ARGUMENT...]");
	return 0;
}
