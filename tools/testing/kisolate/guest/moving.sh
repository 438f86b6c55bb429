#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: moving.sh STEP...
# Real drivers at work while they move. Prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

CONTROL=/sys/kernel/debug/kisolate_moving
TRACING=/sys/kernel/tracing

status_of()
{
	awk -v key="$2" '$1 == key { print $2 }' "$KISOLATE/domains/$1/rerand"
}

# Usage: have_moved COUNT
have_moved()
{
	local driver

	for driver in $DRIVERS; do
		echo "$driver: $(xargs <"$KISOLATE/domains/$driver/rerand")"
		[ "$(status_of "$driver" moves)" -ge "$1" ] || fail "$driver has hardly moved"
		[ "$(status_of "$driver" skipped)" = 0 ] || fail "$driver has skipped moves"
	done
}

is_parked()
{
	[ "$(status_of "$1" parked)" -gt 0 ] && [ "$(status_of "$1" pinned)" = no ]
}

# jbd2's thread sleeps in that module for as long as the file system is mounted.
park_journal()
{
	mount -t ext4 /dev/$DISK /mnt
	wait_until is_parked jbd2
	grep -qs 'kjournald2.*\[jbd2\]' /proc/[0-9]*/stack || fail "its stack has no trace"
	echo data >/mnt/file
	sync /mnt/file
	wait_until is_parked jbd2
	umount /mnt
	[ "$(status_of jbd2 parked)" = 0 ] || fail "the thread is gone, and still parked"
}

trace_drivers()
{
	echo ':mod:e1000 :mod:nvme :mod:jbd2' >$TRACING/set_ftrace_filter
	echo function_graph >$TRACING/current_tracer
	echo 'r:fsync ext4:ext4_sync_file' >$TRACING/kprobe_events
	echo 1 >$TRACING/events/kprobes/enable
	use_disk
	send_traffic udp
	echo 0 >$TRACING/tracing_on
	grep -q e1000_xmit_frame $TRACING/trace || fail "the trace lacks e1000_xmit_frame"
	echo 0 >$TRACING/events/kprobes/enable
	echo nop >$TRACING/current_tracer
}

# A dead task's stack is kept for the next task, which gets it cleared.
use_up_cached_stacks()
{
	sleep 1
	for cpu in 0 0 0 0 1 1 1 1; do
		taskset -c $cpu sleep 1000 >/dev/null 2>&1 &
	done
	sleep 1
}

# With the moves paused, whatever address the drivers leave behind stays a current one.
scan_memory()
{
	modprobe kisolate_moving
	echo 0 >$KISOLATE/period_ms
	move_data
	use_up_cached_stacks
	echo SCAN >$CONTROL || fail "$(dmesg | tail)"
	echo SCAN_FOR_A_LEAK >$CONTROL || fail "the scan is blind"
}

run_steps "$@"
