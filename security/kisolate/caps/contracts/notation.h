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
 * checkpatch: ignore AVOID_EXTERNS (a draft calls a function that does not exist)
 * checkpatch: ignore MACRO_WITH_FLOW_CONTROL (a clause can end its gate)
 * checkpatch: ignore SPACING,BRACES,TRAILING_STATEMENTS (clauses, labels and empty arguments)
 * checkpatch: ignore MACRO_ARG_PRECEDENCE (the arguments are names)
 */
#ifndef _KISOLATE_CONTRACTS_NOTATION_H
#define _KISOLATE_CONTRACTS_NOTATION_H

#include <linux/args.h>
#include <linux/build_bug.h>
#include <linux/stringify.h>

#include "frame.h"

/* COUNT_ARGS() stops at 15. */
#define __17TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define __COUNT(...) __17TH(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)

/* Applies @m to each type and name in a list such as (void *, to, size_t, size). */
#define __EACH_1(m, none, ...)		none
#define __EACH_2(m, none, t, n)		m(t, n)
#define __EACH_4(m, none, t, n, ...)	m(t, n), __EACH_2(m, none, __VA_ARGS__)
#define __EACH_6(m, none, t, n, ...)	m(t, n), __EACH_4(m, none, __VA_ARGS__)
#define __EACH_8(m, none, t, n, ...)	m(t, n), __EACH_6(m, none, __VA_ARGS__)
#define __EACH_10(m, none, t, n, ...)	m(t, n), __EACH_8(m, none, __VA_ARGS__)
#define __EACH_12(m, none, t, n, ...)	m(t, n), __EACH_10(m, none, __VA_ARGS__)
#define __EACH_14(m, none, t, n, ...)	m(t, n), __EACH_12(m, none, __VA_ARGS__)
#define __EACH_16(m, none, t, n, ...)	m(t, n), __EACH_14(m, none, __VA_ARGS__)
#define __EACH(m, none, ...) CONCATENATE(__EACH_, __COUNT(__VA_ARGS__))(m, none, __VA_ARGS__)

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

/*
 * Within a clause: gives the call this result, and skips the function. What it calls in that
 * one's place may check its return, so the barrier keeps that from being a tail call.
 */
#define answer(value)	do { ret = (value); barrier(); goto answered; } while (0)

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

/* In a module's side file: exports that have no contract. Nothing can link to these. */
#define UNEXPORT(...)	__INDEX("U" #__VA_ARGS__)

