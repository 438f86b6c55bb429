// SPDX-License-Identifier: GPL-2.0

#include "cases.h"

// The range check comes first, and nothing parts the kCFI check from its call.
// CHECK-LABEL: <indirect_call>
// CHECK:       test %[[R:r[a-z0-9]+]],%[[R]]
// CHECK-NEXT:  jno
// CHECK-NEXT:  ud1 %{{[a-z0-9]+}},%edx
// KCFI-NEXT:   mov ${{.*}},%r10d
// KCFI-NEXT:   add -0x4(%[[R]]),%r10d
// KCFI-NEXT:   je
// KCFI-NEXT:   ud2
// PLAIN-NEXT:  call *%[[R]]
// THUNKS-NEXT: call __x86_indirect_thunk_[[R]]
int indirect_call(handler_t handler)
{
	return handler(1) + 1;
}

// CHECK-LABEL: <indirect_tail_call>
// CHECK:       test %[[R:r[a-z0-9]+]],%[[R]]
// CHECK-NEXT:  jno
// OPT-NEXT:    ud1 %{{[a-z0-9]+}},%ebx
// NOOPT-NEXT:  ud1 %{{[a-z0-9]+}},%edx
// KCFI-NEXT:   mov ${{.*}},%r10d
// KCFI-NEXT:   add -0x4(%[[R]]),%r10d
// KCFI-NEXT:   je
// KCFI-NEXT:   ud2
// PLAIN-NEXT:  {{jmp|call}} *%[[R]]
// THUNKS-NEXT: {{jmp|call}} __x86_indirect_thunk_[[R]]
int indirect_tail_call(handler_t handler)
{
	return handler(1);
}

// CHECK-LABEL: <conditional_tail_call>
// OPT:         ud1 %{{[a-z0-9]+}},%ebx
// NOOPT:       ud1 %{{[a-z0-9]+}},%edx
int conditional_tail_call(handler_t handler)
{
	return handler ? handler(1) : 0;
}

// A thunk for a numbered register keeps its prefix, which leaves room for patching.
// CHECK-LABEL: <numbered_register>
// CHECK:       test %[[R:r[0-9]+]],%[[R]]
// CHECK-NEXT:  jno
// CHECK-NEXT:  ud1 %[[R]]d,%edx
// KCFI:        ud2
// PLAIN-NEXT:  call *%[[R]]
// THUNKS-NEXT: cs call __x86_indirect_thunk_[[R]]
int numbered_register(int (**print)(int, ...))
{
	return (*print)(1, 2, 3, 4, 5, 6) + 1;
}

// Unguarded, these two would branch through memory.
// CHECK-LABEL: <call_through_global>
// CHECK:       ud1 %{{[a-z0-9]+}},%edx
int call_through_global(void)
{
	return global_handler(1) + 1;
}

// CHECK-LABEL: <tail_call_through_field>
// OPT:         ud1 %{{[a-z0-9]+}},%ebx
// NOOPT:       ud1 %{{[a-z0-9]+}},%edx
int tail_call_through_field(struct ops *ops)
{
	return ops->open(1);
}

// CHECK-LABEL: <constant_address>
// CHECK:       ud1 %{{[a-z0-9]+}},%edx
int constant_address(void)
{
	return ((handler_t)0x1000)(1) + 1;
}

// CHECK-LABEL: <without_cfi>
// CHECK:       ud1 %{{[a-z0-9]+}},%edx
// CHECK-NEXT:  call
__nocfi int without_cfi(handler_t handler)
{
	return handler(2) + 1;
}

// CHECK-LABEL: <noreturn_call>
// CHECK:       ud1 %{{[a-z0-9]+}},%edx
// CHECK-NOT:   ud1
void noreturn_call(fatal_t fatal)
{
	fatal();
}

// CHECK-LABEL: <cold_call>
// CHECK:       ud1 %{{[a-z0-9]+}},%edx
int cold_call(handler_t handler, int value)
{
	if (value == 7)
		return handler(unlikely_path(value)) + 1;
	return value;
}

// With retpolines, Clang turns this into comparisons and leaves no jump to guard.
// CHECK-LABEL: <computed_goto>
// CHECK:       ud1 (%{{[a-z0-9]+}}),%esi
// PLAIN:       test %[[R:r[a-z0-9]+]],%[[R]]
// PLAIN-NEXT:  jno
// PLAIN-NEXT:  ud1 %{{[a-z0-9]+}},%ebx
// PLAIN-NEXT:  jmp *%[[R]]
int computed_goto(long index)
{
	static const void *const labels[] = { &&first, &&second, &&third };

	goto *labels[index];
first:
	return direct(1) + 1;
second:
	return other(2) + 2;
third:
	return 3;
}

// CHECK-LABEL: <dense_switch>
// CHECK-NOT:   {{ud1 .*,%e(dx|bx|si)}}
int dense_switch(int value)
{
	switch (value) {
	case 0: return direct(4) + 1;
	case 1: return other(9) * 3;
	case 2: return direct(2) ^ 5;
	case 3: return other(1) - 2;
	case 4: return direct(8) | 4;
	case 5: return other(6) & 6;
	}
	return 0;
}

// CHECK-LABEL: <direct_call>
// CHECK-NOT:   ud1
// CHECK:       call direct
int direct_call(void)
{
	return direct(1) + 1;
}
