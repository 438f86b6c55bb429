// SPDX-License-Identifier: GPL-2.0
/* With ret2usr (RANGE) and without. test_cfi.py checks the tags' values. */

#include "cases.h"

// CHECK-LABEL: <leaf>
// CHECK:       mov (%rsp),%r11
// RANGE-NEXT:  bt $0x3f,%r11
// CHECK-NEXT:  add -0x4(%r11),%r11d
// CHECK-NEXT:  sub $0x0,%r11d
// CHECK-NEXT:  jne __kisolate_return
// CHECK-NEXT:  jmp __x86_return_thunk
int leaf(int value)
{
	return value + 1;
}

// The range check leads to the tag check's trap.
// CHECK-LABEL: <checked>
// RANGE:       test %r11,%r11
// RANGE-NEXT:  jo
// CHECK:       mov $0x{{[0-9a-f]+}},%r10d
// CHECK-NEXT:  add -0xf(%r11),%r10d
// CHECK-NEXT:  je
// CHECK-NEXT:  ud2
// CHECK-NEXT:  cs call __x86_indirect_thunk_r11
int checked(handler_t handler)
{
	return handler(1) + 1;
}

// CHECK-LABEL: <no_tail_call>
// CHECK:       call direct
// CHECK:       jne __kisolate_return
int no_tail_call(int value)
{
	return direct(value);
}

// CHECK-LABEL: <unchecked>
// CHECK-NOT:   ud2
// RANGE:       ud1 %r11d,%edx
// CHECK:       nopl 0x6966636e(%rax)
// CHECK-NEXT:  cs call __x86_indirect_thunk_r11
__nocfi int unchecked(handler_t handler)
{
	return handler(1) + 1;
}

// Alike but for their prototypes, so they must not be merged.
// CHECK-LABEL: <two_prototypes>
// CHECK:       ud2
// CHECK:       ud2
void two_prototypes(int which, void *function, void *argument)
{
	if (which)
		((void (*)(struct ops *))function)(argument);
	else
		((void (*)(long *))function)(argument);
	escape(argument);
}

// GCC moves one return to another section, where it must name the same entry.
// CHECK-LABEL: <cold_part>
// CHECK:       jne __kisolate_return
int cold_part(int value)
{
	if (value == 7)
		return unlikely_path(value) * unlikely_path(3);
	return value + 1;
}

// CHECK-LABEL: <cold_function>
// CHECK:       jne __kisolate_return
__cold int cold_function(int value)
{
	return value + 2;
}
