#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: hardware.sh STEP...
# Checks that keys and the IOMMU were in force for drivers that have done their work. Prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

# Usage: has_everything MODULE...
has_everything()
{
	local feature module

	DRIVERS=$* CONFINED=$*
	while read -r feature; do
		[ "$feature" = core ] || check_feature "$feature"
	done </guest/features
	grep -qx 'pks on' $KISOLATE/features || fail "pks is not on"
	for module; do
		grep -qx 'key [0-9]*' "$KISOLATE/domains/$module/pks" || fail "$module has no key"
	done
}

# Usage: confines_devices MODULE COUNT
confines_devices()
{
	cat "$KISOLATE/domains/$1/dma"
	[ "$(grep -c ' confined$' "$KISOLATE/domains/$1/dma")" = "$2" ] ||
		fail "the IOMMU does not confine $2 devices of $1"
}

run_steps "$@"
