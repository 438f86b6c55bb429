/* SPDX-License-Identifier: GPL-2.0 */
/* What Kbuild asks a plugin to add to one object. */
#ifndef KISOLATE_OPTIONS_H
#define KISOLATE_OPTIONS_H

#include <string>

namespace kisolate
{

inline constexpr char option_names[] = "ret2usr, tags, calls, marks, returns, origins and far";

struct option_set {
	/* Range guards on branches and on loads of code pointers. */
	bool ret2usr;
	/* Functions carry kCFI tags, and indirect calls go through %r11. */
	bool tags;
	/* Indirect calls check the tag. */
	bool calls;
	/* Indirect calls that do not are marked. */
	bool marks;
	/* Returns check their call site. */
	bool returns;
	/* Code pointers are checked if a confined module can write where they come from. */
	bool origins;
	/* The text may not hold its own address. */
	bool far;

	/* Takes names that are joined by '+'. Returns whether they make sense. */
	bool parse(const std::string &list)
	{
		for (size_t start = 0, end = 0; end != list.npos; start = end + 1) {
			end = list.find('+', start);

			bool *option = find(list.substr(start, end - start));

			if (!option)
				return false;
			*option = true;
		}
		return tags || !(calls || marks || returns);
	}

private:
	bool *find(const std::string &name)
	{
		return name == "ret2usr" ? &ret2usr :
		       name == "tags"	 ? &tags :
		       name == "calls"	 ? &calls :
		       name == "marks"	 ? &marks :
		       name == "returns" ? &returns :
		       name == "origins" ? &origins :
		       name == "far"	 ? &far :
					   nullptr;
	}
};

inline option_set options;

} // namespace kisolate

#endif /* KISOLATE_OPTIONS_H */
