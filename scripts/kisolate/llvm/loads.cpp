// SPDX-License-Identifier: GPL-2.0
/* Guards the loads of the code pointers that a function branches through. */

#include "plugin.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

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

/* Adds the values that @insn may be, or be an adjustment of. */
void add_sources(Instruction &insn, SetVector<Value *> &values)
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
		if (insn.isCast())
			values.insert(insn.getOperand(0));
	}
}

SmallVector<LoadInst *> find_loads(Function &function)
{
	SetVector<Value *> values;
	SmallVector<LoadInst *> loads;

	for (Instruction &insn : instructions(function)) {
		if (Value *target = indirect_target(insn))
			values.insert(target);
	}

	for (size_t next = 0; next < values.size(); next++) {
		if (auto *load = dyn_cast<LoadInst>(values[next]))
			loads.push_back(load);
		else if (auto *insn = dyn_cast<Instruction>(values[next]))
			add_sources(*insn, values);
	}
	return loads;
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

	IRBuilder<> builder(&load);
	auto *type = FunctionType::get(builder.getVoidTy(), { base->getType() }, false);

	builder.CreateCall(InlineAsm::get(type, load_guard(offset.getSExtValue(), "$"),
					  "r,~{flags}", /*hasSideEffects=*/true),
			   { base });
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
