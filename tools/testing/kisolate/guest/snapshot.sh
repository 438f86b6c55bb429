#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: snapshot.sh STEP...
# Takes the confined dm-snapshot through its work, and prints TAP. The first disk has an ext4.
# The second is carved up into a small origin and COW devices. What each view of that origin
# must hold is kept in /tmp/<view>.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

DM=/dev/mapper
CONTROL=/sys/kernel/debug/kisolate_cross_snapshot
THRESHOLD=/sys/module/dm_snapshot/parameters/snapshot_cow_threshold
# The small origin, in sectors.
SIZE=4096

# There is no udev, so dmsetup has to make the device nodes.
export DM_DISABLE_UDEV=1

dm()
{
	dmsetup --noudevsync "$@"
}

# Usage: create NAME SECTORS TARGET ARGUMENT...
create()
{
	local name=$1

	shift
	dm create "$name" --table "0 $*"
}

# Usage: replace NAME SECTORS TARGET ARGUMENT...
replace()
{
	local name=$1

	shift
	dm load "$name" --table "0 $*"
	dm resume "$name"
}

number_of()
{
	dm info -c --noheadings -o major,minor "$1"
}

status_of()
{
	dm status "$1" | cut -d ' ' -f 4-
}

erase()
{
	dd if=/dev/zero of="$DM/$1" bs=16k count=1 conv=fsync 2>/dev/null
}

# Usage: scribble VIEW FIRST_PAGE PAGES
scribble()
{
	local data=/tmp/data.$1.$2

	head -c $(($3 << 12)) /dev/urandom >"$data"
	dd if="$data" of="$DM/$1" bs=4k seek="$2" conv=notrunc,fsync 2>/dev/null || return
	dd if="$data" of="/tmp/$1" bs=4k seek="$2" conv=notrunc 2>/dev/null
	rm "$data"
}

compare()
{
	local view

	for view; do
		blockdev --flushbufs "$DM/$view"
		[ "$(md5sum <"$DM/$view")" = "$(md5sum <"/tmp/$view")" ] ||
			fail "$view has wrong data"
	done
}

# Runs the commands at once, on alternate CPUs.
together()
{
	local command jobs='' job cpu=0

	for command; do
		(
			read -r job _ </proc/self/stat
			taskset -p $((1 << cpu)) "$job" >/dev/null
			$command
		) &
		jobs="$jobs $!"
		cpu=$(((cpu + 1) % $(nproc)))
	done
	for job in $jobs; do
		wait "$job" || fail "one of these failed: $*"
	done
}

make_origin()
{
	create origin $SIZE snapshot-origin $DM/real
}

# Usage: take NAME COW STORE CHUNK_SECTORS [FEATURES]
take()
{
	local name=$1 cow=$2

	shift 2
	erase "$cow"
	dm suspend origin
	create "$name" $SIZE snapshot "$DM/real" "$DM/$cow" "$@"
	dm resume origin
	cp /tmp/origin "/tmp/$name"
}

load()
{
	modprobe nvme
	modprobe dm-snapshot
	is_confined dm_snapshot
	wait_until test -b "$FS_DISK" -a -b "$RAW_DISK"

	create real $SIZE linear "$RAW_DISK" 0
	create tiny 256 linear "$RAW_DISK" 8192
	create cow1 32768 linear "$RAW_DISK" 16384
	create cow2 32768 linear "$RAW_DISK" 49152
	create disk 131072 linear "$FS_DISK" 0

	# Its locks and queues are the core's from their first use on.
	make_origin
	scribble origin 0 $((SIZE / 8))
	take first cow1 P 8
	scribble origin 0 1
	dm remove first origin
	holdings dm_snapshot >/tmp/idle
}

holds_no_more()
{
	[ "$(holdings dm_snapshot)" = "$(cat /tmp/idle)" ] ||
		fail "it held $(cat /tmp/idle), and now $(holdings dm_snapshot)"
}

# Usage: write_file VIEW FILE
write_file()
{
	head -c 400000 /dev/urandom | tee "/tmp/files.$1/$2" >"/mnt/$1/$2"
	sync "/mnt/$1/$2"
}

