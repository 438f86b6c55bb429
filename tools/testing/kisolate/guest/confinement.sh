# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the tests of confined modules share. A MODULE is named with underscores.

# shellcheck source=tools/testing/kisolate/guest/workload.sh
. /guest/workload.sh

# For device mapper's targets. The first has an empty ext4.
: "${FS_DISK:=/dev/nvme0n1}" "${RAW_DISK:=/dev/nvme1n1}"

caps_of()
{
	awk -v key="$2" '$1 == key { print $2 }' "$KISOLATE/domains/$1/caps"
}

# Usage: holdings_seen_from CPU MODULE
holdings_seen_from()
{
	taskset -c "$1" grep -v shadow_bytes "$KISOLATE/domains/$2/caps" | xargs
}

# An idle module's timers still fire, and it holds more while one runs. None is running on the
# CPU that reads, so readings that agree from CPU to CPU and back have caught none.
holdings()
{
	local seen last

	last=$(sed 's/.*[-,]//' /sys/devices/system/cpu/online)
	for _ in 1 2 3 4 5; do
		seen=$(holdings_seen_from 0 "$1")
		[ "$(holdings_seen_from "$last" "$1")" != "$seen" ] ||
			[ "$(holdings_seen_from 0 "$1")" != "$seen" ] || break
	done
	echo "$seen"
}

is_confined()
{
	grep -qx caps "$KISOLATE/domains/$1/features" || fail "$1 is not confined"
}

has_own_key()
{
	grep -qxE 'key [0-9]+' "$KISOLATE/domains/$1/pks" || fail "$1 has no protection key"
	cat "$KISOLATE/domains/$1/pks" $KISOLATE/keys | xargs
}

last_report()
{
	dmesg | grep -A6 'kisolate: .* violation in ' | tail -n 7
}

# Usage: expect_oops COMMAND...
# One violation must kill the command.
expect_oops()
{
	local before status=0

	before=$(violation_count)
	echo 'kisolate-test: expect-begin' >/dev/kmsg
	("$@") || status=$?
	echo 'kisolate-test: expect-end' >/dev/kmsg

	last_report
	[ "$(violation_count)" = $((before + 1)) ] || fail "there was not one violation"
	[ $status = 139 ] || fail "the command ended with status $status, and was not killed"
	last_report | grep -q 'action: oops$' || fail "the policy let it go on"
}

# Usage: expect_stop MODULE COMMAND...
# One instance of the module must be stopped at another's state.
expect_stop()
{
	local module=$1 report principal owner

	shift
	expect_oops "$@"
	report=$(last_report)
	principal=$(echo "$report" | sed -n "s/.* principal: $module (\(.*\))\$/\1/p")
	owner=$(echo "$report" | sed -n "s/.* owner: $module (\(.*\))\$/\1/p")
	case "$principal/$owner" in
	/* | */ | shared/* | */shared | "$owner/$owner") fail "it names no two instances" ;;
	esac
}

INJECTORS="/sys/kernel/debug/failslab /sys/kernel/debug/fail_page_alloc"

# Only an allocation with a module's code on its stack fails. Otherwise most commands would die
# in fork() or exec(), and never reach the driver.
aim_at_modules()
{
	local injector start=0xff00000000000000 end=0xffffffff80000000

	if ! grep -qx 'pic on' $KISOLATE/features; then
		start=0x$(grep -m 1 ' _etext$' /proc/kallsyms | cut -d' ' -f1)
		end=0xffffffffff000000
	fi
	for injector in $INJECTORS; do
		echo "$start" >"$injector/require-start"
		echo "$end" >"$injector/require-end"
	done
}

# Usage: spare_function NAME
# No allocation fails within it. That holds for one function at a time.
spare_function()
{
	local injector bounds

	bounds=$(sort /proc/kallsyms | grep -A1 -E " [Tt] $1(\s|\$)")
	for injector in $INJECTORS; do
		echo "0x${bounds%% *}" >"$injector/reject-start"
		echo "$bounds" | sed -n '2s/^\([^ ]*\) .*/0x\1/p' >"$injector/reject-end"
	done
}

# Scripts that run side by side must leave the injectors to their caller.
set_failures()
{
	local injector

	[ -z "${FAILURES_ARE_SET-}" ] || return 0
	grep -q 0xff /sys/kernel/debug/failslab/require-start || aim_at_modules
	for injector in $INJECTORS; do
		echo 0 >"$injector/verbose"
		echo N >"$injector/ignore-gfp-wait"
		echo Y >"$injector/task-filter"
		echo -1 >"$injector/times"
		echo "${FAILING_INTERVAL:-1}" >"$injector/interval"
		echo "$1" >"$injector/probability"
	done
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
}

# Usage: with_failing_allocations COMMAND...
# FAILING_PERCENT of what modules allocate for the command and its children fails. So may it.
# FAILING_INTERVAL divides that share.
with_failing_allocations()
{
	set_failures "${FAILING_PERCENT:-2}"
	(
		set +e
		echo 1 >/proc/self/make-it-fail
		"$@"
	) >/dev/null 2>&1 || true
	set_failures 0
}

# Runs each argument as a step, and prints TAP.
run_steps()
{
	local step

	for step; do
		# shellcheck disable=SC2086 # A step may have arguments.
		check $step
	done
	echo "1..$checks"
}
