#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: options.sh STEP...
# The steps of rig/options.py and rig/release.py. It prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

DEBUG=/sys/kernel/debug

# Usage: only_on FEATURE...
only_on()
{
	cat $KISOLATE/features
	[ "$(sed -n 's/ on$//p' $KISOLATE/features | xargs)" = "$*" ] || fail "others are on"
}

# Usage: has_only MODULE FEATURE...
has_only()
{
	local module=$1 features

	shift
	[ -e "/sys/module/$module" ] || modprobe "$module"
	features=$(xargs <"$KISOLATE/domains/$module/features")
	[ "$features" = "$*" ] || fail "$module has $features"
}

has_moved()
{
	[ "$(cat "$KISOLATE/domains/$1/moves")" -ge "$2" ]
}

# Usage: moves MODULE...
moves()
{
	local module

	for module; do
		wait_until has_moved "$module" $(($(cat "$KISOLATE/domains/$module/moves") + 3))
	done
}

state_of()
{
	awk -v key="$2" '$1 == key { print $2 }' "$DEBUG/$1"
}

# Usage: order MODULE COMMAND...
order()
{
	local module=$1

	shift
	echo "$*" >"$DEBUG/$module"
}

# Usage: stops MODULE CLEAN PLANTED
# Those are two of the module's commands, with commas for spaces.
stops()
{
	local before

	before=$(state_of "$1" landings)
	order "$1" "$(echo "$2" | tr , ' ')"
	expect_oops order "$1" "$(echo "$3" | tr , ' ')"
	[ "$(state_of "$1" landings)" = $((before + 1)) ] || fail "not only the clean one landed"
}

labels_objects()
{
	[ "$(state_of "$1" owner)" = "$1" ] || fail "its object is $(state_of "$1" owner)'s"
}

# The counters lie among the module's private variables, which move.
counts_while_moving()
{
	local counters before

	counters=$(find $DEBUG/gcov -name "$1.gcda")
	before=$(md5sum <"$counters")
	moves "$1"
	[ "$(md5sum <"$counters")" = "$before" ] || fail "a move changed the counters"
	order "$1" CALL kernel
	moves "$1"
	[ "$(md5sum <"$counters")" != "$before" ] || fail "the call was not counted"
}

# LKDTM calls one function of the right prototype, and then one of another.
fineibt_stops_a_call()
{
	local status=0

	dmesg | grep 'Using FineIBT CFI'
	modprobe lkdtm
	echo 'kisolate-test: expect-begin' >/dev/kmsg
	(order provoke-crash/DIRECT CFI_FORWARD_PROTO) || status=$?
	echo 'kisolate-test: expect-end' >/dev/kmsg
	dmesg | sed -n '/Calling mismatched prototype/,$p' | grep 'CFI failure at '
	[ $status = 139 ] || fail "the caller ended with status $status"
}

# Usage: insert DIRECTORY MODULE...
insert()
{
	local directory=$1 module

	shift
	for module; do
		/guest/insert "$directory/$module.ko.gz"
	done
}

refuses_unsigned()
{
	! insmod "$1" || fail "$1 was loaded"
	dmesg | grep 'Loading of unsigned module is rejected'
}

for step; do
	# shellcheck disable=SC2086 # A step has arguments.
	check $step
done
