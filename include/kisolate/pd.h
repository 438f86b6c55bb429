/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Protection domains: objects with an owner and an integrity, and the ways to pass them on.
 * See Documentation/kisolate/labels.rst. It needs CONFIG_KISOLATE_SLAB.
 *
 * Each call acts for the module that makes it, or for the kernel in built-in code. To
 * *control* an object is to own it, or to be an ancestor of its owner; a shared object is
 * controlled as if its sender owned it. Breaking a rule is a "label" violation.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the argument is a type)
 */
#ifndef _KISOLATE_PD_H
#define _KISOLATE_PD_H

#include <linux/err.h>
#include <linux/init.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/stringify.h>

struct module;

/* Marks a pointer to what nobody has checked yet. Sparse lets nothing be read through it. */
#ifdef __CHECKER__
#define __low __attribute__((noderef, address_space(__low)))
#else
#define __low
#endif

/**
 * enum kisolate_integrity - The second half of a label.
 * @KISOLATE_HIGH: the owner trusts the content
 * @KISOLATE_LOW: the owner may write it, and reads it only by endorsing it
 * @KISOLATE_SECRET: high, and with pks no other confined domain can read it
 * @KISOLATE_SHARED: low, and any domain may write it
 */
enum kisolate_integrity {
	KISOLATE_HIGH,
	KISOLATE_LOW,
	KISOLATE_SECRET,
	KISOLATE_SHARED,
};

/* A domain's number holds until its module is unloaded. These two are fixed. */
#define KISOLATE_PD_KERNEL	1
#define KISOLATE_PD_SHARED	2

#define KISOLATE_PD_MAX_SIZE	SZ_64K
#define KISOLATE_PD_NAME_SIZE	56
#define KISOLATE_PD_MAX_ENTRIES	256
#define KISOLATE_PD_NO_AGE	(~0U)

/**
 * struct kisolate_object - What the registry knows of an object.
 * @base: its first byte
 * @size: the size that was asked for; for an object from kmalloc(), that of its cache
 * @owner: the domain that has it
 * @allocator: the domain that first allocated it
 * @sender: the domain that passed it to @owner, or else @allocator
 * @integrity: the rest of its label
 * @age_ms: time since that allocation; KISOLATE_PD_NO_AGE for an object from kmalloc()
 * @type: its C type, its allocation site, or its cache
 */
struct kisolate_object {
	void __low *base;
	size_t size;
	int owner;
	int allocator;
	int sender;
	enum kisolate_integrity integrity;
	unsigned int age_ms;
	char type[KISOLATE_PD_NAME_SIZE];
};

/**
 * typedef kisolate_endorser_t - Decides whether low content may be trusted.
 * @content: a copy, which its sender cannot change any more
 * @size: its size, which the sender chose
 * @context: as passed along with the endorser
 *
 * Return: whether to accept it.
 */
typedef bool (*kisolate_endorser_t)(const void *content, size_t size, const void *context);

/**
 * typedef kisolate_service_t - An entry point.
 * @request: a low copy of the caller's object, lent until this returns; or NULL
 * @size: its size
 * @caller: the calling domain
 *
 * Return: the call's result. Unless it is negative, the copy goes back to the caller.
 */
typedef long (*kisolate_service_t)(void __low *request, size_t size, int caller);

/* Use the macros below, which pass THIS_MODULE. */
void *__kisolate_pd_alloc(struct module *self, size_t size, gfp_t flags,
			  enum kisolate_integrity integrity, const char *type);
void *__kisolate_pd_alloc_small(struct module *self, size_t size, gfp_t flags, unsigned long slot,
				const char *type);
void __low *__kisolate_pd_alloc_in(struct module *self, int domain, size_t size, gfp_t flags,
				   enum kisolate_integrity integrity, const char *type);
void __kisolate_pd_free(struct module *self, const void __low *object);
void __low *__kisolate_pd_transfer(struct module *self, const void __low *object, int domain,
				   gfp_t flags);
void *__kisolate_pd_endorse(struct module *self, const void __low *object,
			    kisolate_endorser_t endorser, const void *context, gfp_t flags);
