/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The notation of contracts. Documentation/kisolate/contracts.rst explains it.
 *
 * Contracts are compiled twice for each confined module: with KISOLATE_INDEX, for the
 * list that the gate tool reads, and then for the gates that the tool asks for.
 *
 * checkpatch: ignore COMPLEX_MACRO (these macros make declarations and clauses)
 * checkpatch: ignore MACRO_ARG_REUSE (likewise)
 * checkpatch: ignore MACRO_ARG_UNUSED (likewise)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 * checkpatch: ignore MACRO_WITH_FLOW_CONTROL (a clause can end its gate)
 */
#ifndef _KISOLATE_CONTRACTS_NOTATION_H
#define _KISOLATE_CONTRACTS_NOTATION_H

#include <linux/args.h>
#include <linux/build_bug.h>
#include <linux/stringify.h>

#include "frame.h"

/* Applies @m to each type and name in a list such as (void *, to, size_t, size). */
#define __EACH_1(m, none, ...)		none
#define __EACH_2(m, none, t, n)		m(t, n)
#define __EACH_4(m, none, t, n, ...)	m(t, n), __EACH_2(m, none, __VA_ARGS__)
#define __EACH_6(m, none, t, n, ...)	m(t, n), __EACH_4(m, none, __VA_ARGS__)
#define __EACH_8(m, none, t, n, ...)	m(t, n), __EACH_6(m, none, __VA_ARGS__)
#define __EACH_10(m, none, t, n, ...)	m(t, n), __EACH_8(m, none, __VA_ARGS__)
#define __EACH_12(m, none, t, n, ...)	m(t, n), __EACH_10(m, none, __VA_ARGS__)
#define __EACH_14(m, none, t, n, ...)	m(t, n), __EACH_12(m, none, __VA_ARGS__)
#define __EACH(m, none, ...) CONCATENATE(__EACH_, COUNT_ARGS(__VA_ARGS__))(m, none, __VA_ARGS__)

#define __PARAMETER(t, n)	t n
#define __ARGUMENT(t, n)	n
#define __SAMPLE(t, n)		(*(typeof(t) *)1)

#define __PARAMETERS(...)	__EACH(__PARAMETER, void, __VA_ARGS__)
#define __ARGUMENTS(...)	__EACH(__ARGUMENT, , __VA_ARGS__)
#define __SAMPLES(...)		__EACH(__SAMPLE, , __VA_ARGS__)

/* A void function has a result of 0, so that one body serves all. */
#define __VALUE_OF(call) __builtin_choose_expr(__same_type(call, void), ((void)(call), 0), (call))

enum kisolate_phase {
	KISOLATE_PRINCIPAL,
	KISOLATE_BEFORE,
	KISOLATE_AFTER,
};

/* The clauses. In them, the arguments have their names, and the result is "ret". */
#define before(...)	if (phase == KISOLATE_BEFORE) { __VA_ARGS__; }
#define after(...)	if (phase == KISOLATE_AFTER) { __VA_ARGS__; }

/* For a callback. Without one of these it runs as the shared principal. */
#define principal_is(...)	if (phase == KISOLATE_PRINCIPAL) { __VA_ARGS__; }
#define principal(type, object)	principal_is(act_for(type, object))

/* Within a clause: gives the call this result, and skips the function. */
#define answer(value)	do { ret = (value); goto answered; } while (0)

#define __PHASE(which, ...) \
	{ const enum kisolate_phase phase __maybe_unused = (which); __VA_ARGS__ }

#ifdef KISOLATE_INDEX
#define __INDEX(text) \
	static const char __UNIQUE_ID(index)[] __used __section(".kisolate_index") = text
#else
#define __INDEX(text) static_assert(true)
#endif

/* Functions that write nothing through their arguments, and call none of them. */
#define HARMLESS(...)	__INDEX("H" #__VA_ARGS__)

/* Variables. A module may read them, as it may read anything. */
#define DATA(...)	__INDEX("V" #__VA_ARGS__)

/* What the compiler and the guards refer to. No pointer leads to these. */
#define SUPPORT(...)	__INDEX("S" #__VA_ARGS__)

/* In a module's side file: its functions that only it calls through pointers. */
#define PRIVATE(...)	__INDEX("P" #__VA_ARGS__)

extern struct kisolate_gates kisolate_gates;

/* A gate's frame is out of the module's reach, and needs none of this. */
#define __gate __no_sanitize_address notrace

#define __IMPORT(entry, gate, function, list, ...)					\
	static __gate __maybe_unused typeof((function)(__SAMPLES list)) gate(__PARAMETERS list) \
	{										\
		__label__ answered;							\
		typeof(__VALUE_OF((function)(__ARGUMENTS list))) ret;			\
		unsigned long saved __maybe_unused;					\
											\
		if (unlikely(!kisolate_gates.shared))					\
			return (function)(__ARGUMENTS list);				\
		__PHASE(KISOLATE_BEFORE, __VA_ARGS__)					\
		ret = __VALUE_OF((function)(__ARGUMENTS list));				\
answered: __maybe_unused;								\
		__PHASE(KISOLATE_AFTER, __VA_ARGS__)					\
		return (typeof((function)(__ARGUMENTS list)))ret;			\
	}										\
	static_assert(__same_type(&gate, &function), "the contract of " #function	\
		      " does not match its prototype");					\
	__INDEX(entry)

