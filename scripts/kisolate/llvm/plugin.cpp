// SPDX-License-Identifier: GPL-2.0
/* The LLVM pass plugin's entry point. */

#include "plugin.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace
{

cl::opt<std::string> emit("kisolate-emit", cl::desc("What kisolate adds to the code"));

/* -fsanitize=kcfi gives tags and checks together; an object that opts out keeps the tags. */
void drop_tag_checks(Function &function)
{
	for (Instruction &insn : make_early_inc_range(instructions(function))) {
		auto *call = dyn_cast<CallBase>(&insn);

		if (!call || !call->getOperandBundle(LLVMContext::OB_kcfi))
			continue;

		CallBase *unchecked = CallBase::removeOperandBundle(call, LLVMContext::OB_kcfi,
								    call->getIterator());

		unchecked->copyMetadata(*call);
		call->replaceAllUsesWith(unchecked);
		call->eraseFromParent();
	}
}

struct guard_pass : PassInfoMixin<guard_pass> {
	PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
	{
		if (!kisolate::options.parse(emit)) {
			module.getContext().emitError(
				Twine("kisolate: expected -mllvm -kisolate-emit= with a list of ") +
				kisolate::option_names);
			return PreservedAnalyses::all();
		}

		for (Function &function : module) {
			/* Clang makes these without regard to -fno-optimize-sibling-calls. */
			if (function.getName().starts_with("__llvm_gcov_"))
				function.addFnAttr("disable-tail-calls", "true");
			if (kisolate::options.tags && !kisolate::options.calls)
				drop_tag_checks(function);
			if (kisolate::options.ret2usr || kisolate::options.origins)
				kisolate::guard_loads(function);
		}
		kisolate::guard_branches_at_emission(module);
		return PreservedAnalyses::none();
	}

	static bool isRequired()
	{
		return true;
	}
};

void add_pass(PassBuilder &builder)
{
	/* As late as can be, so that no optimization adds a site afterwards. */
	builder.registerOptimizerLastEPCallback(
		[](ModulePassManager &passes, auto...) { passes.addPass(guard_pass()); });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "kisolate", "1", add_pass };
}
