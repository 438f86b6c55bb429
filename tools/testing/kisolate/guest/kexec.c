// SPDX-License-Identifier: GPL-2.0
/* Usage: kexec KERNEL INITRD CMDLINE. Starts that kernel at once. */
#include <err.h>
#include <fcntl.h>
#include <linux/reboot.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_or_exit(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: kexec KERNEL INITRD CMDLINE");
	if (syscall(SYS_kexec_file_load, open_or_exit(argv[1]),
		    open_or_exit(argv[2]), strlen(argv[3]) + 1, argv[3], 0))
		err(1, "kexec_file_load");
	reboot(LINUX_REBOOT_CMD_KEXEC);
	err(1, "reboot");
}
