// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: canbus [-t MILLISECONDS] TEST DEVICE NUMBER
 *
 * Works CAN sockets on a vcan device. A frame's payload follows from its first byte, and each
 * one that arrives is checked. The status is DAMAGED if one was wrong, and 1 for any other
 * failure, such as a frame that does not come within the time given.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/can.h>
#include <linux/can/bcm.h>
#include <linux/can/raw.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DAMAGED		3
#define MOST_FRAMES	4
#define ID		0x123
#define LONG_ID		(0x1234567 | CAN_EFF_FLAG)
#define CONTROL		"/sys/kernel/debug/kisolate_cross_can"

#define expect(condition) check(condition, #condition, __LINE__)

static int device_index, patience = 60000;

struct message {
	struct bcm_msg_head head;
	char frames[MOST_FRAMES * CANFD_MTU];
};

static void check(bool holds, const char *condition, int line)
{
	if (!holds)
		err(1, "line %d: %s; the last error was", line, condition);
}

/* Frames */

static struct canfd_frame frame_of(canid_t id, unsigned char serial, int size)
{
	struct canfd_frame frame = {
		.can_id = id,
		.len = size == CANFD_MTU ? CANFD_MAX_DLEN : CAN_MAX_DLEN,
	};

	for (int i = 0; i < frame.len; i++)
		frame.data[i] = serial + i * (serial | 1);
	return frame;
}

/* Returns its serial number. */
static int check_frame(const void *bytes, canid_t id, int size)
{
	struct canfd_frame frame, right;

	memcpy(&frame, bytes, size);
	right = frame_of(id, frame.data[0], size);
	if (frame.can_id != id || frame.len != right.len ||
	    memcmp(frame.data, right.data, right.len))
		errx(DAMAGED, "a frame with the identifier %x is damaged", frame.can_id);
	return frame.data[0];
}

static bool is_readable(int fd, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) == 1;
}

static void set_option(int fd, int level, int name)
{
	expect(!setsockopt(fd, level, name, &(int){ 1 }, sizeof(int)));
}

/* Raw sockets */

static int open_raw(canid_t id, canid_t mask)
{
	const struct sockaddr_can address = { .can_family = AF_CAN, .can_ifindex = device_index };
	const struct can_filter filter = { id, mask };
	const int fd = socket(PF_CAN, SOCK_RAW, CAN_RAW);

	expect(fd >= 0);
	set_option(fd, SOL_CAN_RAW, CAN_RAW_FD_FRAMES);
	expect(!setsockopt(fd, SOL_CAN_RAW, CAN_RAW_FILTER, &filter, sizeof(filter)));
	expect(!bind(fd, (void *)&address, sizeof(address)));
	return fd;
}

static int open_raw_for(canid_t id)
{
	return open_raw(id, CAN_EFF_MASK | CAN_EFF_FLAG | CAN_RTR_FLAG);
}

static void send_frame(int fd, canid_t id, int serial, int size)
{
	const struct canfd_frame frame = frame_of(id, serial, size);

	expect(write(fd, &frame, size) == size);
}

static int receive_frame(int fd, canid_t id, int size)
{
	struct canfd_frame frame;

	expect(is_readable(fd, patience));
	expect(read(fd, &frame, sizeof(frame)) == size);
	return check_frame(&frame, id, size);
}

/* One receiver for each sort of list. The identifier is the process's own. */
static void test_raw(int count)
{
	const canid_t id = 0x400 + getpid() % 0x100, long_id = id << 16 | CAN_EFF_FLAG;
	const int sender = open_raw_for(0), exact = open_raw_for(id), wide = open_raw_for(long_id);
	const int masked = open_raw(id, CAN_SFF_MASK | CAN_EFF_FLAG);

	for (int i = 0; i < count; i++) {
		const int size = i % 2 ? CANFD_MTU : CAN_MTU;

		send_frame(sender, id, i, size);
		send_frame(sender, long_id, i, size);
		expect(receive_frame(exact, id, size) == i % 256);
		expect(receive_frame(masked, id, size) == i % 256);
		expect(receive_frame(wide, long_id, size) == i % 256);
	}
	expect(!is_readable(sender, 0) && !is_readable(exact, 0) && !is_readable(wide, 0));
}

/* The broadcast manager */

