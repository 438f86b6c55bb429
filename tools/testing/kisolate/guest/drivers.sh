#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# checkpatch: ignore REPEATED_WORD (mount takes a type and a source)
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: drivers.sh [SCENARIO]
# Runs the driver workload and prints TAP. A scenario adds its own steps.

# shellcheck source=tools/testing/kisolate/guest/workload.sh
. /guest/workload.sh

TRACING=/sys/kernel/tracing
EFIVARS=/sys/firmware/efi/efivars

hotplug_under_io()
{
	local online=/sys/devices/system/cpu/cpu1/online cycles=0

	(
		trap 'touch /tmp/moved' EXIT
		move_data
	) &
	until [ -e /tmp/moved ]; do
		echo 0 >$online
		[ "$(nproc)" = 1 ] || fail "CPU 1 stayed online"
		echo 1 >$online
		cycles=$((cycles + 1))
	done
	wait $!
	[ $cycles -gt 0 ] || fail "the I/O ended before the first cycle"
	echo "CPU 1 went offline and online $cycles times"
}

trace_graph()
{
	echo ':mod:e1000 :mod:nvme :mod:ext4 tcp_* vfs_*' >$TRACING/set_ftrace_filter
	echo function_graph >$TRACING/current_tracer
	move_data
	send_traffic udp
	echo 0 >$TRACING/tracing_on
	grep -q e1000_xmit_frame $TRACING/trace || fail "the trace lacks e1000_xmit_frame"
	echo nop >$TRACING/current_tracer
	echo 1 >$TRACING/tracing_on
}

probe_drivers()
{
	local probe

	echo 'p:xmit e1000:e1000_xmit_frame' >$TRACING/kprobe_events
	# This one sleeps with its return address replaced.
	echo 'r:fsync ext4:ext4_sync_file' >>$TRACING/kprobe_events
	echo 1 >$TRACING/events/kprobes/enable
	move_data
	echo 0 >$TRACING/events/kprobes/enable
	for probe in xmit fsync; do
		grep -q " $probe: " $TRACING/trace || fail "the $probe probe never fired"
	done
	: >$TRACING/kprobe_events
}

suspend_to_ram()
{
	echo deep >/sys/power/mem_sleep
	echo mem >/sys/power/state
	[ "$(cat /sys/power/suspend_stats/success)" = 1 ] || fail "no suspend was counted"
	move_data
}

use_efi_variable()
{
	local variable=$EFIVARS/Kisolate-6b69736f-6c61-7465-8000-000000000001

	modprobe efivarfs
	mount -t efivarfs efivarfs $EFIVARS
	# The attributes come first: non-volatile, boot and run-time access.
	printf '\7\0\0\0%s' "$(head -c 12 /dev/urandom | base64)" >/tmp/variable
	dd if=/tmp/variable of=$variable 2>/dev/null
	umount $EFIVARS
	mount -t efivarfs efivarfs $EFIVARS
	cmp /tmp/variable $variable
}

# The second kernel runs this script again, and prints the remaining results.
kexec_once()
{
	if grep -qw kexec_done /proc/cmdline; then
		return
	fi
	cd /
	{
		printf '%s\n' bin bin/busybox dev dev/console init script kselftest
		find lib guest
	} | cpio -o -H newc >/tmp/initrd
	stty -F /dev/ttyS1 115200
	/guest/kexec /boot/bzImage /tmp/initrd "$(cat /proc/cmdline) kexec_done"
}

check load_drivers
check send_traffic tcp
check send_traffic udp
check use_disk
case ${1-} in
'') ;;
hotplug) check hotplug_under_io ;;
tracing)
	check trace_graph
	check probe_drivers
	;;
suspend) check suspend_to_ram ;;
efi) check use_efi_variable ;;
kexec) check kexec_once ;;
*) fail "unknown scenario $1" ;;
esac
check check_protected
echo "1..$checks"
