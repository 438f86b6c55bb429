/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a clause can do. Everything is for the current principal, and a failed check is a
 * violation. "Give" copies a capability to it; "take" checks one, and revokes it from all.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are a contract's own)
 */
#ifndef _KISOLATE_CONTRACTS_ACTIONS_H
#define _KISOLATE_CONTRACTS_ACTIONS_H

#include <linux/module.h>

#include "facts.h"
#include "held.h"
#include "notation.h"
#include "refuse.h"
#include "span.h"

#define __unrolled _Pragma("GCC unroll 32")

#define __me() kisolate_current_principal()

/* A pointer to a member, and its size. */
#define FIELD(member) &(member), sizeof(member)

static __always_inline bool require(bool holds, const volatile void *object, const char *rule)
{
	if (unlikely(!holds))
		kisolate_refuse_argument(object, rule);
	return holds;
}

/* WRITE */

/* The module's own stack frames and the loans will do too. Only for an import. */
#define check_write(start, size)							\
	do {										\
		if (unlikely(!kisolate_may_write((void __force *)(start), size,		\
						 __builtin_dwarf_cfa())))		\
			kisolate_refuse_write((void __force *)(start), size);		\
	} while (0)

#define check_object(pointer) check_write(pointer, sizeof(*(pointer)))

/* For memory that is used after the call has returned. */
static __always_inline bool check_lasting_write(const volatile void *start, size_t size)
{
	const bool holds = kisolate_has_write(__me(), start, size);

	if (unlikely(!holds))
		kisolate_refuse_write(start, size);
	return holds;
}

/* If there is no memory for it, the write is refused later. */
static __always_inline void give_write(const volatile void *start, size_t size)
{
	kisolate_give_write(__me(), start, size, GFP_ATOMIC);
}

#define give_field(member)	give_write(FIELD(member))
#define revoke_field(member)	kisolate_revoke_write(FIELD(member))

/* A bit for each byte of @granule that is in one of the @fields of an aligned structure. */
static __always_inline u16 __field_bytes(const struct kisolate_field *fields, unsigned int count,
					 unsigned int granule)
{
	u16 bytes = 0;

	__unrolled
	for (unsigned int i = 0; i < count; i++) {
		const struct kisolate_span span = { fields[i].offset, fields[i].offset + fields[i].size };

		if (granule >= span_first(span) && granule <= span_last(span))
			bytes |= span_bytes(span, granule);
	}
	return bytes;
}

static __always_inline void __give_fields(void *object, size_t size,
					  const struct kisolate_field *fields, unsigned int count)
{
	const unsigned long address = (unsigned long)object;
	struct kisolate_block *block = kisolate_find_block(address);
	const u32 id = __me()->writer & KISOLATE_ENTRY_ID;

	if (likely(block && !READ_ONCE(block->doomed) && address % KISOLATE_GRANULE == 0 &&
		   offset_in_page(address) + size <= PAGE_SIZE)) {
		__unrolled
		for (unsigned int granule = 0; granule < size / KISOLATE_GRANULE; granule++) {
			const u16 bytes = __field_bytes(fields, count, granule);

			if (bytes)
				WRITE_ONCE(block->entries[kisolate_granule(address) + (size_t)granule],
					   id | bytes);
		}
		return;
	}
	__unrolled
	for (unsigned int i = 0; i < count; i++)
		give_write(object + fields[i].offset, fields[i].size);
}

/* As give_field() for each, but in a few stores. Nobody may hold anything of @object yet. */
#define give_fields(object, ...)							\
	do {										\
		const struct kisolate_field fields[] = { __VA_ARGS__ };			\
											\
		__give_fields(object, sizeof(*(object)), fields, ARRAY_SIZE(fields));	\
	} while (0)

/* Transfers an object to the principal, with a REF. Returns false if there is no memory. */
#define give_object(type, start, size, flags) \
	kisolate_give_object(__me(), (void __force *)(start), size, KISOLATE_REF_##type, flags)

static __always_inline void __lend(const volatile void *start, size_t size, enum kisolate_ref type,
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

/* REF and CALL */

#define __TYPE_AND_KEY(type, object) \
	KISOLATE_REF_##type, kisolate_ref_key(KISOLATE_REF_##type, (void __force *)(object))

#define has_ref(type, object)	kisolate_has_ref(__me(), __TYPE_AND_KEY(type, object))
#define give_ref(type, object)	kisolate_give_ref(__me(), __TYPE_AND_KEY(type, object))
#define drop_ref(type, object)	kisolate_drop_ref(__me(), __TYPE_AND_KEY(type, object))
#define try_take_ref(type, object) kisolate_take_ref(__me(), __TYPE_AND_KEY(type, object))

static __always_inline bool __require_ref(bool holds, enum kisolate_ref type,
					  const volatile void *object)
{
	if (unlikely(!holds))
		kisolate_refuse_ref(type, object);
	return holds;
}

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

static __always_inline void __act_for(struct kisolate_principal *principal, enum kisolate_ref type,
				      const volatile void *object)
{
	if (__require_ref(principal, type, object))
		current->kisolate_frame->principal = principal;
}

#define holder_of(type, object) kisolate_ref_holder(kisolate_gates.shared, __TYPE_AND_KEY(type, object))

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

#endif /* _KISOLATE_CONTRACTS_ACTIONS_H */
