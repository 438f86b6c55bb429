#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: nvme.sh STEP...
# Puts two controllers of the confined nvme to work, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

DRIVER=/sys/bus/pci/drivers/nvme
PARAMETERS=/sys/module/nvme/parameters
CONTROL=/sys/kernel/debug/kisolate_cross_nvme
CONTROLLERS="nvme0 nvme1"
WRONG_DATA=3

is_live()
{
	grep -qx live "/sys/class/nvme/$1/state" && [ -b "/dev/${1}n1" ]
}

wait_for_disks()
{
	local controller

	for controller in $CONTROLLERS; do
		wait_until is_live "$controller"
	done
}

address_of()
{
	cat "/sys/class/nvme/$1/address"
}

# Usage: load [PARAMETER...]
load()
{
	modprobe nvme "$@"
	wait_for_disks
	is_confined nvme
	[ "$(caps_of nvme instances)" = 2 ] || fail "two controllers are not two principals"
}

share_interrupt()
{
	grep 'nvme0q0, nvme0q1' /proc/interrupts || fail "the queues have interrupts of their own"
}

# Usage: on_both COMMAND. It runs for each controller at once, and gets that and a CPU.
on_both()
{
	local first

	"$1" nvme0 0 &
	first=$!
	"$1" nvme1 1
	wait $first
}

use_file_system()
{
	local mount=/tmp/$1 written

	mkdir -p "$mount"
	mount -t ext4 "/dev/${1}n1" "$mount"
	written=$(head -c $((2 << 20)) /dev/urandom | tee "$mount/data" | md5sum)
	umount "$mount"
	echo 3 >/proc/sys/vm/drop_caches
	mount -t ext4 "/dev/${1}n1" "$mount"
	[ "$(md5sum <"$mount/data")" = "$written" ] || fail "the file on $1 came back changed"
	umount "$mount"
}

use_ext4()
{
	modprobe crc32c_generic 2>/dev/null || true
	modprobe ext4
	on_both use_file_system
}

# Each CPU goes through both disks, in a region of its own.
exercise_from_cpu()
{
	local controller

	for controller in $CONTROLLERS; do
		taskset -c "$2" /guest/nvme_io exercise "/dev/${controller}n1" "$2"
	done
}

move_data()
{
	on_both exercise_from_cpu
}

holds()
{
	[ "$(holdings nvme)" = "$1" ]
}

# With PRP lists, and then with SGLs. Nothing of a request stays with the driver.
scatter()
{
	local before threshold

	before=$(holdings nvme)
	for threshold in 0 1; do
		echo $threshold >$PARAMETERS/sgl_threshold
		move_data
	done
	holds "$before" || fail "it held $before, and now $(holdings nvme)"
}

discard()
{
	dd if=/dev/urandom of=/dev/nvme0n1 bs=64k count=4 conv=fsync 2>/dev/null
	blkdiscard -l $((256 << 10)) /dev/nvme0n1
	dd if=/dev/nvme0n1 of=/dev/null bs=64k count=4 iflag=direct 2>/dev/null
	[ "$(awk '{ print $12 }' /sys/block/nvme0n1/stat)" -gt 0 ] || fail "nothing was discarded"
}

pass_commands()
{
	local controller

	for controller in $CONTROLLERS; do
		[ "$(/guest/nvme_io identify "/dev/$controller")" = \
		  "$(cat "/sys/class/nvme/$controller/serial")" ] ||
			fail "another controller answered"
		/guest/nvme_io write "/dev/${controller}n1" "${controller#nvme}"
	done
	for controller in $CONTROLLERS; do
		/guest/nvme_io compare "/dev/${controller}n1" "${controller#nvme}"
	done
}

# The block layer makes and checks a checksum for each sector, which has a buffer of its own.
use_metadata()
{
	local format=/sys/block/nvme0n1/integrity/format

	[ -e $format ] || return 0
	/guest/nvme_io protect /dev/nvme0n1
	wait_until grep -q T10-DIF $format
	/guest/nvme_io exercise /dev/nvme0n1 0
	cat $format
}

