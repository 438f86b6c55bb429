// SPDX-License-Identifier: GPL-2.0
/*
 * One kind of store in each function. test_stores.py has the checks that each must make.
 *
 * checkpatch: ignore SPACING (it takes __seg_gs for a variable)
 */

#include "stores.h"

#define CASE(name) void name(struct arena *to, long number)

CASE(byte)
{
	to->byte = 1;
}

CASE(half)
{
	to->half = 1;
}

CASE(word)
{
	to->word++;
}

CASE(quad)
{
	to->quad = 1;
}

CASE(neighbours)
{
	to->quad = number;
	to->byte = number;
}

CASE(neighbours_around_call)
{
	to->quad = number;
	asm volatile("" : : : "memory");
	to->byte = number;
}

CASE(global)
{
	arena.quad = 1;
}

CASE(element)
{
	to->bitmap[number] = 1;
}

CASE(global_element)
{
	arena.bitmap[number] = 1;
}

CASE(unaligned)
{
	*(long *)(to->text + number) = 1;
}

CASE(conditional)
{
	if (number)
		to->word = 1;
}

CASE(loop)
{
	for (long i = 0; i < number; i++)
		to->bitmap[2 * i] = i;
}

CASE(bit_field)
{
	to->middle = number;
}

CASE(struct_copy)
{
	to->triple = model.triple;
}

CASE(struct_result)
{
	to->triple = make_triple();
}

CASE(scalar_result)
{
	arena.quad = make_quad();
}

CASE(constant_memcpy)
{
	__builtin_memcpy(to->text + 3, model.text, 41);
}

CASE(constant_memset)
{
	__builtin_memset(to->text + 3, 0, 100);
}

CASE(variable_memcpy)
{
	__builtin_memcpy(to->text + 3, model.text, number);
}

CASE(variable_memmove)
{
	__builtin_memmove(to->text + 3, to, number);
}

CASE(variable_memset)
{
	__builtin_memset(to->text + 3, 0, number);
}

/* A compiler expands this in line, if it may. */
CASE(bounded_memset)
{
	__builtin_memset(to->text + 3, 0, number & 15);
}

CASE(asm_output)
{
	asm volatile("movl $1, %0" : "=m"(to->word));
}

CASE(asm_update)
{
	asm volatile("lock; incq %[counter]" : [counter] "+m"(to->quad));
}

CASE(asm_no_suffix)
{
	asm volatile("mov %1, %0" : "=m"(to->half) : "r"((short)number));
}

CASE(asm_wider_than_operand)
{
	asm volatile("movq $1, %0" : "=m"(to->byte) : : "memory");
}

/* As writel(). */
CASE(asm_writes_input)
{
	asm volatile("movl %0, %1" : : "r"(1), "m"(to->word) : "memory");
}

/* As readl(). */
CASE(asm_reads_input)
{
	unsigned int value;

	asm volatile("movl %1, %0" : "=r"(value) : "m"(to->word) : "memory");
}

CASE(asm_register_output)
{
	asm volatile("movb $1, %b0" : "=q"(to->quad));
}

/* Only the register gets four bytes. */
CASE(asm_narrow_output)
{
	asm volatile("movl $1, %k0" : "=q"(to->byte));
}

CASE(asm_multiplies)
{
	asm volatile("imulq %1" : "+a"(number) : "m"(to->quad) : "rdx");
}

CASE(bts_quad)
{
	asm volatile("lock; btsq %1, %0" : : "m"(to->bitmap[4]), "Ir"(number) : "memory");
}

CASE(bts_word)
{
	asm volatile("btsl %1, %0" : "+m"(to->bitmap[4]) : "Ir"((int)number) : "memory");
}

CASE(bts_constant)
{
	asm volatile("btsq %1, %0" : : "m"(to->bitmap[4]), "Ir"(130L) : "memory");
}

CASE(bts_local)
{
	unsigned long bits[4];

	watch(bits);
	asm volatile("btsq %1, %0" : : "m"(bits[0]), "Ir"(number) : "memory");
}

CASE(xchg)
{
	asm volatile("xchgq %0, %1" : "+r"(number), "+m"(to->quad));
}

CASE(xchg_reversed)
{
	asm volatile("xchgq %1, %0" : "+r"(number) : "m"(to->quad) : "memory");
}

CASE(cmpxchg)
{
	unsigned int old = to->word;

	asm volatile("lock; cmpxchgl %2, %1" : "+a"(old), "+m"(to->word) : "r"(1));
}

CASE(cmpxchg16b)
{
	unsigned long low = to->pair[0], high = to->pair[1];

	asm volatile("lock; cmpxchg16b %0"
		     : "+m"(to->pair[0]), "+a"(low), "+d"(high) : "b"(1L), "c"(1L) : "memory");
}

CASE(local_element)
{
	int array[8];

	watch(array);
	array[number] = 1;
	watch(array);
}

CASE(local_in_bounds)
{
	struct arena local;

	watch(&local);
	local.text[127] = 1;
	local.middle = number;
	local.triple = make_triple();
	__builtin_memset(local.bitmap, 0, sizeof(local.bitmap));
	asm volatile("incl %0" : "+m"(local.word));
	watch(&local);
}

/* The base of %gs is 0 in user space. */
CASE(per_cpu)
{
	((struct arena __seg_gs *)(unsigned long)to)->word = 1;
}

CASE(per_cpu_asm)
{
	asm volatile("incq %%gs:%0" : "+m"(to->quad));
}

CASE(port_out)
{
	asm volatile("outw %w0, %w1" : : "a"((short)1), "Nd"((unsigned short)number));
}

CASE(port_in)
{
	unsigned char value;

	asm volatile("inb %w1, %b0" : "=a"(value) : "Nd"((unsigned short)0x80));
}

CASE(indirect_call)
{
	to->quad = to->hook(number);
}

CASE(indirect_tail_call)
{
	to->hook(number);
}

CASE(direct_call)
{
	make_quad();
}
