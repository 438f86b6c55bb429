/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_LLVM_PLUGIN_H
#define KISOLATE_LLVM_PLUGIN_H

#include "../sequences.h"

namespace llvm
{
class Function;
class Module;
} // namespace llvm

namespace kisolate
{

/* Guards the loads of the code pointers that @function branches through. */
void guard_loads(llvm::Function &function);

/* Has the branches of @module guarded when its machine code is emitted. */
void guard_branches_at_emission(llvm::Module &module);

} // namespace kisolate

#endif /* KISOLATE_LLVM_PLUGIN_H */
