/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's use of memory, for tests that look for leaks. */
#ifndef KISOLATE_SELFTEST_USAGE_H
#define KISOLATE_SELFTEST_USAGE_H

#include <glob.h>

#include "slab.h"

/* The cached slabs and chunks of two CPUs. */
#define SLACK_KIB	128
#define PAGE_KIB	4

struct usage {
	long slab_kib, percpu_kib, vmalloc_kib, free_kib, caches, objects;
};

static inline struct usage settled_usage(void)
{
	struct usage usage = {};
	char *meminfo, *slabinfo;
	glob_t shrinkers;

	/* Deferred frees finish; then empty slabs go, so that counts are exact. */
	sleep(2);
	if (glob("/sys/kernel/slab/*/shrink", 0, NULL, &shrinkers))
		die("no slab caches in sysfs");
	if (write_text("/proc/sys/vm/drop_caches", "2"))
		die("cannot drop caches");
	sleep(1);
	for (size_t i = 0; i < shrinkers.gl_pathc; i++)
		write_text(shrinkers.gl_pathv[i], "1");

	meminfo = read_text("/proc/meminfo");
	usage.slab_kib = field(meminfo, "Slab:");
	usage.percpu_kib = field(meminfo, "Percpu:");
	usage.vmalloc_kib = field(meminfo, "VmallocUsed:");
	/* The tests never free their strings. */
	usage.free_kib = free_bytes() / 1024;
	usage.free_kib += field(read_text("/proc/meminfo"), "AnonPages:");

	slabinfo = read_text("/proc/slabinfo");
	for (char *line = strtok(slabinfo, "\n"); line; line = strtok(NULL, "\n")) {
		long active;

		if (sscanf(line, "%*s %ld", &active) == 1) {
			usage.caches++;
			usage.objects += active;
		}
	}
	/* The stacks of tasks that have ended keep these until a purge, which may be far off. */
	usage.objects -= count_matches(read_text("/proc/vmallocinfo"), " unpurged vm_area$");
	return usage;
}

static inline void expect_no_growth(struct __test_metadata *_metadata, struct usage before,
				    int repeats)
{
	const struct usage after = settled_usage();

	TH_LOG("growth in KiB: Slab %ld, Percpu %ld, VmallocUsed %ld, all %ld; %ld objects",
	       after.slab_kib - before.slab_kib, after.percpu_kib - before.percpu_kib,
	       after.vmalloc_kib - before.vmalloc_kib, before.free_kib - after.free_kib,
	       after.objects - before.objects);
	EXPECT_EQ(before.caches, after.caches);
	EXPECT_GE(before.slab_kib + SLACK_KIB, after.slab_kib);
	EXPECT_GE(before.percpu_kib + SLACK_KIB / 4, after.percpu_kib);
	EXPECT_GE(before.vmalloc_kib + SLACK_KIB, after.vmalloc_kib);
	/* These catch a leak of one object a repeat, however small, and of one page table. */
	EXPECT_GT(before.objects + repeats / 2, after.objects);
	EXPECT_LT(before.free_kib - repeats * PAGE_KIB / 2, after.free_kib);
}

#endif /* KISOLATE_SELFTEST_USAGE_H */
