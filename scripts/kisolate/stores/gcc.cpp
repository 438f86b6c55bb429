// SPDX-License-Identifier: GPL-2.0
/* The GCC plugin for confined modules: it checks their stores and routes their calls. */

/* First, since GCC's headers poison names that the C++ library uses. */
#include "checks.h"

// clang-format off
#include "gcc-plugin.h"
#include "plugin-version.h"
#include "backend.h"
#include "tree.h"
#include "tree-pass.h"
#include "context.h"
#include "diagnostic-core.h"
#include "rtl.h"
#include "gimple.h"
#include "ssa.h"
#include "memmodel.h"
#include "emit-rtl.h"
#include "expr.h"
#include "cgraph.h"
#include "fold-const.h"
#include "gimple-iterator.h"
#include "gimplify.h"
#include "gimplify-me.h"
#include "output.h"
#include "stmt.h"
#include "tree-dfa.h"
#include "tree-into-ssa.h"
#include "tree-ssa-address.h"
// clang-format on

int plugin_is_GPL_compatible;

namespace kisolate
{
namespace
{

void refuse(gimple *stmt, const std::string &what)
{
	error_at(gimple_location(stmt), "kisolate: a confined module cannot have %s, in %qD",
		 what.c_str(), current_function_decl);
}

tree as_word(tree value)
{
	return fold_convert(long_unsigned_type_node, value);
}

tree operand(const char *constraint, tree value)
{
	tree text = build_string(strlen(constraint) + 1, constraint);

	return build_tree_list(build_tree_list(NULL_TREE, text), value);
}

tree before(gimple *stmt, tree expression)
{
	gimple_stmt_iterator at = gsi_for_stmt(stmt);

	return force_gimple_operand_gsi(&at, unshare_expr(expression), true, NULL_TREE, true,
					GSI_SAME_STMT);
}

void insert_before(gimple *stmt, gimple *added)
{
	gimple_stmt_iterator at = gsi_for_stmt(stmt);

	gimple_set_location(added, gimple_location(stmt));
	gsi_insert_before(&at, added, GSI_SAME_STMT);
}

planned_checks<gimple *, tree> plan;

void check(gimple *stmt, tree base, HOST_WIDE_INT offset, uint64_t size, uint64_t kind)
{
	if (size > KISOLATE_STORE_SIZE || !fits_load_guard(offset))
		refuse(stmt, "a store of such a size or at such an offset");
	else if (size)
		plan.add(stmt, base, { offset, size | kind },
			 [](tree one, tree other) { return operand_equal_p(one, other); });
}

void insert_check(gimple *stmt, tree base, const store_group &group)
{
	vec<tree, va_gc> *inputs = nullptr, *outputs = nullptr;

	for (unsigned int spare = 0; spare < group.spare_registers(); spare++)
		vec_safe_push(outputs, operand("=&r", make_ssa_name(long_unsigned_type_node)));
	vec_safe_push(inputs, operand("r", before(stmt, as_word(base))));

	gasm *added =
		gimple_build_asm_vec(group.check("%").c_str(), inputs, outputs, nullptr, nullptr);

	gimple_asm_set_volatile(added, true);
	for (tree output : *outputs)
		SSA_NAME_DEF_STMT(TREE_VALUE(output)) = added;
	insert_before(stmt, added);
}

void insert_checks()
{
	for (const auto &planned : plan.all)
		insert_check(planned.site, planned.base, planned.group);
	plan.all.clear();
}

/* Some bytes of memory: @object, moved by @index if there is one, and by @offset. */
struct place {
	tree object, index;
	HOST_WIDE_INT offset, size;

	explicit place(tree ref)
	{
		int is_unsigned, is_reversed, is_volatile = 0;
		poly_int64 bits, position;
		machine_mode mode;

		object = get_inner_reference(ref, &bits, &position, &index, &mode, &is_unsigned,
					     &is_reversed, &is_volatile);
		offset = position.to_constant() >> LOG2_BITS_PER_UNIT;
		size = known_size_p(bits) ?
			       CEIL((position.to_constant() & 7) + bits.to_constant(), 8) :
			       -1;
	}

	/* Whether it is certain to lie in a local variable. */
	bool is_local() const
	{
		if (VAR_P(object) && DECL_HARD_REGISTER(object))
			return true;
		return DECL_P(object) && !is_global_var(object) && !index && offset >= 0 &&
		       size >= 0 && offset + size <= int_size_in_bytes(TREE_TYPE(object));
	}

