#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: crypt.sh STEP...
# Takes the confined dm-crypt through its ciphers, options and control paths, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

SECTORS=2048

# The bytes 1, 2, 3 and so on, in hexadecimal.
key_of()
{
	# shellcheck disable=SC2046 # One argument for each byte.
	printf %02x $(seq "$1")
}

XTS="aes-xts-plain64 $(key_of 64)"

# Even a call that succeeds says that the kernel has no semaphores for udev.
dm()
{
	dmsetup --noudevsync "$@" 2>/tmp/dmsetup.errors || ! cat /tmp/dmsetup.errors >&2
}

node()
{
	echo "/dev/dm-$(dm info -c --noheadings -o minor "$1")"
}

# Usage: create NAME 'CIPHER KEY' START [OPTION...]
create()
{
	local name=$1 cipher=$2 start=$3

	shift 3
	dm create "$name" --table "0 $SECTORS crypt $cipher 8 $RAW_DISK $start $# $*"
}

# Usage: put FILE DEVICE BLOCK_SIZE
put()
{
	dd if="$1" of="$2" bs="$3" oflag=direct conv=fsync 2>/dev/null
}

# Usage: holds FILE DEVICE BLOCK_SIZE
holds()
{
	dd if="$2" bs="$3" count=$(($(stat -c %s "$1") / $3)) iflag=direct 2>/dev/null | cmp -s "$1"
}

# Usage: round_trip NAME [KIB]
# The large blocks are more than dm-crypt takes at once.
round_trip()
{
	local device data=/tmp/data.$1

	device=$(node "$1")
	head -c $((${2:-256} << 10)) /dev/urandom >"$data"
	put "$data" "$device" 262144
	holds "$data" "$device" 4096 || fail "$1 read back wrong in small blocks"
	put "$data" "$device" 4096
	holds "$data" "$device" $((${2:-256} << 10)) || fail "$1 read back wrong in one block"
}

is_idle()
{
	[ "$(holdings dm_crypt)" = "$(cat /tmp/idle)" ]
}

load()
{
	local module

	for module in nvme aes_generic ecb cbc xts lrw essiv md5 crc32_generic dm-crypt; do
		modprobe $module
	done
	wait_until test -b "$FS_DISK" -a -b "$RAW_DISK"
	is_confined dm_crypt
	seq 10000 | head -c 8192 >/tmp/known

	# The first target makes its allocator of numbers the core's.
	create first "$XTS" 0
	dm remove first
	wait_until grep -qx 'leftovers 0' $KISOLATE/domains/dm_crypt/caps
	holdings dm_crypt | tee /tmp/idle
}

unload()
{
	for _ in $(seq 25); do
		is_idle || sleep 0.2
	done
	is_idle || fail "it held $(cat /tmp/idle), and now $(holdings dm_crypt)"
	rmmod dm-crypt
}

# The empty file system is encrypted where it lies. All that it uses is in the first 10 MiB.
use_ext4()
{
	local device cpu writers=

	modprobe crc32c_generic
	modprobe ext4
	head -c $((10 << 20)) "$FS_DISK" >/tmp/empty
	dm create fs --table "0 $(blockdev --getsz "$FS_DISK") crypt $XTS 0 $FS_DISK 0"
	device=$(node fs)
	put /tmp/empty "$device" 1048576

	mount -t ext4 "$device" /mnt
	for cpu in 1 2; do
		{ echo 'a line of plaintext'; head -c $((1 << 20)) /dev/urandom; } >/tmp/file$cpu
		taskset $cpu dd if=/tmp/file$cpu of=/mnt/file$cpu bs=64k conv=fsync 2>/dev/null &
		writers="$writers $!"
	done
	for cpu in $writers; do
		wait "$cpu"
	done
	umount /mnt
	echo 3 >/proc/sys/vm/drop_caches

	mount -t ext4 "$device" /mnt
	cmp /tmp/file1 /mnt/file1
	cmp /tmp/file2 /mnt/file2
	umount /mnt
	dm remove fs
	! mount -t ext4 "$FS_DISK" /mnt 2>/dev/null || fail "the disk is not encrypted"
	echo "ext4 on dm-crypt: two files written from two CPUs, remounted and compared"
}

