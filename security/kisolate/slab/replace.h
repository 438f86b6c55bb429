/* SPDX-License-Identifier: GPL-2.0 */
/* For writing what a module calls in place of a function that allocates. */
#ifndef _KISOLATE_SLAB_REPLACE_H
#define _KISOLATE_SLAB_REPLACE_H

#include <kisolate/slub.h>
#include <linux/args.h>
#include <linux/sched.h>

#include "core/domain.h"
#include "imports.h"
#include "owner.h"

static __always_inline struct kisolate_lender *start_lending(struct kisolate_lender *lender)
{
	lender->outer = current->kisolate_lender;
	WRITE_ONCE(current->kisolate_lender, lender);
	return lender;
}

static __always_inline void end_lending(struct kisolate_lender **lender)
{
	WRITE_ONCE(current->kisolate_lender, (*lender)->outer);
}

/* Until the end of the block, an allocation with FOR_CALLER() flags is the module's. */
#define LEND_TO(to, holds_user_data)						\
	struct kisolate_lender *lender __cleanup(end_lending) =			\
		start_lending(&(struct kisolate_lender){			\
			.owner = (to), .caller = _RET_IP_, .user_data = (holds_user_data) })

/* Makes one call to a helper that hands its flags on to kmalloc(). */
#define LEND(call) ({ LEND_TO(owner, false); call; })

#define FOR_CALLER(flags) ((flags) | __GFP_KISOLATE_CALLER)

/*
 * Starts the replacement of @fn, which has its parameters, checked against its
 * prototype, and then the owner.
 */
#define REPLACE(type, fn, ...)								\
	struct arguments_of_##fn {							\
		static_assert(__same_type(fn, type(__VA_ARGS__)));			\
		static_assert(COUNT_ARGS(__VA_ARGS__) < 6, "no register is left");	\
		char count[COUNT_ARGS(__VA_ARGS__)];					\
	};										\
	static type owned_##fn(__VA_ARGS__, struct kisolate_owner *owner)

#define ENTRY_OF(fn) { #fn, owned_##fn, KISOLATE_PASS_ARGUMENT, sizeof(struct arguments_of_##fn) }

/* See KISOLATE_PASS_IN_FLAGS. */
static inline struct kisolate_owner *owner_in_flags(u64 flags)
{
	const struct module *mod = (void *)(long)(s32)upper_32_bits(flags);

	return mod->kisolate->slab;
}

#endif /* _KISOLATE_SLAB_REPLACE_H */
