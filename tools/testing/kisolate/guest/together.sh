#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: together.sh STEP...
# Has every tested module work at the same time, and prints TAP. The boot needs two
# cards of each model, six disks and "sound = true".

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

NICS="e1000 8139too pcnet32"
MODULES="$NICS dm_crypt dm_snapshot dm_zero nvme can_bcm can rds snd_intel8x0 snd_ens1370"
PARTS="$NICS nvme crypt snapshot zero can rds sound"
MOST_ROUNDS=3
MOST_FAILURES=1000000000

export DM_DISABLE_UDEV=1

# Usage: steps_of SCRIPT STEP...
# Each script gets a /tmp of its own. nvme.sh takes the first two disks.
steps_of()
{
	local script=$1 disk=2

	shift
	[ "$script" != snapshot ] || disk=4
	mkdir -p "/tmp/$script"
	# shellcheck disable=SC2016 # The inner shell expands them.
	FS_DISK=/dev/nvme${disk}n1 RAW_DISK=/dev/nvme$((disk + 1))n1 \
		unshare -m sh -c 'mount --bind "/tmp/$0" /tmp && exec "/guest/$0.sh" "$@"' \
		"$script" "$@" >"/tmp/$script.tap"
	sed -n '/not configured for semaphores/d; s/^# \(.\)/\1/p' "/tmp/$script.tap"
	[ "$(grep -c '^ok ' "/tmp/$script.tap")" = $# ] || fail "$(grep '^not ' "/tmp/$script.tap")"
}

# Network cards. Each is alone in a namespace, so traffic has to cross its hub.

namespace_of()
{
	echo "/proc/$(cat "/tmp/$1.$2.pid")/ns/net"
}

# Usage: at DRIVER 1|2 COMMAND...
at()
{
	local namespace

	namespace=$(namespace_of "$1" "$2")
	shift 2
	nsenter "-n$namespace" "$@"
}

is_apart()
{
	[ "$(readlink "$(namespace_of "$@")")" != "$(readlink /proc/self/ns/net)" ]
}

# Usage: set_links DRIVER up|down
set_links()
{
	at "$1" 1 ip link set eth0 "$2"
	at "$1" 2 ip link set eth1 "$2"
	[ "$2" = down ] || wait_until at "$1" 1 ping -c 1 -W 1 10.0.0.2
}

load_nic()
{
	local end

	modprobe "$1"
	for end in 1 2; do
		unshare -n sleep 100000 >/dev/null 2>&1 &
		echo $! >"/tmp/$1.$end.pid"
		wait_until is_apart "$1" $end
		ip link set eth$((end - 1)) netns $!
		at "$1" $end ip addr add 10.0.0.$end/24 dev eth$((end - 1))
	done
	set_links "$1" up
	set_links "$1" down
}

# A stream starts at each card, on a CPU of its own.
work_nic()
{
	set_links "$1" up
	at "$1" 2 taskset 2 /guest/traffic tcp "$(namespace_of "$1" 1)" 10.0.0.1 >/dev/null &
	at "$1" 1 taskset 1 /guest/traffic tcp "$(namespace_of "$1" 2)" 10.0.0.2 >/dev/null
	wait $!
	set_links "$1" down
}

try_nic()
{
	at "$1" 1 ip link set eth0 down
	at "$1" 1 ip link set eth0 up
	at "$1" 1 timeout 10 /guest/traffic tcp "$(namespace_of "$1" 2)" 10.0.0.2 2>&3
}

fail_nic()
{
	set_links "$1" up
	with_failing_allocations try_nic "$1" 3>"/tmp/$1.complaints"
	! grep 'came back changed' "/tmp/$1.complaints" || fail "the data was wrong"
	set_links "$1" down
}

# dm-zero

read_zeros()
{
	rm -f /tmp/zeros
	dd if=/dev/mapper/zero of=/tmp/zeros bs=64k count=8 iflag=direct 2>/dev/null
}

# Usage: use_zero [COMMAND]
# The reader runs under the command, and may then get less.
use_zero()
{
	dmsetup --noudevsync create zero --table '0 8192 zero'
	"$@" read_zeros
	[ $# = 1 ] || [ "$(wc -c </tmp/zeros)" = 524288 ] || fail "it read too little"
	[ ! -s /tmp/zeros ] || [ "$(tr -d '\0' </tmp/zeros | wc -c)" = 0 ] ||
		fail "it read no zeros"
	dmsetup --noudevsync remove zero
}

# One round of a part, with checked data.
round_of()
{
	case $1 in
	nvme) steps_of nvme move_data ;;
	crypt) steps_of crypt use_two_targets ;;
	snapshot) steps_of snapshot write_all_views remove_targets ;;
	zero) use_zero ;;
	can) steps_of can exchange ;;
	rds) steps_of rds repeat_work ;;
	sound) steps_of sound play_everywhere ;;
	*) work_nic "$1" ;;
	esac
}