# Usage: known_answer MD5 CIPHER KEY_SIZE [OPTION...]
known_answer()
{
	local answer=$1 cipher=$2 size=$3 got

	shift 3
	create known "$cipher $(key_of "$size")" 0 "$@"
	put /tmp/known "$(node known)" 8192
	got=$(dd if="$RAW_DISK" bs=8192 count=1 iflag=direct 2>/dev/null | md5sum | cut -c1-16)
	[ "$got" = "$answer" ] || fail "$cipher $* encrypts wrong"
	holds /tmp/known "$(node known)" 8192 || fail "$cipher $* decrypts wrong"
	dm remove known
	echo "$cipher $*: the known ciphertext"
}

# The sums are those of the ciphertext that an unconfined dm-crypt writes.
use_plain_modes()
{
	known_answer 60fb527a94ea3466 aes-xts-plain64 64 sector_size:4096
	known_answer f1f47393c8ce7169 aes-xts-plain64 64 sector_size:4096 iv_large_sectors
	known_answer 9b656fd5ad2e962e aes-cbc-plain 32
	known_answer 482a300ec2d87e00 'capi:cbc(aes)-plain64be' 32
	known_answer 248502b50cd19f46 aes-cbc-null 32
	known_answer f840ce8f4d8f5b90 aes-ecb 32
	known_answer fa636b062658fd3a aes:2-cbc-plain64 32
	known_answer 75870e4ff120c299 aes-lrw-benbi 48
}

# The usual two, and those that hash, wait for a cipher, or write to the sector themselves.
use_modes()
{
	known_answer 378050b4c3233b7f aes-xts-plain64 64
	known_answer 43fdf36fe4192114 aes-cbc-essiv:sha256 32
	known_answer ef6587ff33a67414 aes-cbc-eboiv 32
	known_answer 4b68fc8e9b4acaad aes-cbc-elephant 64
	known_answer dd13555398a54a99 aes:2-cbc-lmk 48
	known_answer 000171c61ccb79ac aes-cbc-tcw 64
}

# Assembly code, which the crypto core calls through pointers and static calls. The ciphertext
# is that of the C code.
use_aesni()
{
	modprobe aesni-intel
	create fast "$XTS" 0
	awk '$1 == "driver" { name = $3 } $1 == "refcnt" && $3 > 1 { print name }' /proc/crypto |
		grep '^xts-aes-.*aes' || fail "the target does not use aesni-intel"
	round_trip fast
	dm remove fast
	while_moving 'aesni_intel dm_crypt' use_modes
}

use_with()
{
	create options "$XTS" 0 "$@"
	dm table options | grep -q " $*\$" || fail "the table lacks $*"
	round_trip options
	[ "$1" != allow_discards ] || blkdiscard "$(node options)"
	dm remove options
}

use_no_queues()
{
	use_with no_read_workqueue no_write_workqueue
}

use_options()
{
	use_with allow_discards same_cpu_crypt high_priority
	use_with submit_from_crypt_cpus sector_size:4096
	use_no_queues
}

use_two_targets()
{
	local one other

	create one "$XTS" 0
	create other "aes-cbc-essiv:sha256 $(key_of 32)" $SECTORS
	[ "$(caps_of dm_crypt instances)" = 2 ] || fail "two targets are not two principals"
	round_trip one 512 &
	one=$!
	round_trip other 512 &
	other=$!
	taskset -p 1 $one >/dev/null
	taskset -p 2 $other >/dev/null
	wait $one
	wait $other

	# Both targets decrypt the same pages. The upper one's mode writes to them itself.
	dm create upper --table "0 $SECTORS crypt aes-cbc-tcw $(key_of 64) 0 $(node one) 0"
	round_trip upper 16
	dm remove upper
	dm remove one other
}