int __kisolate_pd_endorse_copy(struct module *self, void *to, const void __low *object,
			       size_t size, kisolate_endorser_t endorser, const void *context);
int __kisolate_pd_use_shared(struct module *self, const void __low *object);
bool __kisolate_pd_validate(struct module *self, const void __low *object, size_t size, int sender);
int __kisolate_pd_grant(struct module *self, const char *entry, kisolate_service_t service,
			const char *grantee);
int __kisolate_pd_revoke(struct module *self, const char *entry, const char *grantee);
long __kisolate_pd_call(struct module *self, int domain, const char *entry, void *object,
			kisolate_endorser_t endorser, gfp_t flags);
int __kisolate_pd_set_parent(struct module *self, int parent);

#define __KISOLATE_PD_SITE	KBUILD_BASENAME ":" __stringify(__LINE__)
#define __kisolate_pd_any(object) ((const void __low __force *)(object))

/* Anything larger gets whole pages. */
#define __KISOLATE_PD_MAX_SMALL	2048
#define __KISOLATE_PD_COLUMNS	(KMALLOC_SHIFT_HIGH + 1)

static __always_inline bool __kisolate_pd_takes(gfp_t flags)
{
	return !(flags & (GFP_ZONEMASK | __GFP_RECLAIMABLE));
}

/* As with kmalloc(), the compiler picks the cache where it can. */
static __always_inline void *__kisolate_pd_get(struct module *self, size_t size, gfp_t flags,
					       enum kisolate_integrity integrity, const char *type)
{
	if (__builtin_constant_p(size) && size - 1 < __KISOLATE_PD_MAX_SMALL &&
	    __kisolate_pd_takes(flags))
		return __kisolate_pd_alloc_small(self, size, flags,
						 integrity * __KISOLATE_PD_COLUMNS +
						 kmalloc_index(size), type);
	return __kisolate_pd_alloc(self, size, flags, integrity, type);
}

/**
 * kisolate_pd_find() - Get a domain's number.
 * @name: a module's name, with "-" or "_"; or "kernel"
 *
 * Context: Any but NMI, as for all that follows unless it says more or its flags let it sleep.
 * Return: the number, or -ENOENT.
 */
int kisolate_pd_find(const char *name);

/**
 * kisolate_pd_self() - Get the caller's own number.
 */
#define kisolate_pd_self() kisolate_pd_find(__is_defined(MODULE) ? KBUILD_MODNAME : "kernel")

/**
 * kisolate_pd_alloc() - Allocate a high object.
 * @size: from 1 to KISOLATE_PD_MAX_SIZE. Over 2048 it gets whole pages
 * @flags: as for kmalloc(), but with no zone
 *
 * Return: the object, aligned to 16 bytes; or NULL.
 */
#define kisolate_pd_alloc(size, flags) \
	__kisolate_pd_get(THIS_MODULE, size, flags, KISOLATE_HIGH, __KISOLATE_PD_SITE)

/**
 * kisolate_pd_new() - Allocate a zeroed high object, whose type the registry then names.
 * @type: a C type
 * @flags: as for kisolate_pd_alloc()
 */
