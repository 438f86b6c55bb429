/* SPDX-License-Identifier: GPL-2.0 */
/* The returns that the inline check does not settle. */
#ifndef _KISOLATE_CFI_RETURNS_H
#define _KISOLATE_CFI_RETURNS_H

#include <linux/static_call_types.h>
#include <linux/types.h>

struct ftrace_ops;
struct ftrace_regs;

/* The linker script defines these. */
extern struct static_call_site __start_static_call_sites[], __stop_static_call_sites[];
void ftrace_ops_list_func(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *regs);

/* Until this is set, __kisolate_return lets every return through. */
extern bool kisolate_returns_armed;

/**
 * kisolate_return_allowed() - Apply the rules that thunk.S does not have.
 * @slot: where the return address is, on the stack
 * @function: the entry of the function that returns
 * @rbx: that register, as its caller had it
 *
 * Context: Any, noinstr code included.
 * Return: whether the return may go ahead.
 */
bool kisolate_return_allowed(unsigned long *slot, unsigned long function, unsigned long rbx);

/**
 * kisolate_edge_exists() - Look up what the hooks of <kisolate/cfi.h> were told.
 * @from: a redirected entry, or a static call's key
 * @function: a function
 *
 * Context: Any.
 * Return: whether a call by way of @from can have reached @function.
 */
bool kisolate_edge_exists(unsigned long from, unsigned long function);

#endif /* _KISOLATE_CFI_RETURNS_H */
