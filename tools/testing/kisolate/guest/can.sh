#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: can.sh STEP...
# Works CAN sockets over vcan, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

CANBUS=/guest/canbus
DAMAGED=3

add_bus()
{
	ip link add dev "$1" type vcan && ip link set "$1" mtu 72 && ip link set "$1" up
}

load_modules()
{
	modprobe can && modprobe can-raw && modprobe can-bcm && modprobe vcan
}

unload_modules()
{
	local module

	for module in vcan can_raw can_bcm can; do
		[ ! -e /sys/module/$module ] || wait_until rmmod $module
	done
}

all_holdings()
{
	local module

	for module in can can_bcm; do
		[ ! -e $KISOLATE/domains/$module/caps ] || echo "$module: $(holdings $module)"
	done
}

no_socket_is_left()
{
	! all_holdings | grep -qv 'instances 0 .* leftovers 0'
}

# Usage: load MODULE...
# These must be the confined ones. A handler's first filter leaves a REF, so there is one.
load()
{
	local module

	# Each close of a broadcast manager socket waits for a grace period.
	echo 1 >/sys/kernel/rcu_expedited
	load_modules
	for module; do
		is_confined "$module"
	done
	[ "$(all_holdings | wc -l)" = $# ] || fail "others are confined too: $(all_holdings)"

	add_bus vcan0
	$CANBUS keep-stamping vcan0 100000
	$CANBUS raw-messages vcan0 1
	$CANBUS bcm-messages vcan0 1
	wait_until no_socket_is_left
	all_holdings | tee /tmp/idle
}

is_idle()
{
	[ "$(all_holdings)" = "$(cat /tmp/idle)" ]
}

holds_no_more()
{
	(wait_until is_idle) || fail "they held $(cat /tmp/idle), and now $(all_holdings)"
}

# Usage: on_both_cpus COMMAND...
on_both_cpus()
{
	local other

	taskset 1 "$@" &
	other=$!
	taskset 2 "$@"
	wait $other
}

exchange()
{
	on_both_cpus $CANBUS raw vcan0 200
	on_both_cpus $CANBUS bcm vcan0 2
	echo "classic and FD frames of raw and broadcast manager sockets compared, on two CPUs"
}

# A device that echoes frames itself takes another path through can_send().
exchange_with_echo()
{
	rmmod vcan
	modprobe vcan echo=1
	add_bus vcan0
	exchange
}

# The sockets stay busy until vcan1 goes.
open_busy_sockets()
{
	add_bus vcan1
	: >/tmp/busy
	$CANBUS removal vcan1 "$1" >/tmp/busy 2>&1 &
	wait_until grep -q ready /tmp/busy
}

remove_device()
{
	local file

	open_busy_sockets 8
	[ "$(caps_of can instances 2>/dev/null || echo 9)" = 9 ] || fail "can: not 9 principals"
	[ "$(caps_of can_bcm instances 2>/dev/null || echo 8)" = 8 ] || fail "can_bcm: not 8"

	for file in /proc/net/can/*; do
		cat "$file" >/dev/null
	done
	[ "$(grep -c 'vcan1 *123 .* 1  bcm' /proc/net/can/rcvlist_sff)" = 8 ] ||
		fail "the filters are not listed: $(cat /proc/net/can/rcvlist_sff)"
	[ "$(cat /proc/net/can-bcm/* | grep -c 'tx_op: 124 vcan1')" = 8 ] ||
		fail "the transmissions are not listed"
	wait_until grep -q '[1-9][0-9]* user statistic resets' /proc/net/can/stats

	ip link del vcan1
	wait $!
	[ -z "$(ls /proc/net/can-bcm)" ] || fail "a socket's file stayed"
	echo "8 busy sockets were listed in /proc, and lost their device"
}

work_in_namespace()
{
	add_bus vcan0 && $CANBUS "$@" raw vcan0 10 && $CANBUS "$@" bcm vcan0 1 &&
		grep -q '[1-9][0-9]* transmitted frames' /proc/net/can/stats
}

use_namespaces()
{
	local keeper

	on_both_cpus unshare -n "$0" --run work_in_namespace

	# A device that leaves its namespace is gone for the sockets there.
	unshare -n sleep 1000 >/dev/null 2>&1 &
	keeper=$!
	echo $keeper >/tmp/peer.pid
	wait_until peer_has_own_namespace
	open_busy_sockets 2
	ip link set vcan1 netns $keeper
	wait $!
	kill $keeper
	echo "two namespaces had a bus each, and a device moved into a third"
}

churn()
{
	on_both_cpus $CANBUS churn vcan0 $(($1 / 2))
	echo "$1 sockets opened and closed"
}

unload()
{
	unload_modules
	[ ! -e /proc/net/can ] || fail "the directory of can stayed"
	[ ! -e /proc/net/can-bcm ] || fail "that of can-bcm stayed"
}

# More often than can.ko has numbers for handlers.
reload_protocols()
{
	for _ in $(seq 20); do
		wait_until rmmod can-bcm
		modprobe can-bcm
		$CANBUS bcm-messages vcan0 1
	done
}

# Usage: cross MODULE TEST
cross()
{
	local report role

	modprobe kisolate_cross_can
	$CANBUS "$2" vcan0 0 >/dev/null
	report=$(expect_stop "$1" $CANBUS "$2" vcan0 1) || fail "$report"
	echo "$report"
	for role in principal owner; do
		echo "$report" | grep -qF "$role: $1 ($(echo "$report" | sed -n "s/^$role //p"))" ||
			fail "the report has the wrong $role"
	done
}

# What may fail, with a short wait for frames that were dropped.
try_work()
{
	local test

	for test in 'raw vcan0 20' 'bcm vcan0 1' 'bcm-messages vcan0 1' 'churn vcan0 20'; do
		# shellcheck disable=SC2086 # A test has arguments.
		timeout 20 $CANBUS -t 300 $test
		echo "$? $test" >>/tmp/outcomes
	done
	cat /proc/net/can/*
}

fail_allocations()
{
	local round

	: >/tmp/outcomes
	for round in $(seq "$1"); do
		with_failing_allocations try_work
		with_failing_allocations unshare -n "$0" --run work_in_namespace -t 300
	done
	cut -d' ' -f1,2 /tmp/outcomes | sort | uniq -c
	! grep -q "^$DAMAGED " /tmp/outcomes || fail "a frame was damaged"
	grep -q '^1 ' /tmp/outcomes || fail "nothing failed in $round rounds"
}

fail_loading()
{
	for _ in $(seq "$1"); do
		unload_modules
		with_failing_allocations load_modules
	done
	unload_modules
}

if [ "$1" = --run ]; then
	shift
	"$@"
else
	run_steps "$@"
fi
