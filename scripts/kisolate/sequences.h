/* SPDX-License-Identifier: GPL-2.0 */
/* Fills in the guard sequences, for both plugins. */
#ifndef KISOLATE_SEQUENCES_H
#define KISOLATE_SEQUENCES_H

#include <cstdint>
#include <string>

#include "../../include/kisolate/guards.h"
#include "options.h"

namespace kisolate
{

inline std::string replace_all(std::string text, const std::string &from, const std::string &to)
{
	for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
		text.replace(at, from.size(), to);
	return text;
}

/* The range guard of a branch through @reg, which is like "rax" or "r11". */
inline std::string range_guard(bool is_call, const std::string &reg)
{
	const bool numbered = reg[1] >= '0' && reg[1] <= '9';
	const std::string reg32 = numbered ? reg + "d" : "e" + reg.substr(1);
	const std::string guard = is_call ? KISOLATE_CALL_GUARD : KISOLATE_JUMP_GUARD;

	return replace_all(replace_all(guard, "REG64", "%" + reg), "REG32", "%" + reg32);
}

/* What goes in front of an indirect branch, and in front of its tag check if it has one. */
inline std::string branch_guard(bool is_call, bool has_tag_check, const std::string &reg)
{
	if (has_tag_check)
		return options.ret2usr ? KISOLATE_TAGGED_GUARD : "";

	return (options.ret2usr ? range_guard(is_call, reg) + "\n\t" : "") +
	       (options.marks && is_call ? KISOLATE_UNCHECKED_MARK : "");
}

inline std::string tag_check(uint32_t tag)
{
	return replace_all(KISOLATE_TAG_CHECK, "NEGATED_TAG", std::to_string(-tag));
}

/* The local label at the entry of the function with this number. */
inline std::string entry_label(unsigned int function)
{
	return ".Lkisolate_entry" + std::to_string(function);
}

/* @words may be KISOLATE_VARIADIC or KISOLATE_OTHER_CONVENTION. */
inline std::string arguments_row(const std::string &function, long words)
{
	return replace_all(KISOLATE_ARGUMENTS_ROW, "ROW", function + ", " + std::to_string(words));
}

inline std::string after_ftrace_site()
{
	return std::string(options.nop ? "nop\n\t" : "") +
	       (options.encrypt ? KISOLATE_TOGGLE_RETURN : "");
}

inline std::string before_return(unsigned int function, bool keeps_r10)
{
	const std::string decrypt = options.encrypt ? KISOLATE_TOGGLE_RETURN : "";
	const char *near_check = keeps_r10 ? KISOLATE_KEEPING_CALLER_CHECK : KISOLATE_CALLER_CHECK;

	if (!options.returns)
		return decrypt + (options.ret2usr ? KISOLATE_RETURN_CHECK : "");

	return decrypt + KISOLATE_CALLER_LOAD + (options.ret2usr ? KISOLATE_CALLER_RANGE : "") +
	       replace_all(options.far ? KISOLATE_FAR_CALLER_CHECK : near_check, "SELF",
			   entry_label(function));
}

inline std::string after_return()
{
	return options.ret2usr && !options.returns ? KISOLATE_RETURN_TRAP : "";
}

/* Whether @offset and its negation fit into a load guard. */
inline bool fits_load_guard(int64_t offset)
{
	return offset > INT32_MIN && offset <= INT32_MAX;
}

/*
 * The guard of a load from operand 0 plus @offset, as an inline assembly
 * template of a compiler that marks operands with @sigil.
 */
inline std::string load_guard(int64_t offset, const std::string &sigil)
{
	const std::string guard = replace_all(KISOLATE_LOAD_GUARD, sigil, sigil + sigil);

	return replace_all(replace_all(guard, "OFFSET", std::to_string(offset)), "BASE",
			   sigil + "0");
}

/* Likewise. The operands are a spare register, the base and the value loaded. */
inline std::string origin_guard(int64_t offset, const std::string &sigil)
{
	std::string guard = replace_all(KISOLATE_ORIGIN_GUARD, sigil, sigil + sigil);

	guard = replace_all(guard, "OFFSET", std::to_string(offset));
	guard = replace_all(guard, "SPARE32", sigil == "%" ? "%k0" : "${0:k}");
	guard = replace_all(guard, "SPARE64", sigil + "0");
	return replace_all(replace_all(guard, "BASE", sigil + "1"), "VALUE", sigil + "2");
}

inline std::string origin_counts(unsigned int branches, unsigned int untraced)
{
	return replace_all(
		replace_all(KISOLATE_ORIGIN_COUNTS, "BRANCHES", std::to_string(branches)),
		"UNTRACED", std::to_string(untraced));
}

} // namespace kisolate

#endif /* KISOLATE_SEQUENCES_H */
