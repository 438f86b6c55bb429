// SPDX-License-Identifier: GPL-2.0
/* The return rules of the tracers: each at work, and a forgery of each. */

#include <linux/bpf.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/rethook.h>

#include <asm/insn.h>
#include <asm/text-patching.h>

#include "cfi_returns.h"

static int hits;

static void call_directly(void *unused)
{
	kisolate_test_callee();
}

/* Returns how often a tracer saw it. */
static int run_traced(struct kunit *test, void (*site)(void *pointer))
{
	hits = 0;
	KUNIT_EXPECT_TRUE(test, kisolate_test_survives(test, site, kisolate_test_callee));
	return hits;
}

static void trace_callee(struct kunit *test, struct ftrace_ops *ops)
{
	const unsigned long site = ftrace_location((unsigned long)kisolate_test_callee);

	KUNIT_ASSERT_EQ(test, ftrace_set_filter_ip(ops, site, 0, 1), 0);
}

static void notrace count_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			       struct ftrace_regs *regs)
{
	hits++;
	ops->private = (void *)_RET_IP_;
}

/* Any callback may return to an ftrace site, which may show its successor by then. */
static void an_ftrace_site_takes_callbacks_only(struct kunit *test)
{
	static struct ftrace_ops ops = { .func = count_call };
	unsigned long own_site = (unsigned long)ftrace_call;

	/* Or objtool would see a reference to code that has no ENDBR. */
	OPTIMIZER_HIDE_VAR(own_site);
	own_site += CALL_INSN_SIZE;

	trace_callee(test, &ops);
	KUNIT_ASSERT_EQ(test, register_ftrace_function(&ops), 0);
	KUNIT_EXPECT_EQ(test, run_traced(test, call_directly), 1);
	KUNIT_EXPECT_TRUE(test, rules_allow((unsigned long)ops.private, ftrace_stub));
	KUNIT_EXPECT_FALSE(test, rules_allow((unsigned long)ops.private, kisolate_test_callee));
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);

	KUNIT_EXPECT_TRUE(test, rules_allow(own_site, count_call));
	KUNIT_EXPECT_FALSE(test, rules_allow(own_site, kisolate_test_callee));
	KUNIT_EXPECT_FALSE(test, rules_allow(_RET_IP_, count_call));
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
static int notrace enter_graph(struct ftrace_graph_ent *trace, struct fgraph_ops *ops)
{
	return 1;
}

static void notrace leave_graph(struct ftrace_graph_ret *trace, struct fgraph_ops *ops)
{
	hits++;
}

static void the_graph_tracer_takes_the_slots_that_it_knows(struct kunit *test)
{
	static struct fgraph_ops graph = { .entryfunc = enter_graph, .retfunc = leave_graph };

	trace_callee(test, &graph.ops);
	KUNIT_ASSERT_EQ(test, register_ftrace_graph(&graph), 0);
	KUNIT_EXPECT_EQ(test, run_traced(test, call_directly), 1);
	KUNIT_EXPECT_FALSE(test, rules_allow((unsigned long)return_to_handler,
					     kisolate_test_callee));
	unregister_ftrace_graph(&graph);
	ftrace_free_filter(&graph.ops);
}
#endif

#ifdef CONFIG_KRETPROBES
static int count_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	hits++;
	return 0;
}

static void a_kretprobe_takes_the_slots_that_it_knows(struct kunit *test)
{
	struct kretprobe probe = {
		.kp.symbol_name = "kisolate_test_callee",
		.handler = count_return,
	};

	KUNIT_ASSERT_EQ(test, register_kretprobe(&probe), 0);
	KUNIT_EXPECT_EQ(test, run_traced(test, call_directly), 1);
	KUNIT_EXPECT_FALSE(test, rules_allow((unsigned long)arch_rethook_trampoline,
					     kisolate_test_callee));
	unregister_kretprobe(&probe);
}

static int count_probe(struct kprobe *probe, struct pt_regs *regs)
{
	hits++;
	return 0;
}

static __nocfi void unchecked_call_site(void *pointer)
{
	((void (*)(void))pointer)();
	asm volatile("nop");
}