refuses()
{
	! dm create bad --table "0 $SECTORS crypt $1" 2>/dev/null || fail "it took $1"
	dmesg | tail -n 5 | grep -q "crypt: $2" || fail "it did not say: $2"
}

use_bad_tables()
{
	refuses "$XTS 0" 'Not enough arguments'
	refuses "none-xts-plain64 $(key_of 64) 0 $RAW_DISK 0" 'Error allocating crypto tfm'
	refuses "aes-xts-none $(key_of 64) 0 $RAW_DISK 0" 'Invalid IV mode'
	refuses "aes-xts-plain64 $(key_of 5) 0 $RAW_DISK 0" 'Error decoding and setting key'
	refuses "aes-xts-plain64 :64:logon:no:key 0 $RAW_DISK 0" 'Error decoding and setting key'
	refuses "$XTS 0 /dev/none 0" 'Device lookup failed'
	refuses "$XTS 0 $RAW_DISK none" 'Invalid device sector'
	refuses "$XTS 0 $RAW_DISK 0 1 none" 'Invalid feature arguments'
	refuses "$XTS 0 $RAW_DISK 0 99" 'Invalid number of feature args'
}

change_keys()
{
	local type

	create keyed "$XTS" 0
	round_trip keyed 16
	dm status keyed | grep -qx "0 $SECTORS crypt *" || fail "its status is wrong"
	dm table --showkeys keyed | grep -q "$XTS 8 " || fail "its table is wrong"
	! dm message keyed 0 key wipe 2>/dev/null || fail "a running target lost its key"

	dm suspend keyed
	dm message keyed 0 key wipe
	! dm resume keyed 2>/dev/null || fail "it resumed with no key"
	dm message keyed 0 key set "$(key_of 64)"
	dm resume keyed
	holds /tmp/data.keyed "$(node keyed)" 4096 || fail "the key came back changed"

	for type in logon user; do
		key_of 64 | xxd -r -p | /guest/addkey $type test:key
		dm suspend keyed
		dm message keyed 0 key set :64:$type:test:key
		dm resume keyed
		holds /tmp/data.keyed "$(node keyed)" 4096 || fail "the $type key is wrong"
	done

	dm reload keyed --table "0 $SECTORS crypt aes-xts-plain64 :64:logon:test:key 8 $RAW_DISK 0"
	dm resume keyed
	dm table keyed | grep -q ' :64:logon:test:key ' || fail "the table does not name the key"
	holds /tmp/data.keyed "$(node keyed)" 4096 || fail "the new table reads wrong"
	dm remove keyed
}

