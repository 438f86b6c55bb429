/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a clause can do. Everything is for the current principal, and a failed check is a
 * violation. "Give" copies a capability to it; "take" checks one, and revokes it from all.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 * checkpatch: ignore COMPLEX_MACRO (a macro stands for two arguments)
 */
#ifndef _KISOLATE_CONTRACTS_ACTIONS_H
#define _KISOLATE_CONTRACTS_ACTIONS_H

#include <linux/module.h>
#include <linux/sched/mm.h>

#include "facts.h"
#include "held.h"
#include "notation.h"
#include "refuse.h"
#include "shortcuts.h"

/* A pointer to a member, and its size. */
#define FIELD(member) &(member), sizeof(member)

static __always_inline bool require(bool holds, const void *object, const char *rule)
{
	if (unlikely(!holds))
		aside(kisolate_refuse_argument, object, rule);
	return holds;
}

/* WRITE */

static __always_inline void __check_write(const void *start, size_t size, const void *stack_floor)
{
	const bool holds = !__is_word(size) ? kisolate_may_write(start, size, stack_floor) :
			   __finds_word((unsigned long)start, size) ||
			   aside(kisolate_may_write, start, size, stack_floor);

	if (unlikely(!holds))
		aside(kisolate_refuse_write, start, size);
}

/* The module's own stack frames and the loans will do too. Only for an import. */
#define check_write(start, size) \
	__check_write((const void __force *)(start), size, __builtin_dwarf_cfa())

#define check_object(pointer) check_write(pointer, sizeof(*(pointer)))

/* For memory that is used after the call has returned. */
static __always_inline bool check_lasting_write(const void *start, size_t size)
{
	const bool holds = kisolate_owns(__me(), start, size);

	if (unlikely(!holds))
		kisolate_refuse_write(start, size);
	return holds;
}

/* Each grant returns false if there is no memory for it. The write is then refused later. */
static __always_inline bool give_write(const void *start, size_t size)
{
	return kisolate_give_write(__me(), start, size, GFP_ATOMIC);
}

/* For a grant to a call that may sleep, and must not fail. */
#define insist(grant)									\
	do {										\
		while (unlikely(!(grant)))						\
			memalloc_retry_wait(GFP_NOIO);					\
	} while (0)

#define give_field(member)	give_write(FIELD(member))
#define revoke_field(member)	kisolate_revoke_write(FIELD(member))

#define __SET_FIELDS(object, give, ...)							\
	({										\
		const struct kisolate_field fields[] = { __VA_ARGS__ };			\
											\
		__set_fields(object, sizeof(*(object)), give, fields, ARRAY_SIZE(fields)); \
	})

/* The same for a list of KISOLATE_FIELD(), in a structure that nobody else has a part of. */
#define give_fields(object, ...)	__SET_FIELDS(object, true, __VA_ARGS__)
#define revoke_fields(object, ...)	__SET_FIELDS(object, false, __VA_ARGS__)

