// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: recorder CASE NUMBER [ENTRY...]
 * Runs a case of stores.c, and prints each check that it makes. A byte of the arena
 * that changes before a check has covered it is "unchecked".
 *
 * The entries are the shadow's, from the arena's first granule on, and principal 1 is
 * the writer. With none, every check takes the call.
 *
 * checkpatch: ignore AVOID_EXTERNS (the linker makes the real functions' names)
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <kisolate/stores.h>

#include "stores.h"
#include "thunk.h"

struct block {
	const void *page;
	char padding[KISOLATE_BLOCK_ENTRIES - sizeof(void *)];
	unsigned int entries[4096 / KISOLATE_GRANULE];
};

long kisolate_shadow[1 << KISOLATE_BUCKET_BITS];
struct block kisolate_no_block[2];
unsigned int kisolate_writer = 0x1ffff;
const unsigned int kisolate_store_masks[][KISOLATE_GRANULE] = KISOLATE_STORE_MASKS;

__page_aligned struct arena arena;
const struct arena model = { .triple = { { 1, 2, 3 } }, .text = "model" };

static struct arena original;
static char checked[sizeof(arena)];
static char *local;

static void report_unchecked(void)
{
	int count = 0;

	for (size_t i = 0; i < sizeof(arena); i++) {
		if (!checked[i] && ((char *)&arena)[i] != ((char *)&original)[i]) {
			checked[i] = 1;
			count++;
		}
	}
	if (count)
		printf("unchecked ");
}

static void record(const char *kind, char *address, size_t size)
{
	const size_t offset = address - (char *)&arena;

	report_unchecked();
	if (offset >= sizeof(arena)) {
		printf("%slocal%+td:%zu ", kind, address - local, size);
		return;
	}
	printf("%s%zu:%zu ", kind, offset, size);
	for (size_t i = offset; i < offset + size && i < sizeof(arena); i++)
		checked[i] = 1;
}

void check_store(char *address, unsigned long request)
{
	const size_t size = request & KISOLATE_STORE_SIZE;

	/* The access itself would fault. */
	if (request - size == KISOLATE_STORE_PORT) {
		printf("port=%#lx:%zu", (unsigned long)address, size);
		exit(0);
	}
	record(request - size == KISOLATE_STORE_PER_CPU ? "percpu=" : "", address, size);
}

THUNK(__kisolate_check_store, check_store);

/* In the kernel these have contracts. A compiler may also call them after a check. */
static void record_call(const char *kind, char *to, size_t size)
{
	const size_t offset = to - (char *)&arena;

	if (offset < sizeof(arena) && !checked[offset])
		record(kind, to, size);
}

void *__real_memmove(void *to, const void *from, size_t size);
void *__real_memset(void *to, int value, size_t size);

void *__wrap_memcpy(void *to, const void *from, size_t size)
{
	record_call("memcpy=", to, size);
	return __real_memmove(to, from, size);
}

void *__wrap_memmove(void *to, const void *from, size_t size)
{
	record_call("memmove=", to, size);
	return __real_memmove(to, from, size);
}

void *__wrap_memset(void *to, int value, size_t size)
{
	record_call("memset=", to, size);
	return __real_memset(to, value, size);
}

static long hook(long number)
{
	return printf("%s(%ld) ", __func__, number);
}

static long routed(long number)
{
	return printf("%s(%ld) ", __func__, number);
}

void *__kisolate_route(void *target)
{
	return target == hook ? routed : NULL;
}

/* A callee may free where its result goes, so the check must come after these. */
struct triple make_triple(void)
{
	printf("call ");
	return model.triple;
}

long make_quad(void)
{
	return printf("call ");
}

void watch(void *variable)
{
	local = variable;
}

int main(int argc, char **argv)
{
	void (*run)(struct arena *to, long number) = dlsym(RTLD_DEFAULT, argv[1]);

	for (int i = 3; i < argc; i++) {
		kisolate_no_block[1].page = &arena;
		kisolate_no_block[1].entries[i - 3] = strtoul(argv[i], NULL, 16);
		kisolate_shadow[bucket_of(&arena)] = sizeof(struct block);
	}
	__real_memset(&arena, 0x50, sizeof(arena));
	arena.hook = hook;
	__real_memmove(&original, &arena, sizeof(arena));

	run(&arena, atol(argv[2]));
	report_unchecked();
	return 0;
}
