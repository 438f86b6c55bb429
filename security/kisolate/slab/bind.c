// SPDX-License-Identifier: GPL-2.0
/*
 * Binds a loading module to its own caches. Its references to kmalloc_caches[]
 * go to a mirror of its owner's table, and its calls to allocators go through
 * stubs that say who is calling. Both lie at the end of the module's memory,
 * within reach of its 32-bit relocations.
 */

#include <kisolate/cfi.h>
#include <kisolate/pic.h>
#include <linux/cache.h>
#include <linux/unaligned.h>

#include <asm/text-patching.h>

#include "core/domain.h"
#include "bind.h"
#include "core/image.h"
#include "imports.h"
#include "owner.h"

/* Call depth tracking writes into the padding in front of whatever is called. */
#ifdef CONFIG_CALL_THUNKS
#define STUB_PADDING	CONFIG_FUNCTION_PADDING_BYTES
#else
#define STUB_PADDING	0
#endif

#define STUB_ENTRY	ALIGN(STUB_PADDING, 16)
#define STUB_SIZE	(STUB_ENTRY + 32)

/* This cache is made at load, so that a burst of atomic allocations needs no pages. */
#define RESERVE_SIZE	512

/* The machine's numbers for the argument registers: %rdi, %rsi, %rdx, %rcx, %r8, %r9. */
static const u8 argument_registers[] = { 7, 6, 2, 1, 8, 9 };

static const struct kisolate_import *find_import(const char *name)
{
	static const struct kisolate_import *const tables[] = {
		kisolate_kmalloc_imports, kisolate_copy_imports, kisolate_container_imports,
	};

	for (int i = 0; name && i < ARRAY_SIZE(tables); i++) {
		for (const struct kisolate_import *import = tables[i]; import->name; import++) {
			if (!strcmp(import->name, name))
				return import;
		}
	}
	return NULL;
}

unsigned long kisolate_allocator_behind(const char *name)
{
	const struct kisolate_import *import = find_import(name);

	if (!import || import->passing == KISOLATE_PASS_NOTHING)
		return 0;
	return (unsigned long)import->replacement;
}

static bool is_table(const char *name)
{
	return name && !strcmp(name, "kmalloc_caches");
}

static struct module_memory *near_text(struct module *mod)
{
	return &mod->mem[kisolate_goes_far(mod, MOD_TEXT) ? MOD_NEAR_TEXT : MOD_TEXT];
}

void kisolate_slab_layout(const struct load_info *info)
{
	struct module_memory *mem = info->mod->mem, *text = near_text(info->mod);
	const struct elf64_sym *symbols = kisolate_symbols(info);

	for (unsigned int i = 1; i < kisolate_nr_symbols(info); i++) {
		const char *name = kisolate_import_name(info, &symbols[i]);
		const struct kisolate_import *import = find_import(name);

		if (is_table(name))
			mem[MOD_DATA].size = ALIGN(mem[MOD_DATA].size, 8) + sizeof(kmalloc_caches);
		else if (import && import->passing != KISOLATE_PASS_NOTHING)
			text->size = ALIGN(text->size, 16) + STUB_SIZE;
	}
}

/* movabs $value, %reg */
static u8 *emit_load(u8 *code, u8 reg, u64 value)
{
	*code++ = 0x48 | reg >> 3;
	*code++ = 0xb8 | (reg & 7);
	put_unaligned(value, (u64 *)code);
	return code + sizeof(value);
}

/* Fills the upper half of @reg with @value. %rax is free at a call. */
static u8 *emit_fill_upper(u8 *code, u8 reg, u32 value)
{
	/* mov %reg32, %reg32 */
	*code++ = reg >> 3 ? 0x45 : 0x40;
	*code++ = 0x89;
	*code++ = 0xc0 | (reg & 7) << 3 | (reg & 7);

	code = emit_load(code, 0, (u64)value << 32);

	/* or %rax, %reg */
	*code++ = 0x48 | reg >> 3;
	*code++ = 0x09;
	*code++ = 0xc0 | (reg & 7);
	return code;
}

