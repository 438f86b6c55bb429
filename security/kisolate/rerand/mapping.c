// SPDX-License-Identifier: GPL-2.0
/* Opens a module's mappings, and closes them when their calls have ended. */

#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "core/domain.h"
#include "core/features.h"
#include "movement.h"

/* kisolate_mapping_at() passes a NULL on. */
static_assert(offsetof(struct kisolate_mapping, window) == 0);

struct kisolate_area kisolate_code_area;

static unsigned long new_key(void)
{
	return KISOLATE_KEY_MARK << KISOLATE_KEY_BITS |
	       get_random_u64() >> (BITS_PER_LONG - KISOLATE_KEY_BITS);
}

static void free_mapping(struct rcu_head *rcu)
{
	struct kisolate_mapping *mapping = container_of(rcu, struct kisolate_mapping, window.rcu);

	kisolate_window_destroy(&mapping->window);
	free_page((unsigned long)mapping->key);
	free_percpu(mapping->use);
	kfree(mapping);
}

static bool add_spare(struct kisolate_movement *movement, gfp_t flags)
{
	struct kisolate_mapping *mapping = kzalloc(sizeof(*mapping), flags);
	int cpu;

	if (!mapping)
		return false;

	mapping->movement = movement;
	mapping->use = alloc_percpu_gfp(struct kisolate_use, flags);
	if (movement->home_key)
		mapping->key = (unsigned long *)get_zeroed_page(flags);
	if (!mapping->use || (movement->home_key && !mapping->key) ||
	    !kisolate_window_init(&mapping->window, &kisolate_code_area, movement->nr_pages,
				  flags)) {
		free_mapping(&mapping->window.rcu);
		return false;
	}

	for_each_possible_cpu(cpu)
		per_cpu_ptr(mapping->use, cpu)->mapping = mapping;
	list_add(&mapping->node, &movement->spares);
	return true;
}

static void set_shift(const struct kisolate_mapping *mapping, long shift)
{
	const unsigned long slot = kisolate_slot_of(&kisolate_code_area, mapping->window.address);

	WRITE_ONCE(kisolate_areas.shifts[slot], shift);
}

static bool open_mapping(struct kisolate_movement *movement, struct kisolate_mapping *mapping)
{
	long shift;
	int cpu;

	if (mapping->key) {
		WRITE_ONCE(*mapping->key, new_key());
		movement->pages[movement->key_page] =
			pfn_pte(PHYS_PFN(__pa(mapping->key)), PAGE_KERNEL_RO);
	}
	if (!kisolate_window_open(&mapping->window, movement->pages))
		return false;

	shift = movement->home - mapping->window.address;
	set_shift(mapping, shift);
	for_each_possible_cpu(cpu)
		per_cpu_ptr(mapping->use, cpu)->shift = shift;
	mapping->opened = ktime_get();
	mapping->reprieves = 0;
	movement->nr_open++;
	return true;
}

static void close_mapping(struct kisolate_movement *movement, struct kisolate_mapping *mapping)
{
	set_shift(mapping, 0);
	kisolate_window_close(&mapping->window);
	list_move(&mapping->node, &movement->spares);
	movement->nr_open--;
}

bool kisolate_move(struct kisolate_movement *movement)
{
	struct kisolate_mapping *next, *last = movement->mapping;

	if (movement->nr_open == KISOLATE_MAX_MAPPINGS ||
	    (list_empty(&movement->spares) && !add_spare(movement, KISOLATE_MOVER_GFP)))
		return false;

	next = list_first_entry(&movement->spares, struct kisolate_mapping, node);
	if (!open_mapping(movement, next))
		return false;

	list_del_init(&next->node);
	movement->mapping = next;
	/* Gates read the mapping's shift once they have this pointer. */
	smp_store_release(&movement->use, next->use);
	if (last) {
		last->replaced = next->opened;
		list_add_tail(&last->node, &movement->old);
	}
	return true;
}

