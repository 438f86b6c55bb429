// SPDX-License-Identifier: GPL-2.0
/*
 * Allocates on command and holds the objects, for a test to inspect.
 *
 *	ALLOC allocator size how count	see allocator_list.h, and ways[] below
 *	FREE				release everything
 *	FREE_RCU, GIVE			pass kmalloc() objects to kfree_rcu(),
 *					or to kisolate_keeper
 *	DUMP				log what the allocator knows of the last
 *	OVERRUN				write one byte past the last
 *	COPY_OUT length			copy from the last to user memory
 *
 * Reading the control file lists "address slab owner contents" for each. The
 * slab is the frame number of its first page, and owes nothing to kisolate.
 */
#include <linux/jiffies.h>
#include <linux/kfence.h>
#include <linux/poison.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "allocators.h"
#include "command.h"
#include "keeper.h"
#include "owner.h"
#include "user_page.h"

#define MAX_SIZE	SZ_8M
#define KFENCE_PATIENCE	(60 * HZ)

struct way {
	const char *name;
	gfp_t gfp;
	bool irqs_off;
	bool from_kfence;
};

static const struct way ways[] = {
	{ "kernel", GFP_KERNEL },
	{ "account", GFP_KERNEL_ACCOUNT },
	{ "reclaimable", GFP_KERNEL | __GFP_RECLAIMABLE },
	{ "dma", GFP_KERNEL | GFP_DMA },
	{ "atomic", GFP_ATOMIC, .irqs_off = true },
	{ "kfence", GFP_KERNEL, .from_kfence = true },
};

static struct held {
	const struct allocator *allocator;
	const char *first_contents;
	u8 *object;
	void *handle;
	size_t size;
} held[2048];
static unsigned int held_count;

static void *allocate_once(const struct allocator *allocator,
			   const struct way *way, struct request *r)
{
	/* Under PREEMPT_RT nothing may allocate with interrupts off, and this leaves them on. */
	static DEFINE_SPINLOCK(lock);
	void *object;

	if (way->irqs_off)
		spin_lock_irq(&lock);
	object = allocator->allocate(r);
	if (way->irqs_off)
		spin_unlock_irq(&lock);
	return object ?: ERR_PTR(-ENOMEM);
}

static void *allocate(const struct allocator *allocator, const struct way *way,
		      struct request *r)
{
	unsigned long deadline = jiffies + KFENCE_PATIENCE;

	while (time_before(jiffies, deadline)) {
		void *object = allocate_once(allocator, way, r);

		if (IS_ERR(object) || !way->from_kfence || is_kfence_address(object))
			return object;
		allocator->release(object, r->handle);
		cond_resched();
	}
	return ERR_PTR(-ETIMEDOUT);
}

static const char *classify(const void *object, const struct request *r)
{
	if (!memcmp(object, r->text, r->size))
		return "copy";
	return memchr_inv(object, 0, r->size) ? "other" : "zero";
}

static int hold(const struct allocator *allocator, const struct way *way,
		struct request *r, unsigned int count)
{
	while (count--) {
		u8 *object = allocate(allocator, way, r);

		if (IS_ERR(object))
			return PTR_ERR(object);
		held[held_count++] = (struct held){
			allocator, classify(object, r), object, r->handle, r->size
		};
		/* Whoever gets this memory next finds it neither zero nor a copy. */
		memset(object, HELD_BYTE, r->size);
	}
	return 0;
}

static int hold_with_text(const struct allocator *allocator, const struct way *way,
			  size_t size, unsigned int count)
{
	struct request r = { .size = size, .gfp = way->gfp };
	unsigned long buffer = user_buffer_map(size);
	char *text;
	int err;

	if (IS_ERR_VALUE(buffer))
		return buffer;

	/* Not from a slab: it would create the cache that a test wants absent. */
	text = vzalloc(size);
	err = text ? 0 : -ENOMEM;
	if (!err) {
		for (size_t i = 0; i < size - 1; i++)
			text[i] = 'a' + i % 23;
		r.text = text;
		r.user_text = (const char __user *)buffer;
		err = user_page_write(buffer, text, size);
	}
	if (!err)
		err = hold(allocator, way, &r, count);
	vfree(text);
	vm_munmap(buffer, size);
	return err;
}

