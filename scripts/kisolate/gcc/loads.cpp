// SPDX-License-Identifier: GPL-2.0
/* Guards the loads of the code pointers that a function branches through. */

#include "plugin.h"

// clang-format off
#include "rtl.h"
#include "gimple.h"
#include "ssa.h"
#include "memmodel.h"
#include "emit-rtl.h"
#include "expr.h"
#include "fold-const.h"
#include "gimple-iterator.h"
#include "gimplify.h"
#include "gimplify-me.h"
#include "tree-ssa-address.h"
// clang-format on

namespace kisolate
{
namespace
{

tree indirect_target(gimple *stmt)
{
	if (is_gimple_call(stmt))
		return gimple_call_fn(stmt);
	if (gimple_code(stmt) == GIMPLE_GOTO)
		return gimple_goto_dest(stmt);
	return NULL_TREE;
}

/* Queues the values that the result of @stmt may be, or be an adjustment of. */
void queue_sources(gimple *stmt, vec<tree> &queue)
{
	if (gphi *phi = dyn_cast<gphi *>(stmt)) {
		for (unsigned int i = 0; i < gimple_phi_num_args(phi); i++)
			queue.safe_push(gimple_phi_arg_def(phi, i));
		return;
	}
	if (!is_gimple_assign(stmt))
		return;

	switch (gimple_assign_rhs_code(stmt)) {
	case COND_EXPR:
		queue.safe_push(gimple_assign_rhs2(stmt));
		queue.safe_push(gimple_assign_rhs3(stmt));
		break;
	case VIEW_CONVERT_EXPR:
		queue.safe_push(TREE_OPERAND(gimple_assign_rhs1(stmt), 0));
		break;
	case POINTER_PLUS_EXPR:
	case PLUS_EXPR:
	case MINUS_EXPR:
	case BIT_AND_EXPR:
	case BIT_IOR_EXPR:
	case BIT_XOR_EXPR:
		queue.safe_push(gimple_assign_rhs2(stmt));
		/* fall through */
	case SSA_NAME:
	CASE_CONVERT:
		queue.safe_push(gimple_assign_rhs1(stmt));
		break;
	default:
		break;
	}
}

void find_loads(function *fn, vec<gimple *> &loads)
{
	auto_vec<tree> queue;
	hash_set<tree> seen;
	basic_block block;

	FOR_EACH_BB_FN(block, fn) {
		for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
			queue.safe_push(indirect_target(gsi_stmt(at)));
	}

	while (!queue.is_empty()) {
		tree value = queue.pop();

		if (!value || TREE_CODE(value) != SSA_NAME || seen.add(value))
			continue;

		gimple *definition = SSA_NAME_DEF_STMT(value);

		if (gimple_assign_load_p(definition))
			loads.safe_push(definition);
		else
			queue_sources(definition, queue);
	}
}

/* Splits the address of @ref into a base, which it returns, and a constant. */
tree split_address(tree ref, HOST_WIDE_INT *offset)
{
	int is_unsigned, is_reversed, is_volatile = 0;
	poly_int64 size, position;
	machine_mode mode;
	tree index, base;
	tree object = get_inner_reference(ref, &size, &position, &index, &mode, &is_unsigned,
					  &is_reversed, &is_volatile);

	*offset = position.to_constant() / BITS_PER_UNIT;

	if (TREE_CODE(object) == MEM_REF) {
		*offset += mem_ref_offset(object).force_shwi().to_constant();
		base = TREE_OPERAND(object, 0);
	} else if (TREE_CODE(object) == TARGET_MEM_REF) {
		base = tree_mem_ref_addr(ptr_type_node, object);
	} else {
		if (index)
			mark_addressable(object);
		base = build_fold_addr_expr(object);
	}

	if (index)
		base = fold_build_pointer_plus(base, index);
	if (!fits_load_guard(*offset)) {
		base = fold_build_pointer_plus_hwi(base, *offset);
		*offset = 0;
	}
	return base;
}

/* Per-CPU addresses look like user addresses, and a variable is where it is. */
bool needs_guard(tree ref)
{
	if (!ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(TREE_TYPE(ref))))
		return false;

	for (; handled_component_p(ref); ref = TREE_OPERAND(ref, 0)) {
		if (TREE_CODE(ref) == ARRAY_REF && !TREE_CONSTANT(TREE_OPERAND(ref, 1)))
			return true;
	}
	if (TREE_CODE(ref) == MEM_REF)
		return TREE_CODE(TREE_OPERAND(ref, 0)) != ADDR_EXPR;
	return TREE_CODE(ref) == TARGET_MEM_REF;
}

tree asm_operand(const char *constraint, tree value)
{
	tree text = build_string(strlen(constraint) + 1, constraint);

	return build_tree_list(build_tree_list(NULL_TREE, text), value);
}

void guard(gimple *load)
{
	gimple_stmt_iterator at = gsi_for_stmt(load);
	vec<tree, va_gc> *inputs = nullptr;
	HOST_WIDE_INT offset;
	tree base = split_address(unshare_expr(gimple_assign_rhs1(load)), &offset);

	base = force_gimple_operand_gsi(&at, base, true, NULL_TREE, true, GSI_SAME_STMT);
	vec_safe_push(inputs, asm_operand("r", base));

	/* Every x86 asm statement clobbers the flags. */
	gasm *stmt = gimple_build_asm_vec(load_guard(offset, "%").c_str(), inputs, nullptr, nullptr,
					  nullptr);

	gimple_asm_set_volatile(stmt, true);
	gimple_set_location(stmt, gimple_location(load));
	gsi_insert_before(&at, stmt, GSI_SAME_STMT);
}

const pass_data load_pass_data = { GIMPLE_PASS, "kisolate_loads", OPTGROUP_NONE, TV_NONE,
				   PROP_ssa | PROP_cfg };

struct load_pass : gimple_opt_pass {
	explicit load_pass(gcc::context *context) : gimple_opt_pass(load_pass_data, context)
	{
	}

	unsigned int execute(function *fn) override
	{
		auto_vec<gimple *> loads;

		find_loads(fn, loads);
		for (gimple *load : loads) {
			if (needs_guard(gimple_assign_rhs1(load)))
				guard(load);
		}
		return 0;
	}
};

} // namespace

opt_pass *make_load_pass(gcc::context *context)
{
	return new load_pass(context);
}

} // namespace kisolate