static int open_bcm(int index)
{
	const struct sockaddr_can address = { .can_family = AF_CAN, .can_ifindex = index };
	const int fd = socket(PF_CAN, SOCK_DGRAM, CAN_BCM);

	expect(fd >= 0);
	expect(!connect(fd, (void *)&address, sizeof(address)));
	return fd;
}

static int frame_size(const struct bcm_msg_head *head)
{
	return head->flags & CAN_FD_FRAME ? CANFD_MTU : CAN_MTU;
}

static int message_size(const struct bcm_msg_head *head)
{
	return sizeof(*head) + head->nframes * frame_size(head);
}

/* The frames are numbered from @serial. In a filter, each is a mask of all bits. */
static bool try_command(int fd, const struct bcm_msg_head *head, int serial)
{
	const int size = frame_size(head), length = message_size(head);
	struct message message = { .head = *head };

	for (unsigned int i = 0; i < head->nframes; i++) {
		struct canfd_frame frame = frame_of(head->can_id, serial + i, size);

		if (head->opcode == RX_SETUP && !(head->flags & RX_RTR_FRAME))
			memset(frame.data, 0xff, sizeof(frame.data));
		memcpy(message.frames + i * size, &frame, size);
	}
	return write(fd, &message, length) == length;
}

#define command(fd, serial, ...) \
	expect(try_command(fd, &(struct bcm_msg_head){ .opcode = __VA_ARGS__ }, serial))

/* Returns the serial number of its last frame. */
static int receive_message(int fd, unsigned int opcode, canid_t id, int flags)
{
	struct sockaddr_can from;
	socklen_t from_size = sizeof(from);
	struct message message;
	int length, serial = -1;

	expect(is_readable(fd, patience));
	length = recvfrom(fd, &message, sizeof(message), flags, (void *)&from, &from_size);
	expect(length > 0);
	if (length != message_size(&message.head))
		errx(DAMAGED, "a message has the wrong length");
	expect(message.head.opcode == opcode && message.head.can_id == id);
	expect(opcode != RX_CHANGED || from.can_ifindex == device_index);

	for (unsigned int i = 0; i < message.head.nframes; i++)
		serial = check_frame(message.frames + i * frame_size(&message.head), id,
				     frame_size(&message.head));
	return serial;
}

static void send_cyclically(canid_t id, int type, int size)
{
	const int bcm = open_bcm(device_index), raw = open_raw_for(id);

	command(bcm, 9, TX_SEND, type, .can_id = id, .nframes = 1);
	expect(receive_frame(raw, id, size) == 9);

	command(bcm, 10, TX_SETUP, type | SETTIMER | STARTTIMER | TX_COUNTEVT, .count = 12,
		.ival1.tv_usec = 2000, .can_id = id, .nframes = 3);
	for (int i = 0; i < 12; i++)
		expect(receive_frame(raw, id, size) == 10 + i % 3);
	receive_message(bcm, TX_EXPIRED, id, 0);

	command(bcm, 20, TX_SETUP, type | SETTIMER | STARTTIMER, .ival2.tv_usec = 5000,
		.can_id = id, .nframes = 2);
	for (int i = 0; i < 4; i++)
		expect(receive_frame(raw, id, size) == 20 + i % 2);
	command(bcm, 0, TX_READ, type, .can_id = id);
	expect(receive_message(bcm, TX_STATUS, id, MSG_PEEK) == 21);
	expect(receive_message(bcm, TX_STATUS, id, 0) == 21);

	/* The other sort is still running when its socket is closed. */
	if (type)
		command(bcm, 0, TX_DELETE, type, .can_id = id);
	close(bcm);
	close(raw);
}

static void filter_changes(canid_t id, int type, int size, int index)
{
	const int bcm = open_bcm(index), raw = open_raw_for(0);
	struct timeval stamp;

	command(bcm, 0, RX_SETUP, type, .can_id = id, .nframes = 1);
	for (int i = 0; i < 12; i++) {
		if (i == 6)
			set_option(bcm, SOL_SOCKET, SO_TIMESTAMP);
		send_frame(raw, id, i / 2, size);
		if (i % 2 == 0)
			expect(receive_message(bcm, RX_CHANGED, id, 0) == i / 2);
		if (i == 0)
			expect(!ioctl(bcm, SIOCGSTAMP, &stamp));
	}
	expect(!is_readable(bcm, 0));

	/* The second change waits for the throttle's timer. */
	command(bcm, 0, RX_SETUP, type | SETTIMER, .ival2.tv_usec = 50000, .can_id = id,
		.nframes = 1);
	send_frame(raw, id, 30, size);
	send_frame(raw, id, 31, size);
	expect(receive_message(bcm, RX_CHANGED, id, 0) == 30);
	expect(receive_message(bcm, RX_CHANGED, id, 0) == 31);

	command(bcm, 0, RX_SETUP, type | SETTIMER, .ival1.tv_usec = 10000, .can_id = id,
		.nframes = 1);
	send_frame(raw, id, 40, size);
	expect(receive_message(bcm, RX_CHANGED, id, 0) == 40);
	receive_message(bcm, RX_TIMEOUT, id, 0);

	if (type)
		command(bcm, 0, RX_DELETE, type, .can_id = id);
	close(bcm);
	close(raw);
}

