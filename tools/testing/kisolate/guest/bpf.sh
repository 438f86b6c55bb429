#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: bpf.sh STEP...
# Runs the programs of tools/testing/kisolate/bpf, and prints TAP.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

CONTROLS=/sys/kernel/debug

# Usage: with_programs NAME [STEP]
# The loader runs the step while the programs are attached.
with_programs()
{
	grep -qx 1 /proc/sys/net/core/bpf_jit_enable || fail "the JIT is off"
	/bpf/run "/bpf/$1.bpf.o" ${2:+"$0 $2 | tee /tmp/tap && grep -q '^ok' /tmp/tap"}
}

call_back()
{
	with_programs callbacks
}

use_hooks()
{
	local control=/proc/sys/net/ipv4/tcp_congestion_control usual

	usual=$(cat $control)
	echo kisolate >$control
	send_traffic tcp
	echo "$usual" >$control

	ip addr add 10.0.1.1/24 dev veth1
	ip link set veth0 up
	ip link set veth1 up
	! ping -c 1 -W 1 10.0.1.2 >/dev/null || fail "nobody should answer"

	# Where there are ACLs, the hook sees the mode without the umask.
	mkdir /tmp/plain
	mount -t ramfs none /tmp/plain
	! (umask 0654 && mkdir /tmp/plain/refused) ||
		fail "the security hook let a directory be made"
}

stand_in()
{
	modprobe veth
	ip link add type veth
	while_moving veth with_programs hooks use_hooks
}

call_module()
{
	modprobe kisolate_kfuncs
	while_moving kisolate_kfuncs with_programs kfuncs
}

# The trampoline has the return address, so the sleeper keeps its mapping while others come and go.
sleep_through_moves()
{
	echo SLEEP >$CONTROLS/kisolate_moving &
	wait_until grep -qx 'sleepers 1' $CONTROLS/kisolate_sleeper
	wait_until grep -qx 'pinned yes' $KISOLATE/domains/kisolate_sleeper/rerand
	while_moving kisolate_sleeper true
	echo WAKE >$CONTROLS/kisolate_sleeper
	wait $!
}

follow_sleeper()
{
	modprobe kisolate_moving
	with_programs sleeper sleep_through_moves
	wait_until grep -qx 'pinned no' $KISOLATE/domains/kisolate_sleeper/rerand
}

follow_drivers()
{
	while_moving "$DRIVERS" with_programs drivers move_data
}

run_steps "$@"
