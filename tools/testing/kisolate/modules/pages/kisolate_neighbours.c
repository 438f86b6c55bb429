// SPDX-License-Identifier: GPL-2.0
/*
 * Has two modules and the core allocate in turns, and looks at what lies beside their slabs.
 *
 *	FILL kmalloc|cache|pd size	give each of the three objects, until it has its share
 *	THIN				free what lies in every second slab or so
 *	FREE				free everything
 *	SURVEY				look at the page before and after each module's slab
 *	OVERFLOW			write one byte past each of those slabs
 *
 * Reading the control file shows what the last two found. The byte is written only into
 * this test's own objects or a guard, and is put back.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "../command.h"
#include "../core_object.h"
#include "../owner.h"
#include "tenant.h"

#define OBJECTS	(3 * 512)
#define CANARY	0xc5

static void *core_allocate(enum source source, size_t size)
{
	return core_object_alloc(size);
}

static void core_free(enum source source, void *object)
{
	kfree(object);
}

static const struct tenant core = { "kernel", core_allocate, core_free };
static const struct tenant *const tenants[] = { &tenant_a, &tenant_b, &core };

/* @start and @end are those of its slab, or of its own pages. */
static struct held {
	u8 *object, *start, *end;
	enum source source;
} held[OBJECTS];

static struct {
	unsigned int slabs, foreign_before, foreign_after, unguarded;
	unsigned int overflows, own_hits, foreign_hits;
} found;

static unsigned int owner_of(const struct held *one)
{
	return (one - held) % ARRAY_SIZE(tenants);
}

/* checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_PRECEDENCE (the argument names a variable) */
#define for_each_slot(one) for (struct held *one = held; one < held + OBJECTS; one++)

static int fill(const char *args)
{
	static const char *const sources[] = { "kmalloc", "cache", "pd" };
	char name[8];
	size_t size;
	int source;

	if (sscanf(args, "%7s %zu", name, &size) != 2 || size < 8 || size > SZ_64K)
		return -EINVAL;
	source = match_string(sources, ARRAY_SIZE(sources), name);
	if (source < 0)
		return source;

	for_each_slot(one) {
		const struct tenant *tenant = tenants[owner_of(one)];
		struct folio *folio;
		u8 *object;

		if (one->object)
			continue;
		object = tenant->allocate(source, size);
		if (!object)
			return -ENOMEM;
		*object = CANARY;
		folio = virt_to_folio(object);
		*one = (struct held){ object, folio_address(folio), NULL, source };
		one->end = max(one->start + folio_size(folio), PTR_ALIGN(object + size, PAGE_SIZE));
	}
	return 0;
}

static int release(bool all)
{
	for_each_slot(one) {
		if (one->object && (all || hash_ptr(one->start, 1))) {
			tenants[owner_of(one)]->free(one->source, one->object);
			one->object = NULL;
		}
	}
	return 0;
}

/* Whether @one is a module's, and stands for its slab among that module's objects. */
static bool leads_slab(const struct held *one)
{
	if (!one->object || tenants[owner_of(one)] == &core)
		return false;
	for (int i = one - held; (i -= ARRAY_SIZE(tenants)) >= 0;) {
		if (held[i].object && held[i].start == one->start)
			return false;
	}
	return true;
}

enum neighbour { OWN, FOREIGN, GUARD, UNGUARDED };

/* A page that has never been on a list links to itself, and one that has left it to poison. */
static bool is_on_cpu_list(const struct page *page)
{
	struct list_head *next = READ_ONCE(page->pcp_list.next), *back;

	return next != &page->pcp_list && !get_kernel_nofault(back, &next->prev) &&
	       back == &page->pcp_list;
}

/* Nobody uses it, and the page allocator does not have it to give. */
static bool is_guard(const u8 *address)
{
	const struct page *page = virt_to_page(address);

	return !page_count(page) && !is_free_buddy_page(page) && !is_on_cpu_list(page);
}

/* This test's own records come first, since they hold without labels too. */
static enum neighbour classify(const struct held *beside, const u8 *address)
{
	bool own = false;

	if (!virt_addr_valid(address))
		return UNGUARDED;
	for_each_slot(one) {
		if (!one->object || address < one->start || address >= one->end)
			continue;
		if (owner_of(one) != owner_of(beside))
			return FOREIGN;
		own = true;
	}
	if (own)
		return OWN;
	if (folio_test_slab(virt_to_folio(address)))
		return strcmp(owner_name(address), tenants[owner_of(beside)]->name) ? FOREIGN : OWN;
	return is_guard(address) ? GUARD : UNGUARDED;
}

static int survey(void)
{
	memset(&found, 0, sizeof(found));
	for_each_slot(one) {
		enum neighbour before, after;

		if (!leads_slab(one))
			continue;
		before = classify(one, one->start - 1);
		after = classify(one, one->end);
		found.slabs++;
		found.foreign_before += before == FOREIGN;
		found.foreign_after += after == FOREIGN;
		found.unguarded += (before == UNGUARDED) + (after == UNGUARDED);
	}
	return 0;
}

/* Without labels, an idle page is somebody else's. */
static bool may_write_past(const struct held *beside)
{
	for_each_slot(one) {
		if (one->object == beside->end)
			return true;
	}
	return strcmp(owner_name(beside->object), core.name) &&
	       classify(beside, beside->end) == GUARD;
}

static void overflow_slab(const struct held *from)
{
	const u8 before = *from->end;

	WRITE_ONCE(*from->end, ~before);
	for_each_slot(one) {
		if (!one->object || READ_ONCE(*one->object) == CANARY)
			continue;
		if (owner_of(one) == owner_of(from))
			found.own_hits++;
		else
			found.foreign_hits++;
	}
	WRITE_ONCE(*from->end, before);
	found.overflows++;
}

static int overflow(void)
{
	memset(&found, 0, sizeof(found));
	for_each_slot(one) {
		if (leads_slab(one) && may_write_past(one))
			overflow_slab(one);
		cond_resched();
	}
	return 0;
}

static int run_command(const char *name, const char *args)
{
	if (!strcmp(name, "FILL"))
		return fill(args);
	if (!strcmp(name, "THIN") || !strcmp(name, "FREE"))
		return release(!strcmp(name, "FREE"));
	if (!strcmp(name, "SURVEY"))
		return survey();
	if (!strcmp(name, "OVERFLOW"))
		return overflow();
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "slabs %u\nforeign_before %u\nforeign_after %u\nunguarded %u\n",
		   found.slabs, found.foreign_before, found.foreign_after, found.unguarded);
	seq_printf(out, "overflows %u\nown_hits %u\nforeign_hits %u\n",
		   found.overflows, found.own_hits, found.foreign_hits);
	return 0;
}

static int __init neighbours_init(void)
{
	return command_file_create();
}
module_init(neighbours_init);

static void __exit neighbours_exit(void)
{
	command_file_remove();
	release(true);
}
module_exit(neighbours_exit);

MODULE_DESCRIPTION("Planted overflows off the ends of slabs, for the kisolate tests");
MODULE_LICENSE("GPL");
