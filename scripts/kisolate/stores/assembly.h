/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds what inline assembly writes. It knows the instructions that the kernel's
 * headers use, and refuses the rest.
 */
#ifndef KISOLATE_STORES_ASSEMBLY_H
#define KISOLATE_STORES_ASSEMBLY_H

#include <string>
#include <vector>

namespace kisolate
{

struct asm_store {
	/* The operand that is written, if it is in memory; or that holds a port number. */
	unsigned int operand;
	/* In bytes, or 0 for the size of the operand. */
	unsigned int size;
	/* The operand with a bit number, which moves the address by words; or -1. */
	int bit_operand;
	bool per_cpu;
	bool port;

	/* The operand whose value says where the store goes, or -1. */
	int selector() const
	{
		return port ? int(operand) : bit_operand;
	}
};

/* A check comes before the statement, when an output has no value yet. */
inline constexpr char selector_is_output[] = "assembly whose bit or port number is an output";

struct asm_effects {
	std::vector<asm_store> stores;
	/* The first statement that cannot be checked, if any. */
	std::string refused;
};

/* @text is a template as GCC has it; a @basic one has no operands and no escapes. */
asm_effects analyse_asm(const std::string &text, bool basic);

} // namespace kisolate

#endif /* KISOLATE_STORES_ASSEMBLY_H */
