// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: run OBJECT [COMMAND]
 *
 * Attaches the object's programs, runs the shell command, and then asks each of its checks
 * for a verdict. An XDP program goes to the network device that has its name, and an iterator
 * is read once.
 */
#include <err.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "verdict.h"

#define POLL_US		10000
#define MOST_POLLS	10000

static void read_once(const struct bpf_link *link)
{
	const int iterator = bpf_iter_create(bpf_link__fd(link));
	char byte;

	if (iterator < 0 || read(iterator, &byte, 1) < 0)
		err(1, "cannot read an iterator");
}

static void attach(const struct bpf_program *program)
{
	const char *name = bpf_program__name(program);
	const struct bpf_link *link;

	switch (bpf_program__type(program)) {
	case BPF_PROG_TYPE_SCHED_CLS:
	case BPF_PROG_TYPE_STRUCT_OPS:
		return;
	case BPF_PROG_TYPE_XDP:
		link = bpf_program__attach_xdp(program, if_nametoindex(name));
		break;
	default:
		link = bpf_program__attach(program);
	}
	if (!link)
		err(1, "cannot put %s in place", name);
	if (bpf_program__expected_attach_type(program) == BPF_TRACE_ITER)
		read_once(link);
}

static bool passes(const struct bpf_program *check)
{
	const char frame[ETH_ZLEN] = {};

	for (int polls = 0; polls < MOST_POLLS; polls++) {
		LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame,
			    .data_size_in = sizeof(frame));

		if (bpf_prog_test_run_opts(bpf_program__fd(check), &run))
			err(1, "cannot run %s", bpf_program__name(check));
		if (run.retval != NOT_YET)
			return run.retval == RIGHT;
		usleep(POLL_US);
	}
	return false;
}

int main(int argc, char **argv)
{
	struct bpf_program *program;
	struct bpf_object *object;
	int right = 0, wrong = 0;
	struct bpf_map *map;

	if (argc < 2)
		errx(2, "usage: run OBJECT [COMMAND]");
	object = bpf_object__open(argv[1]);
	if (!object || bpf_object__load(object))
		err(1, "cannot load %s", argv[1]);

	bpf_object__for_each_program(program, object)
		attach(program);
	bpf_object__for_each_map(map, object) {
		if (bpf_map__type(map) == BPF_MAP_TYPE_STRUCT_OPS &&
		    !bpf_map__attach_struct_ops(map))
			err(1, "cannot register %s", bpf_map__name(map));
	}
	if (argv[2] && system(argv[2]))
		errx(1, "the command failed");

	bpf_object__for_each_program(program, object) {
		if (bpf_program__type(program) == BPF_PROG_TYPE_SCHED_CLS) {
			const bool passed = passes(program);

			printf("%s: %s\n", bpf_program__name(program), passed ? "right" : "wrong");
			right += passed;
			wrong += !passed;
		}
	}
	return wrong || !right;
}
