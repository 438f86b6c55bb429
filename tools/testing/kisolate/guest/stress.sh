#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: stress.sh STEP...
# Drives the kernel down unusual but right paths, none of which may be reported.

# shellcheck source=tools/testing/kisolate/guest/workload.sh
. /guest/workload.sh
# shellcheck source=tools/testing/kisolate/guest/furnish.sh
. /guest/furnish.sh

TRACING=/sys/kernel/tracing
MODULES=/lib/modules/$(uname -r)

# All but the files that block, or that take their content away from others.
read_proc_and_sys()
{
	find /proc /sys -path '/proc/[0-9]*' ! -path '/proc/1' ! -path '/proc/1/*' -prune -o \
		-type f -perm -400 ! -name kmsg ! -name 'trace_pipe*' ! -name snapshot_raw \
		! -name wakeup_count ! -path '*/apparmor/revision' -print \
		>/tmp/files 2>/dev/null || true
	xargs head -c 65536 </tmp/files >/dev/null 2>&1 || true
	[ "$(wc -l </tmp/files)" -gt 1000 ] || fail "too few files were found"
	echo "read $(wc -l </tmp/files) files"
}

kunit_suites()
{
	local module results=/sys/kernel/debug/kunit

	# The boot's filter keeps the built-in suites, which plant faults, from running.
	printf '*' >/sys/module/kunit/parameters/filter_glob
	# Some cases provoke a stack trace. A report would still show in the counters.
	echo "kisolate-test: expect-begin" >/dev/kmsg
	for module in "$MODULES"/*.ko; do
		if grep -q '__kunit_do_failed_assertion' "$module"; then
			modprobe "$(basename "$module" .ko)"
		fi
	done
	echo "kisolate-test: expect-end" >/dev/kmsg
	! grep '^ *not ok' "$results"/*/results || fail "a suite failed"
	[ "$(cat "$results"/*/results | grep -c '^ok')" -ge 20 ] || fail "too few suites ran"
	echo "$(cat "$results"/*/results | grep -c '^    ok') cases passed"
}

bpf_jit()
{
	echo 1 >/proc/sys/net/core/bpf_jit_enable
	modprobe test_bpf
	dmesg | grep 'test_bpf: .*Summary' | tee /tmp/summaries
	[ "$(grep -c ' 0 FAILED' /tmp/summaries)" = 3 ] || fail "test_bpf failed"
	grep -q "\[[1-9][0-9][0-9]*/[0-9]* JIT'ed" /tmp/summaries || fail "nothing was compiled"
}

livepatch()
{
	local state=/sys/kernel/livepatch/kisolate_livepatch

	modprobe kisolate_livepatch
	wait_until grep -qx 0 $state/transition
	grep -qx patched /proc/cmdline || fail "the indirect call was not redirected"
	grep -q '^MemAvailable: *4 kB' /proc/meminfo || fail "the direct call was not redirected"
	echo 0 >$state/enabled
	wait_until rmmod kisolate_livepatch
	grep -q console= /proc/cmdline || fail "the patch stayed"
	echo "two functions were replaced, and restored"
}

# Each switch changes ftrace's callback and a tracepoint's static call under the load.
switch_tracers()
{
	local round tracer

	echo 'vfs_* *_sys_* schedule*' >$TRACING/set_ftrace_filter
	cat /dev/zero >/dev/null &
	for round in 1 2 3; do
		for tracer in function function_graph nop; do
			echo $tracer >$TRACING/current_tracer
			echo $((round % 2)) >$TRACING/events/sched/enable
			[ $tracer = nop ] || wait_until grep -q vfs_read $TRACING/trace
		done
	done
	kill $!
	echo 0 >$TRACING/events/enable
	echo "the tracer changed 9 times"
}

# The tests that lack an option or a sample module say so, and are no failures.
ftrace_selftests()
{
	cd /guest/ftrace
	furnish
	adapt_ftracetest
	# It fails on stock too.
	rm test.d/kprobe/kprobe_args_user.tc

	sh ./ftracetest -K test.d/00basic test.d/ftrace test.d/kprobe test.d/dynevent \
		>/tmp/ftrace 2>&1 || true
	grep '^# Totals' /tmp/ftrace
	! grep '^not ok' /tmp/ftrace | grep -v UNRESOLVED || fail "a test failed"
	[ "$(grep '^ok' /tmp/ftrace | grep -vc '#')" -ge 60 ] || fail "too few tests ran"
}

stress_ng()
{
	local name ran=0
	local names="brk clone dentry dup exec fault fcntl fifo flock fork futex get hrtimers itimer
		kill mmap mprotect mremap msync nanosleep open pipe poll procfs pthread pty rename
		resched sendfile sigfpe signal sigsegv sock sockpair splice switch sysfs timer
		tmpfs udp unshare vfork vm-rw wait yield zombie"

	furnish
	cd /tmp
	for name in $names; do
		# Higher statuses mean that this configuration lacks something.
		stress-ng --"$name" 2 --timeout 1 >/tmp/stress 2>&1 && ran=$((ran + 1)) ||
			[ $? -ge 3 ] || fail "$(cat /tmp/stress)"
	done
	[ $ran -ge 35 ] || fail "only $ran stressors ran"
	echo "$ran stressors ran"
}

for step; do
	check "$step"
done
check no_violation
echo "1..$checks"
