#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through show().
# What "make run" shows: real drivers at work, then planted faults being stopped.

# shellcheck source=tools/testing/kisolate/guest/workload.sh
. /guest/workload.sh

DEBUG=/sys/kernel/debug
failures=0

heading()
{
	printf '\n== %s\n' "$*"
}

show()
{
	local said status

	said=$(set -e; "$@" 2>&1)
	status=$?
	if [ $status = 0 ]; then
		echo "$said" | sed '1s/^/  ok      /; 2,$s/^/            /'
	else
		echo "  FAILED  $*"
		echo "$said" | sed 's/^/            /'
		failures=$((failures + 1))
	fi
}

show_domains()
{
	local row='  %-16s %10s %8s %7s %10s  %s\n' domain path

	# shellcheck disable=SC2059
	printf "$row" module slab_bytes objects caches page_bytes features
	for path in "$KISOLATE"/domains/*; do
		domain=${path##*/}
		# shellcheck disable=SC2059
		printf "$row" "$domain" \
			"$(memory_of "$domain" slab_bytes)" "$(memory_of "$domain" slab_objects)" \
			"$(memory_of "$domain" caches)" "$(memory_of "$domain" page_bytes)" \
			"$(xargs <"$path/features")"
	done
}

state_of()
{
	awk -v key="$2" '$1 == key { print $2 }' "$DEBUG/$1"
}

all_landings()
{
	state_of kisolate_fault landings
	state_of kisolate_cfi landings
	! is_built caps || state_of kisolate_host landings
	! is_built pks || state_of kisolate_keyhost landings
}

# Usage: is_stopped TITLE CONTROL-FILE COMMAND
is_stopped()
{
	local before landings status=0

	before=$(violation_count)
	landings=$(all_landings)
	dmesg -c >/dev/null
	echo "kisolate-test: expect-begin" >/dev/kmsg
	# The kernel kills the writer, so that must not be this shell.
	{ sh -c 'echo "$2" >"$1"' - "$DEBUG/$2" "$3"; } 2>/dev/null || status=$?
	echo "kisolate-test: expect-end" >/dev/kmsg

	[ "$(violation_count)" = $((before + 1)) ] || fail "no violation was counted"
	[ "$(all_landings)" = "$landings" ] || fail "the fault went ahead"
	[ $status -gt 128 ] || fail "the task was not killed"
	echo "$1: stopped"
	dmesg | grep -E 'kisolate: ([a-z0-9-]+ violation|  principal|  attempted|  action)'
}

overflow_is_contained()
{
	local core own

	modprobe kisolate_overflow
	echo "FILL wrapped" >$DEBUG/kisolate_overflow
	core=$(state_of kisolate_overflow core_hits)
	own=$(state_of kisolate_overflow own_hits)
	[ "$core" = 0 ] || fail "the overflow damaged $core objects of the core kernel"
	[ "$own" -gt 0 ] || fail "the overflow did not happen"
	echo "an overflow within a module's slab (the class of CVE-2010-2959): contained"
	echo "it damaged $own of the module's own objects, and $core of the core kernel's"
}

text_of()
{
	awk -v module="$1" '$1 == module { print $6 }' /proc/modules
}

code_is_elsewhere_each_time()
{
	local first second

	if ! grep -qx 'pic on' $KISOLATE/features; then
		grep '^pic ' $KISOLATE/features
		return
	fi
	modprobe kisolate_idle
	first=$(text_of kisolate_idle)
	rmmod kisolate_idle
	modprobe kisolate_idle
	second=$(text_of kisolate_idle)
	[ "$first" != "$second" ] || fail "the module was loaded at $first twice"
	echo "a code address from a module's last load: stale"
	echo "the code was at $first, and is at $second"
}

code_moves_on()
{
	local leaked

	if ! grep -qx 'rerand on' $KISOLATE/features; then
		grep '^rerand ' $KISOLATE/features
		return
	fi
	modprobe kisolate_moving
	leaked=$(state_of kisolate_moving code)
	wait_until sh -c "! echo 'READ $leaked' >$DEBUG/kisolate_moving"
	echo "a code address leaked from a running module: unmapped again"
	echo "e1000 has moved $(cat $KISOLATE/domains/e1000/moves) times since it was loaded"
}

# Usage: key_stops TITLE TARGET ACCESS
key_stops()
{
	echo "AIM $2" >$DEBUG/kisolate_keyhost
	is_stopped "$1" kisolate_keyhost "RUN a $3"
}

heading "Linux $(uname -r) with kisolate, on a CPU without SMEP or SMAP"
[ -d $KISOLATE ] || fail "this kernel was configured without KISOLATE"
grep -v 'not built' $KISOLATE/features | sed 's/^/  /'

heading "Unmodified drivers move real data"
show load_drivers
show send_traffic tcp
show send_traffic udp
show use_disk
show check_protected

heading "Each module is a domain"
show_domains

heading "Planted faults"
modprobe lkdtm && modprobe kisolate_fault && modprobe kisolate_cfi || exit
! is_built caps || modprobe kisolate_confined || exit
! is_built pks || modprobe kisolate_keyed_a || exit
if is_built ret2usr; then
	show is_stopped "a call into user memory (LKDTM EXEC_USERSPACE)" \
		provoke-crash/DIRECT EXEC_USERSPACE
	show is_stopped "a call through NULL (LKDTM EXEC_NULL)" \
		provoke-crash/DIRECT EXEC_NULL
	show is_stopped "a return into user memory" kisolate_fault "RETURN user"
	show is_stopped "an ops table in user memory" kisolate_fault "OPS_TABLE user"
else
	echo "  KISOLATE_RET2USR is off in this configuration"
fi
if is_built cfi; then
	show is_stopped "a call of another prototype (LKDTM CFI_FORWARD_PROTO)" \
		provoke-crash/DIRECT CFI_FORWARD_PROTO
	show is_stopped "a call into the middle of a function" \
		kisolate_cfi "CALL_MIDDLE planted"
else
	echo "  KISOLATE_CFI is off in this configuration"
fi
if is_built cfi-returns; then
	show is_stopped "a return to another function's call site" \
		kisolate_cfi "RETURN_DIRECT planted"
else
	echo "  KISOLATE_CFI_RETURNS is off in this configuration"
fi
if is_built slab; then
	show overflow_is_contained
else
	echo "  KISOLATE_SLAB is off in this configuration"
fi
if is_built caps; then
	show is_stopped "a confined module's overflow by one byte" kisolate_host "OVERFLOW planted"
	show is_stopped "its memcpy() into kernel data" kisolate_host "KERNEL_DATA planted memcpy"
	show is_stopped "its double free" kisolate_host "DOUBLE_FREE planted"
else
	echo "  KISOLATE_CAPS is off in this configuration"
fi
if is_built pks; then
	show key_stops "its unchecked store to a credential" "kernel cred" unchecked
	show key_stops "its memcpy() from a secret of the kernel's" "kernel secret" memcpy
else
	echo "  KISOLATE_PKS is off in this configuration"
fi
if is_built pic; then
	show code_is_elsewhere_each_time
else
	echo "  KISOLATE_PIC is off in this configuration"
fi
if is_built rerand; then
	show code_moves_on
else
	echo "  KISOLATE_RERAND is off in this configuration"
fi

heading "The kernel carries on"
show send_traffic tcp
show use_disk
echo
[ $failures = 0 ] || fail "$failures step(s) failed."