static void answer_requests(canid_t id)
{
	const int bcm = open_bcm(device_index), raw = open_raw_for(id);

	command(bcm, 50, RX_SETUP, RX_RTR_FRAME, .can_id = id | CAN_RTR_FLAG, .nframes = 1);
	send_frame(raw, id | CAN_RTR_FLAG, 0, CAN_MTU);
	expect(receive_frame(raw, id, CAN_MTU) == 50);
	close(bcm);
	close(raw);
}

/* A full queue, an unread one, a frame that cannot be sent, and one that cannot be read. */
static void take_error_paths(canid_t id)
{
	const int bcm = open_bcm(device_index), raw = open_raw_for(0);
	struct message message = { .head = { TX_SEND, .nframes = 1 } };
	struct iovec torn[] = { { &message, sizeof(message.head) }, { NULL, CAN_MTU } };

	set_option(bcm, SOL_SOCKET, SO_RCVBUF);
	command(bcm, 0, RX_SETUP, RX_FILTER_ID, .can_id = id);
	for (int i = 0; i < 20; i++)
		send_frame(raw, id, i, CAN_MTU);

	expect(sendmsg(bcm, &(struct msghdr){ .msg_iov = torn, .msg_iovlen = 2 }, 0) < 0);
	expect(recvmsg(bcm, &(struct msghdr){ .msg_iov = torn, .msg_iovlen = 2 }, 0) < 0);
	memset(message.frames, 0xff, CAN_MTU);
	expect(write(bcm, &message, sizeof(message.head) + CAN_MTU) < 0 && errno == EINVAL);
	expect(socket(PF_CAN, SOCK_RAW, CAN_BCM) < 0 && socket(PF_CAN, SOCK_RAW, CAN_NPROTO) < 0);
	close(bcm);
	close(raw);
}

static void test_bcm(int count)
{
	const canid_t id = 0x200 + getpid() % 0x100, long_id = id << 16 | CAN_EFF_FLAG;

	for (int i = 0; i < count; i++) {
		send_cyclically(id, 0, CAN_MTU);
		send_cyclically(long_id, CAN_FD_FRAME, CANFD_MTU);
		filter_changes(id, 0, CAN_MTU, 0);
		filter_changes(long_id, CAN_FD_FRAME, CANFD_MTU, device_index);
		answer_requests(id);
		take_error_paths(id);
	}
}

/* One frame after another, for the cost of each. */
static void test_raw_messages(int count)
{
	const int sender = open_raw_for(0), receiver = open_raw_for(ID);
	struct canfd_frame frame = frame_of(ID, 0, CAN_MTU);

	while (count--)
		expect(write(sender, &frame, CAN_MTU) > 0 && read(receiver, &frame, CAN_MTU) > 0);
}

static void test_bcm_messages(int count)
{
	const int sender = open_bcm(device_index), receiver = open_bcm(device_index);
	const struct canfd_frame frame = frame_of(ID, 0, CAN_MTU);
	struct message out = { .head = { TX_SEND, .nframes = 1 } }, in;

	memcpy(out.frames, &frame, CAN_MTU);
	command(receiver, 0, RX_SETUP, RX_FILTER_ID, .can_id = ID);
	while (count--)
		expect(write(sender, &out, sizeof(out.head) + CAN_MTU) > 0 &&
		       read(receiver, &in, sizeof(in)) > 0);
}

/*
 * The kernel patches its receive path when the first socket wants time stamps, and when the
 * last goes. QEMU's other thread may miss that, so this leaves a process that wants them.
 */