# From now on these modes end up in cryptd, whose short queue makes a backlog. ECB must not:
# dm-crypt's elephant IV waits for it in a completion, where it cannot sleep, confined or not.
go_asynchronous()
{
	local mode driver

	modprobe cryptd cryptd_max_cpu_qlen=4
	for mode in xts cbc; do
		create plain "capi:$mode(aes)-plain64 $(key_of 32)" 0
		dm remove plain
		driver=$(awk -v name="$mode(aes)" '$1 == "name" { is = $3 == name }
			is && $1 == "driver" { print $3; exit }' /proc/crypto)
		create wrapped "capi:cryptd($driver)-plain64 $(key_of 32)" 0
		round_trip wrapped 16
		dm remove wrapped
		grep -F ": cryptd($driver)" /proc/crypto || fail "cryptd does not run $mode"
	done
}

# Any keyed hash will do for the tags. A damaged sector is read again, into pages of its own.
use_tags()
{
	local cipher='capi:authenc(crc32,xts(aes))-random' device sector

	modprobe authenc
	modprobe dm-integrity
	dd if=/dev/zero of="$RAW_DISK" bs=4096 count=1 oflag=direct 2>/dev/null
	dm create tags --table "0 $SECTORS integrity $RAW_DISK 0 20 D 1 journal_sectors:64"
	dm create sealed --table \
		"0 $SECTORS crypt $cipher $(key_of 68) 0 $(node tags) 0 1 integrity:20:aead"
	device=$(node sealed)
	round_trip sealed 64

	sector=$(dd if="$(node tags)" bs=512 count=1 iflag=direct 2>/dev/null | xxd -p -l 16)
	sector=$(dd if="$RAW_DISK" bs=1M count=2 iflag=direct 2>/dev/null | xxd -p -c 256 |
		grep -n -m 1 "^$sector" | cut -d: -f1)
	dd if=/dev/zero of="$RAW_DISK" bs=512 seek=$((sector / 2)) count=1 oflag=direct 2>/dev/null
	! dd if="$device" of=/dev/null bs=4096 count=1 iflag=direct 2>/dev/null ||
		fail "a damaged sector was read"
	dmesg | grep -q 'INTEGRITY AEAD ERROR, sector 0' || fail "the damage was not reported"
	dm remove sealed
	dm remove tags
}

# Anything may fail here, but what has been written and is read has to be the same.
try_target()
{
	local device

	create failing "$1" 0 || return 0
	device=$(node failing) && test -b "$device" || return 0
	if put /tmp/pattern "$device" 32768 &&
		dd if="$device" of=/tmp/got bs=32768 count=2 iflag=direct; then
		cmp -s /tmp/pattern /tmp/got
		[ $? != 1 ] || cp /tmp/got /tmp/wrong
		echo >>/tmp/successes
	fi
	dm remove failing
}

# Usage: fail_allocations ROUNDS [LEAST_TARGETS]
fail_allocations()
{
	local cipher round

	key_of 64 | xxd -r -p | /guest/addkey logon test:key
	: >/tmp/successes
	for round in $(seq "$1"); do
		for cipher in "$XTS" 'aes-xts-plain64 :64:logon:test:key' \
			"aes-cbc-tcw $(key_of 64)" "aes-cbc-eboiv $(key_of 32)"; do
			head -c 65536 /dev/urandom >/tmp/pattern
			rm -f /tmp/got
			FAILING_INTERVAL=$((4 << round % 4)) \
				with_failing_allocations try_target "$cipher"
			[ ! -e /tmp/wrong ] || fail "$cipher gave wrong data"
			! dm info failing >/dev/null 2>&1 || dm remove failing
		done

		# Only the I/O, which these options keep in the failing task.
		create direct "$XTS" 0 no_read_workqueue no_write_workqueue
		round_trip direct 64
		FAILING_PERCENT=10 with_failing_allocations \
			put /tmp/data.direct "$(node direct)" 4096
		holds /tmp/data.direct "$(node direct)" 4096 || fail "a write left wrong data"
		dm remove direct
	done
	echo "$(wc -l </tmp/successes) of $(($1 * 4)) targets were made, written and read"
	[ "$(wc -l </tmp/successes)" -ge "${2:-0}" ] || fail "that is too few"
}

# With the fault, wiping the first target's key would wipe the second's.
cross_targets()
{
	local control=/sys/kernel/debug/kisolate_cross_crypt numbers table

	modprobe kisolate_cross_crypt
	create one "$XTS" 0
	create other "aes-xts-plain64 $(key_of 32)" $SECTORS
	round_trip other 16
	table=$(dm table --showkeys other)
	dm suspend one
	dm suspend other

	dm message one 0 key wipe
	no_violation

	numbers=$(dm info -c --noheadings --separator ' ' -o major,minor one)
	echo "CONFUSE $numbers $(dm info -c --noheadings -o minor other)" >$control
	expect_stop dm_crypt dmsetup --noudevsync message one 0 key wipe
	echo RESTORE >$control

	[ "$(dm table --showkeys other)" = "$table" ] || fail "the victim's key has changed"
	dm resume other
	holds /tmp/data.other "$(node other)" 4096 || fail "the victim's data has changed"
}

run_steps "$@"
