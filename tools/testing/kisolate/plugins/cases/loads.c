// SPDX-License-Identifier: GPL-2.0
/*
 * A load guard that no line here expects is a failure.
 *
 * checkpatch: ignore SPACING (it takes __seg_gs for a variable)
 */

#include "cases.h"

// CHECK-LABEL: <field>
// CHECK:       cmp $0xfffffffffffffff8,%[[BASE:[a-z0-9]+]]
// CHECK-NEXT:  jno
// CHECK-NEXT:  ud1 0x8(%[[BASE]]),%esi
// CHECK:       mov 0x8(%{{[a-z0-9]+}}),%
int field(struct ops *ops)
{
	return ops->open(1) + 1;
}

// Only the last load is of a code pointer.
// CHECK-LABEL: <chain>
// CHECK:       mov 0x40(%{{[a-z0-9]+}}),%
// CHECK:       ud1 0x10(%{{[a-z0-9]+}}),%esi
int chain(struct ops *ops)
{
	return ops->next->close(1) + 1;
}

// CHECK-LABEL: <cast>
// CHECK:       ud1 0x38(%{{[a-z0-9]+}}),%esi
int cast(struct ops *ops)
{
	return ((handler_t)(ops->address & ~3UL))(1) + 1;
}

// CHECK-LABEL: <relative>
// CHECK:       ud1 (%{{[a-z0-9]+}}),%esi
int relative(const int *entry)
{
	return ((handler_t)((long)entry + *entry))(1) + 1;
}

// CHECK-LABEL: <phi>
// CHECK:       ud1 {{.*}},%esi
// CHECK:       ud1 {{.*}},%esi
int phi(struct ops *ops, unsigned long *tagged)
{
	return (tagged ? (handler_t)(*tagged - 1) : ops->close)(1) + 1;
}

// CHECK-LABEL: <selected>
// CHECK:       ud1 0x8(%{{[a-z0-9]+}}),%esi
int selected(struct ops *ops)
{
	return (ops->open ?: direct)(1) + 1;
}

// CHECK-LABEL: <variable_index>
// CHECK:       ud1 {{.*}},%esi
int variable_index(struct ops *ops, long index)
{
	return ops->table[index](1) + 1;
}

// An index can lead anywhere, even from a global or from the stack.
// CHECK-LABEL: <global_index>
// CHECK:       ud1 {{.*}},%esi
int global_index(long index)
{
	return global_ops.table[index](1) + 1;
}

// CHECK-LABEL: <stack_index>
// CHECK:       ud1 {{.*}},%esi
int stack_index(long index)
{
	struct ops ops;

	escape(&ops);
	return ops.table[index](1) + 1;
}

// CHECK-LABEL: <loop>
// CHECK:       ud1 {{.*}},%esi
int loop(struct ops *ops, int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++)
		sum += ops->table[i](i);
	return sum;
}

// CHECK-LABEL: <negative_offset>
// OPT:         cmp $0x10,%[[BASE:[a-z0-9]+]]
// OPT-NEXT:    jno
// OPT-NEXT:    ud1 -0x10(%[[BASE]]),%esi
// NOOPT:       ud1 {{.*}},%esi
int negative_offset(handler_t *handlers)
{
	return handlers[-2](1) + 1;
}

// These two offsets do not fit the guard, which gets the whole address instead.
// CHECK-LABEL: <huge_offset>
// CHECK:       cmp $0x0,%[[ADDRESS:[a-z0-9]+]]
// CHECK-NEXT:  jno
// CHECK-NEXT:  ud1 {{(0x0)?}}(%[[ADDRESS]]),%esi
int huge_offset(handler_t *handlers)
{
	return handlers[1L << 28](1) + 1;
}

// CHECK-LABEL: <lowest_offset>
// CHECK:       cmp $0x0,%[[ADDRESS:[a-z0-9]+]]
// CHECK-NEXT:  jno
// CHECK-NEXT:  ud1 {{(0x0)?}}(%[[ADDRESS]]),%esi
int lowest_offset(handler_t *handlers)
{
	return handlers[-(1L << 28)](1) + 1;
}

// CHECK-LABEL: <fixed_global>
int fixed_global(void)
{
	return global_handler(1) + global_ops.table[2](2);
}

// CHECK-LABEL: <stack_slot>
int stack_slot(void)
{
	struct ops ops;

	escape(&ops);
	return ops.open(1) + 1;
}

// CHECK-LABEL: <per_cpu>
// CHECK:       mov %gs:
int per_cpu(struct ops __seg_gs *ops, long index)
{
	return ops->open(1) + ops->table[index](2);
}

// CHECK-LABEL: <never_called>
handler_t never_called(struct ops *ops)
{
	return ops->flags ? ops->open : ops->close;
}

// CHECK-LABEL: <argument>
int argument(handler_t handler, struct ops *ops)
{
	return handler(ops->flags) + 1;
}