/* Some allocators ignore the size, and hold() must not write past the object. */
static bool size_suits(const char *name, size_t size)
{
	if (strstr(name, "const_large"))
		return size == CONST_LARGE_SIZE;
	if (strstr(name, "alloc_const") || strstr(name, "node_const") ||
	    strstr(name, "_cache"))
		return size == CONST_SIZE;
	return size >= 8 && size <= MAX_SIZE && size % 4 == 0;
}

static int alloc_command(const char *args)
{
	const struct allocator *allocator;
	char name[32], how[16];
	unsigned int count;
	size_t size;

	if (sscanf(args, "%31s %zu %15s %u", name, &size, how, &count) != 4)
		return -EINVAL;
	allocator = allocator_find(name);
	if (!allocator || !size_suits(name, size))
		return -EINVAL;
	if (count > ARRAY_SIZE(held) - held_count)
		return -ENOSPC;

	for (int i = 0; i < ARRAY_SIZE(ways); i++) {
		if (!strcmp(how, ways[i].name))
			return hold_with_text(allocator, &ways[i], size, count);
	}
	return -EINVAL;
}

static void free_held(void)
{
	while (held_count) {
		struct held *last = &held[--held_count];

		last->allocator->release(last->object, last->handle);
	}
}

static int hand_over(bool to_keeper)
{
	struct with_head {
		struct rcu_head head;
	};

	for (; held_count; held_count--) {
		struct held *last = &held[held_count - 1];

		if (last->allocator != allocator_find("kmalloc") ||
		    last->size < sizeof(struct with_head))
			return -EINVAL;
		if (!to_keeper)
			kfree_rcu((struct with_head *)last->object, head);
		else if (kisolate_keeper_adopt(last->object, last->size))
			return -ENOSPC;
	}
	return 0;
}

/* Only into a debugger's padding, never into a neighbour. */
static int overrun(const struct held *last)
{
	u8 *beyond = last->object + last->size;

	if (is_kfence_address(last->object) ? PAGE_ALIGNED(beyond) :
					      *beyond != SLUB_RED_ACTIVE)
		return -EPERM;
	*beyond = ~*beyond;
	return 0;
}

static int copy_out(const struct held *last, const char *args)
{
	unsigned long page;
	unsigned int length;
	int err;

	if (kstrtouint(args, 10, &length) || length > PAGE_SIZE)
		return -EINVAL;
	if (length > last->size && !IS_ENABLED(CONFIG_HARDENED_USERCOPY))
		return -EPERM;
	page = user_buffer_map(PAGE_SIZE);
	if (IS_ERR_VALUE(page))
		return page;
	err = user_page_write(page, last->object, length);
	vm_munmap(page, PAGE_SIZE);
	return err;
}

static int run_command(const char *name, const char *args)
{
	const struct held *last;

	if (!strcmp(name, "ALLOC"))
		return alloc_command(args);
	if (!strcmp(name, "FREE_RCU"))
		return hand_over(false);
	if (!strcmp(name, "GIVE"))
		return hand_over(true);
	if (!strcmp(name, "FREE")) {
		free_held();
		return 0;
	}

	if (!held_count)
		return -ENOENT;
	last = &held[held_count - 1];
	if (!strcmp(name, "OVERRUN"))
		return overrun(last);
	if (!strcmp(name, "COPY_OUT"))
		return copy_out(last, args);
	if (!strcmp(name, "DUMP")) {
		pr_info(KBUILD_MODNAME ":");
		return kmem_dump_obj(last->object) ? 0 : -ENODATA;
	}
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	for (int i = 0; i < held_count; i++) {
		const u8 *object = held[i].object;
		struct page *page = is_vmalloc_addr(object) ?
			vmalloc_to_page(object) : virt_to_head_page(object);

		seq_printf(out, "%lx %lx %s %s\n", (unsigned long)object,
			   page_to_pfn(page), owner_name(object),
			   held[i].first_contents);
	}
	return 0;
}

static int __init alloc_init(void)
{
	int err = allocators_init();

	if (err)
		return err;
	err = command_file_create();
	if (err)
		allocators_exit();
	return err;
}
module_init(alloc_init);

static void __exit alloc_exit(void)
{
	command_file_remove();
	free_held();
	allocators_exit();
}
module_exit(alloc_exit);

MODULE_DESCRIPTION("Allocates on command, for the kisolate tests");
MODULE_LICENSE("GPL");
