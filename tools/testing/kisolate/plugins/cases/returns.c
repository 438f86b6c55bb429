// SPDX-License-Identifier: GPL-2.0

#include "cases.h"

// CHECK-LABEL: <leaf>
// THUNKS-NEXT: endbr64
// THUNKS-NEXT: call __fentry__
// CHECK:       cmpq $0x0,(%rsp)
// CHECK-NEXT:  jo
// PLAIN-NEXT:  ret
// THUNKS-NEXT: jmp __x86_return_thunk
// CHECK-NEXT:  ud1 %eax,%ecx
int leaf(int value)
{
	return value + 1;
}

// The frame is gone before the check, or it would not see the return address.
// CHECK-LABEL: <with_frame>
// CHECK:       call escape
// CHECK:       {{add .*,%rsp|pop|leave}}
// CHECK:       cmpq $0x0,(%rsp)
// CHECK-NEXT:  jo
// CHECK-NEXT:  {{ret|jmp __x86_return_thunk}}
// CHECK-NEXT:  ud1 %eax,%ecx
void with_frame(void)
{
	long buffer[8];

	escape(buffer);
}

// CHECK-LABEL: <cold_function>
// CHECK:       ud1 %eax,%ecx
__cold int cold_function(int value)
{
	return value + 1;
}

// GCC moves one return to another section.
// CHECK-LABEL: <cold_part>
// CHECK:       ud1 %eax,%ecx
int cold_part(int value)
{
	if (value == 7)
		return unlikely_path(value) * unlikely_path(3);
	return value + 1;
}

// CHECK-LABEL: <never_returns>
// CHECK-NOT:   ud1
// CHECK:       call die
// CHECK-NOT:   ud1
__noreturn void never_returns(void)
{
	die();
}

// CHECK-LABEL: <direct_tail_call>
// CHECK-NOT:   ud1
// OPT:         jmp direct
// OPT-NOT:     ud1
// NOOPT:       ud1 %eax,%ecx
int direct_tail_call(int value)
{
	return direct(value);
}

// With -Os, Clang makes one of these a conditional jump, which counts as a return there.
// CHECK-LABEL: <conditional_tail_call>
// OPT-NOT:     ud1
// NOOPT:       ud1 %eax,%ecx
int conditional_tail_call(int value)
{
	return value ? direct(value) : other(value);
}

// CHECK-LABEL: <asm_goto>
// CHECK-NOT:   ud1
// CHECK:       pause
// CHECK-NEXT:  js
// CHECK:       ud1 %eax,%ecx
int asm_goto(int value)
{
	asm goto("pause; js %l0" : : : : taken);
	return value;
taken:
	return direct(value) + 1;
}