/* Transfers an object to the principal, with a REF. Returns false if there is no memory. */
#define give_object(type, start, size, flags) \
	kisolate_give_object(__me(), (void __force *)(start), size, KISOLATE_REF_##type, flags)

static __always_inline void __lend(const void *start, size_t size, enum kisolate_ref type,
				   const void *object)
{
	struct kisolate_frame *frame = current->kisolate_frame;

	if (frame->nr_loans < KISOLATE_MAX_LOANS)
		frame->loans[frame->nr_loans++] = (struct kisolate_loan){
			(unsigned long)start, size, kisolate_ref_key(type, object), type
		};
}

/* WRITE for this thread, until the callback returns. */
#define lend(start, size)	__lend(start, size, KISOLATE_NO_REF, NULL)
#define lend_object(pointer)	lend(pointer, sizeof(*(pointer)))
#define lend_field(member)	lend_object(&(member))

/* The same, and only for as long as the principal has a REF. */
#define lend_while(type, object, start, size) __lend(start, size, KISOLATE_REF_##type, object)

/* The same for the content of pages. The array stays as it is until the loan ends. */
#define lend_pages(pages, count) __lend(pages, count, KISOLATE_PAGE_LIST, NULL)

static __always_inline void end_loans(void)
{
	current->kisolate_frame->nr_loans = 0;
}

/* REF and CALL */

#define __TYPE_AND_KEY(type, object) \
	KISOLATE_REF_##type, kisolate_ref_key(KISOLATE_REF_##type, (void __force *)(object))

#define has_ref(type, object)	__has_ref(__TYPE_AND_KEY(type, object))
#define give_ref(type, object)	__give_ref(__TYPE_AND_KEY(type, object))
#define drop_ref(type, object)	kisolate_drop_ref(__me(), __TYPE_AND_KEY(type, object))
#define try_take_ref(type, object) __take_ref(__TYPE_AND_KEY(type, object))

static __always_inline bool __require_named_ref(bool holds, enum kisolate_ref type,
						const char *name, const void *object)
{
	if (unlikely(!holds))
		aside(kisolate_refuse_ref, type, name, object);
	return holds;
}

#define __require_ref(holds, type, object) __require_named_ref(holds, type, #type, object)

/* These two return false in log mode, if the principal lacks the REF. */
#define check_ref(type, object) \
	__require_ref(has_ref(type, object), KISOLATE_REF_##type, (void __force *)(object))
#define take_ref(type, object) \
	__require_ref(try_take_ref(type, object), KISOLATE_REF_##type, (void __force *)(object))

/* For a function of the kernel's that is harmless whatever its arguments. */
#define give_call(function)	give_ref(call, function)

static __always_inline void check_call(const void *function)
{
	if (function && !kisolate_may_call(__me(), function))
		kisolate_refuse_call(_THIS_IP_, function);
}

/* Whether a table is absent, or one of the module's that nothing can change. */
static __always_inline bool is_constant(const void *table)
{
	return !table || within_module_mem_type((unsigned long)table, THIS_MODULE, MOD_RODATA);
}

/* Structures that the core writes through */

#define hold(type, object, is_sound) \
	kisolate_hold(KISOLATE_REF_##type, object, sizeof(*(object)), is_sound)
#define release(type, object) kisolate_release(KISOLATE_REF_##type, object, sizeof(*(object)))

/* Principals, for the principal_is() clause */

#define __act_for(holder, type, object)							\
	do {										\
		struct kisolate_principal *found = (holder);				\
											\
		if (__require_ref(found, type, object))					\
			current->kisolate_frame->principal = found;			\
	} while (0)

/* For a callback that the kernel makes only from within one of the module's imports. */
static __always_inline void act_for_caller(void)
{
	struct kisolate_frame *frame = current->kisolate_frame, *outer = frame->outer;

	if (require(outer && outer->principal && outer->principal->shared == frame->principal,
		    frame->gate, "the module itself has to ask for this callback"))
		frame->principal = outer->principal;
}

static __always_inline struct kisolate_principal *__holder_of(enum kisolate_ref type,
							      unsigned long key)
{
	const u32 entry = __entry_at(key);
	struct kisolate_principal *holder = NULL;

	if (likely(__is_allocation(entry, type, key) ||
		   (entry & ~KISOLATE_ENTRY_ID) == kisolate_ref_entry(type, key)))
		holder = kisolate_holder_within(kisolate_gates.shared, entry);
	return likely(holder) ? holder : kisolate_ref_holder(kisolate_gates.shared, type, key);
}

#define holder_of(type, object) __holder_of(__TYPE_AND_KEY(type, object))

/* Picks the principal that has a REF. So each REF that it is given is an alias. */
#define act_for(type, object) __act_for(holder_of(type, object), KISOLATE_REF_##type, object)

static __always_inline int __act_for_new(enum kisolate_ref type, void *object, const char *label)
{
	struct kisolate_principal *principal =
		kisolate_instance_create(kisolate_gates.shared, object, label);

	if (IS_ERR(principal))
		return PTR_ERR(principal);

	if (!kisolate_give_ref(principal, type, kisolate_ref_key(type, object))) {
		kisolate_instance_retire(principal);
		return -ENOMEM;
	}
	current->kisolate_frame->principal = principal;
	return 0;
}

/* Makes a principal that has a REF, and picks it. An error is the callback's answer. */
#define act_for_new(type, object, label)						\
	do {										\
		ret = __act_for_new(KISOLATE_REF_##type, object, label);		\
		if (ret)								\
			answer(ret);							\
	} while (0)

/* Wide rights. They last until the callback returns. */

/* The principal may use what any instance holds. What it is given stays its own. */
static __always_inline void reach_all_instances(void)
{
	current->kisolate_frame->reach = KISOLATE_REACH_ALL;
}

/* The same for the instances that have its "group". */
static __always_inline void reach_group(void)
{
	current->kisolate_frame->reach = KISOLATE_REACH_GROUP;
}

static __always_inline void end_reach(void)
{
	current->kisolate_frame->reach = KISOLATE_REACH_OWN;
}

/* What it allocates is the shared principal's. */
static __always_inline void share_allocations(void)
{
	current->kisolate_frame->shares_allocations = true;
}

static __always_inline struct kisolate_principal *__heir(void)
{
	const struct kisolate_frame *frame = current->kisolate_frame;

	return frame->shares_allocations ? kisolate_gates.shared : frame->principal;
}

/* Runs statements, which may not answer(), as the shared principal. */
#define as_shared(...)									\
	do {										\
		struct kisolate_principal *acting = __me();				\
											\
		kisolate_act_as(kisolate_gates.shared);					\
		__VA_ARGS__;								\
		kisolate_act_as(acting);						\
	} while (0)

#endif /* _KISOLATE_CONTRACTS_ACTIONS_H */