# The same, where anything may fail, but no data may be wrong.
failing_round_of()
{
	case $1 in
	nvme) steps_of nvme fail_io ;;
	crypt) steps_of crypt 'fail_allocations 1' ;;
	snapshot) steps_of snapshot 'fail_allocations 2' ;;
	zero) use_zero with_failing_allocations ;;
	can) steps_of can 'fail_allocations 2' ;;
	rds) steps_of rds fail_work check_holdings ;;
	sound) steps_of sound 'fail_work 1' ;;
	*) fail_nic "$1" ;;
	esac
}

all_holdings()
{
	local module

	for module in $MODULES; do
		echo "$module: $(holdings "$module")"
	done
}

load()
{
	local module

	modprobe kisolate_cross_nic
	echo OLD_REVISION >/sys/kernel/debug/kisolate_cross_nic
	for module in $NICS; do
		load_nic "$module"
	done
	modprobe nvme
	for module in 0 1 2 3 4 5; do
		wait_until test -b /dev/nvme${module}n1
	done
	modprobe dm-zero
	steps_of crypt load
	steps_of snapshot load
	steps_of can 'load can can_bcm'
	steps_of rds load warm_up
	steps_of sound load_sound
	for module in $MODULES; do
		is_confined "$module"
	done
	all_holdings >/tmp/idle
}

all_have_had_a_round()
{
	local part

	for part in $PARTS; do
		[ -s "/tmp/$part.rounds" ] || return
	done
}

# Usage: repeat FUNCTION PART
# A part that is done early goes on, to keep the slower ones company.
repeat()
{
	local rounds=0

	# shellcheck disable=SC2064 # A failure counts as done, or the others would never stop.
	trap "echo failed >/tmp/$2.rounds" EXIT
	while [ $rounds -lt $MOST_ROUNDS ]; do
		"$1" "$2"
		rounds=$((rounds + 1))
		echo $rounds >"/tmp/$2.rounds"
		sleep 1
		! all_have_had_a_round || break
	done
	trap - EXIT
}

at_once()
{
	local part status=0

	rm -f /tmp/*.rounds
	for part in $PARTS; do
		repeat "$1" "$part" >"/tmp/$part.log" 2>&1 &
	done
	wait
	for part in $PARTS; do
		sed "s/^/$part: /" "/tmp/$part.log"
		echo "rounds of $part: $(cat "/tmp/$part.rounds")"
		grep -qx '[0-9]*' "/tmp/$part.rounds" || status=1
	done
	return $status
}

work()
{
	at_once round_of
}

work_with_failures()
{
	local injector count

	set_failures 2
	for injector in $INJECTORS; do
		echo $MOST_FAILURES >"$injector/times"
	done
	export FAILURES_ARE_SET=1
	at_once failing_round_of
	for injector in $INJECTORS; do
		echo 0 >"$injector/probability"
		count=$((MOST_FAILURES - $(cat "$injector/times")))
		[ $count -gt 0 ] || fail "${injector##*/} failed nothing"
		echo "${injector##*/} failed $count allocations"
	done
}

is_idle()
{
	all_holdings | cmp -s /tmp/idle
}

holds_no_more()
{
	for _ in $(seq 30); do
		! is_idle || return 0
		sleep 1
	done
	all_holdings | diff /tmp/idle -
}

shadow_is_below()
{
	[ "$(caps_of dm_zero shadow_bytes)" -le "$1" ]
}

# dm-zero stays, to show what the shadow takes.
unload()
{
	local before module

	before=$(caps_of dm_zero shadow_bytes)
	dmsetup --noudevsync remove_all
	steps_of can unload
	for module in $NICS dm_crypt dm_snapshot nvme rds snd_intel8x0 snd_ens1370; do
		wait_until rmmod "$module"
	done
	wait_until shadow_is_below $((32 << 10))
	echo "the shadow went from $before to $(caps_of dm_zero shadow_bytes) bytes"
}

run_steps "$@"
