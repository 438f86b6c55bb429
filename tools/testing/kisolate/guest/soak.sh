#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: soak.sh STEP...
# Six moving drivers under fio and iperf3, for a long time. Prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

MOVING="e1000 e1000e nvme xhci_hcd fuse ext4"
SECOND_PEER=10.0.1.2
LOAD_SECONDS=20
# Caches and free lists breathe by this much.
SLACK_KIB=4096

rounds()
{
	awk '$1 == "rounds" { print $2 }' $KISOLATE/mover
}

in_peer()
{
	nsenter -t "$(cat /tmp/peer.pid)" -n "$@"
}

# These come and go in each cycle.
load_others()
{
	local module

	modprobe -a e1000e xhci-pci usb-storage sd_mod fuse
	# The name eth1 is free again, since that e1000 has gone to the peer.
	ip link set eth2 netns "$(cat /tmp/peer.pid)"
	in_peer sh -c "ip addr add $SECOND_PEER/24 dev eth2 && ip link set eth2 up"
	ip addr add 10.0.1.1/24 dev eth1
	ip link set eth1 up
	wait_until ping -c 1 -W 1 $SECOND_PEER

	mkdir -p /tmp/usb /tmp/fuse
	wait_until mount -t ext4 /dev/sda /tmp/usb
	wait_until mount -t ext4 /dev/$DISK /mnt
	bindfs /tmp/usb /tmp/fuse
	for module in $MOVING; do
		grep -qx rerand "$KISOLATE/domains/$module/features" || fail "$module does not move"
	done
}

unload_others()
{
	umount /tmp/fuse
	wait_until umount /tmp/usb
	wait_until rmmod fuse
	rmmod e1000e xhci_pci xhci_hcd ext4
	modprobe -a nvme ext4
}

check_files()
{
	fio --thread --output=/tmp/fio.out --size=2m --bs=16k --rw=randwrite --fsync=16 \
		--verify=crc32c --verify_backlog=32 --verify_fatal=1 --verify_state_save=0 \
		--time_based --runtime=$LOAD_SECONDS \
		--name=nvme --directory=/mnt --direct=1 \
		--name=usb --directory=/tmp/usb --direct=1 \
		--name=fuse --directory=/tmp/fuse || fail "$(cat /tmp/fio.out)"
}

# Usage: check_link PEER PORT. iperf3 compares nothing, so other traffic follows that does.
check_link()
{
	in_peer iperf3 -4 --server --one-off --port "$2" >/dev/null &
	wait_until in_peer sh -c "netstat -ltn | grep -q :$2"
	iperf3 --client "$1" --port "$2" --time $LOAD_SECONDS >/dev/null
	wait $!
	/guest/traffic tcp "$(peer_namespace)" "$1" >/dev/null
}

hotplug()
{
	for _ in 1 2 3; do
		sleep 4
		echo 0 >/sys/devices/system/cpu/cpu1/online
		echo 1 >/sys/devices/system/cpu/cpu1/online
	done
}

work()
{
	local jobs='' job

	for job in check_files "check_link $PEER 5201" "check_link $SECOND_PEER 5202" hotplug; do
		$job &
		jobs="$jobs $!"
	done
	for job in $jobs; do
		wait "$job"
	done
}

# Without nvme: one task freezes its queues and another thaws them, which lockdep cannot follow.
suspend_to_ram()
{
	umount /mnt
	rmmod nvme
	echo deep >/sys/power/mem_sleep
	echo mem >/sys/power/state
	wait_until peer_answers
	wait_until ping -c 1 -W 1 $SECOND_PEER
}

free_kib()
{
	sleep 2
	echo 3 >/proc/sys/vm/drop_caches
	awk '/pages free/ { sum += $3 } /count:/ { sum += $2 } END { print 4 * sum }' /proc/zoneinfo
}

# Usage: soak MOVES. Each module that is loaded moves once in each round.
soak()
{
	local cycles=0 first='' last

	while [ "$(rounds)" -lt "$1" ] || [ $cycles -lt 3 ]; do
		load_others
		work
		suspend_to_ram
		use_fuse_once
		unload_others
		cycles=$((cycles + 1))
		last=$(free_kib)
		echo "cycle $cycles: $(rounds) rounds, $last KiB free" | tee /dev/kmsg
		[ $cycles = 1 ] || : "${first:=$last}"
	done
	[ $((first - last)) -lt $SLACK_KIB ] || fail "free memory fell from $first to $last KiB"
	xargs <$KISOLATE/mover
	echo "e1000 has moved $(cat $KISOLATE/domains/e1000/moves) times"
}

use_fuse_once()
{
	cmp /tmp/fuse/fuse.0.0 /tmp/usb/fuse.0.0
}

lockdep_is_still_on()
{
	grep -q 'debug_locks: *1' /proc/lockdep_stats || fail "lockdep has given up"
}

run_steps "$@"
