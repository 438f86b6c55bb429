// SPDX-License-Identifier: GPL-2.0
/* Carries the prototype of each indirect call from the source to the final RTL. */

#include "plugin.h"

// clang-format off
#include "rtl.h"
#include "gimple.h"
#include "gimple-iterator.h"
#include "memmodel.h"
#include "emit-rtl.h"
#include "insn-config.h"
#include "recog.h"
#include "stringpool.h"
#include "attribs.h"
#include "output.h"
#include <plugin.h>
// clang-format on

namespace kisolate
{
namespace
{

/* On a function it is __nocfi. On the type of a call, it means that it came from one. */
const char nocfi[] = "kisolate_nocfi";

gcall *as_indirect_call(gimple *stmt)
{
	gcall *call = dyn_cast<gcall *>(stmt);

	return call && !gimple_call_internal_p(call) && !gimple_call_fndecl(call) ? call : nullptr;
}

const pass_data nocfi_pass_data = { GIMPLE_PASS, "kisolate_nocfi", OPTGROUP_NONE, TV_NONE };

struct nocfi_pass : gimple_opt_pass {
	explicit nocfi_pass(gcc::context *context) : gimple_opt_pass(nocfi_pass_data, context)
	{
	}

	bool gate(function *fn) override
	{
		return lookup_attribute(nocfi, DECL_ATTRIBUTES(fn->decl));
	}

	unsigned int execute(function *fn) override
	{
		basic_block block;

		FOR_EACH_BB_FN(block, fn) {
			for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
				mark(as_indirect_call(gsi_stmt(at)));
		}
		return 0;
	}

	static void mark(gcall *call)
	{
		if (!call)
			return;

		tree type = gimple_call_fntype(call);
		tree attributes =
			tree_cons(get_identifier(nocfi), NULL_TREE, TYPE_ATTRIBUTES(type));

		gimple_call_set_fntype(call, build_type_attribute_variant(type, attributes));
	}
};

const pass_data merge_pass_data = { GIMPLE_PASS, "kisolate_merge", OPTGROUP_NONE, TV_NONE };

/* Tail merging ignores the prototype of a call, so it is off where those differ. */
struct merge_pass : gimple_opt_pass {
	explicit merge_pass(gcc::context *context) : gimple_opt_pass(merge_pass_data, context)
	{
	}

	unsigned int execute(function *fn) override
	{
		flag_tree_tail_merge =
			opt_for_fn(fn->decl, flag_tree_tail_merge) && !mixes_prototypes(fn);
		return 0;
	}

	static bool mixes_prototypes(function *fn)
	{
		tree seen = NULL_TREE;
		basic_block block;

		FOR_EACH_BB_FN(block, fn) {
			for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
				gcall *call = as_indirect_call(gsi_stmt(at));

				if (call && seen && gimple_call_fntype(call) != seen)
					return true;
				if (call)
					seen = gimple_call_fntype(call);
			}
		}
		return false;
	}
};

rtx callee_of(rtx_insn *call)
{
	return XEXP(get_call_rtx_from(call), 0);
}

/*
 * The tag goes among the things that the call uses. GCC keeps that list through
 * every pass, and merges no two calls whose lists differ.
 */
void note_tag(function *fn, rtx_insn *call)
{
	tree callee = MEM_EXPR(callee_of(call));

	if (!callee || TREE_CODE(TREE_TYPE(callee)) != FUNCTION_TYPE) {
		error_at(DECL_SOURCE_LOCATION(fn->decl),
			 "kisolate: an indirect call in %qD has no known prototype", fn->decl);
		return;
	}
	if (lookup_attribute(nocfi, TYPE_ATTRIBUTES(TREE_TYPE(callee))))
		return;

	rtx use = gen_rtx_USE(VOIDmode, GEN_INT(type_tag(TREE_TYPE(callee))));

	CALL_INSN_FUNCTION_USAGE(call) =
		gen_rtx_EXPR_LIST(VOIDmode, use, CALL_INSN_FUNCTION_USAGE(call));
}

void load_into_r11(function *, rtx_insn *call)
{
	call_through_r11(call);
}

const pass_data call_pass_data = { RTL_PASS, "kisolate_calls", OPTGROUP_NONE, TV_NONE };

/* Does something to each indirect call. */
struct call_pass : rtl_opt_pass {
	void (*const action)(function *, rtx_insn *);

	call_pass(gcc::context *context, void (*action)(function *, rtx_insn *))
		: rtl_opt_pass(call_pass_data, context), action(action)
	{
	}

	unsigned int execute(function *fn) override
	{
		for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
			if (CALL_P(insn) && !SYMBOL_REF_P(XEXP(callee_of(insn), 0)))
				action(fn, insn);
		}
		return 0;
	}
};

} // namespace

bool expected_tag(rtx_insn *call, uint32_t *tag)
{
	for (rtx link = CALL_INSN_FUNCTION_USAGE(call); link; link = XEXP(link, 1)) {
		rtx use = XEXP(link, 0);

		if (GET_CODE(use) == USE && CONST_INT_P(XEXP(use, 0))) {
			*tag = UINTVAL(XEXP(use, 0));
			return true;
		}
	}
	return false;
}

void call_through_r11(rtx_insn *call)
{
	rtx *target = &XEXP(callee_of(call), 0);
	rtx r11 = gen_rtx_REG(Pmode, decode_reg_name("r11"));

	if (rtx_equal_p(*target, r11))
		return;

	emit_insn_before(gen_rtx_SET(r11, *target), call);
	if (!validate_change(call, target, r11, false))
		internal_error("kisolate: cannot make a call go through r11");
}

void register_nocfi_attribute(void *, void *)
{
	static const attribute_spec spec = { nocfi, 0, 0, /*decl_required=*/true };

	register_attribute(&spec);
}

opt_pass *make_nocfi_pass(gcc::context *context)
{
	return new nocfi_pass(context);
}

opt_pass *make_merge_pass(gcc::context *context)
{
	return new merge_pass(context);
}

opt_pass *make_tag_pass(gcc::context *context)
{
	return new call_pass(context, note_tag);
}

opt_pass *make_r11_pass(gcc::context *context)
{
	return new call_pass(context, load_into_r11);
}

} // namespace kisolate
