#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: xen.sh STEP...
# For a paravirtualized Xen domain, which has no keys and cannot move modules. Prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

is_paravirtualized()
{
	[ "$(cat /sys/hypervisor/guest_type)" = PV ]
}

claims_no_more()
{
	local driver feature

	cat $KISOLATE/features
	grep -qx 'rerand off (a Xen PV guest cannot write its page tables)' $KISOLATE/features
	for feature in ret2usr cfi cfi-returns slab caps pic; do
		check_feature $feature
	done
	for driver in $DRIVERS; do
		! grep -E 'rerand|pks' "$KISOLATE/domains/$driver/features" ||
			fail "$driver claims that"
	done
	no_violation
}

# Xen watches over page tables, and each module has its own.
reload_far_module()
{
	for _ in $(seq 20); do
		modprobe dummy
		grep -qx pic $KISOLATE/domains/dummy/features
		rmmod dummy
	done
}

run_steps "$@"
