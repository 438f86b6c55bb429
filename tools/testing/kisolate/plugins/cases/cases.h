/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the cases share. Most add one to a call's result, so that it is no tail call.
 *
 * checkpatch: ignore PREFER_DEFINED_ATTRIBUTE_MACRO (the kernel's headers are not in reach)
 */
#ifndef CASES_H
#define CASES_H

#define __cold		__attribute__((cold))
#define __noreturn	__attribute__((noreturn))

#ifdef __clang__
#define __nocfi		__attribute__((no_sanitize("kcfi")))
#elif !defined(__nocfi)
#define __nocfi
#endif

typedef int (*handler_t)(int);
typedef void (*fatal_t)(void) __noreturn;

struct ops {
	long flags;
	handler_t open;
	handler_t close;
	handler_t table[4];
	unsigned long address;
	struct ops *next;
};

extern struct ops global_ops;
extern handler_t global_handler;

int direct(int value);
int other(int value);
void escape(void *object);
__cold int unlikely_path(int value);
__noreturn void die(void);

#endif /* CASES_H */
