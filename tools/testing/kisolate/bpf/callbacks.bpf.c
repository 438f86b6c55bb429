// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel calls into the middle of a program, which then leaves in unusual ways.
 *
 * checkpatch: ignore AVOID_EXTERNS (that is how a program names a kfunc)
 */
#include "programs.h"

#define CLOCK_MONOTONIC	1
#define REPEATS		10

struct bpf_wq {
	__u64 opaque[2];
};

struct alarm {
	struct bpf_timer timer;
};

struct job {
	struct bpf_wq work;
};

extern int bpf_wq_init(struct bpf_wq *work, void *map, unsigned int flags) __ksym;
extern int bpf_wq_start(struct bpf_wq *work, unsigned int flags) __ksym;
extern int bpf_wq_set_callback_impl(struct bpf_wq *work, int (*callback)(void *, int *, void *),
				    unsigned int flags, void *aux) __ksym;
extern void bpf_throw(__u64 cookie) __ksym;

CELL(alarms, BPF_MAP_TYPE_ARRAY, struct alarm);
CELL(jobs, BPF_MAP_TYPE_ARRAY, struct job);
CELL(numbers, BPF_MAP_TYPE_HASH, long);

/* The verifier inlines a loop whose flags it knows. */
__u64 no_flags;
int rings, works;

static long add_index(__u32 index, long *sum)
{
	*sum += index;
	return 0;
}

CHECK(loop)
{
	long sum = 0;

	return bpf_loop(100, add_index, &sum, no_flags) == 100 && sum == 4950;
}

static long add_value(void *map, const int *key, const long *value, long *sum)
{
	*sum += *value;
	return 0;
}

CHECK(each_element)
{
	const long value = 42;
	long sum = 0;

	bpf_map_update_elem(&numbers, &first, &value, BPF_ANY);
	return bpf_for_each_map_elem(&numbers, add_value, &sum, 0) == 1 && sum == value;
}

static int ring(void *map, int *key, struct alarm *alarm)
{
	if (++rings < REPEATS)
		bpf_timer_start(&alarm->timer, 1000000, 0);
	return 0;
}

CHECK(timer)
{
	struct alarm *alarm = bpf_map_lookup_elem(&alarms, &first);

	if (!alarm)
		return WRONG;
	if (!bpf_timer_init(&alarm->timer, &alarms, CLOCK_MONOTONIC)) {
		bpf_timer_set_callback(&alarm->timer, ring);
		bpf_timer_start(&alarm->timer, 0, 0);
	}
	return rings == REPEATS ? RIGHT : NOT_YET;
}

static int work(void *map, int *key, void *job)
{
	works++;
	return 0;
}

CHECK(work_item)
{
	struct job *job = bpf_map_lookup_elem(&jobs, &first);

	if (!job)
		return WRONG;
	if (!bpf_wq_init(&job->work, &jobs, 0)) {
		bpf_wq_set_callback_impl(&job->work, work, 0, NULL);
		bpf_wq_start(&job->work, 0);
	}
	return works == 1 ? RIGHT : NOT_YET;
}

CHECK(tail)
{
	return RIGHT;
}

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(int));
	__array(values, int (struct __sk_buff *));
} tails SEC(".maps") = { .values = { tail } };

CHECK(tail_call)
{
	bpf_tail_call(skb, &tails, 0);
	return WRONG;
}

static __noinline void throw(void)
{
	if (!no_flags)
		bpf_throw(RIGHT);
}

CHECK(exception)
{
	throw();
	return WRONG;
}
