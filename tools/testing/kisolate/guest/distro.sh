#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: distro.sh STEP...
# Loads the modules in /distro/modules, works them and unloads them, and prints TAP.
# rig/distro.py judges the records among the comments.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

# Loaded first and unloaded last, since only a loaded module shows the page tables.
WITNESS=crc8

# Usage: record KIND NAME VALUE...
record()
{
	echo "record: $*"
}

page_tables()
{
	awk '$1 == "page_tables" { print $2 }' $KISOLATE/domains/$WITNESS/pic
}

record_page_tables()
{
	! is_built pic || record tables "$1" "$(page_tables)"
}

load_witness()
{
	modprobe $WITNESS
	record_page_tables before
}

# Usage: refuse FILE MESSAGE...
refuse()
{
	local file=/distro/$1.ko said

	shift
	! said=$(insmod "$file" 2>&1) || fail "$file was loaded"
	{ echo "$said"; dmesg | tail -n 5; } | grep -F "$*" || fail "the reason differs: $said"
}

load_all()
{
	local module said address features

	while read -r module; do
		if said=$(modprobe "$module" 2>&1) && [ -e "/sys/module/$module/initstate" ]; then
			record load "$module" ok
		else
			record load "$module" "${said##*: }"
		fi
	done </distro/modules

	while read -r module _ _ _ _ address _; do
		record text "$module" "$address"
		if is_built core; then
			features=$(xargs <"$KISOLATE/domains/$module/features")
			record features "$module" "$features"
		fi
	done </proc/modules
	record_page_tables loaded
}

# The crypto manager tests each algorithm when it is registered.
list_selftests()
{
	awk '$1 == "driver" { driver = $3 }
	     $1 == "module" { module = $3 }
	     $1 == "selftest" { print "record: selftest", module "/" driver, $3 }' /proc/crypto
}

use_vfat()
{
	local written

	mkdosfs /dev/ram0
	mount -t vfat -o iocharset=koi8-r,codepage=866 /dev/ram0 /mnt
	written=$(head -c $((1 << 20)) /dev/urandom | tee '/mnt/a long name' | md5sum)
	umount /mnt
	losetup /dev/loop0 /dev/ram0
	mount -t vfat /dev/loop0 /mnt
	[ "$(md5sum <'/mnt/a long name')" = "$written" ] || fail "the file came back changed"
	umount /mnt
	losetup -d /dev/loop0
	echo "vfat: 1 MiB written to a RAM disk, and read back through a loop device"
}

# Needs nf_conntrack.enable_hooks=1, since the guest has no tool that adds a rule.
track_connections()
{
	local count=/proc/sys/net/netfilter/nf_conntrack_count

	[ "$(cat $count)" = 0 ] || fail "there were connections before any packet"
	ip link set lo up
	ping -c 1 127.0.0.1 >/dev/null
	[ "$(cat $count)" = 1 ] || fail "a ping made $(cat $count) connections"
	echo "conntrack followed a ping"
}

run_kvm_guest()
{
	/guest/kvm_user
}

# /proc/modules lists a module before those that it needs. A pass may release more.
unload_all()
{
	local loaded module before='' left

	loaded=$(cut -d ' ' -f 1 /proc/modules)
	while left=$(cut -d ' ' -f 1 /proc/modules) && [ "$left" != "$before" ]; do
		for module in $left; do
			[ "$module" = $WITNESS ] || rmmod "$module" 2>/dev/null || true
		done
		before=$left
		sleep 1
	done

	# A work item frees the init text.
	sleep 3
	record_page_tables after
	rmmod $WITNESS

	for module in $loaded; do
		if [ -e "/sys/module/$module/initstate" ]; then
			record unload "$module" stays
		else
			record unload "$module" ok
		fi
	done
}

stay_clean()
{
	! is_built core || no_violation
	[ "$(cat /proc/sys/kernel/tainted)" = 0 ] || fail "the kernel is tainted"
}

run_steps "$@"
