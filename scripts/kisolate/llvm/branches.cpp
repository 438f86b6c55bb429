// SPDX-License-Identifier: GPL-2.0
/*
 * Guards returns, indirect calls and indirect jumps, in the final machine code.
 *
 * LLVM 19 lets no plugin add a machine pass. It does let one register the
 * target's assembly printer, and a printer calls its handlers before it emits
 * each function. That is the last moment, which is the one that we want.
 */

#include "plugin.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

namespace kisolate
{
namespace
{

class branch_guards
{
public:
	explicit branch_guards(MachineFunction &function)
		: function(function), insns(*function.getSubtarget().getInstrInfo()),
		  registers(*function.getSubtarget().getRegisterInfo())
	{
	}

	void insert()
	{
		SmallVector<MachineInstr *> branches;

		for (MachineBasicBlock &block : function) {
			for (MachineInstr &insn : block.instrs()) {
				if (insn.isReturn() || insn.isCall() || insn.isIndirectBranch())
					branches.push_back(&insn);
			}
		}
		for (MachineInstr *branch : branches)
			guard(*branch);

		mark_entry();
		if (options.returns)
			emit(function.front(), function.front().begin(), DebugLoc(),
			     entry_label(function.getFunctionNumber()) + ":");
	}

private:
	MachineFunction &function;
	const TargetInstrInfo &insns;
	const TargetRegisterInfo &registers;

	/* An upper bound: a wide argument may leave a register unused, or need padding. */
	long stack_words() const
	{
		const Function &source = function.getFunction();
		const DataLayout &layout = source.getDataLayout();
		constexpr long argument_registers = 6;
		long scalars = 0, in_memory = 0;

		if (source.getCallingConv() != CallingConv::C)
			return KISOLATE_OTHER_CONVENTION;
		if (source.isVarArg())
			return KISOLATE_VARIADIC;

		for (const Argument &argument : source.args()) {
			Type *copied = argument.getParamByValType();
			const long words = divideCeil(
				layout.getTypeAllocSize(copied ?: argument.getType()), 8);

			(copied ? in_memory : scalars) += words + (words > 1);
		}
		return std::max(scalars - argument_registers, 0L) + in_memory;
	}

	/* Padding leaves a pseudo-instruction here, even if all of it is before the function. */
	bool must_come_first(const MachineInstr &insn) const
	{
		return insn.getOpcode() == TargetOpcode::FENTRY_CALL ||
		       insn.getOpcode() == TargetOpcode::PATCHABLE_FUNCTION_ENTER ||
		       insns.getName(insn.getOpcode()) == "ENDBR64";
	}

	void mark_entry()
	{
		const Function &source = function.getFunction();
		MachineBasicBlock &block = function.front();
		MachineBasicBlock::iterator at = block.begin();
		std::string text = after_ftrace_site();

		while (at != block.end() && must_come_first(*at))
			++at;

		if (options.arguments && (!source.hasLocalLinkage() || source.hasAddressTaken()))
			text += arguments_row(source.getName().ltrim('\1').str(), stack_words());
		emit(block, at, DebugLoc(), text);
	}

	void guard(MachineInstr &branch)
	{
		StringRef callee = external_callee(branch);

		if (callee == "__x86_return_thunk" || (branch.isReturn() && !branch.isCall()))
			guard_return(branch);
		else if (options.encrypt && branch.isReturn())
			refuse("a tail call would leave its return address encrypted");
		else if (callee.consume_front("__x86_indirect_thunk_"))
			guard_indirect(branch, callee.str());
		else if (branch.isPseudo() && !branch.getNumExplicitOperands())
			return; /* the call to __fentry__ */
		else if (branch.getOperand(0).isReg())
			guard_indirect(load_target(branch));
	}

	static StringRef external_callee(const MachineInstr &branch)
	{
		if (!branch.getNumOperands() || !branch.getOperand(0).isSymbol())
			return "";
		return branch.getOperand(0).getSymbolName();
	}

	bool keeps_r10() const
	{
		const Function &source = function.getFunction();
		const CallingConv::ID convention = source.getCallingConv();

		return (convention != CallingConv::C && convention != CallingConv::Fast) ||
		       source.hasFnAttribute("no_caller_saved_registers");
	}

	void guard_return(MachineInstr &ret)
	{
		MachineBasicBlock &block = *ret.getParent();

		if (options.far && options.returns &&
		    function.getFunction().getCallingConv() == CallingConv::PreserveMost)
			refuse("a position-independent return check changes %r10, which "
			       "__preserve_most forbids");

		emit(block, start_of(ret), ret.getDebugLoc(),
		     before_return(function.getFunctionNumber(), keeps_r10()));
		if (after_return().empty())
			return;

		/* In its own block, the trap leaves room for -mharden-sls's int3. */
		MachineBasicBlock *trap = function.CreateMachineBasicBlock();

		function.insert(std::next(block.getIterator()), trap);
		emit(*trap, trap->end(), ret.getDebugLoc(), after_return());
	}