use_attributes()
{
	local events=/sys/kernel/tracing/events/nvme/enable

	[ -e "$DRIVER/$(address_of nvme0)/nvme/nvme0" ] || fail "it has a wrong address"
	[ ! -e /sys/class/nvme/nvme0/hmb ] || fail "it offers a buffer that it does not have"
	cat /sys/class/nvme/nvme0/device/pools $PARAMETERS/* >/dev/null
	! echo 1 2>/dev/null >$PARAMETERS/io_queue_depth || fail "it took a depth of 1"
	echo 64 >$PARAMETERS/io_queue_depth
	grep -qx 64 $PARAMETERS/io_queue_depth || fail "the depth stayed"
	echo 1024 >$PARAMETERS/io_queue_depth

	[ -e $events ] || mount -t tracefs none /sys/kernel/tracing 2>/dev/null || return 0
	echo 1 >$events
	pass_commands
	echo 0 >$events
	grep -q 'nvme_sq: nvme1' /sys/kernel/tracing/trace || fail "its tracepoint is silent"
}

poll()
{
	local before

	grep -qx 1 /sys/block/nvme0n1/queue/io_poll || fail "it has no polled queue"
	before=$(holdings nvme)
	modprobe kisolate_cross_nvme
	for _ in 1 2 3; do
		echo POLL >$CONTROL
	done
	! grep -qx 'batches 0' $CONTROL || fail "no batch was used"
	rmmod kisolate_cross_nvme
	holds "$before" || fail "it held $before, and now $(holdings nvme)"
}

orphan_batch()
{
	modprobe kisolate_cross_nvme
	echo 'BATCH clean' >$CONTROL
	echo END >$CONTROL
	no_violation

	expect_oops sh -c "echo 'BATCH planted' >$CONTROL"
	echo END >$CONTROL
	last_report | grep -q 'rule: a batch has a function that ends it' || fail "wrong rule"
	pass_commands
}

# Under load, and the second time into another set of queues.
reset()
{
	local queues

	for queues in 1 0; do
		move_data &
		echo $queues >$PARAMETERS/write_queues
		echo 1 >/sys/class/nvme/nvme0/reset_controller
		wait $!
	done
	if [ -e /sys/class/nvme/nvme1/device/reset ]; then
		echo 1 >/sys/class/nvme/nvme1/device/reset
	fi
	wait_for_disks
	pass_commands
}

time_out()
{
	dmesg -c >/dev/null
	/guest/nvme_io stall /dev/nvme0
	dmesg | grep -q 'nvme0: .* timeout, reset controller' || fail "nothing timed out"
	wait_for_disks
	pass_commands
}

# One completion is lost, so the driver aborts the command, and then resets the controller.
lose_completion()
{
	local injector=/sys/kernel/debug/fail_io_timeout

	echo 500 >/sys/block/nvme0n1/queue/io_timeout
	echo 1 >/sys/block/nvme0n1/io-timeout-fail
	echo 0 >$injector/verbose
	echo 1 >$injector/times
	echo 100 >$injector/probability
	/guest/nvme_io exercise /dev/nvme0n1 0
	echo 0 >/sys/block/nvme0n1/io-timeout-fail
	echo 30000 >/sys/block/nvme0n1/queue/io_timeout
	dmesg | grep -q 'nvme0: Abort status' || fail "nothing was aborted"
}

unbind_all()
{
	local device

	for device in "$DRIVER"/0000:*; do
		[ ! -e "$device" ] || echo "${device##*/}" >$DRIVER/unbind
	done
}

is_idle()
{
	[ "$(caps_of nvme instances)" = 0 ] && [ "$(caps_of nvme leftovers)" = 0 ]
}

# Usage: bind_all ADDRESS...
bind_all()
{
	local address

	for address; do
		echo "$address" >$DRIVER/bind
	done
}

