// SPDX-License-Identifier: GPL-2.0
/* Usage: insert MODULE. Has the kernel itself decompress it, which busybox does not. */
#include <err.h>
#include <fcntl.h>
#include <linux/module.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int fd;

	if (argc != 2)
		errx(2, "usage: insert MODULE");
	fd = open(argv[1], O_RDONLY);
	if (fd < 0 || syscall(SYS_finit_module, fd, "", MODULE_INIT_COMPRESSED_FILE))
		err(1, "%s", argv[1]);
	return 0;
}
