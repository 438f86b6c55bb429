// SPDX-License-Identifier: GPL-2.0
/* Puts each function's kCFI tag in front of it, laid out as Clang does. */

#include "plugin.h"

// clang-format off
#include "target.h"
#include "cgraph.h"
#include "output.h"
// clang-format on

namespace kisolate
{
namespace
{

/* The preamble is a 5-byte MOV that holds the tag, and NOPs. */
constexpr unsigned int preamble_size = KISOLATE_TAG_OFFSET + 1;
constexpr unsigned int padding_size = preamble_size - 5;

void print_tag(FILE *out, tree decl)
{
	const char *name = symbol_name(decl);

	if (TREE_PUBLIC(decl))
		fprintf(out, "\t%s __cfi_%s\n", DECL_WEAK(decl) ? ".weak" : ".globl", name);
	fprintf(out, "\t.type __cfi_%s, @function\n__cfi_%s:\n", name, name);
	fprintf(out, "\tmovl $%u, %%eax\n", type_tag(TREE_TYPE(decl)));
	fprintf(out, "\t.skip %u, 0x90\n\t.size __cfi_%s, . - __cfi_%s\n", padding_size, name,
		name);
}

/* GCC calls this for -fpatchable-function-entry, right before the function's label. */
void print_preamble(FILE *out, unsigned HOST_WIDE_INT padding, bool)
{
	if (padding != padding_size) {
		error("kisolate: %qD needs %<-fpatchable-function-entry=%u,%u%>",
		      current_function_decl, padding_size, padding_size);
		return;
	}

	/* GCC does not align cold functions. */
	fprintf(out, "\t.balign %u\n", preamble_size);

	/* The same test decides on ENDBR, by which objtool finds the tags to seal. */
	if (cgraph_node::get(current_function_decl)->only_called_directly_p())
		fprintf(out, "\t.skip %u, 0x90\n", preamble_size);
	else
		print_tag(out, current_function_decl);
	fprintf(out, "%s:\n", entry_label(cfun->funcdef_no).c_str());
}

/* SYM_TYPED_FUNC_START() takes its tag from any C file that takes the function's address. */
void print_declared_tags(void *, void *)
{
	cgraph_node *node;

	FOR_EACH_FUNCTION(node)
	{
		if (node->definition || !node->address_taken)
			continue;

		const char *name = symbol_name(node->decl);

		fprintf(asm_out_file, "\t.weak __kcfi_typeid_%s\n\t.set __kcfi_typeid_%s, %u\n",
			name, name, type_tag(TREE_TYPE(node->decl)));
	}
}

} // namespace

const char *symbol_name(tree decl)
{
	return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(decl)));
}

void register_preambles(const char *plugin)
{
	targetm.asm_out.print_patchable_function_entry = print_preamble;
	register_callback(plugin, PLUGIN_ALL_IPA_PASSES_START, print_declared_tags, nullptr);
}

} // namespace kisolate