# In the second round an open file keeps a controller until after its device is gone.
rebind()
{
	local addresses idle='' kept

	addresses=$(cd $DRIVER && echo 0000:*)
	for kept in /dev/null /dev/nvme0; do
		unbind_all <$kept
		wait_until is_idle
		holds "${idle:=$(holdings nvme)}" || fail "it held $idle, and now $(holdings nvme)"
		# shellcheck disable=SC2086 # A list.
		bind_all $addresses
		wait_for_disks
		pass_commands
	done
	echo "with no controller, nvme holds: $idle"
}

unload()
{
	rmmod nvme
}

# Each command of a reset fails in turn. One of them costs the controller its I/O queues.
fail_commands()
{
	local address injector=/sys/kernel/debug/nvme0/fault_inject number

	address=$(address_of nvme0)
	for number in $(seq 16); do
		echo 0 >$injector/verbose
		echo "$number" >$injector/space
		echo 1 >$injector/times
		echo 100 >$injector/probability
		echo 1 2>/dev/null >/sys/class/nvme/nvme0/reset_controller || true
		echo "$address" >$DRIVER/unbind
		wait_until test ! -e /sys/class/nvme-subsystem/nvme-subsys0
		bind_all "$address"
		wait_for_disks
	done
	dmesg | grep -q 'nvme0: IO queues lost' || fail "it never lost its queues"
	pass_commands
}

# Usage: whole_life ADDRESS... Anything may fail here, but no data may be wrong.
whole_life()
{
	local disk

	bind_all "$@"
	for disk in /dev/nvme*n1; do
		/guest/nvme_io exercise "$disk" 0
		[ $? != $WRONG_DATA ] || mkdir /tmp/wrong
		blkdiscard -l 4096 "$disk"
	done
	unbind_all
}

# Usage: fail_allocations ROUNDS
fail_allocations()
{
	local addresses idle round

	addresses=$(cd $DRIVER && echo 0000:*)
	unbind_all
	wait_until is_idle
	idle=$(holdings nvme)
	# A probe that gets no interrupt leaks the admin queue, confined or not.
	spare_function pci_request_irq
	for round in $(seq "$1"); do
		echo $((round % 2)) >$PARAMETERS/sgl_threshold
		# shellcheck disable=SC2086 # A list.
		FAILING_INTERVAL=$((2 << round % 4 * 2)) \
			with_failing_allocations whole_life $addresses
		[ ! -e /tmp/wrong ] || fail "round $round: data came back changed"
		unbind_all
		wait_until is_idle
		holds "$idle" || fail "round $round: it held $idle, and now $(holdings nvme)"
	done
	echo "$(dmesg | grep -c 'nvme.*probe.*failed') probes failed"

	# shellcheck disable=SC2086 # A list.
	bind_all $addresses
	wait_for_disks
	fail_io
}

fail_io()
{
	FAILING_PERCENT=10 with_failing_allocations exercise_or_fail
	[ ! -e /tmp/wrong ] || fail "data came back changed"
}

exercise_or_fail()
{
	for _ in 1 2 3 4 5 6 7 8; do
		/guest/nvme_io exercise /dev/nvme0n1 0
		[ $? != $WRONG_DATA ] || mkdir /tmp/wrong
	done
}

# Unconfined, the write to the first disk would land on the second.
cross_controllers()
{
	modprobe kisolate_cross_nvme
	echo 'CROSS clean' >$CONTROL
	pass_commands
	no_violation

	echo 'CROSS planted' >$CONTROL
	expect_stop nvme /guest/nvme_io write /dev/nvme0n1 7
	echo 'CROSS clean' >$CONTROL
	dmesg | grep -qF "principal: nvme ($(address_of nvme0))" || fail "wrong principal"
	dmesg | grep -qF "owner: nvme ($(address_of nvme1))" || fail "wrong owner"
	/guest/nvme_io compare /dev/nvme1n1 1
	/guest/nvme_io compare /dev/nvme0n1 0

	# The shutdown waits this long for the request of the process that was killed.
	echo 1 >/sys/module/nvme_core/parameters/io_timeout
}

run_steps "$@"