static bool is_in_use(const struct kisolate_mapping *mapping)
{
	unsigned long entered = 0, left = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		left += READ_ONCE(per_cpu_ptr(mapping->use, cpu)->left);
	/* Whoever was seen leaving is then seen entering, on whichever CPU. */
	smp_rmb();
	for_each_possible_cpu(cpu)
		entered += READ_ONCE(per_cpu_ptr(mapping->use, cpu)->entered);
	return entered != left;
}

void kisolate_close_unused(struct kisolate_movement *movement)
{
	struct kisolate_mapping *mapping, *next;

	list_for_each_entry_safe(mapping, next, &movement->old, node) {
		if (!is_in_use(mapping))
			close_mapping(movement, mapping);
	}
}

void kisolate_close_all(struct kisolate_movement *movement)
{
	struct kisolate_mapping *mapping, *next;

	list_add(&movement->mapping->node, &movement->old);
	list_for_each_entry_safe(mapping, next, &movement->old, node)
		close_mapping(movement, mapping);
}

bool kisolate_is_drained(const struct kisolate_movement *movement)
{
	const struct kisolate_mapping *mapping;

	/* A call that is unparked counts as entered before it stops counting here. */
	if (atomic_read_acquire(&movement->parked))
		return false;

	list_for_each_entry(mapping, &movement->spares, node) {
		if (is_in_use(mapping))
			return false;
	}
	return true;
}

void kisolate_movement_free(struct kisolate_movement *movement)
{
	struct kisolate_mapping *mapping, *next;

	list_for_each_entry_safe(mapping, next, &movement->spares, node)
		kisolate_window_retire(&mapping->window, free_mapping);
	kvfree(movement->pages);
	kfree(movement);
}

static unsigned int page_of(const struct kisolate_movement *movement, const void *address)
{
	return ((unsigned long)address - movement->home) / PAGE_SIZE;
}

static void list_range(struct kisolate_movement *movement, const void *start, size_t size,
		       pgprot_t protection)
{
	for (const void *page = start; page < start + size; page += PAGE_SIZE)
		movement->pages[page_of(movement, page)] =
			pfn_pte(vmalloc_to_pfn(page), protection);
}

/* The exception table goes along, so that a fix-up is found in the alias that faulted. */
static bool list_pages(struct kisolate_movement *movement, const struct module *mod, bool has_key)
{
	const struct module_memory *text = &mod->mem[MOD_TEXT], *tables = &mod->mem[MOD_FAR_RODATA];
	const struct module_memory *data = &mod->mem[MOD_FAR_DATA];
	const struct module_memory *last = data->size ? data : tables;

	movement->home = (unsigned long)text->base;
	movement->nr_pages = page_of(movement, last->base + last->size);
	movement->pages = kvcalloc(movement->nr_pages, sizeof(*movement->pages), GFP_KERNEL);
	if (!movement->pages)
		return false;

	list_range(movement, text->base, text->size, PAGE_KERNEL_ROX);
	list_range(movement, tables->base, tables->size, PAGE_KERNEL_RO);
	list_range(movement, data->base, data->size, PAGE_KERNEL);
	if (!has_key)
		return true;

	movement->key_page = page_of(movement, data->base);
	list_range(movement, data->base, PAGE_SIZE, PAGE_KERNEL_RO);
	if (kisolate_mechanisms[KISOLATE_FEATURE_RERAND_RETADDR]) {
		movement->home_key = new_key();
		*(unsigned long *)data->base = movement->home_key;
	}
	return true;
}

struct kisolate_movement *kisolate_movement_create(struct kisolate_domain *domain, bool has_key)
{
	struct kisolate_movement *movement = kzalloc(sizeof(*movement), GFP_KERNEL);

	if (!movement)
		return NULL;

	movement->domain = domain;
	INIT_LIST_HEAD(&movement->old);
	INIT_LIST_HEAD(&movement->spares);

	/* Two mappings take turns, unless a call holds on to one. */
	if (list_pages(movement, domain->module, has_key) && add_spare(movement, GFP_KERNEL) &&
	    add_spare(movement, GFP_KERNEL)) {
		guard(mutex)(&kisolate_moves_lock);
		if (kisolate_move(movement))
			return movement;
	}
	kisolate_movement_free(movement);
	return NULL;
}
