// SPDX-License-Identifier: GPL-2.0
/* The LLVM plugin for confined modules: it checks their stores and routes their calls. */

#include "checks.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/PassPlugin.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace kisolate
{
namespace
{

/* From LLVM's "$0", "${0:k}" and "$$" to the "%0", "%k0" and "$" of GCC. */
std::string in_gcc_notation(StringRef text)
{
	static const Regex escape(R"(^\$(\$|([0-9]+)|\{([0-9]*):?([a-zA-Z]*)\}))");
	SmallVector<StringRef> match;
	std::string result;

	while (!text.empty()) {
		if (text[0] != '$' || !escape.match(text, &match)) {
			result += text[0] == '%' ? "%%" : text.take_front().str();
			text = text.drop_front();
			continue;
		}
		result += match[1] == "$"   ? "$" :
			  match[4] == "uid" ? "0" :
					      ("%" + match[4] + match[3] + match[2]).str();
		text = text.drop_front(match[0].size());
	}
	return result;
}

using plan_type = planned_checks<Instruction *, Value *>;

void insert_checks(plan_type &plan)
{
	for (const auto &[site, base, group] : plan.all) {
		IRBuilder<> builder(site);
		Type *word = builder.getInt64Ty();
		const SmallVector<Type *> spares(group.spare_registers(), word);
		auto *type = FunctionType::get(StructType::get(site->getContext(), spares),
					       { word }, false);
		std::string constraints;

		for (size_t i = 0; i < spares.size(); i++)
			constraints += "=&r,";
		builder.CreateCall(
			InlineAsm::get(type, group.check("$"), constraints + "r,~{flags}",
				       /*hasSideEffects=*/true),
			{ base->getType()->isPointerTy() ? builder.CreatePtrToInt(base, word) :
							   builder.CreateZExt(base, word) });
	}
	plan.all.clear();
}

class store_checker
{
public:
	store_checker(Instruction &insn, plan_type &plan)
		: insn(insn), plan(plan), builder(&insn), layout(insn.getModule()->getDataLayout())
	{
	}

	void run()
	{
		if (auto *store = dyn_cast<StoreInst>(&insn))
			check_value(store->getPointerOperand(), store->getValueOperand());
		else if (auto *update = dyn_cast<AtomicRMWInst>(&insn))
			check_value(update->getPointerOperand(), update->getValOperand());
		else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&insn))
			check_value(swap->getPointerOperand(), swap->getNewValOperand());
		else if (auto *intrinsic = dyn_cast<IntrinsicInst>(&insn))
			check_intrinsic(*intrinsic);
		else if (auto *call = dyn_cast<CallBase>(&insn))
			check_call(*call);
		else if (isa<IndirectBrInst>(insn))
			refuse("a computed goto");
		else if (insn.mayWriteToMemory() && !isa<LoadInst, FenceInst>(insn))
			refuse(Twine("the instruction ") + insn.getOpcodeName());
	}

private:
	Instruction &insn;
	plan_type &plan;
	IRBuilder<> builder;
	const DataLayout &layout;

	void refuse(const Twine &what)
	{
		insn.getContext().emitError(&insn, "kisolate: a confined module cannot have " +
							   what + ", in '" +
							   insn.getFunction()->getName() + "'");
	}

	void check(Value *base, int64_t offset, uint64_t size, uint64_t kind)
	{
		if (size > KISOLATE_STORE_SIZE || !fits_load_guard(offset))
			refuse("a store of such a size or at such an offset");
		else if (size)
			plan.add(&insn, base, { offset, size | kind }, std::equal_to<Value *>());
	}

	bool is_local(Value *base, int64_t offset, uint64_t size) const
	{
		auto *variable = dyn_cast<AllocaInst>(base);
		const auto room = variable ? variable->getAllocationSize(layout) : std::nullopt;

		return room && offset >= 0 && offset + size <= room->getFixedValue();
	}

	void check_pointer(Value *pointer, uint64_t size, bool per_cpu = false)
	{
		APInt offset(64, 0);
		Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset,
									 /*AllowNonInbounds=*/true);

		per_cpu |= pointer->getType()->getPointerAddressSpace() != 0;
		if (per_cpu || !is_local(base, offset.getSExtValue(), size))
			check(base, offset.getSExtValue(), size,
			      per_cpu ? KISOLATE_STORE_PER_CPU : 0);
	}

	void check_value(Value *pointer, Value *value)
	{
		check_pointer(pointer, layout.getTypeStoreSize(value->getType()));
	}

	/* As a plain call it cannot be expanded in line, and its contract applies. */
	void call_library(MemIntrinsic &operation)
	{
		auto *fill = dyn_cast<MemSetInst>(&operation);
		Value *from = fill ? builder.CreateZExt(fill->getValue(), builder.getInt32Ty()) :
				     cast<MemTransferInst>(operation).getRawSource();
		const char *name = fill			       ? "memset" :
				   isa<MemMoveInst>(operation) ? "memmove" :
								 "memcpy";
		FunctionCallee callee = insn.getModule()->getOrInsertFunction(
			name, builder.getPtrTy(), builder.getPtrTy(), from->getType(),
			builder.getInt64Ty());

		builder.CreateCall(callee, { operation.getRawDest(), from,
					     builder.CreateZExt(operation.getLength(),
								builder.getInt64Ty()) })
			->addFnAttr(Attribute::NoBuiltin);
		operation.eraseFromParent();
	}

	void check_intrinsic(IntrinsicInst &call)
	{
		if (auto *operation = dyn_cast<MemIntrinsic>(&call)) {
			if (auto *size = dyn_cast<ConstantInt>(operation->getLength()))
				return check_pointer(operation->getRawDest(), size->getZExtValue());
			return call_library(*operation);
		}

		switch (call.getIntrinsicID()) {
		case Intrinsic::vastart:
		case Intrinsic::vacopy:
			return check_pointer(call.getArgOperand(0), argument_list_size);
		case Intrinsic::vaend:
		case Intrinsic::trap:
		case Intrinsic::ubsantrap:
		case Intrinsic::prefetch:
		case Intrinsic::eh_dwarf_cfa:
		case Intrinsic::read_register:
		case Intrinsic::write_register:
			return;
		default:
			if (call.mayWriteToMemory() && !call.isAssumeLikeIntrinsic())
				refuse("the built-in function " +
				       call.getCalledFunction()->getName());
		}
	}

	void check_call(CallBase &call)
	{
		if (auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
			return check_asm(call, *assembly);
		if (isa<GlobalValue>(call.getCalledOperand()))
			return;

		FunctionCallee router = insn.getModule()->getOrInsertFunction(
			KISOLATE_ROUTER, builder.getPtrTy(), builder.getPtrTy());

		call.setCalledOperand(builder.CreateCall(router, { call.getCalledOperand() }));
	}

	struct asm_operand {
		/* The value of an input, or the address of one that is in memory. */
		Value *value;
		/* Not 0 if it is in memory. */
		uint64_t size;
		bool needs_check;
		bool only_memory;
	};

	std::vector<asm_operand> operands_of(CallBase &call, InlineAsm &assembly) const
	{
		std::vector<asm_operand> operands;
		unsigned int next = 0;

		for (const InlineAsm::ConstraintInfo &constraint : assembly.ParseConstraints()) {
			asm_operand operand = {};

			if (constraint.isIndirect) {
				operand.size =
					layout.getTypeStoreSize(call.getParamElementType(next));
				operand.needs_check = constraint.Type == InlineAsm::isOutput;
				operand.only_memory =
					constraint.Codes == InlineAsm::ConstraintCodeVector{ "m" };
			}
			if (constraint.hasArg())
				operand.value = call.getArgOperand(next++);
			operands.push_back(operand);
		}
		return operands;
	}

	Value *word_of_bit(Value *pointer, Value *bit, unsigned int size)
	{
		bit = builder.CreateSExtOrTrunc(bit, builder.getIntNTy(size * 8));
		bit = builder.CreateSExt(bit, builder.getInt64Ty());
		return builder.CreatePtrAdd(
			pointer, builder.CreateAnd(builder.CreateAShr(bit, 3), -uint64_t(size)));
	}

	void check_asm(CallBase &call, InlineAsm &assembly)
	{
		const asm_effects effects =
			analyse_asm(in_gcc_notation(assembly.getAsmString()), false);
		std::vector<asm_operand> operands = operands_of(call, assembly);

		if (!effects.refused.empty())
			return refuse("assembly that nothing checks: \"" + effects.refused + "\"");

		for (const asm_store &store : effects.stores) {
			asm_operand &operand = operands.at(store.operand);
			Value *pointer = operand.value;

			if (store.selector() >= 0 && !operands.at(store.selector()).value)
				return refuse(selector_is_output);

			if (store.port) {
				check(operand.value, 0, store.size, KISOLATE_STORE_PORT);
			} else if (operand.size) {
				if (store.bit_operand >= 0)
					pointer = word_of_bit(pointer,
							      operands.at(store.bit_operand).value,
							      store.size);
				check_pointer(pointer, store.size ?: operand.size, store.per_cpu);

				/* An output in a register is stored whole. */
				operand.needs_check &= !store.per_cpu && !operand.only_memory;
			}
		}
		for (const asm_operand &operand : operands) {
			if (operand.needs_check)
				check_pointer(operand.value, operand.size);
		}
	}
};

