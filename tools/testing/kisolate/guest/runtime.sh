#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: runtime.sh STEP...
# What administrators do to a running system, and hardening tends to break. Prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

TRACING=/sys/kernel/tracing
MODULES=/lib/modules/$(uname -r)
DYNAMIC_DEBUG=/proc/dynamic_debug/control
SWAP=/dev/nvme1n1

# All that the kernel was built with, but test_bpf, whose init function is a long test.
load_every_module()
{
	local module

	# QEMU's card is too new for 8139too.
	modprobe kisolate_cross_nic
	echo OLD_REVISION >/sys/kernel/debug/kisolate_cross_nic
	while read -r module; do
		[ "$module" != test_bpf ] || continue
		modprobe "$module"
		case $module in
		# Its assembly has a table of labels.
		crc32c?intel) dmesg | grep 'crc32c_intel: rerand is not in force: .* label' ;;
		*) is_moving "$module" ;;
		esac
	done </guest/modules

	# A driver shows more of a device that is in use.
	for module in /sys/class/net/eth*; do
		ip link set "${module##*/}" up
	done
	wait_until mount -t ext4 /dev/$DISK /mnt
	for module in e1000 8139too pcnet32 nvme snd_intel8x0 snd_ens1370; do
		[ "$(caps_of $module instances)" -gt 0 ] || fail "$module has no device"
	done
	echo "$(wc -l </proc/modules) modules are loaded"
}

# Usage: switching_under_io FUNCTION
# The function gets 1 and 0 in turn, while the data moves.
switching_under_io()
{
	rm -f /tmp/moved
	(
		trap 'touch /tmp/moved' EXIT
		move_data
	) &
	until [ -e /tmp/moved ]; do
		"$1" 1
		"$1" 0
	done
	wait $!
}

set_tracepoints()
{
	local event

	for event in nvme/nvme_sq ext4/ext4_sync_file_enter jbd2/jbd2_start_commit; do
		echo "$1" >$TRACING/events/$event/enable
	done
}

switch_tracepoints()
{
	local event

	while_moving "$DRIVERS" switching_under_io set_tracepoints
	: >$TRACING/trace
	set_tracepoints 1
	use_disk
	set_tracepoints 0
	for event in nvme_sq ext4_sync_file_enter jbd2_start_commit; do
		grep -q " $event: " $TRACING/trace || fail "$event never fired"
	done
}

# The event holds a function pointer, which is not the address that kallsyms has for the name.
filter_by_function()
{
	local event=$TRACING/events/workqueue/workqueue_execute_start

	: >$TRACING/trace
	echo 'function.function == nvme_scan_work' >$event/filter
	echo 1 >$event/enable
	echo 1 >/sys/class/nvme/nvme0/rescan_controller
	wait_until grep -q 'function nvme_scan_work' $TRACING/trace
	echo 0 >$event/enable
	! grep -v -e '^#' -e nvme_scan_work $TRACING/trace || fail "other work passed the filter"
}

set_debug_messages()
{
	local flags=-pf

	[ "$1" = 0 ] || flags=+pf
	echo "module e1000 $flags; module nvme $flags; module ext4 $flags" >$DYNAMIC_DEBUG
}

# Prints how many messages that gives.
restart_card()
{
	dmesg -c >/dev/null
	ip link set eth0 down
	ip link set eth0 up
	dmesg | grep -c 'e1000_reset_hw: .*Masking off all interrupts' || true
}

switch_debug_messages()
{
	while_moving "$DRIVERS" switching_under_io set_debug_messages
	set_debug_messages 1
	[ "$(restart_card)" -gt 0 ] || fail "e1000 said nothing"
	set_debug_messages 0
	[ "$(restart_card)" = 0 ] || fail "e1000 went on talking"
}

# Usage: locate_oops MODULE [FEATURE]
locate_oops()
{
	local line place

	modprobe "$1"
	grep -qx "${2:-rerand}" "$KISOLATE/domains/$1/features" || fail "$1 lacks $2"
	while_moving "$1" true
	echo 'kisolate-test: expect-begin' >/dev/kmsg
	! rmmod "$1" || fail "$1 did not crash"
	echo 'kisolate-test: expect-end' >/dev/kmsg

	line=$(dmesg | sed -n "s/.*$1: crashing at line //p")
	place=$(dmesg | sed -n "s/.*RIP: 0010:\(.*\) \[$1\]\$/\1/p" | head -n 1)
	# The script reads from /dev/fd, and needs GNU's sort.
	ln -sfn /proc/self/fd /dev/fd
	PATH=/usr/bin:$PATH bash /guest/faddr2line "$MODULES/$1.ko" "$place" | tee /tmp/located
	# In place of an object's first header, addr2line 2.40 names its C file.
	grep -qE "^read_through at .*/(crash.h|$1.c):$line( |\$)" /tmp/located ||
		fail "it was line $line"
}

# On the machine's second start this does not return: hibernate() does, once more.
resume_if_hibernated()
{
	local disk

	modprobe nvme
	wait_until test -b /dev/$DISK -a -b $SWAP
	for disk in /dev/$DISK $SWAP; do
		head -c 4096 "$disk" | grep -q S1SUSPEND || continue
		echo "$disk" >/sys/power/resume
		fail "the image was not restored"
	done
}

# With a file system mounted, so that jbd2's thread is parked in the image.
hibernate()
{
	local written

	mkswap $SWAP >/dev/null
	swapon $SWAP
	mount -t ext4 /dev/$DISK /mnt
	written=$(head -c $((1 << 20)) /dev/urandom | tee /mnt/kept | md5sum)
	stty -F /dev/ttyS1 115200
	echo disk >/sys/power/state

	umount /mnt
	mount -t ext4 /dev/$DISK /mnt
	[ "$(md5sum </mnt/kept)" = "$written" ] || fail "the file came back changed"
	umount /mnt
	while_moving "$DRIVERS" move_data
}

# The drivers' objects come from KFENCE now and then, and are charged where they ask for it.
use_other_allocators()
{
	local group=/sys/fs/cgroup/work

	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo 0 >$group/cgroup.procs
	while_moving "$DRIVERS" move_data
	grep -q '^slab [1-9]' $group/memory.stat || fail "nothing was charged"
	grep -qs '\[e1000\]\|\[nvme\]' /sys/kernel/debug/kfence/objects ||
		fail "KFENCE sampled nothing of the confined drivers"
}

run_steps "$@"