/* The clause of a contract that nobody has written yet. A gate that has it does not compile. */
#define DRAFT(name)									\
	before(extern void kisolate_draft_##name(void)					\
		       __compiletime_error("the contract of " #name " is still a draft"); \
	       kisolate_draft_##name())

extern struct kisolate_gates kisolate_gates;

#include "key_switch.h"

/* A gate's frame is out of the module's reach, and needs none of this. */
#define __gate __no_sanitize_address notrace

/* The body of a function that makes @call, with the clauses around it. */
#define __AROUND(call, ...)								\
	{										\
		__label__ answered;							\
		typeof(__VALUE_OF(call)) ret;						\
		unsigned long saved __maybe_unused;					\
											\
		__PHASE(KISOLATE_BEFORE, __VA_ARGS__)					\
		ret = __VALUE_OF(call);							\
answered: __maybe_unused;								\
		__PHASE(KISOLATE_AFTER, __VA_ARGS__)					\
		return (typeof(call))ret;						\
	}

#define __RESULT(function, list) typeof((function)(__SAMPLES list))

#define __MATCHES(gate, function)							\
	static_assert(__same_type(&gate, &function), "the contract of " #function	\
		      " does not match its prototype")

#define __IMPORT(entry, gate, contract, inner, function, list, ...)			\
	static __always_inline __RESULT(function, list) contract(__PARAMETERS list)	\
	__AROUND((inner)(__ARGUMENTS list), __VA_ARGS__)				\
	static __gate __maybe_unused __RESULT(function, list) gate(__PARAMETERS list)	\
	{										\
		typeof(__VALUE_OF(contract(__ARGUMENTS list))) ret;			\
											\
		if (unlikely(!kisolate_gates.shared))					\
			return (function)(__ARGUMENTS list);				\
		__open_for_import();							\
		ret = __VALUE_OF(contract(__ARGUMENTS list));				\
		__close_keys();								\
		return (__RESULT(function, list))ret;					\
	}										\
	__MATCHES(gate, function);							\
	__INDEX(entry)

/* A function that the module calls. */
#define IMPORT(function, list, ...)							\
	__IMPORT("I" #function, kisolate_import_##function, kisolate_contract_##function, \
		 function, function, list, __VA_ARGS__)

/* The same, and the module may not take its address. */
#define DIRECT_IMPORT(function, list, ...)						\
	__IMPORT("D" #function, kisolate_import_##function, kisolate_contract_##function, \
		 function, function, list, __VA_ARGS__)

/* In a module's side file: more clauses, around those of an IMPORT(). */
#define REFINE(function, list, ...)							\
	__IMPORT("R" #function, kisolate_refined_##function, kisolate_refinement_##function, \
		 kisolate_contract_##function, function, list, __VA_ARGS__)

#define __LAST_2(t, n)		n
#define __LAST_4(t, n, ...)	__LAST_2(__VA_ARGS__)
#define __LAST_6(t, n, ...)	__LAST_4(__VA_ARGS__)
#define __LAST_8(t, n, ...)	__LAST_6(__VA_ARGS__)
#define __LAST_10(t, n, ...)	__LAST_8(__VA_ARGS__)
#define __LAST_12(t, n, ...)	__LAST_10(__VA_ARGS__)
#define __LAST(...)		CONCATENATE(__LAST_, COUNT_ARGS(__VA_ARGS__))(__VA_ARGS__)

/* No gate can pass such arguments on. @call stands for the function, and takes "arguments". */
#define VARIADIC_IMPORT(function, list, call, ...)					\
	static __gate __maybe_unused __RESULT(function, list)				\
	kisolate_import_##function(__PARAMETERS list, ...)				\
	{										\
		__label__ answered, done;						\
		typeof(__VALUE_OF((function)(__ARGUMENTS list))) ret;			\
		unsigned long saved __maybe_unused;					\
		va_list arguments;							\
											\
		va_start(arguments, __LAST list);					\
		if (unlikely(!kisolate_gates.shared)) {					\
			ret = __VALUE_OF(call);						\
			goto done;							\
		}									\
		__open_for_import();							\
		__PHASE(KISOLATE_BEFORE, __VA_ARGS__)					\
		ret = __VALUE_OF(call);							\
answered: __maybe_unused;								\
		__PHASE(KISOLATE_AFTER, __VA_ARGS__)					\
		__close_keys();								\
done:											\
		va_end(arguments);							\
		return (__RESULT(function, list))ret;					\
	}										\
	__MATCHES(kisolate_import_##function, function);				\
	__INDEX("I" #function)

#ifdef KISOLATE_INDEX
#define __PROTOTYPE(name, type, list)							\
	type kisolate_prototype_##name(__PARAMETERS list);				\
	type kisolate_prototype_##name(__PARAMETERS list) { return (type)0; }		\
	__ADDRESSABLE(kisolate_prototype_##name)
#else
#define __PROTOTYPE(name, type, list)
#endif

#define __MATCHES_POINTER(name, pointer, list)						\
	static_assert(__same_type(pointer, __RESULT(pointer, list) (*)(__PARAMETERS list)), \
		      "the contract " #name " does not match its prototype")

/* In a CALL_OUT(): unless this holds, the principal needs CALL for "callee". */
#define check_callee(holds)								\
	do {										\
		vouched = true;								\
		if (unlikely(!(holds) && !has_ref(call, callee)))			\
			kisolate_refuse_call(_RET_IP_, callee);				\
	} while (0)

#define __CALL_OUT(name, pointer, list, ...)						\
	__MATCHES_POINTER(name, pointer, list);						\
	static __always_inline __RESULT(pointer, list)					\
	kisolate_contract_##name(__PARAMETERS list)					\
	{										\
		const typeof(pointer) callee = current->kisolate_frame->callee;		\
		bool vouched = false;							\
											\
		__AROUND(callee(__ARGUMENTS list),					\
			 __VA_ARGS__ before(if (!vouched) check_callee(false)))		\
	}										\
	static __gate __maybe_unused __RESULT(pointer, list) kisolate_##name(__PARAMETERS list) \
	{										\
		typeof(__VALUE_OF((pointer)(__ARGUMENTS list))) ret;			\
											\
		__open_for_import();							\
		ret = __VALUE_OF(kisolate_contract_##name(__ARGUMENTS list));		\
		__close_keys();								\
		return (__RESULT(pointer, list))ret;					\
	}										\
	__PROTOTYPE(name, __RESULT(pointer, list), list)				\
	__INDEX("O" #name)

/* The module's calls through pointers of this prototype that lead out of it. */
#define CALL_OUT(structure, member, list, ...) \
	__CALL_OUT(call_##structure##_##member, ((struct structure *)0)->member, list, __VA_ARGS__)
#define CALL_OUT_TYPE(name, type, list, ...) \
	__CALL_OUT(call_##name, ((type)0), list, __VA_ARGS__)

#include "callbacks.h"

#endif /* _KISOLATE_CONTRACTS_NOTATION_H */
