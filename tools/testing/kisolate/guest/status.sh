#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: status.sh STEP...
# Compares what kisolate-status says with what the kernel does.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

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

# The steps of "Rolling out" in Documentation/kisolate/operating.rst.
tries_the_workload_in_log_mode()
{
	load_drivers
	send_traffic udp
	exits_with 0 kisolate-status
	said "Policy: log"
	exits_with 0 kisolate-status --json
	said '"caps":{"state":"log-only"'
	! grep -q '"cfi":{"state":"enforced"' /tmp/said || fail "log mode passes for enforcement"
}

enforces()
{
	echo oops >$KISOLATE/policy
	! echo log >$KISOLATE/policy || fail "the policy was loosened"
	send_traffic udp
	check_protected
	exits_with 0 kisolate-status --json
	! grep -q log-only /tmp/said || fail "a check still only logs"
}

names_what_is_left_open()
{
	local card

	card=$(readlink /sys/class/net/eth0/device)
	modprobe spool_server
	exits_with 0 kisolate-status
	cat /tmp/said
	said "gap in dma: $(basename "$card") reaches all memory (no IOMMU)"
	said "gap in labels: any module can read its secrets (pks is off)"
}

shows_a_pause()
{
	echo 0 >$KISOLATE/period_ms
	exits_with 0 kisolate-status --json
	echo 20 >$KISOLATE/period_ms
	said '"rerand-retaddr":{"state":"off","reason":"paused"}'
	! grep -q '"rerand[a-z-]*":{"state":"enforced"' /tmp/said || fail "a pause passes for moves"
}

stops_a_fault()
{
	modprobe kisolate_fault
	[ "$(plant_fault)" = 0 ] || fail "the fault went ahead"
	exits_with 1 kisolate-status --json
	fault_module_is oops 1 enforced
}

run_steps "$@"
