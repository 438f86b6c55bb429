// SPDX-License-Identifier: GPL-2.0
/* A prototype's kCFI tag: a hash of its name, as the Itanium C++ ABI mangles it. */

#include <vector>

#include "xxhash64.h"

#include "plugin.h"

// clang-format off
#include "memmodel.h"
#include "tm_p.h"
#include "stringpool.h"
#include "attribs.h"
// clang-format on

namespace kisolate
{
namespace
{

const char *builtin_code(const_tree type)
{
	const struct {
		tree type;
		const char *code;
	} builtins[] = {
		{ void_type_node, "v" },
		{ char_type_node, "c" },
		{ signed_char_type_node, "a" },
		{ unsigned_char_type_node, "h" },
		{ short_integer_type_node, "s" },
		{ short_unsigned_type_node, "t" },
		{ integer_type_node, "i" },
		{ unsigned_type_node, "j" },
		{ long_integer_type_node, "l" },
		{ long_unsigned_type_node, "m" },
		{ long_long_integer_type_node, "x" },
		{ long_long_unsigned_type_node, "y" },
		{ float_type_node, "f" },
		{ double_type_node, "d" },
		{ long_double_type_node, "e" },
	};

	for (const auto &builtin : builtins) {
		if (TYPE_MAIN_VARIANT(type) == builtin.type)
			return builtin.code;
	}
	if (TREE_CODE(type) == BOOLEAN_TYPE)
		return "b";
	if (TREE_CODE(type) != INTEGER_TYPE)
		return nullptr;

	/* __int128, and copies of the types above that an attribute has made. */
	for (const auto &builtin : builtins) {
		if (TYPE_CANONICAL(TYPE_MAIN_VARIANT(type)) == builtin.type)
			return builtin.code;
	}
	return TYPE_PRECISION(type) != 128 ? nullptr : TYPE_UNSIGNED(type) ? "o" : "n";
}

bool is_typedef(const_tree type)
{
	return TYPE_NAME(type) && TREE_CODE(TYPE_NAME(type)) == TYPE_DECL &&
	       DECL_ORIGINAL_TYPE(TYPE_NAME(type));
}

/* A structure, union or enum goes by its tag, or else by the first typedef of it. */
std::string tag_name(const_tree type)
{
	tree name = TYPE_NAME(TYPE_MAIN_VARIANT(type));

	for (tree variant = TYPE_MAIN_VARIANT(type); !TYPE_NAME(TYPE_MAIN_VARIANT(type)) && variant;
	     variant = TYPE_NEXT_VARIANT(variant)) {
		if (is_typedef(variant) && (!name || DECL_UID(TYPE_NAME(variant)) < DECL_UID(name)))
			name = TYPE_NAME(variant);
	}

	if (name && TREE_CODE(name) == TYPE_DECL)
		name = DECL_NAME(name);

	/* Clang numbers the nameless ones within each file, which is of no use between files. */
	const std::string text = name ? IDENTIFIER_POINTER(name) : "$_0";

	return std::to_string(text.size()) + text;
}

std::string qualifiers(const_tree type)
{
	std::string codes;

	/* On a function type they stand for noreturn and const. An array's are its elements'. */
	if (TREE_CODE(type) == FUNCTION_TYPE || TREE_CODE(type) == ARRAY_TYPE)
		return codes;

	if (!ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(type)))
		codes += TYPE_ADDR_SPACE(type) == ADDR_SPACE_SEG_GS ? "U5AS256" : "U5AS257";
	if (TYPE_RESTRICT(type))
		codes += "r";
	if (TYPE_VOLATILE(type))
		codes += "V";
	if (TYPE_READONLY(type))
		codes += "K";
	return codes;
}

class mangler
{
public:
	/* A mangler that does not abbreviate gives the spelling by which types are compared. */
	explicit mangler(bool abbreviate) : abbreviate(abbreviate)
	{
	}

	std::string unqualified(const_tree type)
	{
		if (const char *code = builtin_code(type))
			return code;
		return once(type, &mangler::compound);
	}

private:
	const bool abbreviate;
	std::vector<std::string> seen;

	/* Spells a type out the first time, and refers back to it from then on. */
	std::string once(const_tree type, std::string (mangler::*spell)(const_tree))
	{
		if (!abbreviate)
			return (this->*spell)(type);

		const std::string identity = (mangler(false).*spell)(type);

		for (size_t index = 0; index < seen.size(); index++) {
			if (seen[index] == identity)
				return back_reference(index);
		}

		const std::string text = (this->*spell)(type);

		seen.push_back(identity);
		return text;
	}

	/* S_, then S0_ to SZ_, S10_ and so on. */
	static std::string back_reference(size_t index)
	{
		std::string digits;

		for (size_t rest = index - 1; index && (digits.empty() || rest); rest /= 36)
			digits.insert(0, 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[rest % 36]);
		return "S" + digits + "_";
	}

	std::string qualified(const_tree type)
	{
		return qualifiers(type).empty() ? unqualified(type) :
						  once(type, &mangler::with_qualifiers);
	}

	std::string with_qualifiers(const_tree type)
	{
		return qualifiers(type) + unqualified(type);
	}

	std::string compound(const_tree type)
	{
		switch (TREE_CODE(type)) {
		case POINTER_TYPE:
			return "P" + qualified(TREE_TYPE(type));
		case ARRAY_TYPE:
			return "A" + length(type) + "_" + qualified(TREE_TYPE(type));
		case FUNCTION_TYPE:
			return prototype(type);
		case RECORD_TYPE:
		case UNION_TYPE:
		case ENUMERAL_TYPE:
			return tag_name(type);
		case VECTOR_TYPE:
			return "Dv" + std::to_string(TYPE_VECTOR_SUBPARTS(type).to_constant()) +
			       "_" + qualified(TREE_TYPE(type));
		default:
			error("kisolate: cannot derive a tag from a prototype with %qT", type);
			return "";
		}
	}

	static std::string length(const_tree array)
	{
		const_tree domain = TYPE_DOMAIN(array);
		const_tree last = domain ? TYPE_MAX_VALUE(domain) : NULL_TREE;

		if (last)
			return TREE_CODE(last) == INTEGER_CST ?
				       std::to_string(TREE_INT_CST_LOW(last) + 1) :
				       "";
		return COMPLETE_TYPE_P(array) ? "0" : "";
	}

	std::string prototype(const_tree type)
	{
		std::string text =
			lookup_attribute("ms_abi", TYPE_ATTRIBUTES(type)) ? "U6ms_abiF" : "F";
		const_tree parameter = TYPE_ARG_TYPES(type);

		text += qualified(TREE_TYPE(type));
		if (parameter && VOID_TYPE_P(TREE_VALUE(parameter)))
			text += "v";
		for (; parameter && !VOID_TYPE_P(TREE_VALUE(parameter));
		     parameter = TREE_CHAIN(parameter))
			text += unqualified(TREE_VALUE(parameter));
		return text + (stdarg_p(type) ? "zE" : "E");
	}
};

} // namespace

uint32_t type_tag(const_tree type)
{
	const uint32_t tag = xxhash64::of("_ZTS" + mangler(true).unqualified(type));

	/* Neither a tag nor its negation may spell ENDBR64 or ENDBR32. */
	for (uint32_t endbr : { 0xfa1e0ff3u, 0xfb1e0ff3u }) {
		if (tag == endbr || tag == -endbr)
			return tag + 1;
	}
	return tag;
}

} // namespace kisolate
