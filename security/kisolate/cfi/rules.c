// SPDX-License-Identifier: GPL-2.0
/* One rule for each way in which the kernel makes a function return somewhere unusual. */

#include <kisolate/guards.h>
#include <kisolate/pic.h>
#include <linux/filter.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/rethook.h>
#include <linux/static_call.h>
#include <linux/uaccess.h>

#include <asm/text-patching.h>

#include "../../../arch/x86/kernel/kprobes/common.h"
#include "rerand/gate.h"
#include "returns.h"

/* What boot-time patching makes of an indirect call through %r11. */
static const struct {
	u8 size;
	u8 first_byte;
} indirect_calls[] = {
	{ 3, 0x41 },	/* call *%r11 */
	{ 6, 0x2e },	/* cs call thunk */
	{ 6, 0x0f },	/* lfence; call *%r11 */
};

/* In KISOLATE_TAG_CHECK. */
#define TAG_CHECK_SIZE		14
#define NEGATED_TAG_OFFSET	2

/* In KISOLATE_UNCHECKED_MARK. */
#define MARK_SIZE		7
#define MARK_MAGIC_OFFSET	3

#define NOP_TAG			0x90909090
#define CALL_RBX		0xd3ff

/* Reads text near an address that may be anything. What cannot be read is 0. */
static __always_inline u32 peek(unsigned long address)
{
	u32 value;

	__get_kernel_nofault(&value, address, u32, unreadable);
	return value;
unreadable:
	return 0;
}

/* A function that nothing may call indirectly has 0 or padding there. */
static __always_inline u32 tag_of(unsigned long function)
{
	const u32 tag = peek(function - KISOLATE_TAG_OFFSET);

	return tag == NOP_TAG ? 0 : tag;
}

static __always_inline unsigned long direct_target(unsigned long site)
{
	return site + (s32)peek(site - sizeof(s32));
}

/* Whether a call to @target runs @function: livepatch, and the stubs of labelled slabs. */
static bool is_redirected(unsigned long target, unsigned long function)
{
	/* Call depth tracking calls into the padding. */
	return kisolate_edge_exists(ALIGN(target, CONFIG_FUNCTION_ALIGNMENT), function);
}

/* A call into or out of far text passes a stub, a static call's trampoline, an entry, or all. */
static bool leads_to(unsigned long target, unsigned long function)
{
	for (int jumps = 0; jumps < 3; jumps++) {
		target = kisolate_follow_jump(target);
		if (!target)
			break;
		if (target == function || kisolate_edge_exists(target, function))
			return true;
	}
	return false;
}

/* A BPF trampoline calls the function that it traces from behind its ftrace site. */
static bool is_past_fentry(unsigned long target, unsigned long function)
{
	return target == function + CALL_INSN_SIZE ||
	       target == function + ENDBR_INSN_SIZE + CALL_INSN_SIZE;
}

static bool calls_rbx(unsigned long site)
{
	return (u16)peek(site - sizeof(u16)) == CALL_RBX ||
	       (IS_ENABLED(CONFIG_KISOLATE_PIC) &&
		direct_target(site) == (unsigned long)kisolate_jump_to_rbx);
}

/* It calls through %rbx if it shares that site, as with a livepatch, or if the text is far. */
static bool from_bpf_trampoline(unsigned long site, unsigned long function, unsigned long rbx)
{
	return calls_rbx(site) &&
	       (rbx == function || is_past_fentry(rbx, function)) && is_bpf_text_address(site);
}

/* thunk.S knows the function that a gate has called, but not a livepatch of it. */
static bool from_gate(unsigned long site, unsigned long function)
{
#ifdef CONFIG_KISOLATE_RERAND
	const struct kisolate_call *call = current->kisolate_call;

	return kisolate_returns_to_gate(site) && call &&
	       kisolate_edge_exists(call->gate->function, function);
#else
	return false;
#endif
}

/* The graph tracer has this very slot on record, with the address that it held at entry. */
static bool from_graph_tracer(unsigned long *slot)
{
	int index = 0;

	return ftrace_graph_ret_addr(current, &index, *slot, slot) != *slot;
}

/* So has a kretprobe or fprobe. */
static bool from_rethook(unsigned long *slot)
{
#ifdef CONFIG_RETHOOK
	const struct rethook_node *hook;

	if (!is_rethook_trampoline(*slot))
		return false;

	llist_for_each_entry(hook, current->rethooks.first, llist) {
		if (hook->frame == (unsigned long)slot)
			return true;
	}
#endif
	return false;
}

/* Reads from an instruction as it was before a kprobe put its INT3 or its jump there. */
static u32 peek_unprobed(unsigned long instruction, unsigned int offset)
{
#ifdef CONFIG_KPROBES
	kprobe_opcode_t original[MAX_INSN_SIZE];

	guard(preempt_notrace)();
	instruction = recover_probed_instruction(original, instruction);
#endif
	return instruction ? peek(instruction + offset) : 0;
}

