#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Run by systemd in the Debian guest. Takes the steps in /guest/steps, and prints TAP.
# rig/debian.py compares the records among the comments with those of Debian's own kernel.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

EVERY_MODULE_HAS="ret2usr cfi cfi-returns slab pic rerand rerand-stack rerand-retaddr"
# Its assembly has a table of labels.
CANNOT_MOVE=crc32c_intel
EXTERNAL_MODULE_TAINT=4096
BUILD=/lib/modules/$(uname -r)/build

ping()
{
	busybox ping "$@"
}

moves_of()
{
	awk '$1 == "moves" { print $2 }' "$KISOLATE/domains/$1/rerand"
}

# Usage: while_moving MODULE COMMAND...
# Repeats the command until the module has moved three times.
while_moving()
{
	local module=$1 enough rounds=0

	shift
	"$@"
	is_built core || return 0
	enough=$(($(moves_of "$module") + 3))
	while [ "$(moves_of "$module")" -lt $enough ]; do
		[ $((rounds += 1)) -le 1000 ] || fail "$module does not move"
		"$@" >/dev/null
	done
	echo "$module has moved $(moves_of "$module") times"
}

systemd_is_up()
{
	systemctl is-system-running --wait || fail "$(systemctl --failed)"
	[ "$(findmnt -n -o SOURCE /)" = /dev/nvme0n1p2 ] || fail "the root is not on NVMe"
	[ -e /efi/vmlinuz ] || fail "the firmware's partition is not mounted"
	grep -qa 's.y.s.t.e.m.d.-.b.o.o.t' /sys/firmware/efi/efivars/LoaderInfo-*
	uname -a
}

core_options_work()
{
	grep -qF '[integrity]' /sys/kernel/security/lockdown || fail "there is no lockdown"
	[ -s /sys/kernel/btf/vmlinux ] || fail "there is no BTF"
	[ -s /sys/kernel/btf/nvme ] || fail "modules have no BTF"
	[ -d /sys/kernel/livepatch ] || fail "there is no livepatch"
	grep -qw function_graph /sys/kernel/tracing/available_tracers
	[ "$(cat /sys/fs/cgroup/system.slice/memory.current)" -gt 0 ]
	grep -q bpf_prog_ /proc/kallsyms || fail "systemd runs no BPF program"
}

use_root_disk()
{
	local written

	written=$(head -c $((4 << 20)) /dev/urandom | tee /var/data | md5sum)
	sync /var/data
	[ "$(dd if=/var/data iflag=direct bs=64k status=none | md5sum)" = "$written" ] ||
		fail "the file came back changed"
}

drivers_work()
{
	while_moving nvme use_root_disk
	wait_until test -e /sys/class/net/eth1
	connect_cards
	while_moving e1000 send_traffic tcp
}

as_builder()
{
	runuser -u builder -- "$@" || fail "$(find /home/builder -name make.log -exec cat {} +)"
}

build_sample_as_user()
{
	local tree=/home/builder/dkms

	[ -z "$(find / -xdev -name Kbuild -path '*/mm/*' -o -name slub.c)" ] ||
		fail "there is source"
	! runuser -u builder -- test -w "$BUILD/" || fail "the user can write the headers"
	cp -r /guest/debian/edu-io /usr/src/edu-io-1.0
	as_builder mkdir $tree
	as_builder dkms build --dkmstree $tree edu-io/1.0
	dkms install --dkmstree $tree edu-io/1.0
}

install_dkms_packages()
{
	dpkg -i /packages/dkms/*.deb || fail "$(cat /var/lib/dkms/*/*/build/make.log)"
	[ "$(dkms status | grep -c ': installed')" = 2 ] || fail "$(dkms status)"
}

load_external()
{
	local module said

	for module in edu_io acpi_call bbswitch; do
		modinfo -n $module
		said=$(modprobe $module 2>&1) || true
		said=${said##*: }
		echo "record: load $module ${said:-ok}"
	done
}

dma_round_trip()
{
	head -c 2048 /dev/urandom >/tmp/sent
	dd if=/tmp/sent of=/dev/edu-io bs=2048 status=none
	head -c 2048 /dev/edu-io | cmp /tmp/sent -
}

call_acpi()
{
	printf '%s\n' '\_SB.PCI0._HID' >/proc/acpi/call
	echo "record: answer acpi_call $(tr -d '\0' </proc/acpi/call)"
}

external_modules_work()
{
	while_moving edu_io dma_round_trip
	while_moving acpi_call call_acpi
}

# prepare.sh has built them against the headers.
confined_samples_work()
{
	local module

	for module in spool_server spool_client; do
		"$BUILD/scripts/sign-file" sha256 /etc/dkms/key.pem /etc/dkms/key.x509 \
			/home/builder/samples/$module.ko
		insmod /home/builder/samples/$module.ko
		is_confined $module
	done
	dmesg | grep 'spool_client: a good job: 0'
}

all_is_protected()
{
	local module feature

	kisolate-status | tee /tmp/status
	grep -A4 "^  $CANNOT_MOVE\$" /tmp/status |
		grep -q 'off: rerand (it has a pointer to a label' ||
		fail "the status does not say why $CANNOT_MOVE stays"
	! grep -v ' on$' $KISOLATE/features || fail "a mechanism is off"
	while read -r module _; do
		for feature in $EVERY_MODULE_HAS; do
			case $module/$feature in $CANNOT_MOVE/rerand*) continue ;; esac
			grep -qx "$feature" "$KISOLATE/domains/$module/features" ||
				fail "$module lacks $feature"
		done
	done </proc/modules
	for module in $CONFINED; do
		is_confined "$module"
		has_own_key "$module"
	done
}

log_is_clean()
{
	[ "$(cat /proc/sys/kernel/tainted)" = $EXTERNAL_MODULE_TAINT ] ||
		fail "the kernel is tainted"
	! dmesg --kernel --level=emerg,alert,crit,err,warn | grep kisolate ||
		fail "kisolate complained"
	systemctl is-system-running
	no_violation
}

# shellcheck disable=SC2046 # A list of words.
run_steps $(cat /guest/steps)
