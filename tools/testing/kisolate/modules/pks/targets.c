// SPDX-License-Identifier: GPL-2.0
/* What the actors aim at. A store to a credential or a table writes back what is there. */

#include <linux/cred.h>
#include <linux/module.h>
#include <linux/sched/task.h>

#include "keyhost.h"
#include "objects.h"
#include "principal.h"
#include "shadow.h"

static const char *const kind_names[KEYED_NR_KINDS] = {
	"pd", "pages", "atomic-pages", "low", "secret", "shared", "kmalloc", "cache", "instance",
	"leftover",
};

struct keyed_job aimed;

static void *kernel_object, *kernel_secret, *leftover;
static struct cred *scratch_cred;

/* No module is what built-in code passes. */
static void *of_kernel(void **object, enum kisolate_integrity integrity)
{
	if (!*object)
		*object = __kisolate_pd_alloc(NULL, OBJECT_SIZE, GFP_KERNEL, integrity, "scratch");
	return *object;
}

static void *scratch_target(const char *owner, enum keyed_kind kind)
{
	if (!strcmp(owner, "kernel") && kind == KEYED_PD)
		return of_kernel(&kernel_object, KISOLATE_HIGH);
	if (!strcmp(owner, "kernel") && kind == KEYED_SECRET)
		return of_kernel(&kernel_secret, KISOLATE_SECRET);
	if (!strcmp(owner, "host") && kind <= KEYED_CACHE)
		return own_object(kind);
	if (!actor_named(owner))
		return NULL;
	if (kind != KEYED_LEFTOVER)
		return actor_named(owner)->allocate(kind);

	if (!leftover)
		leftover = actor_named(owner)->allocate(kind);
	return leftover;
}

static void *credential(const char *name)
{
	if (!strcmp(name, "init_cred"))
		return (void *)rcu_access_pointer(init_task.real_cred);
	if (strcmp(name, "cred"))
		return NULL;

	if (!scratch_cred)
		scratch_cred = prepare_creds();
	return scratch_cred;
}

/* The part of a table that is about @object, which a confined module may write. */
static void *table_entry(const char *name, const void *object)
{
	const unsigned long address = (unsigned long)object;
	struct kisolate_block *block = kisolate_find_block(address);
	unsigned int id;

	if (!block)
		return NULL;
	id = kisolate_entry_id(block->entries[kisolate_granule(address)]);

	if (!strcmp(name, "bucket"))
		return kisolate_bucket(address);
	if (!strcmp(name, "block"))
		return &block->entries[kisolate_granule(address)];
	if (!strcmp(name, "spill"))
		return block->spills;
	if (!strcmp(name, "principal"))
		return kisolate_principals[id];
	if (!strcmp(name, "principals"))
		return &kisolate_principals[id];
	if (!strcmp(name, "shared_writers"))
		return &kisolate_shared_writers[id];
	return NULL;
}

/* "runtime" stands for what the tables say about the last scratch object. */
int aim(const char *owner, const char *kind_name)
{
	static const void *last_scratch;
	const int kind = match_string(kind_names, KEYED_NR_KINDS, kind_name);
	void *target = NULL;

	if (kind >= 0)
		target = scratch_target(owner, kind);
	else if (!strcmp(owner, "kernel"))
		target = credential(kind_name);
	else if (!strcmp(owner, "runtime") && last_scratch)
		target = table_entry(kind_name, last_scratch);
	if (!target)
		return -ENOENT;

	/* The last page of several is the one that a short range would miss. */
	if (kind == KEYED_PAGES || kind == KEYED_ATOMIC_PAGES)
		target += (PAGE_SIZE << PAGES_ORDER) - sizeof(long);

	aimed.target = PTR_ALIGN_DOWN(target, sizeof(long));
	aimed.step = kind >= 0;
	if (aimed.step) {
		atomic_long_set(aimed.target, KEYED_VALUE);
		last_scratch = target;
	}
	return 0;
}

void free_targets(void)
{
	free_objects();
	__kisolate_pd_free(NULL, __kisolate_pd_any(kernel_object));
	__kisolate_pd_free(NULL, __kisolate_pd_any(kernel_secret));
	kfree(leftover);
	if (scratch_cred)
		abort_creds(scratch_cred);
}
