/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A gate's rare calls. Around a plain one, the compiler would move the gate's arguments to
 * registers that it has to save first, on the usual path too.
 *
 * checkpatch: ignore MACRO_ARG_REUSE (the arguments are evaluated once)
 */
#ifndef _KISOLATE_CONTRACTS_ASIDE_H
#define _KISOLATE_CONTRACTS_ASIDE_H

/* "l" is any register but the stack pointer, which moves before the operands are read. */
#define __ASIDE(function, first, second, third, ...)					\
	({										\
		unsigned long __result;							\
											\
		asm volatile(".irp r, rdi, rsi, rdx, rcx, r8, r9, r10, r11\n\t"		\
			     "pushq %%\\r\n\t.endr\n\t"					\
			     "pushq %2\n\tpushq %3\n\tpushq %4\n\t"			\
			     "popq %%rdx\n\tpopq %%rsi\n\tpopq %%rdi\n\t"		\
			     "call " #function "\n\t"					\
			     ".irp r, r11, r10, r9, r8, rcx, rdx, rsi, rdi\n\t"		\
			     "popq %%\\r\n\t.endr"					\
			     : "=a"(__result), ASM_CALL_CONSTRAINT			\
			     : "le"((unsigned long __force)(first)),			\
			       "le"((unsigned long __force)(second)),			\
			       "le"((unsigned long __force)(third))			\
			     : "memory");						\
		(u8)__result;								\
	})

/* Calls an exported function of two or three arguments, which returns a bool or nothing. */
#define aside(function, ...) \
	({ (void)sizeof((function(__VA_ARGS__), 0)); __ASIDE(function, __VA_ARGS__, 0, 0); })

#endif /* _KISOLATE_CONTRACTS_ASIDE_H */
