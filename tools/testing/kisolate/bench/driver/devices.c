// SPDX-License-Identifier: GPL-2.0
/*
 * Traffic through real drivers. network.sh has put two e1000 cards on one hub,
 * the second in a network namespace of its own.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver.h"

#define PEER_NAMESPACE "/tmp/peer-namespace"
/* No card has this neighbour's hardware address, so only sending is counted. */
#define SINK_ADDRESS "192.0.2.3"
#define PORT 9
#define DATAGRAM_SIZE 64
#define SEND_BATCH 100
#define CHUNK_SIZE (64 * 1024)
/* A chunk must fit, or send() would wait for its own caller. */
#define SOCKET_BUFFER (8 * CHUNK_SIZE)
#define PAGE_SIZE 4096

static alignas(PAGE_SIZE) char buffer[CHUNK_SIZE];
static unsigned long operations;
static int fd, sender, receiver;

static struct sockaddr_in address_of(const char *host, int port)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_port = htons(port),
		.sin_addr.s_addr = inet_addr(host),
	};
}

int connect_to(int type, const char *host, int port)
{
	struct sockaddr_in address = address_of(host, port);
	int sock = socket(AF_INET, type, 0);

	REQUIRE(!connect(sock, (struct sockaddr *)&address, sizeof(address)));
	return sock;
}

static unsigned long packets_sent(void)
{
	unsigned long packets;
	FILE *file;

	/* The driver reads the card's counters every two seconds. */
	sleep(3);
	file = fopen("/sys/class/net/eth0/statistics/tx_packets", "r");
	REQUIRE(file && fscanf(file, "%lu", &packets) == 1);
	fclose(file);
	return packets;
}

static void udp_once(void)
{
	REQUIRE(send(fd, buffer, DATAGRAM_SIZE, 0) == DATAGRAM_SIZE);
	operations++;
}

static void udp_row(void)
{
	unsigned long before = packets_sent(), sent;

	fd = connect_to(SOCK_DGRAM, SINK_ADDRESS, PORT);
	measure_busy(udp_once, SEND_BATCH);
	sent = packets_sent() - before;
	if (sent < operations)
		errx(1, "only %lu of %lu datagrams left the card", sent, operations);
}

static void set_option(int sock, int level, int option, int value)
{
	REQUIRE(!setsockopt(sock, level, option, &value, sizeof(value)));
}

static int bind_as_peer(int type)
{
	struct sockaddr_in address = address_of(PEER_ADDRESS, PORT);
	int home = open("/proc/self/ns/net", O_RDONLY);
	int peer = open(PEER_NAMESPACE, O_RDONLY);
	int sock;

	REQUIRE(!setns(peer, CLONE_NEWNET));
	sock = socket(AF_INET, type, 0);
	set_option(sock, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BUFFER);
	/* An earlier row's connection may still linger. */
	set_option(sock, SOL_SOCKET, SO_REUSEADDR, 1);
	REQUIRE(!bind(sock, (struct sockaddr *)&address, sizeof(address)));
	REQUIRE(!setns(home, CLONE_NEWNET));
	return sock;
}

static void pass_datagram(int from, int to)
{
	REQUIRE(send(from, buffer, DATAGRAM_SIZE, 0) == DATAGRAM_SIZE);
	REQUIRE(recv(to, buffer, DATAGRAM_SIZE, 0) == DATAGRAM_SIZE);
}

static void connect_udp_pair(void)
{
	struct sockaddr_in address;
	socklen_t length = sizeof(address);

	receiver = bind_as_peer(SOCK_DGRAM);
	sender = connect_to(SOCK_DGRAM, PEER_ADDRESS, PORT);
	REQUIRE(!getsockname(sender, (struct sockaddr *)&address, &length));
	REQUIRE(!connect(receiver, (struct sockaddr *)&address, length));
}

static void udp_one_way(void)
{
	pass_datagram(sender, receiver);
}

static void udp_receive_row(void)
{
	connect_udp_pair();
	fd = connect_to(SOCK_DGRAM, SINK_ADDRESS, PORT);
	measure_beyond(udp_one_way, udp_once, SEND_BATCH);
}

static void udp_round_trip(void)
{
	pass_datagram(sender, receiver);
	pass_datagram(receiver, sender);
}

static void udp_round_trip_row(void)
{
	connect_udp_pair();
	measure_sleeping(udp_round_trip, 2);
}

/* One process plays both ends, so a sample covers every byte's whole way. */
static void tcp_once(void)
{
	REQUIRE(send(fd, buffer, CHUNK_SIZE, 0) == CHUNK_SIZE);
	REQUIRE(recv(receiver, buffer, CHUNK_SIZE, MSG_WAITALL) == CHUNK_SIZE);
}

operation_fn prepare_tcp(void)
{
	int listener = bind_as_peer(SOCK_STREAM);

	REQUIRE(!listen(listener, 1));
	fd = connect_to(SOCK_STREAM, PEER_ADDRESS, PORT);
	receiver = accept(listener, NULL, NULL);
	REQUIRE(receiver >= 0);
	set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, SOCKET_BUFFER);
	/* Or the end of each chunk would wait for a delayed ACK. */
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	return tcp_once;
}

static void tcp_row(void)
{
	measure_busy(prepare_tcp(), 1);
}

const struct row device_rows[] = {
	{ "udp", udp_row },
	{ "udp-receive", udp_receive_row },
	{ "udp-round-trip", udp_round_trip_row },
	{ "tcp", tcp_row },
	{}
};
