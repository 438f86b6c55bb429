# SPDX-License-Identifier: GPL-2.0
# checkpatch: ignore REPEATED_WORD (mount takes a type and a source)
# shellcheck shell=dash
# What stress-ng and the kernel's selftests expect of a system.

furnish()
{
	ip link set lo up
	mkdir -p /dev/pts /dev/shm /etc
	mount -t devpts devpts /dev/pts
	mount -t tmpfs tmpfs /dev/shm
	ln -s /proc/self/fd /dev/fd
	printf '%s:x:%d:\n' root 0 users 100 >/etc/group
	printf '%s:x:%d:%d::/:\n' root 0 0 user 100 100 nobody 65534 65534 >/etc/passwd
}

# One test knows only one name for a function's padding, and so fails with the kernel's kCFI too.
adapt_ftracetest()
{
	sed -i 's/-v __pfx_/-v -e __pfx_ -e __cfi_/' /guest/ftrace/test.d/kprobe/probepoint.tc
}

# Without CONFIG_DYNAMIC_DEBUG the kernel does not log the steps of a transition.
adapt_livepatch_tests()
{
	local steps="': (initializing|completing|canceling|reversing) .*transition"

	sed -i "s/local expect=.*/local expect=\$(grep -vE \"$steps\" <<<\"\$*\")/" \
		"$1/functions.sh"
}
