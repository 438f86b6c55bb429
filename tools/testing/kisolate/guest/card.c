// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: card mii INTERFACE
 *	  card multicast OWN-ADDRESS NAMESPACE-FILE PEER-ADDRESS
 *
 * What busybox cannot ask of a network card. "mii" changes a register of its PHY, reads it
 * back and restores it. "multicast" has the peer join groups, and compares what it gets.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <linux/mii.h>
#include <linux/sockios.h>

#define PORT		7
#define FIRST_GROUP	0xef010101 /* 239.1.1.1 */
#define GROUPS		8

static long checked(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static int open_socket(void)
{
	return checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
}

static struct mii_ioctl_data ask_phy(int fd, const char *interface, int command,
				     struct mii_ioctl_data data)
{
	struct ifreq request = {};

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	memcpy(&request.ifr_ifru, &data, sizeof(data));
	checked(ioctl(fd, command, &request), "MII ioctl");
	memcpy(&data, &request.ifr_ifru, sizeof(data));
	return data;
}

static void use_mii(const char *interface)
{
	const int fd = open_socket();
	struct mii_ioctl_data data =
		ask_phy(fd, interface, SIOCGMIIPHY,
			(struct mii_ioctl_data){ .reg_num = MII_ADVERTISE });

	data.val_in = data.val_out;
	for (int i = 0; i < 2; i++) {
		data.val_in ^= ADVERTISE_10HALF;
		ask_phy(fd, interface, SIOCSMIIREG, data);
		if (ask_phy(fd, interface, SIOCGMIIREG, data).val_out != data.val_in)
			errx(1, "the register did not take %#x", data.val_in);
	}
	printf("PHY %d advertises %#x\n", data.phy_id, data.val_in);
}

static struct in_addr parse_address(const char *text)
{
	struct in_addr address;

	if (!inet_aton(text, &address))
		errx(2, "%s is no address", text);
	return address;
}

static void use_multicast(struct in_addr own, const char *namespace, struct in_addr peer)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	const struct timeval patience = { .tv_sec = 60 };
	const int sender = open_socket();
	int receiver;

	checked(setsockopt(sender, IPPROTO_IP, IP_MULTICAST_IF, &own, sizeof(own)), "interface");
	checked(setns(checked(open(namespace, O_RDONLY), namespace), CLONE_NEWNET), "setns");
	receiver = open_socket();
	checked(setsockopt(receiver, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)),
		"SO_RCVTIMEO");
	checked(bind(receiver, (struct sockaddr *)&address, sizeof(address)), "bind");

	for (int i = 0; i < GROUPS; i++) {
		const struct ip_mreq group = { { htonl(FIRST_GROUP + i) }, peer };
		char sent[512], received[sizeof(sent) + 1];

		checked(setsockopt(receiver, IPPROTO_IP, IP_ADD_MEMBERSHIP, &group, sizeof(group)),
			"join");
		for (size_t j = 0; j < sizeof(sent); j++)
			sent[j] = random();
		address.sin_addr = group.imr_multiaddr;
		checked(sendto(sender, sent, sizeof(sent), 0, (struct sockaddr *)&address,
			       sizeof(address)), "send");
		if (checked(recv(receiver, received, sizeof(received), 0), "receive") !=
		    sizeof(sent) || memcmp(sent, received, sizeof(sent)))
			errx(1, "a message came back changed");
	}
	printf("%d groups joined, and a message to each compared\n", GROUPS);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "mii"))
		use_mii(argv[2]);
	else if (argc == 5 && !strcmp(argv[1], "multicast"))
		use_multicast(parse_address(argv[2]), argv[3], parse_address(argv[4]));
	else
		errx(2, "usage: card mii INTERFACE | multicast OWN NAMESPACE-FILE PEER");
	return 0;
}
