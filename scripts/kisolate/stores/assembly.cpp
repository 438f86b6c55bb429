// SPDX-License-Identifier: GPL-2.0
/* Finds what inline assembly writes. */

#include "assembly.h"

#include <cctype>
#include <cstring>

#include "../sequences.h"

namespace kisolate
{
namespace
{

using std::string;

/* Lists of words, with a space at each end. */
constexpr char prefixes[] = " lock cs ds ";
constexpr char without_stores[] =
	" nop pause lfence mfence sfence ud1 ud2 int3 cli sti cld clc stc pushf push rdtsc rdtscp"
	" cpuid cmp test bt mul div idiv prefetch prefetchw prefetchnta prefetcht0 clflush ";
constexpr char with_last_operand_written[] =
	" mov movabs movnti movzb movzw movsb movsw movsl add adc sub sbb and or xor inc dec neg"
	" not imul shl shr sal sar rol ror bsf bsr tzcnt lzcnt popcnt bswap crc32 xadd cmpxchg pop"
	" lea ";
constexpr char bit_operations[] = " bts btr btc ";
constexpr char harmless_directives[] =
	" .if .ifc .ifnc .else .elseif .endif .error .print .set .globl .weak .type .size .balign"
	" .p2align .align .file .loc ";
/* UD2, NOPs, and the prefix that pads an instruction. */
constexpr char harmless_bytes[] = " 0x0f,0x0b 0x66,0x90 0x90 0x0f,0x1f,0x44,0x00,0x00 0x3e 0x2e ";

bool is_among(const string &word, const char *list)
{
	return strstr(list, (" " + word + " ").c_str());
}

bool starts_with(const string &text, const char *start)
{
	return text.rfind(start, 0) == 0;
}

string without_spaces(const string &text)
{
	return replace_all(replace_all(text, " ", ""), "\t", "");
}

/* Cuts at the @separators that are in no parentheses and no quotes. */
std::vector<string> split(const string &text, const char *separators)
{
	std::vector<string> pieces(1);
	bool quoted = false;
	int depth = 0;

	for (char letter : text) {
		quoted ^= letter == '"';
		depth += quoted ? 0 : (letter == '(') - (letter == ')');
		if (strchr(separators, letter) && (letter == '\n' || (!quoted && !depth))) {
			pieces.emplace_back();
			quoted = false;
			depth = 0;
		} else {
			pieces.back() += letter;
		}
	}
	return pieces;
}

string without_comments(string text)
{
	for (size_t start; (start = text.find("/*")) != text.npos;) {
		const size_t end = text.find("*/", start);

		text.erase(start, end == text.npos ? end : end + 2 - start);
	}
	for (size_t start; (start = text.find('#')) != text.npos;)
		text.erase(start, text.find('\n', start) - start);
	return text;
}

/* Takes the first word off @text. A label's colon ends a word. */
string take_word(string &text)
{
	text.erase(0, text.find_first_not_of(" \t"));

	size_t end = text.find_first_of(" \t:(");

	if (end != text.npos && text.find_first_not_of(" \t", end) == text.find(':') &&
	    text.find(':') != text.npos)
		end = text.find(':') + 1;

	const string word = without_spaces(text.substr(0, end));

	text.erase(0, end);
	return word;
}

/* The number in "%3" or "%k3", or -1. */
int operand_number(const string &operand)
{
	const size_t digits = operand.size() > 1 && isalpha(operand[1]) ? 2 : 1;

	if (operand[0] != '%' || operand.size() <= digits ||
	    operand.find_first_not_of("0123456789", digits) != operand.npos)
		return -1;
	/* These print an address, which makes the operand a pointer to what is written. */
	if (digits == 2 && !strchr("bhwkq", operand[1]))
		return -1;
	return std::stoi(operand.substr(digits));
}

bool is_plain_register(const string &operand)
{
	const string name = operand.substr(operand.find_first_not_of('%'));

	return starts_with(operand, "%%") && name.find_first_of(":(") == name.npos &&
	       !is_among(name, " rsp esp sp cs ds es fs gs ss ") && !starts_with(name, "cr") &&
	       !starts_with(name, "dr") && !starts_with(name, "db");
}

struct instruction {
	string mnemonic;
	std::vector<string> operands;
	/* From the suffix, once is_one_of() has matched. */
	unsigned int size = 0;

	bool is_one_of(const char *list)
	{
		static constexpr char suffixes[] = "bwlq";
		const char *suffix = strchr(suffixes, mnemonic.back());

		if (is_among(mnemonic, list))
			return true;
		if (!suffix || !is_among(mnemonic.substr(0, mnemonic.size() - 1), list))
			return false;
		size = 1 << (suffix - suffixes);
		return true;
	}
};

class analyser
{
public:
	explicit analyser(const string &text) : text(text)
	{
	}

	asm_effects run()
	{
		for (const string &statement : split(without_comments(text), "\n;")) {
			if (!accept(statement)) {
				effects.refused =
					statement.substr(statement.find_first_not_of(" \t"));
				break;
			}
		}
		return effects;
	}

private:
	const string text;
	asm_effects effects;
	/* For each section that is open, whether it holds code. */
	std::vector<bool> sections = { true };
	bool repeated = false;

