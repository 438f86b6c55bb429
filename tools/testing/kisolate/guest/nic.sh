#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: nic.sh 8139too|pcnet32 STEP...
# Takes the confined driver of the two cards through its paths, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

MODULE=$1
shift
DRIVER=/sys/bus/pci/drivers/$MODULE
CROSS=/sys/kernel/debug/kisolate_cross_nic
OWN=10.0.0.1

in_peer()
{
	nsenter -t "$(cat /tmp/peer.pid)" -n "$@"
}

# Usage: load [PARAMETER...]
load()
{
	modprobe kisolate_cross_nic
	echo OLD_REVISION >$CROSS
	[ ! -e "$DRIVER" ] || rmmod "$MODULE"
	modprobe "$MODULE" "$@"
	is_confined "$MODULE"
	[ "$(caps_of "$MODULE" instances)" = 2 ] || fail "two cards are not two principals"
}

start()
{
	load "$@"
	connect_cards
}

# Usage: exchange tcp|udp
exchange()
{
	local counter=/sys/class/net/eth0/statistics/rx_bytes before bytes

	before=$(cat $counter)
	bytes=$(/guest/traffic "$1" "$(peer_namespace)" $PEER)
	[ $(($(cat $counter) - before)) -ge "$bytes" ] || fail "$1 did not pass through eth0"
	echo "$1 over $MODULE: $((bytes / 1024)) KiB sent, echoed and compared"
}

still_works()
{
	wait_until peer_answers
	exchange udp
}

# A stream starts at each card, on a CPU of its own.
move_data()
{
	wait_until peer_answers
	in_peer taskset 2 /guest/traffic tcp /proc/1/ns/net $OWN >/dev/null &
	(
		read -r self _ </proc/self/stat
		taskset -p 1 "$self" >/dev/null
		exchange tcp
	)
	wait $!
	exchange udp
}

# Usage: shows PATTERN ETHTOOL-ARGUMENT...
shows()
{
	local pattern=$1

	shift
	ethtool "$@" | grep -q "$pattern" || fail "ethtool $* does not show $pattern"
}

ethtool_8139too()
{
	shows 'Port: MII' eth0
	shows 'rx_lost_in_ring: 0' -S eth0
	ethtool -s eth0 advertise 0x3
	shows 'Advertised link modes: *10baseT/Half 10baseT/Full *$' eth0
	ethtool -s eth0 advertise 0xf
	ethtool -s eth0 wol d
	ethtool -r eth0
	ethtool -K eth0 rx-all on >/dev/null
	shows 'rx-all: on' -k eth0
	ethtool -K eth0 rx-all off >/dev/null
	/guest/card mii eth0
}

# Usage: resizing_rings COMMAND...
# pcnet32 frees its old rings with interrupts off, and the DMA API warns of that, confined or not.
resizing_rings()
{
	[ "$MODULE" != pcnet32 ] || echo 'kisolate-test: expect-begin' >/dev/kmsg
	"$@"
	[ "$MODULE" != pcnet32 ] || echo 'kisolate-test: expect-end' >/dev/kmsg
	! dmesg | grep -E 'WARNING:|BUG[: ]' | grep -v ' dma_free_attrs+' || fail "another warning"
	no_violation
}

ethtool_pcnet32()
{
	ethtool -s eth0 autoneg off port tp duplex full
	shows 'Duplex: Full' eth0
	resizing_rings ethtool -G eth0 rx 8 tx 8
	resizing_rings ethtool -G eth0 rx 128 tx 64
	shows 'RX:.*128' -g eth0
	ethtool -p eth0 1
	dump_registers
	# QEMU's card may fail the test, which is no matter here.
	shows 'Loopback test' -t eth0 offline
}

dump_registers()
{
	[ "$(ethtool -d eth0 raw on | wc -c)" -ge 256 ] || fail "the registers were not dumped"
}

use_ethtool()
{
	shows "driver: $MODULE" -i eth0
	shows 'Link detected: yes' eth0
	ethtool -s eth0 msglvl 3
	shows 'level: 0x00000003' eth0
	"ethtool_$MODULE"
	still_works
}

change_mtu()
{
	local mtu

	for mtu; do
		ip link set eth0 mtu "$mtu"
		in_peer ip link set eth1 mtu "$mtu"
		wait_until ping -c 1 -W 1 -s $((mtu - 28)) $PEER
		exchange udp
	done
}

flap_link()
{
	ip link set eth0 down
	ifconfig eth0 hw ether 52:54:00:00:00:01
	for _ in 1 2 3; do
		ip link set eth0 up
		ping -c 20 -A -W 1 -w 2 $PEER >/dev/null 2>&1 &
		wait_until peer_answers
		ip link set eth0 down
		wait
	done
	ip link set eth0 up
	still_works
	in_peer grep -q 52:54:00:00:00:01 /proc/net/arp || fail "the peer saw the old address"
}

