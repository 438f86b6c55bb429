/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reports a missing capability of the current principal. Each of these returns only
 * if the policy is to log. Those with no @ip report the place of their caller.
 */
#ifndef _KISOLATE_CAPS_REFUSE_H
#define _KISOLATE_CAPS_REFUSE_H

#include "store.h"

void __cold kisolate_refuse_write(const void *start, size_t size);
void __cold kisolate_refuse_write_at(unsigned long ip, const void *start, size_t size);
void __cold kisolate_refuse_ref(enum kisolate_ref type, const char *name, const void *object);
void __cold kisolate_refuse_call(unsigned long ip, const void *target);

/* An argument, or what it points to, breaks the contract's @rule. */
void __cold kisolate_refuse_argument(const void *object, const char *rule);

/* The kernel is to call @target, which @writer may have stored. Returns whether to go on. */
bool __cold kisolate_report_origin(unsigned long ip, const struct kisolate_principal *writer,
				   const void *target);

/* A return has reached a gate that did not make the call. No policy lets that go on. */
void __cold kisolate_refuse_gate_return(void);

#endif /* _KISOLATE_CAPS_REFUSE_H */