	bool accept(string statement)
	{
		string word;

		do {
			word = take_word(statement);
			repeated |= word == "rep";
		} while (!word.empty() &&
			 (word.back() == ':' || word == "rep" || is_among(word, prefixes)));

		if (word.empty())
			return true;
		if (word[0] == '.')
			return accept_directive(word, without_spaces(statement));
		if (!sections.back())
			return true;

		instruction insn = { word, split(without_spaces(statement), ",") };
		const bool accepted = accept_instruction(insn);

		repeated = false;
		return accepted;
	}

	bool accept_directive(const string &name, const string &arguments)
	{
		const bool is_code = arguments.find("text") < arguments.find(',') ||
				     starts_with(arguments, ".altinstr_") ||
				     arguments.find('x', arguments.find(',')) != arguments.npos;

		if (name == ".pushsection" || name == ".section")
			sections.push_back(is_code);
		else if (name == ".text")
			sections.push_back(true);
		else if ((name == ".popsection" || name == ".previous") && sections.size() > 1)
			sections.pop_back();
		else if (name == ".byte" && sections.back())
			return is_among(arguments, harmless_bytes);
		else if (name == ".skip" && sections.back())
			return split(arguments, ",").back() == "0x90";
		else
			return !sections.back() || is_among(name, harmless_directives);
		return true;
	}

	bool accept_instruction(instruction &insn)
	{
		const string &last = insn.operands.back();

		if (insn.mnemonic[0] == 'j')
			return is_local_label(last);
		if (insn.is_one_of(" call "))
			return is_direct_call(last) || is_interrupt_flag_call();
		if (insn.is_one_of(without_stores))
			return true;
		if (insn.operands.size() == 1 && insn.is_one_of(" imul "))
			return true;
		/* With no operands, these names are string instructions. */
		if (last.empty())
			return false;
		if (repeated && !insn.is_one_of(" bsf bsr "))
			return false;
		if (insn.is_one_of(" in "))
			return accept_port(insn, insn.operands.front());
		if (insn.is_one_of(" out "))
			return accept_port(insn, last);
		if (insn.is_one_of(" xchg "))
			return accept_write(insn, insn.operands.front()) &&
			       accept_write(insn, last);
		if (insn.is_one_of(bit_operations))
			return accept_bit_operation(insn);
		if (insn.mnemonic == "cmpxchg8b" || insn.mnemonic == "cmpxchg16b") {
			insn.size = insn.mnemonic == "cmpxchg8b" ? 8 : 16;
			return accept_write(insn, last);
		}
		/* A memory barrier. */
		if (insn.mnemonic == "addl" && insn.operands.front() == "$0" && last == "-4(%%rsp)")
			return true;

		return (starts_with(insn.mnemonic, "set") || starts_with(insn.mnemonic, "cmov") ||
			insn.is_one_of(with_last_operand_written)) &&
		       accept_write(insn, last);
	}

	static bool is_local_label(const string &target)
	{
		return isdigit(target[0]) || starts_with(target, "%l") || starts_with(target, ".L");
	}

	/* The gate tool sees these, and holds them to their contracts. */
	static bool is_direct_call(const string &target)
	{
		/* The assembler takes a register without its star. These two print a constant. */
		if (target[0] == '%')
			return starts_with(target, "%c") || starts_with(target, "%P");
		return target[0] != '*' && target.find("thunk_r") == target.npos &&
		       target.find("%V") == target.npos;
	}

	/* The paravirt form of one of the instructions that read or set the flag. */
	bool is_interrupt_flag_call() const
	{
		for (const char *native : { "\tcli", "\tsti", "\tpushf" }) {
			if (text.find(native) != text.npos && text.find(".altinstr") != text.npos)
				return true;
		}
		return false;
	}

	bool accept_port(const instruction &insn, const string &port)
	{
		const int number = operand_number(port);

		if (number >= 0)
			effects.stores.push_back({ unsigned(number), insn.size, -1, false, true });
		return number >= 0 && insn.size;
	}

	bool accept_write(const instruction &insn, const string &operand, int bit_operand = -1)
	{
		const bool per_cpu = starts_with(operand, "%%gs:");
		const int number = operand_number(operand.substr(per_cpu ? strlen("%%gs:") : 0));

		if (number < 0)
			return is_plain_register(operand);
		effects.stores.push_back({ unsigned(number), insn.size, bit_operand, per_cpu });
		return true;
	}

	bool accept_bit_operation(const instruction &insn)
	{
		const string &bit = insn.operands.front();

		if (bit[0] == '$')
			return accept_write(insn, insn.operands.back());
		return insn.size && operand_number(bit) >= 0 &&
		       accept_write(insn, insn.operands.back(), operand_number(bit));
	}
};

} // namespace

asm_effects analyse_asm(const std::string &text, bool basic)
{
	return analyser(basic ? replace_all(text, "%", "%%") : text).run();
}

} // namespace kisolate
