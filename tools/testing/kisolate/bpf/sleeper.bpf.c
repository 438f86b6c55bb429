// SPDX-License-Identifier: GPL-2.0
/*
 * Follows one call of a function that has arguments on the stack, and sleeps while it moves.
 *
 * checkpatch: ignore AVOID_EXTERNS (libbpf takes these from /proc/kallsyms)
 */
#include "programs.h"

#define DEPTH		16
#define CALLER_SIZE	256

extern const void sleeper_wait __ksym;
extern const void sleep_in_another_module __ksym;

int entries, exits, probed_returns, callers;

static bool is_at_home(void *context)
{
	return bpf_get_func_ip(context) == (__u64)&sleeper_wait;
}

SEC("fentry/sleeper_wait")
int BPF_PROG(note_entry, long a, long b, long c, long d, long e, long f, long g, long h)
{
	entries += a == 1 && f == 6 && g == 7 && h == 8 && is_at_home(ctx);
	return 0;
}

SEC("fexit/sleeper_wait")
int BPF_PROG(note_exit, long a, long b, long c, long d, long e, long f, long g, long h, long sum)
{
	__u64 stack[DEPTH] = {};

	exits += a == 1 && h == 8 && sum == 36 && is_at_home(ctx);
	bpf_get_stack(ctx, stack, sizeof(stack), 0);
	for (int i = 0; i < DEPTH; i++)
		callers += stack[i] - (__u64)&sleep_in_another_module < CALLER_SIZE;
	return 0;
}

SEC("kretprobe.multi/sleeper_wait")
int BPF_KRETPROBE(note_return, long sum)
{
	probed_returns += sum == 36 && is_at_home(ctx);
	return 0;
}

CHECK(fentry)
{
	return entries == 1;
}

CHECK(fexit)
{
	return exits == 1;
}

CHECK(stack_trace)
{
	return callers == 1;
}

CHECK(return_probe)
{
	return probed_returns == 1;
}
