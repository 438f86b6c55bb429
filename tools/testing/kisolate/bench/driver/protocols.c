// SPDX-License-Identifier: GPL-2.0
/* One message from one socket to another, through protocols that are modules. */
#include <arpa/inet.h>
#include <linux/can.h>
#include <linux/can/bcm.h>
#include <net/if.h>
#include <string.h>
#include <sys/socket.h>

#include "driver.h"

#define CAN_ID 0x123
#define RDS_PORT 4000
#define RDS_MESSAGE_SIZE 64
#define BATCH 10

static int sender, receiver;

/* The head ends in an array of frames, of which this has room for one. */
union bcm_message {
	struct bcm_msg_head head;
	char bytes[sizeof(struct bcm_msg_head) + sizeof(struct can_frame)];
};

static union bcm_message outgoing;

static int connect_to_vcan(void)
{
	struct sockaddr_can bus = { .can_family = AF_CAN, .can_ifindex = if_nametoindex("vcan0") };
	int sock = socket(AF_CAN, SOCK_DGRAM, CAN_BCM);

	REQUIRE(sock >= 0 && bus.can_ifindex);
	REQUIRE(!connect(sock, (struct sockaddr *)&bus, sizeof(bus)));
	return sock;
}

static void can_once(void)
{
	struct can_frame *frame = outgoing.head.frames;
	union bcm_message incoming;

	frame->data[0]++;
	REQUIRE(send(sender, &outgoing, sizeof(outgoing), 0) == sizeof(outgoing));
	REQUIRE(recv(receiver, &incoming, sizeof(incoming), 0) == sizeof(incoming));
	REQUIRE(!memcmp(incoming.head.frames->data, frame->data, sizeof(frame->data)));
}

static void can_row(void)
{
	struct bcm_msg_head watch = { .opcode = RX_SETUP, .flags = RX_FILTER_ID, .can_id = CAN_ID };

	sender = connect_to_vcan();
	receiver = connect_to_vcan();
	REQUIRE(send(receiver, &watch, sizeof(watch), 0) == sizeof(watch));

	outgoing.head = (struct bcm_msg_head){ .opcode = TX_SEND, .can_id = CAN_ID, .nframes = 1 };
	outgoing.head.frames[0] = (struct can_frame){ .can_id = CAN_ID, .len = CAN_MAX_DLEN };
	measure_busy(can_once, BATCH);
}

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
}

static int bind_rds(int port)
{
	struct sockaddr_in address = loopback(port);
	int sock = socket(AF_RDS, SOCK_SEQPACKET, 0);

	REQUIRE(sock >= 0 && !bind(sock, (struct sockaddr *)&address, sizeof(address)));
	return sock;
}

static void rds_once(void)
{
	static char sent[RDS_MESSAGE_SIZE], received[RDS_MESSAGE_SIZE];

	sent[0]++;
	REQUIRE(send(sender, sent, sizeof(sent), 0) == sizeof(sent));
	REQUIRE(recv(receiver, received, sizeof(received), 0) == sizeof(received));
	REQUIRE(received[0] == sent[0]);
}

static void rds_row(void)
{
	struct sockaddr_in peer = loopback(RDS_PORT);

	receiver = bind_rds(RDS_PORT);
	sender = bind_rds(RDS_PORT + 1);
	REQUIRE(!connect(sender, (struct sockaddr *)&peer, sizeof(peer)));
	measure_busy(rds_once, BATCH);
}

const struct row protocol_rows[] = {
	{ "can", can_row },
	{ "rds", rds_row },
	{}
};
