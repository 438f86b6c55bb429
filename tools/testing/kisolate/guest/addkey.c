// SPDX-License-Identifier: GPL-2.0
/* Usage: addkey TYPE DESCRIPTION. Puts standard input into the user's keyring. */
#include <err.h>
#include <linux/keyctl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char payload[256];
	size_t size;

	if (argc != 3)
		errx(2, "usage: addkey TYPE DESCRIPTION");

	size = fread(payload, 1, sizeof(payload), stdin);
	if (syscall(SYS_add_key, argv[1], argv[2], payload, size, KEY_SPEC_USER_KEYRING) < 0)
		err(1, "%s", argv[2]);
	return 0;
}
