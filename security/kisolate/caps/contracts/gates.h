/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the source that the gate tool prints is made of. That includes this file once.
 *
 * checkpatch: ignore COMPLEX_MACRO (these macros make declarations)
 * checkpatch: ignore MACRO_ARG_REUSE (likewise)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 * checkpatch: ignore LEADING_SPACE (the lines of one asm statement)
 * checkpatch: ignore AVOID_EXTERNS (the gate tool binds the bodies)
 */

#include <kisolate/guards.h>

#define IMPORT_GATE(gate) __ADDRESSABLE(gate)

/* @parameters and @arguments are in parentheses. */
#define CALLBACK_GATE(gate, body, section, contract, parameters, arguments)		\
	extern const char body[];							\
	static __gate __used __section(section) kisolate_result_##contract gate parameters \
	{										\
		return kisolate_callback_##contract(gate, body, __EXPAND arguments);	\
	}

/* The module's function has been renamed, and its gate is what other modules link to. */
#define EXPORT_GATE(gate, body, name, contract, parameters, arguments)			\
	extern const char body[];							\
	kisolate_result_##contract gate parameters asm(name);				\
	__gate __used kisolate_result_##contract gate parameters			\
	{										\
		return kisolate_callback_##contract(gate, body, __EXPAND arguments);	\
	}

/* For the tools: the contracts in use. Modpost knows that .comment* is not loaded. */
#define USES(entry) \
	asm(".pushsection .comment.kisolate_contracts, \"\"\n.asciz \"" entry "\"\n.popsection")

/* In assembly, since not every import is declared here. */
#define ROW(symbols) ".quad " symbols "\n"
#define TABLE(name, ...) \
	asm(".pushsection .rodata\n.balign 8\n" #name ":\n" __VA_ARGS__ ".quad 0\n.popsection")

struct kisolate_route {
	const void *pointer;
	const void *target;
};

extern const void *const kisolate_callable[];
extern const void *const kisolate_call_outs[];
extern const struct kisolate_route kisolate_routes[];

/* Read-only once the loader has filled it in. In C, the compiler would take that for 0. */
static_assert(sizeof(kisolate_gates) == 3 * sizeof(long));
asm(".pushsection " KISOLATE_GATES_SECTION ", \"a\"\n.balign 8\n"
    ".globl kisolate_gates\n.type kisolate_gates, @object\n.size kisolate_gates, 24\n"
    "kisolate_gates: .quad " __stringify(KISOLATE_GATES_VERSION) ", kisolate_callable, 0\n"
    ".popsection");

static __always_inline u32 tag_of(const void *function)
{
	return *(const u32 *)(function - KISOLATE_TAG_OFFSET);
}

/* The row that was found last for each hash. A module gets no WRITE for this section. */
static const struct kisolate_route *recent_routes[64] __section(".kisolate_state");

static __always_inline const struct kisolate_route **recent_route(const void *pointer)
{
	return &recent_routes[(unsigned long)pointer / 16 % 64];
}

static __gate noinline const void *route_slowly(const void *pointer, unsigned long site)
{
	for (const struct kisolate_route *route = kisolate_routes; route->pointer; route++) {
		if (route->pointer == pointer) {
			WRITE_ONCE(*recent_route(pointer), route);
			return route->target;
		}
	}
	if (!kisolate_gates.shared)
		return pointer;

	for (const void *const *gate = kisolate_call_outs; *gate && (long)pointer < 0; gate++) {
		if (tag_of(*gate) == tag_of(pointer)) {
			current->kisolate_frame->callee = pointer;
			return *gate;
		}
	}
	if (!has_ref(call, pointer))
		kisolate_refuse_call(site, pointer);
	return pointer;
}

/* The plugin puts a call to this in front of each indirect call. */
const void *__kisolate_route(const void *pointer);
__gate const void *__kisolate_route(const void *pointer)
{
	const struct kisolate_route *route = READ_ONCE(*recent_route(pointer));

	if (likely(route && route->pointer == pointer))
		return kisolate_in_this_mapping(route->target);
	return kisolate_in_this_mapping(route_slowly(pointer, _RET_IP_));
}
