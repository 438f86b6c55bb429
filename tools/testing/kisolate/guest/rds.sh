#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: rds.sh STEP...
# Takes the confined rds through its work over the loopback transport, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

CONTROL=/sys/kernel/debug/kisolate_cross_rds
WORKER_CPUS=/sys/devices/virtual/workqueue/cpumask

load()
{
	modprobe rds
	is_confined rds
}

use()
{
	/guest/rds_user "$@"
}

# A connection lasts as long as its network namespace, so these start with none.
use_afresh()
{
	unshare -n /guest/rds_user "$@"
}

queue_and_cancel()
{
	local cpus

	cpus=$(cat $WORKER_CPUS)
	echo 1 >$WORKER_CPUS
	use_afresh queued
	echo "$cpus" >$WORKER_CPUS
}

set_sysctls()
{
	local setting file old

	for setting in max_unacked_packets=3 max_unacked_bytes=4096 ping_enable=0 \
		reconnect_min_delay_ms=100 reconnect_max_delay_ms=2000; do
		file=/proc/sys/net/rds/${setting%=*}
		old=$(cat "$file")
		echo "${setting#*=}" >"$file"
		[ "$(cat "$file")" = "${setting#*=}" ] || fail "$setting was not kept"
		use crowd 5
		echo "$old" >"$file"
	done
}

has_no_socket()
{
	[ "$(caps_of rds instances) $(caps_of rds leftovers)" = '0 0' ]
}

holds()
{
	[ "$(holdings rds)" = "$1" ]
}

note_holdings()
{
	use use-up-pages
	wait_until has_no_socket
	holdings rds | tee /tmp/rds.idle
}

# Messages, connections and sockets must have left nothing.
check_holdings()
{
	use use-up-pages
	(wait_until holds "$(cat /tmp/rds.idle)") ||
		fail "it held $(cat /tmp/rds.idle), and now $(holdings rds)"
}

# What only the module's end frees: a map for each address, and the first namespace's connections.
warm_up()
{
	use crowd 2
	use info
	note_holdings
}

repeat_work()
{
	use_afresh crowd 20
	use_afresh closing
	use_afresh info
	check_holdings
}

# The last reference to a socket goes after a grace period.
unload()
{
	wait_until rmmod rds
	no_violation
}

# The status is lost, and writing may fail too.
use_unreliably()
{
	local status=0

	use_afresh "$@" || status=$?
	[ $status != 2 ] || until echo "$*" >>/tmp/rds.wrong; do :; done
}

fail_work()
{
	local step

	# The pages of messages count as high memory.
	echo N >/sys/kernel/debug/fail_page_alloc/ignore-gfp-highmem
	for step in sizes 'crowd 40' closing info; do
		# shellcheck disable=SC2086 # A step may have an argument.
		with_failing_allocations use_unreliably $step
	done
	[ ! -e /tmp/rds.wrong ] || fail "wrong data in: $(cat /tmp/rds.wrong)"
}

fail_allocations()
{
	for _ in $(seq "$1"); do
		FAILING_PERCENT=1 with_failing_allocations modprobe rds
		if grep -q '^rds ' /proc/modules; then
			wait_until rmmod rds
		fi
		load
		warm_up >/dev/null
		fail_work
		repeat_work
		unload
	done
}

# Runs with two sockets as its descriptors 8 and 9.
cross_own_sockets()
{
	local victim

	modprobe kisolate_cross_rds
	echo 'CROSS clean 8 9' >$CONTROL
	use echo 8
	no_violation

	victim=$(cat $CONTROL)
	echo 'CROSS planted 8 9' >$CONTROL
	expect_stop rds /guest/rds_user echo 8
	[ "$(cat $CONTROL)" = "$victim" ] || fail "the other socket has changed"
	echo 'UNDO' >$CONTROL
	use echo 9
	use echo 8
}

cross_sockets()
{
	use with-sockets /guest/rds.sh --cross
}

if [ "$1" = --cross ]; then
	set -e
	cross_own_sockets
else
	run_steps "$@"
fi