struct store_pass : PassInfoMixin<store_pass> {
	PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
	{
		const asm_effects effects = analyse_asm(module.getModuleInlineAsm(), true);
		SmallVector<Instruction *> insns;
		plan_type plan;

		if (!effects.refused.empty())
			module.getContext().emitError(
				"kisolate: a confined module cannot have assembly "
				"that nothing checks: \"" +
				effects.refused + "\"");
		module.appendModuleInlineAsm(checked_mark);

		for (Function &function : module) {
			for (Instruction &insn : instructions(function))
				insns.push_back(&insn);
		}
		for (Instruction *insn : insns) {
			const bool ends_group = isa<CallBase>(insn) || insn->isTerminator();

			store_checker(*insn, plan).run();
			if (ends_group)
				insert_checks(plan);
		}
		return PreservedAnalyses::none();
	}

	static bool isRequired()
	{
		return true;
	}
};

/*
 * LLVM would rename a module_init() function to its alias, init_module. That name
 * goes to the gate, and the function needs one of its own.
 */
struct alias_pass : PassInfoMixin<alias_pass> {
	PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
	{
		for (GlobalAlias &alias : module.aliases()) {
			if (auto *function = dyn_cast<Function>(alias.getAliasee()))
				appendToCompilerUsed(module, function);
		}
		return PreservedAnalyses::none();
	}
};

void add_pass(PassBuilder &builder)
{
	builder.registerPipelineStartEPCallback(
		[](ModulePassManager &passes, auto...) { passes.addPass(alias_pass()); });
	builder.registerOptimizerLastEPCallback(
		[](ModulePassManager &passes, auto...) { passes.addPass(store_pass()); });
}

} // namespace
} // namespace kisolate

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "kisolate-stores", "1", kisolate::add_pass };
}
