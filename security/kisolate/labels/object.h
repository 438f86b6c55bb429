/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects of protection domains, and their records.
 *
 * checkpatch: ignore SPACING (it takes __low for a variable)
 */
#ifndef _KISOLATE_LABELS_OBJECT_H
#define _KISOLATE_LABELS_OBJECT_H

#include <kisolate/pd.h>
#include <linux/cleanup.h>
#include <linux/jiffies.h>
#include <linux/srcu.h>

#include "../core/domain.h"
#include "../slab/owner.h"
#include "checked.h"
#include "labels.h"

/* In a record's end: the object is lent, or being passed on. */
#define KISOLATE_BUSY		BIT(31)

/**
 * struct kisolate_record - What the registry keeps of an object. A small one ends with it.
 * @born: the lower half of jiffies at its first allocation
 * @type: the lower half of the address of its type's name
 * @domains: its allocator's number, and above that its sender's
 * @end: the lower half of the address behind it, which is its own address once it is free.
 *	So a pointer into its middle finds no record that fits. It lies behind SLUB's link
 */
struct kisolate_record {
	u32 born;
	s32 type;
	u32 domains;
	u32 end;
};

static_assert(sizeof(struct kisolate_record) == KISOLATE_RECORD_SIZE);

#define KISOLATE_SENDER_SHIFT 16

static __always_inline u32 kisolate_low_half(const void *address)
{
	return (unsigned long)address;
}

/* The record of a free object is read too, and KASAN must let that be. */
static __always_inline u32 kisolate_read_word(const u32 *word)
{
	u32 value;

	if (!IS_ENABLED(CONFIG_KASAN))
		return READ_ONCE(*word);
	asm volatile("movl %1, %0" : "=r"(value) : "m"(*word));
	return value;
}

static __always_inline struct kisolate_record *kisolate_record_in(const struct kmem_cache *cache,
								  const void *object)
{
	return (void *)object + cache->object_size - KISOLATE_RECORD_SIZE;
}

static __always_inline struct kisolate_record
kisolate_first_record(const struct kisolate_owner *allocator, const char *type)
{
	return (struct kisolate_record){ jiffies, kisolate_low_half(type), allocator->id_twice };
}

/**
 * struct kisolate_large - The record of an object that has whole pages, which lead to it.
 * @record: the record
 * @owner: the first half of its label
 * @integrity: the second
 * @rcu: for freeing
 */
struct kisolate_large {
	struct kisolate_record record;
	struct kisolate_owner *owner;
	enum kisolate_integrity integrity;
	struct rcu_head rcu;
};

/* Drivers use a page's private field too, so the index has to confirm it. */
static inline pgoff_t kisolate_large_seal(const void *large)
{
	return (unsigned long)large ^ 0x6b69736f6c617465;
}

/**
 * struct kisolate_place - An object that was live when it was found.
 * @base: its first byte
 * @size: its size
 * @owner: the first half of its label
 * @integrity: the second
 * @record: its record
 * @copy: what that held
 */
struct kisolate_place {
	void *base;
	size_t size;
	struct kisolate_owner *owner;
	enum kisolate_integrity integrity;
	struct kisolate_record *record;
	struct kisolate_record copy;
};

static inline int kisolate_sender_of(const struct kisolate_place *place)
{
	return place->copy.domains >> KISOLATE_SENDER_SHIFT;
}

/**
 * struct kisolate_request - One call of the API.
 * @self: the domain that makes it
 * @ip: where
 * @attempted: what it does to its object, for a report
 */
struct kisolate_request {
	struct kisolate_owner *self;
	unsigned long ip;
	const char *attempted;
};

#define KISOLATE_REQUEST(mod, what) { kisolate_owner_of(mod), _RET_IP_, what }

/* Records and content may be secret, and the caller may be within a confined module's import. */
DEFINE_LOCK_GUARD_0(kisolate_secrets, _T->keys = kisolate_pd_open_secrets(),
		    kisolate_pd_close_secrets(_T->keys), u32 keys)

/* domains.c */

extern struct kisolate_owner *kisolate_kernel_owner, *kisolate_shared_owner;

extern struct mutex kisolate_pd_lock;

/* A domain that was found within a read section stays loaded until that ends. */
extern struct srcu_struct kisolate_pd_srcu;

static __always_inline struct kisolate_owner *kisolate_owner_of(const struct module *mod)
{
	return mod ? mod->kisolate->slab : kisolate_kernel_owner;
}

/* The caller is in a read section of kisolate_pd_srcu, or of RCU to use only the owner. */
struct kisolate_owner *kisolate_owner_by_id(int id);

/* Returns a domain that can be called, with a reference to its module; or NULL. */
struct kisolate_owner *kisolate_owner_pin(int id);
void kisolate_owner_unpin(struct kisolate_owner *owner);

/* Reports a broken @rule. It returns only if the policy is to log. */
void __cold kisolate_refuse_label(const struct kisolate_request *request, const void *target,
				  const struct kisolate_owner *owner, const char *rule);

/* entries.c */

void kisolate_revoke_entries(struct kisolate_owner *owner);
void kisolate_show_entries(struct kisolate_owner *owner, struct seq_file *seq);

/* Returns NULL if there is no such entry. Else it sets whether @caller may call it. */
kisolate_service_t kisolate_find_service(const struct kisolate_owner *caller, int domain,
					 const char *name, bool *granted);

/* objects.c */

/* Allocates for @owner, with a record like @history. No confined module may write it yet. */
bool kisolate_make_object(struct kisolate_place *place, struct kisolate_owner *owner, size_t size,
			  enum kisolate_integrity integrity, gfp_t flags,
			  struct kisolate_record history);
void kisolate_free_object(const struct kisolate_place *place);

/* Finds the object that starts at @object, and reports if there is none. */
bool kisolate_find_start(const struct kisolate_request *request, const void __low *object,
			 struct kisolate_place *place);
bool kisolate_controls_object(const struct kisolate_owner *self,
			      const struct kisolate_place *place);

/* The same for one that the caller controls. Nobody else can then free it or pass it on. */
bool kisolate_claim(const struct kisolate_request *request, const void __low *object,
		    struct kisolate_place *place);
void kisolate_set_busy(const struct kisolate_place *place, bool busy);

/* registry.c */

/* The cache of a folio that may be anything, and may be changing; or NULL. */
struct kmem_cache *kisolate_cache_of_folio(struct folio *folio);
struct kisolate_large *kisolate_large_of_folio(const struct folio *folio);
bool kisolate_find_object(const void *address, struct kisolate_place *place);
void kisolate_describe(const struct kisolate_place *place, struct kisolate_object *object);

#endif /* _KISOLATE_LABELS_OBJECT_H */
