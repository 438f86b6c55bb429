/* SPDX-License-Identifier: GPL-2.0 */
/* Fills in the store check, for both compilers. */
#ifndef KISOLATE_STORES_CHECKS_H
#define KISOLATE_STORES_CHECKS_H

#include <algorithm>

#include "../../../include/kisolate/stores.h"
#include "../sequences.h"
#include "assembly.h"

namespace kisolate
{

inline constexpr char checked_mark[] =
	".pushsection " KISOLATE_CHECKED_SECTION "\n\t.byte 1\n\t.popsection\n";

/* The size of a va_list. */
inline constexpr unsigned int argument_list_size = 24;

struct store {
	int64_t offset;
	/* Its size, and KISOLATE_STORE_*. */
	uint64_t request;
};

/* Stores from one base that share a check. No call lies between them, so nothing revokes. */
class store_group
{
public:
	explicit store_group(store first) : stores{ first }, start(first.offset), end(end_of(first))
	{
	}

	bool add(store next)
	{
		const int64_t new_start = std::min(start, next.offset);
		const int64_t new_end = std::max(end, end_of(next));

		if (new_end - new_start > KISOLATE_MAX_SPAN)
			return false;
		stores.push_back(next);
		start = new_start;
		end = new_end;
		return true;
	}

	unsigned int spare_registers() const
	{
		return is_span() ? 3 : 2;
	}

	/*
	 * The check, as an inline assembly template of a compiler that marks operands with
	 * @sigil. The operands are the spare registers, and then the base.
	 */
	std::string check(const std::string &sigil) const
	{
		const char *const names[] = { "FIRST", "SECOND", "THIRD" };
		std::string text = replace_all(sequence(), sigil, sigil + sigil);

		for (unsigned int i = 0; i < spare_registers(); i++) {
			const std::string name = names[i], number = std::to_string(i);

			text = replace_all(text, name + "32",
					   sigil == "%" ? "%k" + number : "${" + number + ":k}");
			text = replace_all(text, name + "64", sigil + number);
		}
		return replace_all(text, "BASE", sigil + std::to_string(spare_registers()));
	}

private:
	std::vector<store> stores;
	int64_t start, end;

	/* A store that is not to plain memory is too long to join any other. */
	static int64_t end_of(store one)
	{
		return one.offset + one.request;
	}

	static std::string filled(const std::string &text, store one)
	{
		return replace_all(replace_all(text, "OFFSET", std::to_string(one.offset)),
				   "REQUEST", std::to_string(one.request));
	}

	static bool has_mask(store one)
	{
		return one.request <= KISOLATE_GRANULE && !(one.request & (one.request - 1));
	}

	bool is_span() const
	{
		return stores.size() > 1 ||
		       (!has_mask(stores[0]) && end - start <= KISOLATE_MAX_COPY);
	}

	static std::string alone(store one)
	{
		if (!has_mask(one))
			return filled(KISOLATE_STORE_CALL, one);

		const size_t row = __builtin_ctz(one.request) * KISOLATE_GRANULE * sizeof(uint32_t);

		return replace_all(filled(KISOLATE_STORE_CHECK, one), "MASKS", std::to_string(row));
	}

	std::string sequence() const
	{
		const uint64_t span = end - start;
		std::string each, middle, text = KISOLATE_SPAN_CHECK;

		for (store one : stores)
			each += alone(one);
		if (!is_span())
			return each;

		for (uint64_t i = 1; i * KISOLATE_GRANULE + 1 < span; i++)
			middle += replace_all(KISOLATE_MIDDLE_CHECK, "NUMBER", std::to_string(i));
		text = replace_all(text, "MIDDLE", middle);
		text = replace_all(text, "SPAN", std::to_string(span));
		return replace_all(filled(text, { start, span }), "EACH", each);
	}
};

/* The checks that are yet to be put in, each before the first store that it is for. */
template <typename Site, typename Base> struct planned_checks {
	struct planned {
		Site site;
		Base base;
		store_group group;
	};
	std::vector<planned> all;

	template <typename Same> void add(Site site, Base base, store one, Same is_same)
	{
		for (planned &check : all) {
			if (is_same(check.base, base) && check.group.add(one))
				return;
		}
		all.push_back({ site, base, store_group(one) });
	}
};

} // namespace kisolate

#endif /* KISOLATE_STORES_CHECKS_H */