use_multicast()
{
	local mode

	for mode in promisc -promisc allmulti -allmulti; do
		in_peer ifconfig eth1 $mode
	done
	# QEMU's RTL8139 rewinds its ring at each of those, and the driver has to recover.
	wait_until peer_answers
	/guest/card multicast $OWN "$(peer_namespace)" $PEER
}

has_restarted()
{
	if [ "$MODULE" = 8139too ]; then
		shows 'tx_timeouts: 1' -S eth0
	else
		dmesg | grep -q 'eth0: transmit timed out'
	fi
}

time_out()
{
	echo TIMEOUT >$CROSS
	wait_until eval '(has_restarted)'
	still_works
}

suspend_to_ram()
{
	echo deep >/sys/power/mem_sleep
	echo mem >/sys/power/state
	still_works
}

# QEMU's card has none, so their registers read as zero and the link is down.
pretend_phys()
{
	load
	echo MANY_PHYS >$CROSS
	ip link set eth0 up
	dmesg | grep -q 'eth0: Using PHY number 0' || fail "it did not set its PHYs up"
	shows 'Port: MII' eth0
	ethtool -s eth0 autoneg off speed 100 duplex full
}

cards()
{
	(cd "$DRIVER" && echo 0000:*)
}

# Usage: tell_driver bind|unbind CARD...
tell_driver()
{
	local card file="$DRIVER/$1"

	shift
	for card; do
		echo "$card" >"$file"
	done
}

# With no card, the driver must hold just what it held when it had none before.
check_idle()
{
	wait_until grep -qx 'leftovers 0' "$KISOLATE/domains/$MODULE/caps"
	[ "$(caps_of "$MODULE" instances)" = 0 ] || fail "a principal outlived its card"
	[ "$(holdings "$MODULE")" = "${idle:=$(holdings "$MODULE")}" ] ||
		fail "it held $idle, and now $(holdings "$MODULE")"
}

# shellcheck disable=SC2086 # There are two cards.
rebind()
{
	local both idle=

	both=$(cards)
	tell_driver unbind $both
	check_idle
	tell_driver bind $both
	connect_cards
	still_works
	tell_driver unbind $both
	check_idle
	rmmod "$MODULE"
	echo "with no card, $MODULE holds: $idle"
}

# Anything but the data may go wrong.
try_control()
{
	ip link set eth0 down
	ip link set eth0 up
	ethtool eth0
	ethtool -d eth0
	ethtool -S eth0
	ethtool -G eth0 rx $((16 << $1 % 3)) tx $((16 << $1 % 3))
	ifconfig eth0 allmulti -allmulti
}

try_traffic()
{
	timeout 5 /guest/traffic tcp "$(peer_namespace)" $PEER 2>&3
}

# shellcheck disable=SC2046,SC2086 # There are two cards.
fail_allocations()
{
	local both card round idle=

	load
	both=$(cards)
	tell_driver unbind $both
	check_idle
	for round in $(seq "$1"); do
		for _ in 1 2 3 4; do
			FAILING_PERCENT=$((round % 4 + 1)) \
				with_failing_allocations tell_driver bind $both
			for card in $both; do
				[ ! -e "$DRIVER/$card" ] ||
					with_failing_allocations tell_driver unbind "$card"
				[ ! -e "$DRIVER/$card" ] || tell_driver unbind "$card"
			done
		done
		check_idle

		tell_driver bind $both
		connect_cards
		resizing_rings with_failing_allocations try_control "$round"
		ip link set eth0 up
		wait_until peer_answers
		with_failing_allocations try_traffic 3>/tmp/complaints
		! grep 'came back changed' /tmp/complaints || fail "the data was wrong"
		still_works
		tell_driver unbind $both
		check_idle
	done
}

# Usage: cross POINTER COMMAND...
# The command changes eth0, and would change eth1 once the pointer leads there.
cross()
{
	local pointer=$1 victim

	shift
	victim=$(cat $CROSS)
	echo "$pointer planted" >$CROSS
	echo "$pointer clean" >$CROSS
	"$@"
	no_violation

	echo "$pointer planted" >$CROSS
	expect_stop "$MODULE" "$@"
	echo "$pointer clean" >$CROSS
	dmesg | grep -qF "principal: $MODULE ($(card_of eth0))" || fail "wrong principal"
	dmesg | grep -qF "owner: $MODULE ($(card_of eth1))" || fail "wrong owner"
	[ "$(cat $CROSS)" = "$victim" ] || fail "eth1 had $victim, and has $(cat $CROSS)"
	echo "eth1 still has $victim"
}

card_of()
{
	basename "$(readlink "/sys/class/net/$1/device")"
}

# The cards are down, so that no interrupt waits for a lock that the stopped driver keeps.
cross_cards()
{
	load
	if [ "$MODULE" = 8139too ]; then
		cross MII ethtool -r eth0
	else
		cross INIT_BLOCK ethtool -s eth0 autoneg off port tp
	fi
}

run_steps "$@"
