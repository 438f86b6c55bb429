#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: confined.sh STEP...
# Takes the confined drivers through their control paths, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

DRIVER=/sys/bus/pci/drivers/e1000

in_peer()
{
	nsenter -t "$(cat /tmp/peer.pid)" -n "$@"
}

move_data()
{
	send_traffic tcp
	send_traffic udp
}

use_ethtool()
{
	local query

	for query in '' -i -d -e -g -a -k -S -T -P; do
		# shellcheck disable=SC2086 # The first query has no option.
		ethtool $query eth0 >/dev/null
	done
	ethtool -S eth0 | grep -q 'rx_packets: [1-9]' || fail "no packet was counted"
	ethtool -G eth0 rx 512 tx 128
	ethtool -g eth0 | grep -q 'RX:.*512' || fail "the ring kept its size"
	ethtool -A eth0 autoneg off rx off tx off
	ethtool -s eth0 msglvl 3 wol d
	ethtool -s eth0 speed 100 duplex full
	ethtool -r eth0
	ethtool -p eth0 1
	ethtool -K eth0 tso off rx off >/dev/null
	move_data
	ethtool -K eth0 tso on rx on >/dev/null
	# QEMU's card fails parts of the test, which is no matter here.
	ethtool -t eth0 offline | grep -q 'Loopback test' || fail "the self-test did not run"
	move_data
}

change_mtu()
{
	local mtu

	for mtu in 9000 576 1500; do
		ip link set eth0 mtu $mtu
		in_peer ip link set eth1 mtu $mtu
		wait_until ping -c 1 -W 1 -s $((mtu - 28)) $PEER
		move_data
	done
}

flap_link()
{
	local before

	ip link set eth0 down
	before=$(ip -o link show eth0)
	ifconfig eth0 hw ether 52:54:00:00:00:01
	[ "$(ip -o link show eth0)" != "$before" ] || fail "the address stayed"
	for _ in 1 2 3 4 5; do
		ip link set eth0 up
		ping -c 20 -A -W 1 $PEER >/dev/null 2>&1 &
		wait_until peer_answers
		ip link set eth0 down
		wait
	done
	ip link set eth0 up
	move_data
}

# With no card, the driver must hold just what it held when it had none before.
rebind()
{
	local cards card idle=

	cards=$(cd $DRIVER && echo 0000:*)
	[ "$(caps_of e1000 instances)" = 2 ] || fail "two cards are not two principals"
	for _ in 1 2; do
		for card in $cards; do
			echo "$card" >$DRIVER/unbind
		done
		wait_until grep -qx 'leftovers 0' $KISOLATE/domains/e1000/caps
		[ "$(caps_of e1000 instances)" = 0 ] || fail "a principal outlived its card"
		[ "$(holdings e1000)" = "${idle:=$(holdings e1000)}" ] ||
			fail "it held $idle, and now $(holdings e1000)"
		for card in $cards; do
			echo "$card" >$DRIVER/bind
		done
		connect_cards
		move_data
	done
	echo "with no card, e1000 holds: $idle"
}

shadow_is_below()
{
	[ "$(caps_of dm_zero shadow_bytes)" -le "$1" ]
}

reload()
{
	local first='' shadow round

	# dm-zero, as the only other confined module, shows what the shadow takes.
	rmmod e1000 nvme
	modprobe dm-zero
	for round in $(seq "$1"); do
		modprobe e1000
		ip link set eth0 up
		ip link set eth0 down
		[ "$(holdings e1000)" = "${first:=$(holdings e1000)}" ] ||
			fail "round $round: it held $first, and now $(holdings e1000)"
		shadow=${shadow:-$(caps_of e1000 shadow_bytes)}
		rmmod e1000
	done
	wait_until shadow_is_below $((32 << 10))
	echo "$1 reloads; the shadow went from $shadow to $(caps_of dm_zero shadow_bytes) bytes"
	modprobe e1000
	connect_cards
	move_data
}

use_dm_zero()
{
	local idle name

	modprobe dm-zero
	is_confined dm_zero
	idle=$(holdings dm_zero)
	for name in first second; do
		dmsetup --noudevsync create $name --table '0 8192 zero'
	done
	! dmsetup --noudevsync create third --table '0 8 zero surplus' || fail "it took an argument"
	dmesg | grep -q 'zero: No arguments required' || fail "its error was lost"

	dd if=/dev/urandom of=/dev/dm-0 bs=64k count=16 conv=fsync 2>/dev/null
	blkdiscard /dev/dm-1
	echo 3 >/proc/sys/vm/drop_caches
	[ "$(md5sum </dev/dm-0)" = "$(head -c $((4 << 20)) /dev/zero | md5sum)" ] ||
		fail "it read as something other than zeros"
	[ "$(holdings dm_zero)" != "$idle" ] || fail "its targets hold nothing"

	dmsetup --noudevsync remove first second
	[ "$(holdings dm_zero)" = "$idle" ] || fail "it held $idle, and now $(holdings dm_zero)"
	rmmod dm-zero
	echo "dm-zero: 4 MiB read as zeros"
}

card_of()
{
	basename "$(readlink "/sys/class/net/$1/device")"
}

# Needs kisolate.log=e1000, since the fault is in the driver's work item.
confuse_cards()
{
	local control=/sys/kernel/debug/kisolate_host report

	modprobe e1000
	modprobe kisolate_host
	ip link set eth0 up
	wait_until grep -qx 1 /sys/class/net/eth0/carrier
	no_violation

	echo 'kisolate-test: expect-begin' >/dev/kmsg
	echo 'CONFUSE_CARDS planted' >$control
	wait_until grep -q '^write violation in e1000_' $KISOLATE/recent
	echo 'CONFUSE_CARDS clean' >$control
	sleep 3
	echo 'kisolate-test: expect-end' >/dev/kmsg

	report=$(dmesg | grep -m1 -A3 'write violation in e1000_')
	echo "$report"
	echo "$report" | grep -qF "principal: e1000 ($(card_of eth0))" || fail "wrong principal"
	echo "$report" | grep -qF "owner: e1000 ($(card_of eth1))" || fail "wrong owner"
}

run_steps "$@"