	/* Moves what is constant into @offset, and returns the rest of the address. */
	tree take_base()
	{
		tree base;

		if (TREE_CODE(object) == MEM_REF) {
			offset += mem_ref_offset(object).force_shwi().to_constant();
			base = TREE_OPERAND(object, 0);
		} else if (TREE_CODE(object) == TARGET_MEM_REF) {
			offset += mem_ref_offset(object).force_shwi().to_constant();
			object = copy_node(object);
			TMR_OFFSET(object) = build_zero_cst(TREE_TYPE(TMR_OFFSET(object)));
			base = tree_mem_ref_addr(TREE_TYPE(TMR_BASE(object)), object);
		} else {
			mark_addressable(object);
			base = build_fold_addr_expr(object);
		}
		return index ? fold_build2(PLUS_EXPR, long_unsigned_type_node, as_word(base),
					   as_word(index)) :
			       base;
	}
};

void check_place(gimple *stmt, place where, bool per_cpu)
{
	if (where.is_local() && !per_cpu)
		return;

	tree base = where.take_base();

	check(stmt, base, where.offset, where.size, per_cpu ? KISOLATE_STORE_PER_CPU : 0);
}

bool is_in_memory(tree value)
{
	return value && TREE_CODE(value) != SSA_NAME && !is_gimple_min_invariant(value);
}

bool is_per_cpu(tree ref)
{
	return !ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(TREE_TYPE(ref))) ||
	       !ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(TREE_TYPE(get_base_address(ref))));
}

void check_ref(gimple *stmt, tree ref)
{
	if (is_in_memory(ref))
		check_place(stmt, place(ref), is_per_cpu(ref));
}

void check_pointer(gimple *stmt, tree pointer, HOST_WIDE_INT size)
{
	if (TREE_CODE(pointer) != ADDR_EXPR)
		return check(stmt, pointer, 0, size, KISOLATE_STORE_MEMORY);

	place where(TREE_OPERAND(pointer, 0));

	where.size = size;
	check_place(stmt, where, false);
}

tree asm_value(gasm *stmt, unsigned int number)
{
	const unsigned int outputs = gimple_asm_noutputs(stmt);

	if (number >= outputs + gimple_asm_ninputs(stmt))
		return NULL_TREE;
	return TREE_VALUE(number < outputs ? gimple_asm_output_op(stmt, number) :
					     gimple_asm_input_op(stmt, number - outputs));
}

void check_asm_store(gasm *stmt, const asm_store &store)
{
	tree value = asm_value(stmt, store.operand);

	if (store.port)
		return check(stmt, value, 0, store.size, KISOLATE_STORE_PORT);
	if (!is_in_memory(value))
		return;

	place where(value);

	if (store.size)
		where.size = store.size;
	if (store.bit_operand >= 0) {
		tree type = build_nonstandard_integer_type(store.size * BITS_PER_UNIT, false);
		tree bit = fold_convert(ssizetype,
					fold_convert(type, asm_value(stmt, store.bit_operand)));
		tree bytes = fold_build2(BIT_AND_EXPR, ssizetype,
					 fold_build2(RSHIFT_EXPR, ssizetype, bit, ssize_int(3)),
					 ssize_int(-int(store.size)));

		where.index = where.index ? fold_build2(PLUS_EXPR, ssizetype, bytes,
							fold_convert(ssizetype, where.index)) :
					    bytes;
	}
	check_place(stmt, where, store.per_cpu || is_per_cpu(value));
}

bool may_be_in_memory(gasm *stmt, unsigned int output, const char *constraint)
{
	bool in_memory, in_register, is_read;

	parse_output_constraint(&constraint, output, gimple_asm_ninputs(stmt),
				gimple_asm_noutputs(stmt), &in_memory, &in_register, &is_read);
	return in_memory;
}

void check_asm(gasm *stmt)
{
	const asm_effects effects = analyse_asm(gimple_asm_string(stmt), gimple_asm_input_p(stmt));
	std::vector<bool> checked(gimple_asm_noutputs(stmt));

	if (!effects.refused.empty())
		return refuse(stmt, "assembly that nothing checks: \"" + effects.refused + "\"");

	for (const asm_store &store : effects.stores) {
		if (unsigned(store.selector()) < checked.size())
			return refuse(stmt, selector_is_output);

		/* An output in a register is stored whole, whatever the instruction does. */
		if (store.operand < checked.size()) {
			tree output = gimple_asm_output_op(stmt, store.operand);
			const char *constraint =
				TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(output)));

			if (!may_be_in_memory(stmt, store.operand, constraint))
				continue;
			checked[store.operand] = store.per_cpu || !strcmp(constraint + 1, "m");
		}
		check_asm_store(stmt, store);
	}
	for (unsigned int output = 0; output < checked.size(); output++) {
		if (!checked[output])
			check_ref(stmt, asm_value(stmt, output));
	}
}

void check_builtin(gcall *call, tree callee)
{
	const char *name = IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(callee));

	switch (DECL_FUNCTION_CODE(callee)) {
	case BUILT_IN_MEMCPY:
	case BUILT_IN_MEMMOVE:
	case BUILT_IN_MEMSET:
		if (!tree_fits_shwi_p(gimple_call_arg(call, 2)))
			break;
		return check_pointer(call, gimple_call_arg(call, 0),
				     tree_to_shwi(gimple_call_arg(call, 2)));
	case BUILT_IN_VA_START:
	case BUILT_IN_VA_COPY:
		return check_pointer(call, gimple_call_arg(call, 0), argument_list_size);
	case BUILT_IN_VA_END:
	case BUILT_IN_TRAP:
	case BUILT_IN_UNREACHABLE:
	case BUILT_IN_PREFETCH:
	case BUILT_IN_RETURN_ADDRESS:
	case BUILT_IN_EXTRACT_RETURN_ADDR:
	case BUILT_IN_FRAME_ADDRESS:
	case BUILT_IN_DWARF_CFA:
		return;
	default:
		if (gimple_call_noreturn_p(call))
			return;
	}

	/* As a plain call it cannot be expanded in line, and its contract applies. */
	gimple_call_set_fndecl(call, build_fn_decl(name + (name[0] == '*'), TREE_TYPE(callee)));
	update_stmt(call);
}