/* Probes each instruction in turn, up to the indirect call, as an INT3 or as a jump. */
static void probe_up_to_call(struct kunit *test, void (*site)(void *pointer))
{
	struct insn insn;
	int all_hits = 0;
	void *end;

	run_traced(test, site);
	end = (void *)kisolate_test_last_site;

	for (void *code = site; code < end; code += insn.length) {
		struct kprobe probe = { .addr = code, .pre_handler = count_probe };

		KUNIT_ASSERT_EQ(test, insn_decode_kernel(&insn, code), 0);
		/* For a call with a CS prefix, kprobes pushes a return address inside the call. */
		if (*(u8 *)code == 0x2e)
			continue;
		/* The kernel refuses the tag check itself. */
		if (register_kprobe(&probe))
			continue;
		wait_for_kprobe_optimizer();
		all_hits += run_traced(test, site);
		unregister_kprobe(&probe);
		wait_for_kprobe_optimizer();
	}
	KUNIT_EXPECT_GE(test, all_hits, 2);
}

static void a_probed_call_is_still_a_call(struct kunit *test)
{
	probe_up_to_call(test, kisolate_test_call_site);
	probe_up_to_call(test, unchecked_call_site);
}
#endif

#if defined(CONFIG_BPF_JIT) && defined(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS)
static void release_nothing(struct percpu_ref *ref)
{
}

/* The JIT's own trampoline, with no program in it: loading one would take BTF. */
static void check_trampoline(struct kunit *test, u32 flags)
{
	static struct bpf_tramp_links links[BPF_TRAMP_MAX];
	struct ftrace_ops *ops = kunit_kzalloc(test, sizeof(*ops), GFP_KERNEL);
	struct bpf_tramp_image *image = kunit_kzalloc(test, sizeof(*image), GFP_KERNEL);
	void *code = arch_alloc_bpf_trampoline(PAGE_SIZE);
	const struct btf_func_model model = {};

	KUNIT_ASSERT_TRUE(test, ops && image && code);
	KUNIT_ASSERT_EQ(test, percpu_ref_init(&image->pcref, release_nothing, 0, GFP_KERNEL), 0);
	flags |= BPF_TRAMP_F_CALL_ORIG | BPF_TRAMP_F_SKIP_FRAME;
	KUNIT_ASSERT_GT(test, arch_prepare_bpf_trampoline(image, code, code + PAGE_SIZE, &model,
							  flags, links, kisolate_test_callee), 0);
	INIT_LIST_HEAD_RCU(&image->ksym.lnode);
	image->ksym.start = (unsigned long)code;
	image->ksym.end = image->ksym.start + PAGE_SIZE;
	bpf_ksym_add(&image->ksym);

	trace_callee(test, ops);
	KUNIT_ASSERT_EQ(test, register_ftrace_direct(ops, (unsigned long)code), 0);
	run_traced(test, call_directly);
	unregister_ftrace_direct(ops, (unsigned long)code, true);

	KUNIT_EXPECT_LT(test, kisolate_test_last_site - (unsigned long)code, PAGE_SIZE);
	KUNIT_EXPECT_FALSE(test, kisolate_return_allowed(&kisolate_test_last_site,
							 (unsigned long)kisolate_test_stranger,
							 (unsigned long)kisolate_test_callee));

	bpf_ksym_del(&image->ksym);
	synchronize_rcu();
	percpu_ref_exit(&image->pcref);
	arch_free_bpf_trampoline(code, PAGE_SIZE);
}

static void a_bpf_trampoline_takes_the_function_that_it_calls(struct kunit *test)
{
	static const u8 call_rbx[] = { 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xd3 };

	check_trampoline(test, 0);
	check_trampoline(test, BPF_TRAMP_F_ORIG_STACK);
	KUNIT_EXPECT_FALSE(test, rules_allow((unsigned long)call_rbx + sizeof(call_rbx),
					     kisolate_test_callee));
}
#endif

static struct kunit_case tracers_cases[] = {
	KUNIT_CASE(an_ftrace_site_takes_callbacks_only),
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	KUNIT_CASE(the_graph_tracer_takes_the_slots_that_it_knows),
#endif
#ifdef CONFIG_KRETPROBES
	KUNIT_CASE(a_kretprobe_takes_the_slots_that_it_knows),
	KUNIT_CASE(a_probed_call_is_still_a_call),
#endif
#if defined(CONFIG_BPF_JIT) && defined(CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS)
	KUNIT_CASE(a_bpf_trampoline_takes_the_function_that_it_calls),
#endif
	{}
};

static struct kunit_suite tracers_suite = {
	.name = "kisolate_cfi_tracers",
	.init = kisolate_test_returns_init,
	.test_cases = tracers_cases,
};

kunit_test_suite(tracers_suite);