	void guard_indirect(MachineInstr &branch)
	{
		Register target = branch.getOperand(0).getReg();

		guard_indirect(branch, StringRef(registers.getName(target)).lower());
	}

	void guard_indirect(MachineInstr &branch, const std::string &reg)
	{
		if (insns.getName(branch.getOpcode()).ends_with("_CC"))
			return refuse("it is conditional");

		const MachineBasicBlock::iterator start = start_of(branch);
		/* Plain CONFIG_CFI_CLANG has checks too, but not always through %r11. */
		const bool tagged =
			options.tags && insns.getName(start->getOpcode()) == "KCFI_CHECK";

		if (options.tags && branch.isCall() && reg != "r11")
			return refuse("it does not go through %r11; retpolines must be on");

		emit(*branch.getParent(), start, branch.getDebugLoc(),
		     branch_guard(branch.isCall() && !branch.isReturn(), tagged, reg));
	}

	/* Nothing may come between a branch and its prefix or its kCFI check. */
	MachineBasicBlock::iterator start_of(MachineInstr &branch) const
	{
		MachineBasicBlock::iterator at = branch;

		for (; at != branch.getParent()->begin(); --at) {
			StringRef before = insns.getName(std::prev(at)->getOpcode());

			if (before != "CS_PREFIX" && before != "KCFI_CHECK")
				break;
		}
		return at;
	}

	/* Turns a call through memory into a load and a call through r11. */
	MachineInstr &load_target(MachineInstr &branch)
	{
		SmallVector<MachineInstr *, 2> parts;

		if (!branch.mayLoad())
			return branch;
		if (!branch.isCall() ||
		    !insns.unfoldMemoryOperand(function, branch, find_register("R11"),
					       /*UnfoldLoad=*/true,
					       /*UnfoldStore=*/false, parts)) {
			refuse("its target is not in a register");
			return branch;
		}

		/* The debug information already points at @branch, so it is changed in place. */
		MachineInstr *load = parts.front(), *through_register = parts.back();
		const unsigned int surplus = branch.getDesc().getNumOperands() -
					     through_register->getDesc().getNumOperands();

		branch.getParent()->insert(branch, load);
		branch.setDesc(through_register->getDesc());
		branch.getOperand(0).ChangeToRegister(load->getOperand(0).getReg(), false);
		for (unsigned int i = 0; i < surplus; i++)
			branch.removeOperand(1);
		branch.dropMemRefs(function);
		function.deleteMachineInstr(through_register);
		return branch;
	}

	/* The X86 target's own names for these are not in the installed headers. */
	unsigned int find_register(StringRef name) const
	{
		for (unsigned int reg = 1; reg < registers.getNumRegs(); reg++) {
			if (name == registers.getName(reg))
				return reg;
		}
		report_fatal_error("kisolate: the target has no register " + name);
	}

	void emit(MachineBasicBlock &block, MachineBasicBlock::iterator at,
		  const DebugLoc &location, const std::string &text)
	{
		if (text.empty())
			return;
		BuildMI(block, at, location, insns.get(TargetOpcode::INLINEASM))
			.addExternalSymbol(
				function.createExternalSymbolName(replace_all(text, "$", "$$")))
			.addImm(InlineAsm::Extra_HasSideEffects);
	}

	void refuse(const char *reason)
	{
		function.getFunction().getContext().emitError(
			"kisolate: cannot guard a branch in '" + function.getName() +
			"': " + reason);
	}
};

struct guard_handler : AsmPrinterHandler {
	void beginFunction(const MachineFunction *function) override
	{
		branch_guards(*const_cast<MachineFunction *>(function)).insert();
	}

	void endFunction(const MachineFunction *) override
	{
	}

	void endModule() override
	{
	}
};

std::optional<Target> stock_target;

AsmPrinter *create_printer(TargetMachine &machine, std::unique_ptr<MCStreamer> &&streamer)
{
	AsmPrinter *printer = stock_target->createAsmPrinter(machine, std::move(streamer));

	printer->addAsmPrinterHandler(std::make_unique<guard_handler>());
	return printer;
}

} // namespace

void guard_branches_at_emission(Module &module)
{
	std::string error;
	const Target *target = TargetRegistry::lookupTarget(module.getTargetTriple(), error);

	if (!target)
		report_fatal_error(Twine("kisolate: ") + error);
	if (stock_target)
		return;

	stock_target = *target;
	TargetRegistry::RegisterAsmPrinter(*const_cast<Target *>(target), create_printer);
}

} // namespace kisolate