void route(gcall *call)
{
	tree target = gimple_call_fn(call);
	tree router = build_fn_decl(
		KISOLATE_ROUTER, build_function_type_list(ptr_type_node, ptr_type_node, NULL_TREE));
	gcall *routing =
		gimple_build_call(router, 1, before(call, fold_convert(ptr_type_node, target)));
	tree routed = make_ssa_name(ptr_type_node, routing);

	gimple_call_set_lhs(routing, routed);
	insert_before(call, routing);
	gimple_call_set_fn(call, before(call, fold_convert(TREE_TYPE(target), routed)));
	update_stmt(call);
}

/* The callee may free where its result goes, so that is stored and checked afterwards. */
void check_result(gcall *call)
{
	tree result = gimple_call_lhs(call);

	if (!is_in_memory(result) || place(result).is_local())
		return;

	insert_checks();

	gimple_stmt_iterator at = gsi_for_stmt(call);
	tree copy = create_tmp_var(TYPE_MAIN_VARIANT(TREE_TYPE(result)));
	gassign *store;

	if (is_gimple_reg_type(TREE_TYPE(copy)))
		copy = make_ssa_name(copy, call);
	store = gimple_build_assign(result, copy);
	gimple_call_set_lhs(call, copy);
	update_stmt(call);
	gsi_insert_after(&at, store, GSI_SAME_STMT);
	check_ref(store, result);
}

void check_call(gcall *call)
{
	tree callee = gimple_call_fndecl(call);

	if (gimple_call_internal_p(call, IFN_DEFERRED_INIT))
		return check_ref(call, gimple_call_lhs(call));

	if (!callee && !gimple_call_internal_p(call))
		route(call);
	else if (gimple_vdef(call) && callee && fndecl_built_in_p(callee, BUILT_IN_NORMAL))
		check_builtin(call, callee);
	else if (gimple_vdef(call) && (!callee || fndecl_built_in_p(callee)))
		refuse(call, "a built-in function that writes memory");
	check_result(call);
}

void check_statement(gimple *stmt)
{
	if (gasm *assembly = dyn_cast<gasm *>(stmt))
		check_asm(assembly);
	else if (gcall *call = dyn_cast<gcall *>(stmt))
		check_call(call);
	else if (gimple_code(stmt) == GIMPLE_GOTO)
		refuse(stmt, "a computed goto");
	else if (is_gimple_assign(stmt) && !gimple_clobber_p(stmt))
		check_ref(stmt, gimple_assign_lhs(stmt));
}

void check_block(basic_block block)
{
	auto_vec<gimple *> statements;

	for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
		statements.safe_push(gsi_stmt(at));

	for (gimple *stmt : statements) {
		const bool may_revoke = is_gimple_call(stmt) || gimple_code(stmt) == GIMPLE_ASM;

		check_statement(stmt);
		if (may_revoke)
			insert_checks();
	}
	insert_checks();
}

const pass_data store_pass_data = { GIMPLE_PASS, "kisolate_stores", OPTGROUP_NONE, TV_NONE,
				    PROP_ssa | PROP_cfg };

struct store_pass : gimple_opt_pass {
	explicit store_pass(gcc::context *context) : gimple_opt_pass(store_pass_data, context)
	{
	}

	unsigned int execute(function *fn) override
	{
		basic_block block;

		FOR_EACH_BB_FN(block, fn)
			check_block(block);

		mark_virtual_operands_for_renaming(fn);
		return TODO_update_ssa_only_virtuals;
	}
};

void check_file(void *, void *)
{
	for (asm_node *node = symtab->first_asm_symbol(); node; node = node->next) {
		const asm_effects effects = analyse_asm(TREE_STRING_POINTER(node->asm_str), true);

		if (!effects.refused.empty())
			error_at(UNKNOWN_LOCATION,
				 "kisolate: a confined module cannot have assembly that nothing "
				 "checks: %qs",
				 effects.refused.c_str());
	}
	fputs(checked_mark, asm_out_file);
}

} // namespace
} // namespace kisolate

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *version)
{
	if (!plugin_default_version_check(version, &gcc_version)) {
		error("kisolate: the plugin was built for another GCC (%s)", gcc_version.basever);
		return 1;
	}

	/* After the other plugin's load guards, which must see where a call's target comes from. */
	register_pass_info pass = { new kisolate::store_pass(g), "*warn_function_noreturn", 1,
				    PASS_POS_INSERT_AFTER };

	register_callback(plugin->base_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &pass);
	register_callback(plugin->base_name, PLUGIN_ALL_IPA_PASSES_START, kisolate::check_file,
			  nullptr);
	return 0;
}
