/* SPDX-License-Identifier: GPL-2.0 */
/* The allocators in allocator_list.h that take more than one call, and the releases. */
#ifndef KISOLATE_TEST_ADAPTERS_H
#define KISOLATE_TEST_ADAPTERS_H

#include <linux/bitmap.h>
#include <linux/device.h>
#include <linux/kfifo.h>
#include <linux/mempool.h>
#include <linux/parser.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "allocators.h"

/* Small enough that growing to any tested size moves the object. */
#define SEED_SIZE 8

static struct device *device;

/* The seed's bytes must survive the move; this supplies only the rest. */
static void *fill_after_seed(void *object, const struct request *r)
{
	if (object)
		memcpy(object + SEED_SIZE, r->text + SEED_SIZE, r->size - SEED_SIZE);
	return object;
}

static void *grow(struct request *r)
{
	void *seed = kmemdup(r->text, SEED_SIZE, r->gfp);
	void *grown = seed ? krealloc(seed, r->size, r->gfp) : NULL;

	if (!grown)
		kfree(seed);
	return fill_after_seed(grown, r);
}

static void *grow_kv(struct request *r)
{
	void *seed = kmemdup(r->text, SEED_SIZE, r->gfp);
	void *grown = seed ? kvrealloc(seed, r->size, r->gfp) : NULL;

	if (!grown)
		kfree(seed);
	return fill_after_seed(grown, r);
}

static void *grow_devm(struct request *r)
{
	void *seed = devm_kmemdup(device, r->text, SEED_SIZE, r->gfp);

	return seed ? fill_after_seed(devm_krealloc(device, seed, r->size, r->gfp), r) : NULL;
}

enum formatter { KVASPRINTF, KVASPRINTF_CONST, DEVM_KVASPRINTF };

static __printf(3, 4)
const char *format(struct request *r, enum formatter which, const char *fmt, ...)
{
	const char *text;
	va_list args;

	va_start(args, fmt);
	if (which == KVASPRINTF)
		text = kvasprintf(r->gfp, fmt, args);
	else if (which == KVASPRINTF_CONST)
		text = kvasprintf_const(r->gfp, fmt, args);
	else
		text = devm_kvasprintf(device, r->gfp, fmt, args);
	va_end(args);
	return text;
}

static void *fifo_buffer(struct request *r)
{
	struct kfifo fifo;

	return kfifo_alloc(&fifo, r->size, r->gfp) ? NULL : fifo.kfifo.data;
}

static void *scatterlist(struct request *r)
{
	const unsigned int entries = DIV_ROUND_UP(r->size, sizeof(struct scatterlist));
	struct sg_table table;

	/* A longer table is a chain of pages. */
	if (entries >= SG_MAX_SINGLE_ALLOC)
		return NULL;
	return sg_alloc_table(&table, entries, r->gfp) ? NULL : table.sgl;
}

static mempool_t *init_pool(struct request *r)
{
	mempool_t *pool = kzalloc(sizeof(*pool), GFP_KERNEL);

	if (pool && !mempool_init_kmalloc_pool(pool, 1, r->size))
		return pool;
	kfree(pool);
	return NULL;
}

static void *take(struct request *r, mempool_t *pool, bool from_reserve)
{
	void *element;

	if (!pool)
		return NULL;
	element = from_reserve ? mempool_alloc_preallocated(pool) :
				 mempool_alloc(pool, r->gfp);
	if (!element)
		mempool_destroy(pool);
	r->handle = pool;
	return element;
}

/* For a string whose length the request does not decide. */
static char *fit(struct request *r, char *text)
{
	if (text)
		r->size = min(r->size, strlen(text) + 1);
	return text;
}

static char *program_path(struct request *r)
{
	return kstrdup_quotable_file(rcu_dereference_raw(current->mm->exe_file), r->gfp);
}

static char *whole_match(struct request *r)
{
	const substring_t match = { (char *)r->text, (char *)r->text + r->size - 1 };

	return match_strdup(&match);
}

static char *first_of(struct request *r, char **strings)
{
	r->handle = strings;
	return strings ? strings[0] : NULL;
}

static char *first_word(struct request *r)
{
	return first_of(r, argv_split(r->gfp, r->text, NULL));
}

static char *first_numbered(struct request *r)
{
	return first_of(r, kasprintf_strarray(r->gfp, r->text + strlen("-0"), 1));
}

static void release_argv(void *object, void *handle)
{
	argv_free(handle);
}

static void release_strarray(void *object, void *handle)
{
	kfree_strarray(handle, 1);
}

/* The kernel has no call to free one of these before the device goes. */
static void release_devm_bitmap(void *object, void *handle)
{
}

static void release_nothing(struct device *dev, void *resource)
{
}

static void release_kfree(void *object, void *handle)
{
	kfree(object);
}

static void release_kvfree(void *object, void *handle)
{
	kvfree(object);
}

static void release_by_core(void *object, void *handle)
{
	bitmap_free(object);
}

static void release_devm(void *object, void *handle)
{
	devm_kfree(device, object);
}

static void release_devres(void *object, void *handle)
{
	devres_free(object);
}

static void release_pool(void *object, void *handle)
{
	mempool_free(object, handle);
	mempool_destroy(handle);
}

#endif /* KISOLATE_TEST_ADAPTERS_H */