/* An indirect call with no tag check may have called any address-taken function. */
static bool is_unchecked_call(unsigned long call)
{
	return peek_unprobed(call - MARK_SIZE, MARK_MAGIC_OFFSET) == KISOLATE_UNCHECKED_MAGIC;
}

/* thunk.S knows a checked call only while no kprobe is on it. */
static bool is_checked_call(unsigned long call, u32 tag)
{
	return (u16)peek(call - LEN_UD2) == INSN_UD2 &&
	       tag == -peek_unprobed(call - TAG_CHECK_SIZE, NEGATED_TAG_OFFSET);
}

static bool from_indirect_call(unsigned long site, unsigned long function)
{
	const u32 tag = tag_of(function);

	for (int i = 0; tag && i < ARRAY_SIZE(indirect_calls); i++) {
		const unsigned long call = site - indirect_calls[i].size;
		const u8 first = peek(call);

		if ((first == indirect_calls[i].first_byte || first == INT3_INSN_OPCODE) &&
		    (is_unchecked_call(call) || is_checked_call(call, tag)))
			return true;
	}
	return false;
}

#ifdef CONFIG_DYNAMIC_FTRACE
/* A trampoline is a copy of ftrace_caller() or ftrace_regs_caller(). */
static bool follows_like(unsigned long site, void (*call)(void))
{
	unsigned long model = (unsigned long)call;

	/* Or objtool would see a reference to code that has no ENDBR. */
	OPTIMIZER_HIDE_VAR(model);
	model += CALL_INSN_SIZE;

	for (int offset = 0; offset < 4 * sizeof(u32); offset += sizeof(u32)) {
		if (peek(site + offset) != peek(model + offset))
			return false;
	}
	return true;
}

/* ftrace changes its callback while the old one runs. */
static bool from_ftrace(unsigned long site, unsigned long function)
{
	const bool is_callback = function == (unsigned long)ftrace_ops_list_func ||
				 tag_of(function) == tag_of((unsigned long)ftrace_stub);

	return is_callback &&
	       (follows_like(site, ftrace_call) || follows_like(site, ftrace_regs_call));
}
#else
static bool from_ftrace(unsigned long site, unsigned long function)
{
	return false;
}
#endif

static bool in_static_calls(const struct static_call_site *sites, unsigned int count,
			    unsigned long site, unsigned long function)
{
	for (const struct static_call_site *entry = sites; entry < sites + count; entry++) {
		const unsigned long key = (unsigned long)offset_to_ptr(&entry->key);

		if ((unsigned long)offset_to_ptr(&entry->addr) + CALL_INSN_SIZE == site)
			return kisolate_edge_exists(key & ~STATIC_CALL_SITE_FLAGS, function);
	}
	return false;
}

/* So does a static call, whose site then shows another function, or no call. */
static bool from_static_call(unsigned long site, unsigned long function)
{
#ifdef CONFIG_MODULES
	const struct module *mod;

	guard(preempt_notrace)();
	mod = __module_address(site);
	if (mod)
		return in_static_calls(mod->static_call_sites, mod->num_static_call_sites, site,
				       function);
#endif
	return in_static_calls(__start_static_call_sites,
			       __stop_static_call_sites - __start_static_call_sites, site,
			       function);
}

/*
 * The tracers come before any rule that calls a function that may be traced,
 * since its return comes back here.
 */
static noinline bool any_rule_holds(unsigned long *slot, unsigned long function, unsigned long rbx)
{
	const unsigned long site = kisolate_home(*slot);

	/* A gate checks its return in the name of an entry. */
	if (IS_ENABLED(CONFIG_KISOLATE_RERAND) && function >= MODULES_VADDR)
		function = kisolate_function_at(function);
	function = kisolate_home(function);
	rbx = kisolate_home(rbx);

	return is_redirected(direct_target(site), function) ||
	       from_graph_tracer(slot) || from_rethook(slot) ||
	       is_past_fentry(direct_target(site), function) ||
	       from_indirect_call(site, function) || leads_to(direct_target(site), function) ||
	       from_ftrace(site, function) || from_gate(site, function) ||
	       from_bpf_trampoline(site, function, rbx) || from_static_call(site, function);
}

NOKPROBE_SYMBOL(any_rule_holds);

noinstr bool kisolate_return_allowed(unsigned long *slot, unsigned long function, unsigned long rbx)
{
	bool allowed;

	/* A right return of noinstr code gets here only if a static call changes under it. */
	instrumentation_begin();
	allowed = any_rule_holds(slot, function, rbx);
	instrumentation_end();
	return allowed;
}
