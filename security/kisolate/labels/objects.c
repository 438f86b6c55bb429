// SPDX-License-Identifier: GPL-2.0
/*
 * Allocating and freeing labelled objects, with every check.
 *
 * checkpatch: ignore SPACING (it takes __low for a variable)
 * checkpatch: ignore EXPORT_SYMBOL (a macro defines the static key)
 */

#include <kisolate/revoke.h>

#include "caps/labelled.h"
#include "core/tables.h"
#include "object.h"
#include "pks/keys.h"

DEFINE_STATIC_KEY_FALSE(kisolate_secrets_exist);
EXPORT_SYMBOL(kisolate_secrets_exist);

static_assert(const_ilog2(KISOLATE_PD_MAX_SIZE) == PAGE_SHIFT + KISOLATE_POOL_MAX_ORDER);
static_assert(sizeof(struct kisolate_large) <= KISOLATE_MAX_TABLE_SIZE);

/* The shared domain has only shared objects, which lie in its low caches. */
static struct kmem_cache *cache_for(const struct kisolate_place *place, gfp_t flags)
{
	const unsigned int row = KISOLATE_SLAB_PD_ROW +
		(place->integrity == KISOLATE_SHARED ? KISOLATE_LOW : place->integrity);
	struct kmem_cache **slot, *cache;

	if (place->size > __KISOLATE_PD_MAX_SMALL)
		return NULL;

	slot = kisolate_slot(place->owner, row, place->size);
	if (kisolate_is_placeholder(READ_ONCE(*slot)))
		kisolate_cache_request(slot, kisolate_may_wait(flags));
	cache = READ_ONCE(*slot);
	return kisolate_is_placeholder(cache) ? NULL : cache;
}

static void alloc_large(struct kisolate_place *place, gfp_t flags)
{
	struct kisolate_large *large = kisolate_alloc_table(sizeof(*large), flags);
	struct folio *folio;

	if (!large)
		return;
	folio = kisolate_pool_take(kisolate_pool_for(place->owner, place->integrity),
				   get_order(place->size), flags, NUMA_NO_NODE,
				   kisolate_may_wait(flags));
	if (!folio) {
		kfree(large);
		return;
	}

	large->owner = place->owner;
	large->integrity = place->integrity;
	place->base = folio_address(folio);
	place->record = &large->record;
	atomic_long_add(folio_size(folio), &place->owner->page_bytes);
	folio->private = large;
	/* One who finds the seal must find the record filled in. */
	smp_store_release(&folio->index, kisolate_large_seal(large));
}

bool kisolate_make_object(struct kisolate_place *place, struct kisolate_owner *owner, size_t size,
			  enum kisolate_integrity integrity, gfp_t flags,
			  struct kisolate_record history)
{
	struct kmem_cache *cache;

	if (size - 1 >= KISOLATE_PD_MAX_SIZE || !__kisolate_pd_takes(flags))
		return false;

	*place = (struct kisolate_place){ .size = size, .owner = owner, .integrity = integrity };
	cache = cache_for(place, flags);
	if (cache) {
		place->base = kmem_cache_alloc(cache, flags);
		place->record = kisolate_record_in(cache, place->base);
	} else {
		alloc_large(place, flags);
	}
	if (!place->base)
		return false;

	history.end = kisolate_low_half(place->base + size);
	place->copy = history;
	*place->record = history;
	return true;
}

void kisolate_free_object(const struct kisolate_place *place)
{
	struct folio *folio = virt_to_folio(place->base);

	WRITE_ONCE(place->record->end, kisolate_low_half(place->base));
	if (place->integrity == KISOLATE_SECRET)
		memzero_explicit(place->base, place->size);

	if (folio_test_slab(folio)) {
		kmem_cache_free(folio_slab(folio)->slab_cache, place->base);
	} else {
		struct kisolate_large *large = folio->private;
		const size_t size = folio_size(folio);

		WRITE_ONCE(folio->index, 0);
		kfree_rcu(large, rcu);
		kisolate_memory_freed(place->base, size);
		kisolate_pool_put(kisolate_pool_for(place->owner, place->integrity), folio);
		/* The reaper may free the owner from here on. */
		atomic_long_sub(size, &place->owner->page_bytes);
	}
}

bool kisolate_find_start(const struct kisolate_request *request, const void __low *object,
			 struct kisolate_place *place)
{
	const void *address = (const void __force *)object;

	if (kisolate_find_object(address, place) && place->base == address)
		return true;
	kisolate_refuse_label(request, address, NULL, "no live labelled object starts there");
	return false;
}

bool kisolate_controls_object(const struct kisolate_owner *self, const struct kisolate_place *place)
{
	guard(rcu)();
	return kisolate_controls(self, place->integrity == KISOLATE_SHARED ?
				       kisolate_owner_by_id(kisolate_sender_of(place)) :
				       place->owner);
}

void kisolate_set_busy(const struct kisolate_place *place, bool busy)
{
	WRITE_ONCE(place->record->end,
		   kisolate_low_half(place->base + place->size) + (busy ? KISOLATE_BUSY : 0));
}

bool kisolate_claim(const struct kisolate_request *request, const void __low *object,
		    struct kisolate_place *place)
{
	u32 end;

	if (!kisolate_find_start(request, object, place))
		return false;

	if (!kisolate_controls_object(request->self, place))
		kisolate_refuse_label(request, place->base, place->owner,
				      "only its owner or an ancestor of that may");
	kisolate_caps_check_giving_up(request->self->domain, place->base, place->size,
				      place->owner == request->self, request->ip);

