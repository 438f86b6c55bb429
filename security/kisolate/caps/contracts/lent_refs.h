/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A REF for one thread, until its callback returns: a loan of no bytes, with room for a
 * value. It takes no memory, and so suits a caller's arguments and what several threads
 * may have at once.
 *
 * checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_PRECEDENCE (the arguments name variables)
 * checkpatch: ignore COMPLEX_MACRO (attributes)
 */
#ifndef _KISOLATE_CONTRACTS_LENT_REFS_H
#define _KISOLATE_CONTRACTS_LENT_REFS_H

#define for_each_loan(loan)								\
	for (struct kisolate_loan *loan = current->kisolate_frame->loans,		\
	     *end = loan + current->kisolate_frame->nr_loans; loan < end; loan++)

static __always_inline struct kisolate_loan *__lent_ref(enum kisolate_ref type, unsigned long key)
{
	for_each_loan(loan) {
		if (loan->key == key && loan->type == type)
			return loan;
	}
	return NULL;
}

/* Ends a loan, and leaves the others where they are. */
static __always_inline bool end_loan(struct kisolate_loan *loan)
{
	if (loan)
		*loan = (struct kisolate_loan){};
	return loan;
}

#define lend_ref(type, object)	lend_ref_with(type, object, 0)
#define lend_ref_with(type, object, value) __lend((void *)(value), 0, KISOLATE_REF_##type, object)

/* The loan, or NULL. Its start is the value. */
#define lent_ref(type, object)	__lent_ref(__TYPE_AND_KEY(type, object))

#define check_lent_ref(type, object) \
	__require_ref(lent_ref(type, object), KISOLATE_REF_##type, object)
#define take_lent_ref(type, object) \
	__require_ref(end_loan(lent_ref(type, object)), KISOLATE_REF_##type, object)

/* For what gates remember. A module gets WRITE for .data and .bss only. */
#define __gate_state __section(".kisolate_state") __maybe_unused

#endif /* _KISOLATE_CONTRACTS_LENT_REFS_H */
