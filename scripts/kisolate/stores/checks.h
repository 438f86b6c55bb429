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
		return stores.size() > 1 ? 3 : 2;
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

	std::string sequence() const
	{
		const uint64_t span = end - start;
		std::string calls, text = KISOLATE_SPAN_CHECK;

		for (store one : stores)
			calls += filled(KISOLATE_STORE_CALL, one);

		if (stores.size() == 1 && (span > KISOLATE_GRANULE || span & (span - 1)))
			return calls;
		if (stores.size() == 1)
			text = KISOLATE_STORE_CHECK;

		text = replace_all(text, "MIDDLE",
				   span > KISOLATE_GRANULE + 1 ? KISOLATE_MIDDLE_CHECK : "");
		text = replace_all(text, "SPAN", std::to_string(span));
		return replace_all(filled(text, { start, span }), "CALLS", calls);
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
