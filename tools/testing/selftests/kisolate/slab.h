/* SPDX-License-Identifier: GPL-2.0 */
/* Driving kisolate_alloc and its twin, and reading the allocator's state. */
#ifndef KISOLATE_SELFTEST_SLAB_H
#define KISOLATE_SELFTEST_SLAB_H

#include "harness.h"

#define ALLOC		"kisolate_alloc"
#define PEER		"kisolate_peer"
#define KEEPER		"kisolate_keeper"
#define CORE		"kernel"
#define MAX_HELD	2048

struct object {
	unsigned long address;
	unsigned long slab;
	char owner[64];
	char contents[8];
};

struct objects {
	int count;
	struct object at[MAX_HELD];
};

static inline void must(const char *module, const char *text)
{
	int err = command(module, "%s", text);

	if (err)
		die("%s: \"%s\" failed: %s", module, text, strerror(-err));
}

/* Leaves the module loaded, holding nothing. */
static inline void start_empty(const char *module)
{
	module_require(KEEPER);
	module_require(module);
	must(module, "FREE");
}

/* The same, and with none of its kmalloc caches made yet. */
static inline void start_fresh(const char *module)
{
	module_require(KEEPER);
	must(KEEPER, "FREE core");
	module_reload(module);
}

static inline void allocate(const char *module, const char *allocator, int size,
			    const char *how, int count)
{
	must(module, format("ALLOC %s %d %s %d", allocator, size, how, count));
}

static inline struct objects *held(const char *module)
{
	struct objects *objects = calloc(1, sizeof(*objects));

	for (char *line = strtok(module_state(module), "\n"); line; line = strtok(NULL, "\n")) {
		struct object *object = &objects->at[objects->count++];

		if (sscanf(line, "%lx %lx %63s %7s", &object->address, &object->slab,
			   object->owner, object->contents) != 4)
			die("%s: cannot parse \"%s\"", module, line);
	}
	return objects;
}

/* Returns the objects and their state, having freed them. */
static inline struct objects *release(const char *module)
{
	struct objects *objects = held(module);

	must(module, "FREE");
	return objects;
}

static inline int count_owned(const struct objects *objects, const char *owner)
{
	int count = 0;

	for (int i = 0; i < objects->count; i++)
		count += !strcmp(objects->at[i].owner, owner);
	return count;
}

static inline int count_contents(const struct objects *objects, const char *contents)
{
	int count = 0;

	for (int i = 0; i < objects->count; i++)
		count += !strcmp(objects->at[i].contents, contents);
	return count;
}

/* Pairs with one slab; meaningful if both sets were held at the same time. */
static inline int count_shared_slabs(const struct objects *one, const struct objects *other)
{
	int count = 0;

	for (int i = 0; i < one->count; i++) {
		for (int j = 0; j < other->count; j++)
			count += one->at[i].slab == other->at[j].slab;
	}
	return count;
}

/* With these, chance decides whether two call sites share unlabelled slabs. */
static inline bool has_random_caches(void)
{
	return !access("/sys/kernel/slab/kmalloc-rnd-01-64", F_OK);
}

/* The slab allocator's own account of the last object: cache, size, trace. */
static inline char *describe_last(const char *module)
{
	int mark = log_mark();

	must(module, "DUMP");
	/* Ends the last line, which the log holds back while it may continue. */
	write_text("/dev/kmsg", "kisolate-test: described\n");
	return log_since(mark);
}

static inline long domain_memory(const char *module, const char *key)
{
	return field(domain_text(module, "memory"), key);
}

static inline void apply_pressure(void)
{
	if (write_text("/proc/sys/vm/drop_caches", "2"))
		die("cannot run the shrinkers");
}

static inline bool has_no_caches(const char *module)
{
	return !count_matches(read_text("/proc/slabinfo"), module);
}

static inline bool is_forgotten(const char *module)
{
	return !count_matches(read_text(SECURITYFS "retired"), format("^%s ", module)) &&
	       has_no_caches(module);
}

/* Expects @module to be retired with that many objects, holding at least @bytes. */
static inline void expect_retired(struct __test_metadata *_metadata, const char *module,
				  long objects, long bytes)
{
	char *figures = field_text(read_text(SECURITYFS "retired"), module);

	EXPECT_EQ(objects, strtol(figures, &figures, 10));
	EXPECT_LE(bytes, strtol(figures, &figures, 10));
}

/* By the page allocator's own account, with its per-CPU lists. */
static inline long free_bytes(void)
{
	long pages = 0, count;

	if (write_text("/proc/sys/vm/stat_refresh", "1"))
		die("cannot refresh the counts of pages");
	for (char *line = strtok(read_text("/proc/zoneinfo"), "\n"); line;
	     line = strtok(NULL, "\n")) {
		if (sscanf(line, " pages free %ld", &count) == 1 ||
		    sscanf(line, " count: %ld", &count) == 1)
			pages += count;
	}
	return pages * getpagesize();
}

#endif /* KISOLATE_SELFTEST_SLAB_H */