use_ext4()
{
	local views='live kept passing' view

	if grep -q crc32c_generic "/lib/modules/$(uname -r)/modules.dep"; then
		modprobe crc32c_generic
	fi
	modprobe ext4
	for view in $views; do
		mkdir "/mnt/$view" "/tmp/files.$view"
	done
	create live 131072 snapshot-origin $DM/disk
	mount -t ext4 $DM/live /mnt/live
	write_file live common
	write_file live changed

	erase cow1
	dm suspend live
	create kept 131072 snapshot $DM/disk $DM/cow1 P 16
	create passing 131072 snapshot $DM/disk $DM/cow2 N 8
	dm resume live
	[ "$(caps_of dm_snapshot instances)" = 3 ] || fail "three targets are not three principals"

	for view in kept passing; do
		cp /tmp/files.live/* "/tmp/files.$view"
		mount -t ext4 "$DM/$view" "/mnt/$view"
	done
	together 'write_file live changed' 'write_file kept changed' 'write_file passing new'

	for view in $views; do
		umount "/mnt/$view"
		blockdev --flushbufs "$DM/$view"
		mount -t ext4 "$DM/$view" "/mnt/$view"
		diff -r "/tmp/files.$view" "/mnt/$view" | grep -v lost+found && fail "$view differs"
		umount "/mnt/$view"
	done
	dm remove passing kept live
	echo "ext4 on an origin and on two snapshots: each has its own files"
}

write_all_views()
{
	make_origin
	take first cow1 P 8
	take second cow2 N 32 1 discard_zeroes_cow
	together 'scribble origin 0 130' 'scribble first 61 300' 'scribble second 3 101' \
		'scribble origin 400 50'
	compare origin first second

	# With this, writers have to wait for each other's copies.
	echo 1 >$THRESHOLD
	together 'scribble origin 200 40' 'scribble origin 300 40' 'scribble second 130 30' \
		'scribble second 460 30'
	echo 2048 >$THRESHOLD

	blkdiscard -o 16384 -l 32768 $DM/second
	dd if=/dev/zero of=/tmp/second bs=16k seek=1 count=2 conv=notrunc 2>/dev/null
	compare origin first second
	dm table first | grep -q ' P 8$' || fail "its table is $(dm table first)"
	echo "first: $(status_of first); second: $(status_of second)"
}

# Its exceptions take more than one chunk of metadata by now.
reload_store()
{
	local before

	before=$(status_of first)
	dm remove first
	create first $SIZE snapshot $DM/real $DM/cow1 P 16
	[ "$(status_of first)" = "$before" ] || fail "it was $before, and is $(status_of first)"
	compare first

	# The new target takes the old one's exceptions over.
	replace first $SIZE snapshot $DM/real $DM/cow1 PO 8
	replace second $SIZE snapshot $DM/real $DM/cow2 N 32
	replace origin $SIZE snapshot-origin $DM/real
	[ "$(caps_of dm_snapshot instances)" = 3 ] || fail "a principal outlived its target"
	together 'scribble origin 490 10' 'scribble first 480 20' 'scribble second 350 9'
	compare origin first second
}

overflow()
{
	take small tiny PO 8
	! scribble small 0 64 || fail "the snapshot took more than its COW device holds"
	[ "$(status_of small)" = Overflow ] || fail "it is $(status_of small)"
	dm remove small

	take small tiny P 8
	scribble origin 100 64
	[ "$(status_of small)" = Invalid ] || fail "it is $(status_of small)"
	dm remove small
	create small $SIZE snapshot $DM/real $DM/tiny P 8
	[ "$(status_of small)" = Invalid ] || fail "its header was not written"
	dm remove small
	compare origin first second
}

is_merged()
{
	status_of origin | grep -qx '\([0-9]*\)/[0-9]* \1'
}

merge()
{
	dm load origin --table "0 $SIZE snapshot-merge $DM/real $DM/cow1 P 8"
	dm suspend first
	dm resume origin
	dm remove first
	cp /tmp/first /tmp/origin

	# To resume another snapshot, the merge is stopped and started again.
	dm suspend second
	dm resume second
	together 'scribble origin 50 100' 'scribble second 250 20'
	wait_until is_merged
	compare origin second
	replace origin $SIZE snapshot-origin $DM/real
	compare origin second
	echo "the origin has the first snapshot's data, and the second has kept its own"
}

refuse_tables()
{
	local table

	head -c 4096 /dev/urandom | dd of=$DM/tiny conv=fsync 2>/dev/null
	for table in '' "$DM/real $DM/none P 8" "$DM/real $DM/real P 8" "$DM/real $DM/tiny X 8" \
		"$DM/real $DM/tiny PX 8" "$DM/real $DM/tiny P 7" "$DM/real $DM/tiny N 8 1 surplus" \
		"$DM/real $DM/tiny P 8"; do
		! create wrong $SIZE snapshot "$table" 2>/dev/null || fail "it took: $table"
	done
	! create wrong $SIZE snapshot-merge $DM/real $DM/cow2 N 32 2>/dev/null || fail "it merges"
	dmesg | grep -q 'snapshot: Unrecognised feature requested' || fail "its error was lost"
	scribble second 0 8
	compare second
}

remove_targets()
{
	local name

	for name in first second origin; do
		! dm info $name >/dev/null 2>&1 || dm remove $name
	done
	holds_no_more
}

unload()
{
	rmmod dm-snapshot
}

# Each part that succeeds leaves a mark, and must then have had its effect.
try_everything()
{
	create first $SIZE snapshot $DM/real $DM/cow1 P 8
	create second $SIZE snapshot $DM/real $DM/cow2 N 16
	for view in first second; do
		[ "$(dm info -c --noheadings -o attr $view)" != L--w ] || touch /tmp/taken.$view
	done
	dd if=/tmp/new of=$DM/origin bs=4k conv=fsync && touch /tmp/written
	replace first $SIZE snapshot $DM/real $DM/cow1 P 8
	[ ! -b $DM/first ] ||
		dd if=/tmp/first of=$DM/first bs=4k skip=100 seek=100 count=16 conv=fsync
	dm status
}

# Usage: fail_allocations ROUNDS [LEAST_SNAPSHOTS]
fail_allocations()
{
	local round view compared=0

	for round in $(seq "$1"); do
		rm -f /tmp/taken.* /tmp/written
		erase cow1
		make_origin
		cp /tmp/origin /tmp/first
		cp /tmp/origin /tmp/second
		head -c 65536 /dev/urandom >/tmp/new
		FAILING_INTERVAL=$((2 << round % 4 * 2)) with_failing_allocations try_everything

		[ -e /tmp/written ] || dd if=/tmp/new of=$DM/origin conv=fsync 2>/dev/null
		dd if=/tmp/new of=/tmp/origin conv=notrunc 2>/dev/null
		compare origin
		for view in first second; do
			if [ -e /tmp/taken.$view ] && dm resume $view &&
				status_of $view | grep -q /; then
				compare $view
				compared=$((compared + 1))
			fi
		done
		with_failing_allocations dm remove first second
		remove_targets
	done
	echo "$compared snapshots were made in spite of failures, and had the right data"
	[ $compared -ge "${2:-0}" ] || fail "that is too few"
}

write_page()
{
	exec dd if=/dev/urandom of="$DM/$1" bs=4k count=1 oflag=direct 2>/dev/null
}

cross_snapshots()
{
	local before

	modprobe kisolate_cross_snapshot
	make_origin
	take first cow1 P 8
	take second cow2 P 8
	scribble second 0 4
	before=$(status_of second)

	echo "POINT $(number_of first) $(number_of first)" >$CONTROL
	scribble first 0 4
	echo RESTORE >$CONTROL
	no_violation

	echo "POINT $(number_of first) $(number_of second)" >$CONTROL
	expect_stop dm_snapshot write_page first
	echo RESTORE >$CONTROL
	dmesg | grep -q "owner: dm_snapshot ($(number_of second) at 0)" || fail "wrong owner"
	[ "$(status_of second)" = "$before" ] || fail "the other snapshot has changed"
	compare second
}

read_page()
{
	exec dd if="$DM/$1" of=/dev/null bs=4k count=1 iflag=direct 2>/dev/null
}

cross_zeros()
{
	modprobe dm-zero
	modprobe kisolate_cross_snapshot
	is_confined dm_zero
	create first 8192 zero
	create second 8192 zero

	echo "PARK $(number_of second)" >$CONTROL
	(read_page first)
	no_violation

	echo "SWAP $(number_of first)" >$CONTROL
	expect_stop dm_zero read_page first
	dmesg | grep -q "owner: dm_zero ($(number_of second) at 0)" || fail "wrong owner"
	grep -qx 'page intact' $CONTROL || fail "the other target's bio was filled"
	echo END >$CONTROL
}

run_steps "$@"