/* A function that the module calls. */
#define IMPORT(function, list, ...) \
	__IMPORT("I" #function, kisolate_import_##function, function, list, __VA_ARGS__)

/* The same, and the module may not take its address. */
#define DIRECT_IMPORT(function, list, ...) \
	__IMPORT("D" #function, kisolate_import_##function, function, list, __VA_ARGS__)

#define __WORD(t, n)	((unsigned long __force)(n))
#define __WORDS(...)	__EACH(__WORD, 0, __VA_ARGS__)

#define __REGISTERS_1(w)	"i"(0)
#define __REGISTERS_2(w)	"D"((w)[0])
#define __REGISTERS_4(w)	__REGISTERS_2(w), "S"((w)[1])
#define __REGISTERS_6(w)	__REGISTERS_4(w), "d"((w)[2])
#define __REGISTERS_8(w)	__REGISTERS_6(w), "c"((w)[3])
#define __REGISTERS_10(w)	__REGISTERS_8(w), "r"(r8)
#define __REGISTERS_12(w)	__REGISTERS_10(w), "r"(r9)
#define __REGISTERS(...)	CONCATENATE(__REGISTERS_, COUNT_ARGS(__VA_ARGS__))

/*
 * Calls into the module. It may have changed the registers that its functions saved
 * on its stack, so the gate trusts none of them.
 */
#define __CALL_BODY(list)								\
	do {										\
		const unsigned long words[6] = { __WORDS list };			\
		register unsigned long r8 asm("r8") = words[4];				\
		register unsigned long r9 asm("r9") = words[5];				\
		unsigned long di, si, dx, cx;						\
											\
		asm volatile("movq %%rsp, %[top]\n\tcall %c[callee]"			\
			     : "=a"(ret), [top] "=m"(frame.stack_top), "=D"(di), "=S"(si), \
			       "=d"(dx), "=c"(cx), "=r"(r8), "=r"(r9)			\
			     : [callee] "i"(body), __REGISTERS list(words)		\
			     : "rbx", "rbp", "r10", "r11", "r12", "r13", "r14", "r15", "memory"); \
	} while (0)

static __always_inline void kisolate_enter(struct kisolate_frame *frame,
					   struct kisolate_principal *shared)
{
	frame->outer = current->kisolate_frame;
	frame->outer_writer = current->kisolate_writer;
	frame->principal = shared;
	frame->nr_loans = 0;
	current->kisolate_frame = frame;
}

static __always_inline void kisolate_leave(const struct kisolate_frame *frame)
{
	current->kisolate_frame = frame->outer;
	kisolate_set_writer(frame->outer_writer);
}

#ifdef KISOLATE_INDEX
#define __PROTOTYPE(name, type, list)							\
	type kisolate_prototype_##name(__PARAMETERS list);				\
	type kisolate_prototype_##name(__PARAMETERS list) { return (type)0; }		\
	__ADDRESSABLE(kisolate_prototype_##name)
#else
#define __PROTOTYPE(name, type, list)
#endif

#define __CALLBACK(name, pointer, list, ...)						\
	typedef typeof((pointer)(__SAMPLES list)) kisolate_result_##name;		\
	static_assert(__same_type(pointer, kisolate_result_##name (*)(__PARAMETERS list)), \
		      "the contract " #name " does not match its prototype");		\
	static __always_inline kisolate_result_##name					\
	kisolate_callback_##name(const void *gate, const void *body,			\
				 __EACH(__PARAMETER, int none, __EXPAND list))		\
	{										\
		__label__ answered;							\
		typeof(__VALUE_OF((pointer)(__ARGUMENTS list))) ret;			\
		struct kisolate_frame frame __uninitialized;				\
											\
		kisolate_enter(&frame, kisolate_gates.shared);				\
		if (likely(frame.principal)) {						\
			__PHASE(KISOLATE_PRINCIPAL, __VA_ARGS__)			\
			frame.entered_as = frame.principal;				\
			kisolate_set_writer(frame.principal->writer);			\
			__PHASE(KISOLATE_BEFORE, __VA_ARGS__)				\
		}									\
		__CALL_BODY(list);							\
		if (unlikely(current->kisolate_frame != &frame))			\
			kisolate_refuse_gate_return();					\
		if (likely(frame.principal)) {						\
			if (unlikely(frame.principal != frame.entered_as))		\
				kisolate_act_as(frame.entered_as);			\
			__PHASE(KISOLATE_AFTER, __VA_ARGS__)				\
		}									\
answered: __maybe_unused;								\
		kisolate_leave(&frame);							\
		return (kisolate_result_##name)ret;					\
	}										\
	__PROTOTYPE(name, kisolate_result_##name, list)					\
	__INDEX("C" #name ":(" __stringify(__PARAMETERS list) "), ("			\
		__stringify(__EACH(__ARGUMENT, 0, __EXPAND list)) ")")

#define __EXPAND(...) __VA_ARGS__

/* Every function of the module that has the prototype of this member. */
#define CALLBACK(structure, member, list, ...) \
	__CALLBACK(structure##_##member, ((struct structure *)0)->member, list, __VA_ARGS__)

#endif /* _KISOLATE_CONTRACTS_NOTATION_H */
