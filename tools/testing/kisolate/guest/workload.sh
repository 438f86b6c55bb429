# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The driver workload, shared by the demonstration and the tests. Each step
# runs in a subshell under "set -e", and prints one line about what it saw.

KISOLATE=/sys/kernel/security/kisolate
DRIVERS="e1000 nvme ext4"
CONFINED="e1000 nvme"
DISK=nvme0n1
PEER=10.0.0.2

fail()
{
	echo "$*"
	exit 1
}

# Runs a step, and prints its result as TAP.
checks=0
check()
{
	local said status

	checks=$((checks + 1))
	said=$(set -e; "$@" 2>&1)
	status=$?
	echo "$said" | sed 's/^/# /'
	[ $status = 0 ] || printf 'not '
	echo "ok $checks $*"
}

wait_until()
{
	local tries=600

	until "$@" >/dev/null 2>&1; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || fail "gave up waiting for: $*"
		sleep 0.2
	done
}

peer_namespace()
{
	echo "/proc/$(cat /tmp/peer.pid)/ns/net"
}

peer_has_own_namespace()
{
	[ "$(readlink "$(peer_namespace)")" != "$(readlink /proc/self/ns/net)" ]
}

peer_answers()
{
	ping -c 1 -W 1 $PEER
}

connect_cards()
{
	# With eth1 in another namespace, traffic has to cross the hub.
	unshare -n sleep 100000 >/dev/null 2>&1 &
	echo $! >/tmp/peer.pid
	wait_until peer_has_own_namespace
	ip link set eth1 netns $!
	nsenter -t $! -n sh -c "ip addr add $PEER/24 dev eth1 && ip link set eth1 up"
	ip addr add 10.0.0.1/24 dev eth0
	ip link set eth0 up
	wait_until peer_answers
}

load_drivers()
{
	local driver

	# ext4 asks for its checksum by name, and there is no module helper.
	if grep -q crc32c_generic "/lib/modules/$(uname -r)/modules.dep"; then
		modprobe crc32c_generic
	fi
	for driver in $DRIVERS; do
		modprobe "$driver"
	done
	wait_until test -b /dev/$DISK
	connect_cards
	echo "loaded $DRIVERS; two NICs on one hub have a link"
}

# Usage: send_traffic tcp|udp
send_traffic()
{
	local counter=/sys/class/net/eth0/statistics/rx_bytes before bytes

	wait_until peer_answers
	before=$(cat $counter)
	bytes=$(/guest/traffic "$1" "$(peer_namespace)" $PEER)
	[ $(($(cat $counter) - before)) -ge "$bytes" ] || fail "$1 did not pass through eth0"
	echo "$1 over e1000: $((bytes / 1024)) KiB sent, echoed and compared"
}

sectors_read()
{
	awk '{ print $3 }' /sys/block/$DISK/stat
}

use_disk()
{
	local mib=4 written before

	mount -t ext4 /dev/$DISK /mnt
	written=$(head -c $((mib << 20)) /dev/urandom | tee /mnt/data | md5sum)
	sync /mnt/data
	umount /mnt
	echo 3 >/proc/sys/vm/drop_caches
	before=$(sectors_read)
	mount -t ext4 /dev/$DISK /mnt
	[ "$(md5sum </mnt/data)" = "$written" ] || fail "the file came back changed"
	rm /mnt/data
	umount /mnt
	[ $(($(sectors_read) - before)) -ge $((mib << 11)) ] || fail "the file came from a cache"
	echo "ext4 on NVMe: $mib MiB written, remounted, read back; the checksum matches"
}

move_data()
{
	send_traffic tcp
	send_traffic udp
	use_disk
}

is_moving()
{
	grep -qx rerand "$KISOLATE/domains/$1/features" || fail "$1 does not move"
}

# Usage: has_moved_since MODULE COUNT
has_moved_since()
{
	[ "$(cat "$KISOLATE/domains/$1/moves")" -gt "$2" ]
}

# Usage: while_moving 'MODULE...' COMMAND...
# Each module moves before the command, and again by its end or soon after.
while_moving()
{
	local modules=$1 module before

	shift
	for module in $modules; do
		is_moving "$module"
		wait_until has_moved_since "$module" 0
		before="${before-} $module:$(cat "$KISOLATE/domains/$module/moves")"
	done
	"$@"
	for module in $before; do
		wait_until has_moved_since "${module%:*}" "${module#*:}"
	done
}

# The rig lists in /guest/features what the kernel was configured with.
is_built()
{
	grep -qx "$1" /guest/features
}

returns_go_through_one_thunk()
{
	grep -qE 'Stuffing|untrained return thunk|Safe RET' \
		/sys/devices/system/cpu/vulnerabilities/*
}

# Most boots have a CPU that lacks them.
has_keys()
{
	! grep -qx 'pks off (the CPU has no supervisor protection keys)' $KISOLATE/features
}

check_feature()
{
	local driver drivers=$DRIVERS

	[ "$1" != pks ] || has_keys || return 0
	if returns_go_through_one_thunk; then
		case $1 in
		pic | rerand*)
			grep -qE "^$1 off \((the retbleed or SRSO|(pic|rerand) is off)" \
				$KISOLATE/features ||
				fail "$1 is not off"
			return
			;;
		esac
	fi
	grep -qx "$1 on" $KISOLATE/features || fail "$1 is not on"
	case $1 in caps | pks) drivers=$CONFINED ;; esac
	for driver in $drivers; do
		grep -qx "$1" "$KISOLATE/domains/$driver/features" || fail "$driver lacks $1"
	done
}

memory_of()
{
	awk -v key="$2" '$1 == key { print $2 }' "$KISOLATE/domains/$1/memory"
}

violation_count()
{
	awk '{ sum += $2 } END { print sum }' $KISOLATE/violations
}

no_violation()
{
	[ "$(violation_count)" = 0 ] || fail "violations were counted: $(cat $KISOLATE/recent)"
}

check_protected()
{
	local feature driver

	if ! is_built core; then
		[ ! -e $KISOLATE ] || fail "a stock kernel has $KISOLATE"
		echo "a stock kernel: nothing claims to protect the drivers"
		return
	fi
	while read -r feature; do
		[ "$feature" = core ] || check_feature "$feature"
	done </guest/features
	if is_built slab; then
		for driver in $DRIVERS; do
			[ "$(memory_of "$driver" caches)" -gt 0 ] || fail "$driver has no caches"
		done
	fi
	no_violation
	echo "the drivers ran protected, and no violation was counted"
}
