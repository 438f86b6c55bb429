// SPDX-License-Identifier: GPL-2.0
/* Guards returns, indirect calls and indirect jumps, in the final RTL. */

#include "plugin.h"

// clang-format off
#include "rtl.h"
#include "memmodel.h"
#include "emit-rtl.h"
#include "cgraph.h"
#include "stringpool.h"
#include "attribs.h"
// clang-format on

namespace kisolate
{
namespace
{

rtx assembly(const std::string &text)
{
	rtx body = gen_rtx_ASM_INPUT_loc(VOIDmode, ggc_strdup(text.c_str()), BUILTINS_LOCATION);

	MEM_VOLATILE_P(body) = 1;
	return body;
}

/* GCC calls the first eight registers "ax", "dx" and so on. */
std::string register_name(rtx reg)
{
	const std::string name = reg_names[REGNO(reg)];

	return name[0] == 'r' ? name : "r" + name;
}

/* Where @insn goes, if it is an indirect call or jump. */
rtx indirect_target(rtx_insn *insn)
{
	if (CALL_P(insn)) {
		rtx target = XEXP(XEXP(get_call_rtx_from(insn), 0), 0);

		return SYMBOL_REF_P(target) ? NULL_RTX : target;
	}
	if (JUMP_P(insn) && (computed_jump_p(insn) || tablejump_p(insn, nullptr, nullptr))) {
		rtx set = pc_set(insn);

		return set ? SET_SRC(set) : PATTERN(insn);
	}
	return NULL_RTX;
}

void emit_before(rtx_insn *insn, const std::string &text)
{
	if (!text.empty())
		emit_insn_before(assembly(text), insn);
}

bool saves_all(function *fn)
{
	return lookup_attribute("no_caller_saved_registers", TYPE_ATTRIBUTES(TREE_TYPE(fn->decl)));
}

void guard(function *fn, rtx_insn *insn)
{
	if (JUMP_P(insn) && returnjump_p(insn)) {
		emit_before(insn, before_return(fn->funcdef_no, saves_all(fn)));
		if (!after_return().empty())
			emit_insn_after(assembly(after_return()), insn);
		return;
	}

	if (options.encrypt && CALL_P(insn) && SIBLING_CALL_P(insn))
		error_at(DECL_SOURCE_LOCATION(fn->decl),
			 "kisolate: a tail call in %qD would leave its return address encrypted",
			 fn->decl);

	rtx target = indirect_target(insn);

	if (!target)
		return;
	if (!REG_P(target)) {
		error_at(DECL_SOURCE_LOCATION(fn->decl),
			 "kisolate: cannot guard a branch in %qD: its target is not in a register",
			 fn->decl);
		return;
	}

	const bool is_call = CALL_P(insn) && !SIBLING_CALL_P(insn);
	uint32_t tag = 0;
	const bool tagged = CALL_P(insn) && expected_tag(insn, &tag);

	/* Copy propagation can undo what was asked for before register allocation. */
	if (CALL_P(insn) && options.tags)
		call_through_r11(insn);

	emit_before(insn, branch_guard(is_call, tagged, register_name(indirect_target(insn))));
	if (tagged)
		emit_before(insn, tag_check(tag));
}

long stack_words(function *fn)
{
	if (saves_all(fn))
		return KISOLATE_OTHER_CONVENTION;
	if (stdarg_p(TREE_TYPE(fn->decl)))
		return KISOLATE_VARIADIC;
	return (crtl->args.size.to_constant() + UNITS_PER_WORD - 1) / UNITS_PER_WORD;
}

/* GCC prints the ftrace site ahead of all instructions. An ENDBR may be one of them. */
void mark_entry(function *fn)
{
	rtx_insn *first = next_nonnote_nondebug_insn(get_insns()), *last = get_insns();
	std::string text = after_ftrace_site();

	for (; first && NONJUMP_INSN_P(first) && GET_CODE(PATTERN(first)) == UNSPEC_VOLATILE &&
	       (XINT(PATTERN(first), 1) == UNSPECV_NOP_ENDBR ||
		XINT(PATTERN(first), 1) == UNSPECV_PATCHABLE_AREA);
	     first = next_nonnote_nondebug_insn(first))
		last = first;

	if (options.arguments && !cgraph_node::get(fn->decl)->only_called_directly_p())
		text += arguments_row(symbol_name(fn->decl), stack_words(fn));
	if (!text.empty())
		emit_insn_after(assembly(text), last);
}

const pass_data branch_pass_data = { RTL_PASS, "kisolate_branches", OPTGROUP_NONE, TV_NONE };

struct branch_pass : rtl_opt_pass {
	explicit branch_pass(gcc::context *context) : rtl_opt_pass(branch_pass_data, context)
	{
	}

	unsigned int execute(function *fn) override
	{
		for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
			guard(fn, insn);
		mark_entry(fn);
		return 0;
	}
};

} // namespace

opt_pass *make_branch_pass(gcc::context *context)
{
	return new branch_pass(context);
}

} // namespace kisolate