static void keep_stamping(int seconds)
{
	set_option(socket(AF_INET, SOCK_DGRAM, 0), SOL_SOCKET, SO_TIMESTAMP);
	expect(!daemon(0, 0));
	sleep(seconds);
}

/* Lifetimes */

static void test_churn(int count)
{
	for (int i = 0; i < count; i++) {
		const int fd = i % 4 ? socket(PF_CAN, SOCK_RAW, CAN_RAW) : open_bcm(device_index);

		expect(fd >= 0);
		if (i % 4 == 0)
			command(fd, 0, RX_SETUP, RX_FILTER_ID, .can_id = ID);
		close(fd);
	}
}

/* Keeps sockets busy until their device goes down, and then away. */
static void test_removal(int count)
{
	const int raw = open_raw_for(LONG_ID);
	int sockets[count];
	char byte;

	for (int i = 0; i < count; i++) {
		sockets[i] = open_bcm(device_index);
		command(sockets[i], 0, RX_SETUP, RX_FILTER_ID, .can_id = ID);
		command(sockets[i], 0, TX_SETUP, SETTIMER | STARTTIMER, .ival2.tv_usec = 50000,
			.can_id = ID + 1, .nframes = 1);
	}
	send_frame(raw, ID, 7, CAN_MTU);
	for (int i = 0; i < count; i++)
		expect(receive_message(sockets[i], RX_CHANGED, ID, 0) == 7);
	puts("ready");
	fflush(stdout);

	for (int i = 0; i < count; i++) {
		while (read(sockets[i], &byte, 1) < 0 && errno == ENETDOWN)
			;
		expect(errno == ENODEV);
	}
}

/* Planted faults. A child does what may be stopped, with the sockets of its parent. */

static void tell(const char *name, int culprit, int victim)
{
	const int control = open(CONTROL, O_WRONLY);

	expect(dprintf(control, "%s %d %d", name, culprit, victim) > 0);
	close(control);
}

static void print_label(const char *role, int fd)
{
	struct stat status;

	expect(!fstat(fd, &status));
	printf("%s socket:[%lu]\n", role, status.st_ino);
}

static void cross(const char *fault, bool is_planted, const struct bcm_msg_head *head)
{
	const int culprit = open_bcm(device_index), victim = open_bcm(device_index);
	int status;

	command(culprit, 1, TX_SETUP, .can_id = ID, .nframes = 1);
	command(victim, 2, TX_SETUP, .can_id = ID, .nframes = 1);
	command(culprit, 0, RX_SETUP, RX_FILTER_ID, .can_id = ID);
	print_label("principal", culprit);
	print_label("owner", victim);
	fflush(stdout);

	tell(is_planted ? fault : "NOTHING", culprit, victim);
	if (!fork())
		_exit(!try_command(culprit, head, 3));
	expect(wait(&status) > 0);

	/* This fails if the victim's reference count has changed. */
	tell("UNDO", culprit, victim);
	command(victim, 0, TX_READ, .can_id = ID);
	expect(receive_message(victim, TX_STATUS, ID, 0) == 2);
	exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static void test_cross_operations(int is_planted)
{
	cross("OPERATION", is_planted,
	      &(struct bcm_msg_head){ TX_SETUP, .can_id = ID, .nframes = 1 });
}

static void test_cross_filters(int is_planted)
{
	cross("FILTER", is_planted, &(struct bcm_msg_head){ RX_DELETE, .can_id = ID });
}

static const struct test {
	const char *name;
	void (*run)(int number);
} tests[] = {
	{ "raw", test_raw },
	{ "bcm", test_bcm },
	{ "raw-messages", test_raw_messages },
	{ "bcm-messages", test_bcm_messages },
	{ "keep-stamping", keep_stamping },
	{ "churn", test_churn },
	{ "removal", test_removal },
	{ "cross-operations", test_cross_operations },
	{ "cross-filters", test_cross_filters },
	{ }
};

int main(int argc, char **argv)
{
	while (getopt(argc, argv, "t:") == 't')
		patience = atoi(optarg);

	for (const struct test *test = tests; argc == optind + 3 && test->name; test++) {
		if (strcmp(test->name, argv[optind]))
			continue;
		device_index = if_nametoindex(argv[optind + 1]);
		expect(device_index);
		test->run(atoi(argv[optind + 2]));
		return 0;
	}
	errx(2, "usage: canbus [-t MILLISECONDS] TEST DEVICE NUMBER");
}
