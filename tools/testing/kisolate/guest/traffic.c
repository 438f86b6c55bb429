// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: traffic tcp|udp NAMESPACE-FILE ADDRESS
 *
 * Sends pseudo-random messages to an echo server at ADDRESS in another network
 * namespace, checks every byte that comes back, and prints how many there were.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PORT		7
#define MESSAGES	200
/* Long enough for segmentation offload, and for IP fragments. */
#define TCP_LONGEST	32768
#define UDP_LONGEST	4096

static pid_t child;

/* The next run must find the port free. */
static void stop_server(void)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static void checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
}

static int open_socket(int type)
{
	struct timeval patience = { .tv_sec = 120 };
	int fd = socket(AF_INET, type, 0);
	int on = 1;

	checked(fd, "socket");
	checked(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)),
		"SO_REUSEADDR");
	checked(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience,
			   sizeof(patience)), "SO_RCVTIMEO");
	return fd;
}

static void serve(int fd, int type, pid_t client)
{
	static char buffer[TCP_LONGEST];

	/* The client may be killed, even before this. */
	checked(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
	if (getppid() != client)
		exit(1);

	if (type == SOCK_STREAM)
		fd = accept(fd, NULL, NULL);
	checked(fd, "accept");

	for (;;) {
		struct sockaddr peer;
		socklen_t peer_size = sizeof(peer);
		ssize_t size = recvfrom(fd, buffer, sizeof(buffer), 0, &peer,
					&peer_size);

		checked(size, "server receive");
		if (!size)
			exit(0);
		checked(sendto(fd, buffer, size, 0, &peer, peer_size),
			"server send");
	}
}

static size_t exchange(int fd, int type)
{
	static char sent[TCP_LONGEST], received[TCP_LONGEST];
	size_t longest = type == SOCK_STREAM ? TCP_LONGEST : UDP_LONGEST;
	size_t size = 1 + random() % longest;
	ssize_t returned;

	for (size_t i = 0; i < size; i++)
		sent[i] = random();
	checked(send(fd, sent, size, 0), "send");
	returned = recv(fd, received, size, MSG_WAITALL);
	checked(returned, "receive");
	if ((size_t)returned != size)
		errx(1, "sent %zu bytes, but %zd came back", size, returned);
	if (memcmp(sent, received, size))
		errx(1, "a message of %zu bytes came back changed", size);
	return size;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(PORT),
	};
	int type, client, server, namespace;
	const pid_t self = getpid();
	size_t total = 0;

	if (argc != 4 || (strcmp(argv[1], "tcp") && strcmp(argv[1], "udp")) ||
	    !inet_aton(argv[3], &address.sin_addr))
		errx(2, "usage: traffic tcp|udp NAMESPACE-FILE ADDRESS");
	type = strcmp(argv[1], "tcp") ? SOCK_DGRAM : SOCK_STREAM;

	/* A socket stays in the namespace in which it was made. */
	client = open_socket(type);
	namespace = open(argv[2], O_RDONLY);
	checked(namespace, argv[2]);
	checked(setns(namespace, CLONE_NEWNET), "setns");
	server = open_socket(type);
	checked(bind(server, (struct sockaddr *)&address, sizeof(address)),
		"bind");
	if (type == SOCK_STREAM)
		checked(listen(server, 1), "listen");

	child = fork();
	checked(child, "fork");
	if (!child)
		serve(server, type, self);
	atexit(stop_server);

	checked(connect(client, (struct sockaddr *)&address, sizeof(address)),
		"connect");
	for (int i = 0; i < MESSAGES; i++)
		total += exchange(client, type);
	printf("%zu\n", total);
	return 0;
}