/* Returns the stub's entry point. Only direct calls reach it, so it has no ENDBR and no tag. */
static void *emit_stub(u8 *stub, const struct kisolate_import *import,
		       const struct kisolate_domain *domain)
{
	const u8 reg = argument_registers[import->argument];
	u8 *code = stub + STUB_ENTRY;

	memset(stub, BYTES_NOP1, STUB_ENTRY);
	memset(code, INT3_INSN_OPCODE, STUB_SIZE - STUB_ENTRY);

	if (import->passing == KISOLATE_PASS_ARGUMENT)
		code = emit_load(code, reg, (unsigned long)domain->slab);
	else
		code = emit_fill_upper(code, reg, (unsigned long)domain->module);
	__text_gen_insn(code, JMP32_INSN_OPCODE, code, import->replacement, JMP32_INSN_SIZE);

	kisolate_cfi_redirect(stub + STUB_ENTRY, import->replacement);
	return stub + STUB_ENTRY;
}

/**
 * struct binding - Where the references to one symbol go.
 * @shift: the new address less the old; 0 leaves them alone
 * @calls_only: the address of the symbol, where it is taken, stays the real one
 */
struct binding {
	long shift;
	bool calls_only;
};

static void shift_references(const struct load_info *info, const struct elf64_shdr *relocations,
			     const struct binding *bindings)
{
	const struct elf64_shdr *section = &info->sechdrs[relocations->sh_info];
	const struct elf64_rela *rela = (void *)relocations->sh_addr;

	for (size_t left = relocations->sh_size / sizeof(*rela); left; left--, rela++) {
		const unsigned int symbol = ELF64_R_SYM(rela->r_info);
		const unsigned int type = ELF64_R_TYPE(rela->r_info);
		void *place = (void *)section->sh_addr + rela->r_offset;
		long shift;

		if (!bindings[symbol].shift || type == R_X86_64_NONE)
			continue;
		if (bindings[symbol].calls_only && type != R_X86_64_PLT32)
			continue;

		shift = bindings[symbol].shift;
		if (type == R_X86_64_64 || type == R_X86_64_PC64)
			put_unaligned(get_unaligned((u64 *)place) + shift, (u64 *)place);
		else
			put_unaligned(get_unaligned((u32 *)place) + shift, (u32 *)place);
	}
}

/* Returns whether the module can allocate at all. */
static bool make_bindings(struct kisolate_domain *domain, const struct load_info *info,
			  struct binding *bindings)
{
	const struct module_memory *mem = domain->module->mem, *text = near_text(domain->module);
	u8 *stub = text->base + text->size;
	void *mirror = mem[MOD_DATA].base + mem[MOD_DATA].size - sizeof(kmalloc_caches);
	const struct elf64_sym *symbols = kisolate_symbols(info);
	bool allocates = false;

	for (unsigned int i = 1; i < kisolate_nr_symbols(info); i++) {
		const char *name = kisolate_import_name(info, &symbols[i]);
		const struct kisolate_import *import = find_import(name);
		const void *target;

		if (is_table(name)) {
			kisolate_caches_set_mirror(domain->slab, mirror);
			target = mirror;
		} else if (!import) {
			continue;
		} else if (import->passing == KISOLATE_PASS_NOTHING) {
			target = import->replacement;
		} else {
			stub -= STUB_SIZE;
			target = emit_stub(stub, import, domain);
			bindings[i].calls_only = true;
		}
		bindings[i].shift = (unsigned long)target - symbols[i].st_value;
		allocates = true;
	}
	return allocates;
}

int kisolate_slab_bind(struct kisolate_domain *domain, const struct load_info *info)
{
	struct binding *bindings __free(kvfree) =
		kvcalloc(kisolate_nr_symbols(info), sizeof(*bindings), GFP_KERNEL);

	if (!bindings)
		return -ENOMEM;
	if (!make_bindings(domain, info, bindings))
		return 0;

	for (unsigned int i = 1; i < info->hdr->e_shnum; i++) {
		if (kisolate_is_applied(info, &info->sechdrs[i]))
			shift_references(info, &info->sechdrs[i], bindings);
	}

	if (!kisolate_cache_create(kisolate_slot(domain->slab, KMALLOC_NORMAL, RESERVE_SIZE)))
		return -ENOMEM;
	return 0;
}
