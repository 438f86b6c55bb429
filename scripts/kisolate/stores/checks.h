/* SPDX-License-Identifier: GPL-2.0 */
/* Fills in the store check, for both compilers. */
#ifndef KISOLATE_STORES_CHECKS_H
#define KISOLATE_STORES_CHECKS_H

#include "../../../include/kisolate/stores.h"
#include "../sequences.h"
#include "assembly.h"

namespace kisolate
{

inline constexpr char checked_mark[] =
	".pushsection " KISOLATE_CHECKED_SECTION "\n\t.byte 1\n\t.popsection\n";

/* The size of a va_list. */
inline constexpr unsigned int argument_list_size = 24;

/*
 * The check of a store to operand 2 plus @offset, as an inline assembly template of
 * a compiler that marks operands with @sigil. Operands 0 and 1 are spare registers.
 */
inline std::string store_check(int64_t offset, uint64_t request, const std::string &sigil)
{
	const bool is_simple = request <= KISOLATE_GRANULE && !(request & (request - 1));
	std::string check = is_simple ? KISOLATE_STORE_CHECK : KISOLATE_STORE_CALL;

	check = replace_all(check, sigil, sigil + sigil);
	check = replace_all(check, "OFFSET", std::to_string(offset));
	check = replace_all(check, "REQUEST", std::to_string(request));
	check = replace_all(check, "FIRST32", sigil == "%" ? "%k0" : "${0:k}");
	check = replace_all(check, "SECOND32", sigil == "%" ? "%k1" : "${1:k}");
	check = replace_all(check, "FIRST64", sigil + "0");
	return replace_all(replace_all(check, "SECOND64", sigil + "1"), "BASE", sigil + "2");
}

} // namespace kisolate

#endif /* KISOLATE_STORES_CHECKS_H */
