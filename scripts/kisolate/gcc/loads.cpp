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
#include "gimple-fold.h"
#include "gimplify.h"
#include "gimplify-me.h"
#include "tree-cfg.h"
#include "tree-ssa-address.h"
#include "output.h"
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

/* Queues the values that the result of @stmt may be, or be an adjustment of, if it can. */
bool queue_sources(gimple *stmt, vec<tree> &queue)
{
	if (gphi *phi = dyn_cast<gphi *>(stmt)) {
		for (unsigned int i = 0; i < gimple_phi_num_args(phi); i++)
			queue.safe_push(gimple_phi_arg_def(phi, i));
		return true;
	}
	if (!is_gimple_assign(stmt))
		return false;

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
		return is_gimple_min_invariant(gimple_assign_rhs1(stmt));
	}
	return true;
}

/* A pointer that lies in a local variable was copied there from who knows where. */
bool is_local(tree ref)
{
	tree base = get_base_address(ref);

	return DECL_P(base) && !is_global_var(base);
}

/* Adds the loads that @target comes from. Returns whether it comes from nothing else. */
bool trace(tree target, vec<gimple *> &loads)
{
	auto_vec<tree> queue;
	hash_set<tree> seen;
	bool traced = true;

	for (queue.safe_push(target); !queue.is_empty();) {
		tree value = queue.pop();

		if (TREE_CODE(value) != SSA_NAME || seen.add(value))
			continue;

		gimple *definition = SSA_NAME_DEF_STMT(value);

		if (!gimple_assign_load_p(definition)) {
			traced &= queue_sources(definition, queue);
			continue;
		}
		traced &= !is_local(gimple_assign_rhs1(definition));
		if (!loads.contains(definition))
			loads.safe_push(definition);
	}
	return traced;
}

void find_loads(function *fn, vec<gimple *> &loads)
{
	unsigned int branches = 0, untraced = 0;
	basic_block block;

	FOR_EACH_BB_FN(block, fn) {
		for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
			tree target = indirect_target(gsi_stmt(at));

			if (!target || TREE_CODE(target) != SSA_NAME)
				continue;
			branches++;
			untraced += !trace(target, loads);
		}
	}
	if (options.origins && branches)
		fputs(origin_counts(branches, untraced).c_str(), asm_out_file);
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

/* Every x86 asm statement clobbers the flags. */
gasm *guard_for(gimple *load, const std::string &text, vec<tree, va_gc> *inputs,
		vec<tree, va_gc> *outputs)
{
	gasm *stmt = gimple_build_asm_vec(text.c_str(), inputs, outputs, nullptr, nullptr);

	gimple_asm_set_volatile(stmt, true);
	gimple_set_location(stmt, gimple_location(load));
	return stmt;
}

/* The way on for a pointer that is not NULL, if that is tested before anything is called. */
edge edge_unless_null(gimple *load)
{
	gimple_stmt_iterator at = gsi_for_stmt(load);
	edge if_true, if_false;

	do
		gsi_next_nondebug(&at);
	while (!gsi_end_p(at) && is_gimple_assign(gsi_stmt(at)));

	gcond *test = gsi_end_p(at) ? nullptr : dyn_cast<gcond *>(gsi_stmt(at));

	if (!test || gimple_cond_lhs(test) != gimple_assign_lhs(load) ||
	    !integer_zerop(gimple_cond_rhs(test)))
		return nullptr;

	extract_true_false_edges_from_block(gimple_bb(load), &if_true, &if_false);
	if (gimple_cond_code(test) == NE_EXPR)
		return if_true;
	return gimple_cond_code(test) == EQ_EXPR ? if_false : nullptr;
}

void guard_origin(gimple *load, tree base, HOST_WIDE_INT offset)
{
	vec<tree, va_gc> *inputs = nullptr, *outputs = nullptr;
	gimple_seq statements = nullptr;
	tree spare = make_ssa_name(long_unsigned_type_node);
	tree value = gimple_convert(&statements, long_unsigned_type_node, gimple_assign_lhs(load));

	vec_safe_push(outputs, asm_operand("=&r", spare));
	vec_safe_push(inputs, asm_operand("r", unshare_expr(base)));
	vec_safe_push(inputs, asm_operand("r", value));

	gasm *stmt = guard_for(load, origin_guard(offset, "%"), inputs, outputs);

	SSA_NAME_DEF_STMT(spare) = stmt;
	gimple_seq_add_stmt(&statements, stmt);

	/* NULL passes the check, and many optional callbacks are NULL. */
	if (edge onward = edge_unless_null(load)) {
		gsi_insert_seq_on_edge_immediate(onward, statements);
	} else {
		gimple_stmt_iterator at = gsi_for_stmt(load);

		gsi_insert_seq_after(&at, statements, GSI_SAME_STMT);
	}
}

void guard(gimple *load)
{
	gimple_stmt_iterator at = gsi_for_stmt(load);
	tree type = TREE_TYPE(gimple_assign_lhs(load));
	HOST_WIDE_INT offset;
	tree base = split_address(unshare_expr(gimple_assign_rhs1(load)), &offset);

	base = force_gimple_operand_gsi(&at, base, true, NULL_TREE, true, GSI_SAME_STMT);
	if (options.ret2usr) {
		vec<tree, va_gc> *inputs = nullptr;

		vec_safe_push(inputs, asm_operand("r", base));
		gsi_insert_before(&at, guard_for(load, load_guard(offset, "%"), inputs, nullptr),
				  GSI_SAME_STMT);
	}
	if (options.origins && (POINTER_TYPE_P(type) || INTEGRAL_TYPE_P(type)))
		guard_origin(load, base, offset);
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
