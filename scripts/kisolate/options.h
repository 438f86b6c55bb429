/* SPDX-License-Identifier: GPL-2.0 */
/* What Kbuild asks a plugin to add to one object. */
#ifndef KISOLATE_OPTIONS_H
#define KISOLATE_OPTIONS_H

#include <string>
#include <utility>

namespace kisolate
{

inline constexpr char option_names[] =
	"ret2usr, tags, calls, marks, returns, origins, far, arguments, encrypt and nop";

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
	/* A table says how much of their arguments the functions have on the stack. */
	bool arguments;
	/* Return addresses are encrypted. */
	bool encrypt;
	/* That starts with a NOP, since its load can take no kprobe. */
	bool nop;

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
		const std::pair<const char *, bool *> known[] = {
			{ "ret2usr", &ret2usr }, { "tags", &tags },
			{ "calls", &calls },	 { "marks", &marks },
			{ "returns", &returns }, { "origins", &origins },
			{ "far", &far },	 { "arguments", &arguments },
			{ "encrypt", &encrypt }, { "nop", &nop },
		};

		for (const auto &[spelling, option] : known) {
			if (name == spelling)
				return option;
		}
		return nullptr;
	}
};

inline option_set options;

} // namespace kisolate

#endif /* KISOLATE_OPTIONS_H */
