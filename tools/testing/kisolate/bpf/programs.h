/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BPF programs share. run.c says what becomes of each kind.
 *
 * checkpatch: ignore COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE (these define programs)
 */
#ifndef KISOLATE_TEST_PROGRAMS_H
#define KISOLATE_TEST_PROGRAMS_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <linux/ptrace.h>

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "verdict.h"

#define CHECK(name) SEC("tc") int name(struct __sk_buff *skb)

/* A map with one element. */
#define CELL(name, map_type, value_type)	\
	struct {				\
		__uint(type, map_type);		\
		__uint(max_entries, 1);		\
		__type(key, int);		\
		__type(value, value_type);	\
	} name SEC(".maps")

#define count(counter) __sync_fetch_and_add(&(counter), 1)

static const int first;

char licence[] SEC("license") = "GPL";

#endif /* KISOLATE_TEST_PROGRAMS_H */