#define kisolate_pd_new(type, flags)							\
	((type *)__kisolate_pd_get(THIS_MODULE, sizeof(type), (flags) | __GFP_ZERO,	\
				   KISOLATE_HIGH, #type))

/**
 * kisolate_pd_alloc_pages() - Allocate high pages.
 * @order: how many, as a power of two; at most 4
 * @flags: as for kisolate_pd_alloc()
 *
 * Return: their address, or NULL. They are an object like any other.
 */
#define kisolate_pd_alloc_pages(order, flags) \
	kisolate_pd_alloc(PAGE_SIZE << min_t(unsigned int, order, 5), flags)

/**
 * kisolate_pd_alloc_secret() - Allocate a secret object. It is wiped when it is freed.
 * @size: as for kisolate_pd_alloc()
 * @flags: they must allow all that GFP_KERNEL does
 *
 * Return: the object; or NULL, also if pks is on and has no key left for it.
 */
#define kisolate_pd_alloc_secret(size, flags) \
	__kisolate_pd_alloc(THIS_MODULE, size, flags, KISOLATE_SECRET, __KISOLATE_PD_SITE)

/**
 * kisolate_pd_alloc_low() - Allocate a low object.
 * @size: as for kisolate_pd_alloc()
 * @flags: likewise
 */
#define kisolate_pd_alloc_low(size, flags)						\
	((void __low __force *)__kisolate_pd_get(THIS_MODULE, size, flags, KISOLATE_LOW, \
						 __KISOLATE_PD_SITE))

/**
 * kisolate_pd_alloc_shared() - Allocate a zeroed object that every domain may use.
 * @size: as for kisolate_pd_alloc()
 * @flags: likewise
 */
#define kisolate_pd_alloc_shared(size, flags)						\
	((void __low __force *)__kisolate_pd_alloc(THIS_MODULE, size, flags, KISOLATE_SHARED, \
						   __KISOLATE_PD_SITE))

/**
 * kisolate_pd_alloc_in() - Allocate a zeroed object that a descendant owns.
 * @domain: the descendant
 * @size: as for kisolate_pd_alloc()
 * @integrity: KISOLATE_HIGH or KISOLATE_LOW
 * @flags: as for kisolate_pd_alloc()
 *
 * Return: the object, which is low in the eyes of the caller; or NULL.
 */
#define kisolate_pd_alloc_in(domain, size, integrity, flags) \
	__kisolate_pd_alloc_in(THIS_MODULE, domain, size, flags, integrity, __KISOLATE_PD_SITE)

/**
 * kisolate_pd_free() - Free an object that the caller controls.
 * @object: of any integrity, or NULL
 */
#define kisolate_pd_free(object) __kisolate_pd_free(THIS_MODULE, __kisolate_pd_any(object))

/**
 * kisolate_pd_transfer() - Move an object into another domain's low memory.
 * @object: one that the caller controls. On success it is gone, as if freed
 * @domain: the receiver, or KISOLATE_PD_SHARED
 * @flags: for the new object
 *
 * Return: the receiver's object, or an ERR_PTR(): -ENOENT or -ENOMEM.
 */
#define kisolate_pd_transfer(object, domain, flags) \
	__kisolate_pd_transfer(THIS_MODULE, __kisolate_pd_any(object), domain, flags)

/**
 * kisolate_pd_degrade() - Move an object into the caller's own low memory.
 * @object: as for kisolate_pd_transfer()
 * @flags: likewise
 */
#define kisolate_pd_degrade(object, flags) kisolate_pd_transfer(object, 0, flags)

/**
 * kisolate_pd_endorse() - Move an object into the caller's high memory, if it passes a check.
 * @object: one that the caller controls. On success it is gone, as if freed
 * @endorser: the check
 * @context: passed to it
 * @flags: for the new object
 *
 * Return: the high object, or an ERR_PTR(): -EBADMSG if the endorser refuses it, or -ENOMEM.
 */
#define kisolate_pd_endorse(object, endorser, context, flags) \
	__kisolate_pd_endorse(THIS_MODULE, object, endorser, context, flags)

/**
 * kisolate_pd_endorse_copy() - Read an object that stays low, if it passes a check.
 * @to: receives the content, or zeroes
 * @object: one that the caller controls or was lent, or a shared one
 * @size: the size of @to
 * @endorser: the check
 * @context: passed to it
 *
 * Return: 0, -EMSGSIZE if the object has another size, or -EBADMSG if the endorser refuses it.
 */
#define kisolate_pd_endorse_copy(to, object, size, endorser, context) \
	__kisolate_pd_endorse_copy(THIS_MODULE, to, object, size, endorser, context)

/**
 * kisolate_pd_write() - Write to low memory.
 * @to: in an object that the caller controls, was lent, or shares
 * @from: the new content
 * @size: how many bytes
 */
static __always_inline void kisolate_pd_write(void __low *to, const void *from, size_t size)
{
	memcpy((void __force *)to, from, size);
}

/**
 * kisolate_pd_use_shared() - Get the right to write a shared object, until it is freed.
 * @object: the object
 *
 * Return: 0, -EINVAL if it is no shared object, or -ENOMEM.
 */
#define kisolate_pd_use_shared(object) __kisolate_pd_use_shared(THIS_MODULE, object)

/**
 * kisolate_pd_lookup() - Find the object that an address lies in, in constant time.
 * @address: any value
 * @object: receives what is known of it
 *
 * It also finds objects from kmalloc() and slab caches, but cannot tell whether those are free.
 *
 * Return: 0, or -ENOENT.
 */
int kisolate_pd_lookup(const void __low *address, struct kisolate_object *object);

#define kisolate_pd_lookup(address, object) kisolate_pd_lookup(__kisolate_pd_any(address), object)

/**
 * kisolate_pd_validate() - Check a reference that another domain has passed.
 * @object: any value
 * @size: the size that is expected
 * @sender: the domain that is said to have transferred or lent it
 *
 * Return: whether it is the start of a live low object of that size, from that sender, which
 * is the caller's or shared.
 */
#define kisolate_pd_validate(object, size, sender) \
	__kisolate_pd_validate(THIS_MODULE, object, size, sender)

/**
 * kisolate_pd_grant() - Let a domain call one of the caller's functions.
 * @entry: a constant name for it: letters, digits, "_", "-" and "."
 * @service: the function
 * @grantee: the constant name of a module, loaded or not; "kernel"; or NULL for all
 *
 * The caller's ancestors may call it too. Unloading revokes it.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL for a bad name; -EEXIST if that grant is there, or @entry names another
 * function; -ENOSPC past KISOLATE_PD_MAX_ENTRIES grants; or -ENOMEM.
 */
#define kisolate_pd_grant(entry, service, grantee) \
	__kisolate_pd_grant(THIS_MODULE, entry, service, grantee)

/**
 * kisolate_pd_revoke() - Take a grant back. Calls that have begun go on.
 * @entry: as it was granted
 * @grantee: likewise
 *
 * Context: May sleep.
 * Return: 0, or -ENOENT.
 */
#define kisolate_pd_revoke(entry, grantee) __kisolate_pd_revoke(THIS_MODULE, entry, grantee)

/**
 * kisolate_pd_call() - Call an entry point, and lend it a copy of an object.
 * @domain: the domain that has granted it. Its module has finished loading
 * @entry: its constant name
 * @object: a high object that the caller controls, or NULL
 * @endorser: judges the copy as it comes back, with @object as its context. If it accepts,
 *	the copy replaces the content of @object. With NULL nothing comes back
 * @flags: for the copies
 *
 * Return: the service's result; -ENOENT if there is no such domain or entry; -EBADMSG if the
 * endorser refuses; or -ENOMEM.
 */
#define kisolate_pd_call(domain, entry, object, endorser, flags) \
	__kisolate_pd_call(THIS_MODULE, domain, entry, object, endorser, flags)

/**
 * kisolate_pd_set_parent() - Give another domain every right over the caller, for good.
 * @parent: the domain. Its module has finished loading, and now stays as long as the caller's
 *
 * Until then the kernel is the caller's parent.
 *
 * Context: May sleep.
 * Return: 0, -ENOENT, -EEXIST if it has chosen one before, or -ELOOP.
 */
#define kisolate_pd_set_parent(parent) __kisolate_pd_set_parent(THIS_MODULE, parent)

/**
 * kisolate_pd_open_secrets() - Reach secrets from code that a confined module may have called.
 *
 * For the kernel and for modules that are not confined. A confined module always reaches its own.
 *
 * Return: what to pass to kisolate_pd_close_secrets().
 */
u32 kisolate_pd_open_secrets(void);

/**
 * kisolate_pd_close_secrets() - Undo kisolate_pd_open_secrets().
 * @before: its result
 */
void kisolate_pd_close_secrets(u32 before);

#endif /* _KISOLATE_PD_H */
