// SPDX-License-Identifier: GPL-2.0
/*
 * From any address to its object. The page tells the cache, and one division the rest.
 *
 * checkpatch: ignore SPACING (it takes __low for a variable)
 */

#include <linux/ctype.h>
#include <linux/kfence.h>
#include <linux/uaccess.h>

#include <asm/sections.h>

#include "object.h"

struct kmem_cache *kisolate_cache_of_folio(struct folio *folio)
{
	struct kmem_cache *cache;

	if (!folio_test_slab(folio))
		return NULL;

	/* A slab that is being made or freed has something else there. */
	cache = READ_ONCE(folio_slab(folio)->slab_cache);
	if (!virt_addr_valid(cache) || !virt_to_slab(cache) ||
	    virt_to_slab(cache)->slab_cache != kmem_cache)
		return NULL;
	return cache;
}

struct kisolate_large *kisolate_large_of_folio(const struct folio *folio)
{
	/* Pairs with the release in alloc_large(). */
	const pgoff_t seal = smp_load_acquire(&folio->index);
	void *large = READ_ONCE(folio->private);

	return !folio_test_slab(folio) && seal == kisolate_large_seal(large) ? large : NULL;
}

/* The start of the slot that @address lies in, or NULL. */
static void *slot_in(const struct kmem_cache *cache, struct folio *folio, const void *address)
{
	void *first = fixup_red_left((struct kmem_cache *)cache, folio_address(folio)), *base;
	unsigned int index;

	if (is_kfence_address(address)) {
		base = kfence_object_start(address);
	} else {
		index = reciprocal_divide(address - first, cache->reciprocal_size);
		base = index < folio_slab(folio)->objects ? first + index * cache->size : NULL;
	}
	return base && (size_t)(address - base) < cache->object_size ? base : NULL;
}

bool kisolate_find_object(const void *address, struct kisolate_place *place)
{
	const struct kmem_cache *cache;
	struct kisolate_large *large;
	struct folio *folio;
	size_t room;

	if (!virt_addr_valid(address))
		return false;

	guard(rcu)();
	folio = virt_to_folio(address);
	cache = kisolate_cache_of_folio(folio);
	large = kisolate_large_of_folio(folio);
	if (large) {
		*place = (struct kisolate_place){ folio_address(folio), 0, large->owner,
						  large->integrity, &large->record };
		room = folio_size(folio);
	} else if (cache && cache->kisolate_pd) {
		void *base = slot_in(cache, folio, address);

		if (!base)
			return false;
		*place = (struct kisolate_place){ base, 0, cache->kisolate_pd,
						  cache->kisolate_integrity,
						  kisolate_record_in(cache, base) };
		room = cache->object_size - KISOLATE_RECORD_SIZE;
	} else {
		return false;
	}

	for (int i = 0; i < KISOLATE_RECORD_SIZE / sizeof(u32); i++)
		((u32 *)&place->copy)[i] = kisolate_read_word((u32 *)place->record + i);
	place->size = (place->copy.end - kisolate_low_half(place->base)) & ~KISOLATE_BUSY;
	return place->copy.domains && place->size <= room && address - place->base < place->size;
}

/* The name is the allocator's, which may be gone, and may have passed any address. */
static bool copy_type(char *text, const struct kisolate_place *place)
{
	const unsigned long name = (long)place->copy.type;
	const struct kisolate_owner *allocator;
	const struct kisolate_domain *domain;

	guard(preempt)();
	allocator = kisolate_owner_by_id((u16)place->copy.domains);
	domain = kisolate_domain_at(name);
	if (!allocator || allocator != (domain ? domain->slab : kisolate_kernel_owner) ||
	    (!domain && !is_kernel_rodata(name)) ||
	    strncpy_from_kernel_nofault(text, (char *)name, KISOLATE_PD_NAME_SIZE) <= 1)
		return false;

	for (; *text; text++) {
		if (!isascii(*text) || !isprint(*text))
			*text = '?';
	}
	return true;
}

void kisolate_describe(const struct kisolate_place *place, struct kisolate_object *object)
{
	const u32 age = (u32)jiffies - place->copy.born;

	*object = (struct kisolate_object){
		.base = (void __low __force *)place->base,
		.size = place->size,
		.owner = place->owner->id,
		.allocator = (u16)place->copy.domains,
		.sender = kisolate_sender_of(place),
		.integrity = place->integrity,
		.age_ms = min_t(u64, jiffies64_to_msecs(age), KISOLATE_PD_NO_AGE - 1),
	};
	if (!copy_type(object->type, place))
		strscpy_pad(object->type, "unknown");
}

/* An object from kmalloc() or a cache has no record, so that it costs nothing more. */
static bool describe_plain(const void *address, struct kisolate_object *object)
{
	const struct kisolate_owner *owner;
	const struct kmem_cache *cache;
	struct folio *folio;
	void *base;

	if (!virt_addr_valid(address))
		return false;

	folio = virt_to_folio(address);
	cache = kisolate_cache_of_folio(folio);
	if (cache) {
		owner = cache->kisolate_pool ? cache->kisolate_pool->owner : NULL;
		base = cache->kisolate_pd ? NULL : slot_in(cache, folio, address);
	} else {
		owner = kisolate_large_kmalloc_owner(folio);
		base = owner ? folio_address(folio) : NULL;
	}
	if (!base)
		return false;

	*object = (struct kisolate_object){
		.base = (void __low __force *)base,
		.size = cache ? cache->object_size : folio_size(folio),
		.owner = owner ? owner->id : KISOLATE_PD_KERNEL,
		.integrity = KISOLATE_HIGH,
		.age_ms = KISOLATE_PD_NO_AGE,
	};
	object->allocator = object->owner;
	object->sender = object->owner;
	strscpy(object->type, cache ? cache->name : "kmalloc-large");
	return true;
}

int (kisolate_pd_lookup)(const void __low *pointer, struct kisolate_object *object)
{
	const void *address = (const void __force *)pointer;
	struct kisolate_place place;

	guard(kisolate_secrets)();
	guard(rcu)();
	if (!kisolate_find_object(address, &place))
		return describe_plain(address, object) ? 0 : -ENOENT;

	kisolate_describe(&place, object);
	return 0;
}
EXPORT_SYMBOL_GPL(kisolate_pd_lookup);
