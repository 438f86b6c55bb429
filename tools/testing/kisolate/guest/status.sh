#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Compares what kisolate-status says with what the kernel does.

# shellcheck source=tools/testing/kisolate/guest/workload.sh
. /guest/workload.sh

CONTROL=/sys/kernel/debug/kisolate_fault

# Usage: exits_with STATUS COMMAND...
exits_with()
{
	local expected=$1 status=0

	shift
	"$@" >/tmp/said || status=$?
	[ $status = "$expected" ] || fail "status $status, not $expected: $(cat /tmp/said)"
}

said()
{
	grep -qF -- "$1" /tmp/said || fail "no $1 in: $(cat /tmp/said)"
}

# Usage: fault_module_is POLICY VIOLATIONS STATE
fault_module_is()
{
	local start='"kisolate_fault":{"no_domain":null'

	start="$start,\"policy\":\"$1\",\"violations\":$2"
	said "$start,\"features\":{\"ret2usr\":{\"state\":\"$3\""
}

# Prints how many planted faults have gone ahead.
plant_fault()
{
	echo "kisolate-test: expect-begin" >/dev/kmsg
	# The kernel may kill the writer, so that must not be this shell.
	{ sh -c "echo 'RETURN user' >$CONTROL"; } 2>/dev/null || true
	echo "kisolate-test: expect-end" >/dev/kmsg
	awk '$1 == "landings" { print $2 }' $CONTROL
}

explains_the_gaps()
{
	modprobe -a kisolate_fault kisolate_idle kisolate_noslab kisolate_noret2usr
	exits_with 0 kisolate-status --json
	fault_module_is log 0 log-only
	said '"slab":{"state":"off","reason":"kisolate.exempt"}'
	said '"slab":{"state":"off","reason":"not all of its objects were built for it"}'
	exits_with 0 kisolate-status
	cat /tmp/said
}

needs_root()
{
	mkdir -p /etc
	echo 'nobody:x:65534:65534::/:/bin/sh' >>/etc/passwd
	exits_with 2 su nobody -c kisolate-status
	said "run as root"
}

needs_securityfs()
{
	exits_with 2 unshare -m sh -c 'umount /sys/kernel/security && kisolate-status'
	said "securityfs is not mounted"
}

bears_with_reloads()
{
	{
		for _ in $(seq 20); do
			modprobe kisolate_probe_a && rmmod kisolate_probe_a && echo
		done >/tmp/reloads
		touch /tmp/reloaded
	} &
	until [ -e /tmp/reloaded ]; do
		exits_with 0 kisolate-status
	done
	[ "$(wc -l </tmp/reloads)" = 20 ] || fail "the module was not reloaded"
}

shows_a_logged_fault()
{
	[ "$(plant_fault)" = 1 ] || fail "log mode stopped the fault"
	exits_with 1 kisolate-status --json
	fault_module_is log 1 log-only
	said '"recent":["ret2usr violation in '
}

shows_a_stopped_fault()
{
	echo oops >$KISOLATE/policy
	[ "$(plant_fault)" = 1 ] || fail "the fault went ahead"
	exits_with 1 kisolate-status --json
	fault_module_is oops 2 enforced
	exits_with 1 kisolate-status
	cat /tmp/said
}

check explains_the_gaps
check needs_root
check needs_securityfs
check bears_with_reloads
check shows_a_logged_fault
check shows_a_stopped_fault
