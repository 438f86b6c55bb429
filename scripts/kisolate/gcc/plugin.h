/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_GCC_PLUGIN_H
#define KISOLATE_GCC_PLUGIN_H

/* First, since GCC's headers poison names that the C++ library uses. */
#include "../sequences.h"

/* GCC's headers do not include what they need, so the order matters. */
// clang-format off
#include "gcc-plugin.h"
#include "backend.h"
#include "tree.h"
#include "tree-pass.h"
#include "context.h"
#include "diagnostic-core.h"
// clang-format on

namespace kisolate
{

opt_pass *make_load_pass(gcc::context *context);
opt_pass *make_branch_pass(gcc::context *context);
opt_pass *make_nocfi_pass(gcc::context *context);
opt_pass *make_merge_pass(gcc::context *context);
opt_pass *make_tag_pass(gcc::context *context);
opt_pass *make_r11_pass(gcc::context *context);

void register_nocfi_attribute(void *event, void *unused);

/* As the assembler knows it. */
const char *symbol_name(tree decl);

/* Has each function start with its tag, and tells assembly code the tags of the others. */
void register_preambles(const char *plugin);

/* The kCFI tag of a function type, as Clang computes it. */
uint32_t type_tag(const_tree type);

/* The tag that make_tag_pass() noted for an indirect call. Returns whether it has one. */
bool expected_tag(rtx_insn *call, uint32_t *tag);

/* Makes an indirect call go through %r11, as the kCFI ABI asks. */
void call_through_r11(rtx_insn *call);

} // namespace kisolate

#endif /* KISOLATE_GCC_PLUGIN_H */