	/* Of two that race, one fails. */
	end = kisolate_low_half(place->base + place->size);
	if (try_cmpxchg(&place->record->end, &end, end + KISOLATE_BUSY))
		return true;
	kisolate_refuse_label(request, place->base, place->owner, "it is on loan");
	return false;
}

static bool prepare_secrets(struct kisolate_owner *owner, gfp_t flags)
{
	if (!kisolate_may_wait(flags))
		return false;
	if (!static_key_enabled(&kisolate_secrets_exist))
		static_branch_enable(&kisolate_secrets_exist);
	return kisolate_get_secret_key(owner->domain);
}

void *kisolate_pd_alloc_checked(struct module *self, size_t size, gfp_t flags,
				enum kisolate_integrity integrity, const char *type)
{
	struct kisolate_owner *caller = kisolate_owner_of(self), *owner = caller;
	struct kisolate_place place;

	if (integrity > KISOLATE_SHARED ||
	    (integrity == KISOLATE_SECRET && !prepare_secrets(owner, flags)))
		return NULL;
	if (integrity == KISOLATE_SHARED) {
		owner = kisolate_shared_owner;
		flags |= __GFP_ZERO;
	}

	guard(kisolate_secrets)();
	if (!kisolate_make_object(&place, owner, size, integrity, flags,
				  kisolate_first_record(caller, type)))
		return NULL;
	if (kisolate_caps_give_caller(caller->domain, place.base, size, flags))
		return place.base;
	kisolate_free_object(&place);
	return NULL;
}
EXPORT_SYMBOL_GPL(kisolate_pd_alloc_checked);

static bool is_descendant(const struct kisolate_owner *self, int domain)
{
	const struct kisolate_owner *owner;

	guard(rcu)();
	owner = kisolate_owner_by_id(domain);
	return !owner || kisolate_controls(self, owner);
}

static void *alloc_for(struct kisolate_owner *owner, struct kisolate_owner *self, size_t size,
		       gfp_t flags, enum kisolate_integrity integrity, const char *type)
{
	struct kisolate_place place;

	if (!owner || !kisolate_make_object(&place, owner, size, integrity, flags | __GFP_ZERO,
					    kisolate_first_record(self, type)))
		return NULL;

	/* An owner that is not confined has no capability that its parent could use. */
	if (kisolate_caps_give(owner->domain, place.base, size, flags) &&
	    (kisolate_is_confined(owner->domain) ||
	     kisolate_caps_give_caller(self->domain, place.base, size, flags)))
		return place.base;
	kisolate_free_object(&place);
	return NULL;
}

void __low *__kisolate_pd_alloc_in(struct module *self, int domain, size_t size, gfp_t flags,
				   enum kisolate_integrity integrity, const char *type)
{
	const struct kisolate_request request = KISOLATE_REQUEST(self, "allocation in a domain");
	void *object;
	int section;

	if (integrity > KISOLATE_LOW || domain == KISOLATE_PD_SHARED)
		return NULL;
	if (!is_descendant(request.self, domain))
		kisolate_refuse_label(&request, NULL, NULL,
				      "only an ancestor allocates for another");

	section = srcu_read_lock(&kisolate_pd_srcu);
	object = alloc_for(kisolate_owner_by_id(domain), request.self, size, flags, integrity,
			   type);
	srcu_read_unlock(&kisolate_pd_srcu, section);
	return (void __low __force *)object;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_alloc_in);

void kisolate_pd_free_checked(struct module *self, const void __low *object, unsigned long ip)
{
	const struct kisolate_request request = { kisolate_owner_of(self), ip, "free of" };
	struct kisolate_place place;

	guard(kisolate_secrets)();
	if (object && kisolate_claim(&request, object, &place))
		kisolate_free_object(&place);
}
EXPORT_SYMBOL_GPL(kisolate_pd_free_checked);

int __kisolate_pd_use_shared(struct module *self, const void __low *object)
{
	const void *address = (const void __force *)object;
	struct kisolate_place place, again;

	guard(kisolate_secrets)();
	if (!kisolate_find_object(address, &place) || place.base != address ||
	    place.integrity != KISOLATE_SHARED)
		return -EINVAL;
	if (!kisolate_caps_give(kisolate_owner_of(self)->domain, place.base, place.size,
				GFP_ATOMIC))
		return -ENOMEM;

	/* A free that came in between has not seen this grant. */
	smp_mb();
	if (kisolate_find_object(address, &again) && again.size == place.size)
		return 0;
	kisolate_memory_freed(place.base, place.size);
	return -EINVAL;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_use_shared);

static const struct kisolate_owner *keeper_of_secrets_at(const void *address)
{
	struct folio *folio = virt_to_folio(address);
	const struct kmem_cache *cache = kisolate_cache_of_folio(folio);
	const struct kisolate_large *large;

	if (cache)
		return cache->kisolate_integrity == KISOLATE_SECRET ? cache->kisolate_pd : NULL;

	guard(rcu)();
	large = kisolate_large_of_folio(folio);
	return large && large->integrity == KISOLATE_SECRET ? large->owner : NULL;
}

void kisolate_pd_check_readable(struct module *self, const void *start, size_t size)
{
	struct kisolate_owner *caller = kisolate_owner_of(self);

	for (size_t done = 0; done < size; done += PAGE_SIZE - offset_in_page(start + done)) {
		const struct kisolate_owner *keeper;

		if (!virt_addr_valid(start + done))
			continue;
		keeper = keeper_of_secrets_at(start + done);
		if (keeper && !(caller && kisolate_controls(caller, keeper))) {
			kisolate_refuse_label(&(struct kisolate_request){
				caller, _RET_IP_, "DMA mapping of"
			}, start + done, keeper, "it is another domain's secret");
			return;
		}
	}
}
EXPORT_SYMBOL(kisolate_pd_check_readable);
