// SPDX-License-Identifier: GPL-2.0
/* Guards the loads of the code pointers that a function branches through. */

#include "plugin.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace kisolate
{
namespace
{

Value *indirect_target(Instruction &insn)
{
	if (auto *call = dyn_cast<CallBase>(&insn))
		return call->isIndirectCall() ? call->getCalledOperand() : nullptr;
	if (auto *jump = dyn_cast<IndirectBrInst>(&insn))
		return jump->getAddress();
	return nullptr;
}

/* Adds the values that @insn may be, or be an adjustment of, if it can. */
bool add_sources(Instruction &insn, SetVector<Value *> &values)
{
	switch (insn.getOpcode()) {
	case Instruction::Select:
		values.insert(insn.op_begin() + 1, insn.op_end());
		break;
	case Instruction::PHI:
	case Instruction::Freeze:
	case Instruction::GetElementPtr:
	case Instruction::Add:
	case Instruction::Sub:
	case Instruction::And:
	case Instruction::Or:
	case Instruction::Xor:
		values.insert(insn.op_begin(), insn.op_end());
		break;
	default:
		if (!insn.isCast())
			return false;
		values.insert(insn.getOperand(0));
	}
	return true;
}

/* Adds the loads that @target comes from. Returns whether it comes from nothing else. */
bool trace(Value *target, SetVector<LoadInst *> &loads)
{
	SetVector<Value *> values;
	bool traced = true;

	values.insert(target);
	for (size_t next = 0; next < values.size(); next++) {
		if (auto *load = dyn_cast<LoadInst>(values[next])) {
			/* A pointer in a local variable was copied there from who knows where. */
			traced &=
				!isa<AllocaInst>(load->getPointerOperand()->stripInBoundsOffsets());
			loads.insert(load);
		} else if (auto *insn = dyn_cast<Instruction>(values[next])) {
			traced &= add_sources(*insn, values);
		} else {
			traced &= isa<Constant>(values[next]);
		}
	}
	return traced;
}

SetVector<LoadInst *> find_loads(Function &function)
{
	unsigned int branches = 0, untraced = 0;
	SetVector<LoadInst *> loads;

	for (Instruction &insn : instructions(function)) {
		if (Value *target = indirect_target(insn)) {
			branches++;
			untraced += !trace(target, loads);
		}
	}
	if (options.origins && branches)
		function.getParent()->appendModuleInlineAsm(origin_counts(branches, untraced));
	return loads;
}

void guard_range(LoadInst &load, Value *base, int64_t offset)
{
	IRBuilder<> builder(&load);
	auto *type = FunctionType::get(builder.getVoidTy(), { base->getType() }, false);

	builder.CreateCall(InlineAsm::get(type, load_guard(offset, "$"), "r,~{flags}",
					  /*hasSideEffects=*/true),
			   { base });
}

/* The way on for a pointer that is not NULL, if that is tested before anything is called. */
BasicBlock *successor_unless_null(LoadInst &load)
{
	Instruction *next = &load;

	while (!next->isTerminator() && !isa<CallBase>(next))
		next = next->getNextNonDebugInstruction();

	auto *branch = dyn_cast<BranchInst>(next);

	if (!branch || !branch->isConditional() ||
	    branch->getSuccessor(0) == branch->getSuccessor(1))
		return nullptr;

	auto *test = dyn_cast<ICmpInst>(branch->getCondition());

	if (!test || !test->isEquality() || test->getOperand(0) != &load ||
	    test->getOperand(1) != Constant::getNullValue(load.getType()))
		return nullptr;
	return branch->getSuccessor(test->getPredicate() == ICmpInst::ICMP_EQ);
}

/* NULL passes the check, and many optional callbacks are NULL. */
Instruction *place_of_origin_guard(LoadInst &load)
{
	BasicBlock *successor = successor_unless_null(load);

	if (!successor)
		return load.getNextNode();
	return SplitBlockPredecessors(successor, { load.getParent() }, ".origin")->getTerminator();
}

void guard_origin(LoadInst &load, Value *base, int64_t offset)
{
	IRBuilder<> builder(place_of_origin_guard(load));
	Type *word = builder.getInt64Ty();
	Value *value = load.getType()->isPointerTy() ? builder.CreatePtrToInt(&load, word) :
						       builder.CreateZExtOrTrunc(&load, word);
	auto *type = FunctionType::get(word, { base->getType(), word }, false);

	builder.CreateCall(InlineAsm::get(type, origin_guard(offset, "$"), "=&r,r,r,~{flags}",
					  /*hasSideEffects=*/true),
			   { base, value });
}

void guard(LoadInst &load)
{
	/* Per-CPU addresses look like user addresses. */
	if (load.getPointerAddressSpace())
		return;

	APInt offset(64, 0);
	Value *base = load.getPointerOperand()->stripAndAccumulateConstantOffsets(
		load.getModule()->getDataLayout(), offset,
		/*AllowNonInbounds=*/true);

	/* A variable is where it is. */
	if (isa<GlobalValue, AllocaInst>(base))
		return;

	if (!fits_load_guard(offset.getSExtValue())) {
		base = load.getPointerOperand();
		offset = 0;
	}

	if (options.ret2usr)
		guard_range(load, base, offset.getSExtValue());
	if (options.origins && load.getType()->isIntOrPtrTy())
		guard_origin(load, base, offset.getSExtValue());
}

/* A jump within a function has no scratch register to load its target into. */
void force_into_register(IndirectBrInst &jump)
{
	Type *pointer = jump.getAddress()->getType();
	auto *copy = InlineAsm::get(FunctionType::get(pointer, { pointer }, false), "",
				    "=r,0,~{flags}", /*hasSideEffects=*/true);

	jump.setAddress(IRBuilder<>(&jump).CreateCall(copy, { jump.getAddress() }));
}

} // namespace

void guard_loads(Function &function)
{
	for (LoadInst *load : find_loads(function))
		guard(*load);

	for (BasicBlock &block : function) {
		if (auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator()))
			force_into_register(*jump);
	}
}

} // namespace kisolate
