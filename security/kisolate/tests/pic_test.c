// SPDX-License-Identifier: GPL-2.0
/* Runs each form of stub and entry, and a BPF trampoline, with far code made by hand. */

#include <kisolate/guards.h>
#include <kisolate/pic.h>
#include <kunit/test.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/set_memory.h>

#include <asm/cfi.h>
#include <asm/ibt.h>
#include <asm/insn.h>
#include <asm/nospec-branch.h>

#include "cfi/returns.h"
#include "core/features.h"
#include "pic/region.h"

#define NR_JUMPS	4
#define NEAR_ANSWER	42

/* endbr64 or a NOP; a NOP for ftrace; movq (%rsp), %rax; ret */
#define RETURN_SITE_SIZE	16
#define RETURN_SITE_BODY	"\x0f\x1f\x44\x00\x00\x48\x8b\x04\x24\xc3\xcc"

/* One page of text: two functions, the second with no ENDBR, and room for jumps. */
struct far_page {
	u8 *text;
	struct kisolate_jumps jumps;
};

static void free_far(void *start)
{
	kisolate_far_free(start);
}

static int far_init(struct kunit *test)
{
	struct module *mod = kunit_kzalloc(test, sizeof(*mod), GFP_KERNEL);
	struct far_page *page = kunit_kzalloc(test, sizeof(*page), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, kisolate_mechanisms[KISOLATE_FEATURE_PIC]);
	KUNIT_ASSERT_TRUE(test, mod && page);
	mod->mem[MOD_TEXT].size = PAGE_SIZE;
	page->text = kisolate_far_alloc(mod, MOD_TEXT);
	KUNIT_ASSERT_NOT_NULL(test, page->text);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_far, page->text), 0);

	for (int i = 0; i < 2; i++) {
		u8 *function = page->text + i * RETURN_SITE_SIZE;

		memcpy(function, i ? "\x0f\x1f\x40\x00" : "\xf3\x0f\x1e\xfa", 4);
		memcpy(function + 4, RETURN_SITE_BODY, sizeof(RETURN_SITE_BODY));
	}
	page->jumps.thunks = page->text + KISOLATE_THUNKS_SIZE;
	page->jumps.start = page->jumps.thunks + KISOLATE_THUNKS_SIZE;
	page->jumps.end = kisolate_stub(&page->jumps, NR_JUMPS);
	page->jumps.targets = (unsigned long *)page->jumps.end;
	page->jumps.count = NR_JUMPS;
	test->priv = page;
	return 0;
}

static void make_runnable(struct kunit *test, bool runnable)
{
	const unsigned long text = (unsigned long)((struct far_page *)test->priv)->text;

	KUNIT_ASSERT_EQ(test, runnable ? set_memory_rox(text, 1) :
			      set_memory_nx(text, 1) ?: set_memory_rw(text, 1), 0);
}

/* A stub has no ENDBR, since only direct calls reach it. */
static noinline __nocfi unsigned long run(const void *code, unsigned long argument)
{
	unsigned long result;
	u64 ibt;

	guard(irqsave)();
	ibt = ibt_save(true);
	result = ((unsigned long (*)(unsigned long))code)(argument);
	ibt_restore(ibt);
	return result;
}

static unsigned long near_function(unsigned long argument)
{
	return argument + NEAR_ANSWER;
}

/* Follows direct calls and jumps to the branch that leaves. */
static struct insn final_branch(struct kunit *test, const u8 *code)
{
	struct insn insn;

	for (;;) {
		KUNIT_ASSERT_EQ(test, insn_decode_kernel(&insn, code), 0);
		KUNIT_ASSERT_NE(test, *code, 0xcc);
		if (*code == 0xc3 || (code[0] == 0xff && code[1] == 0x25))
			return insn;
		code += insn.length + ((*code | 1) == 0xe9 ? insn.immediate.value : 0);
	}
}

static void check_form(struct kunit *test, const u8 *code, struct kisolate_mitigations needs,
		       bool has_endbr)
{
	const struct insn branch = final_branch(test, code);
	const bool is_indirect = *branch.kaddr != 0xc3;
	const bool is_low = !((unsigned long)code & 32);

	/* Cheap wherever that is allowed, and nowhere else. */
	KUNIT_EXPECT_EQ(test, is_indirect,
			!needs.retpoline && !(needs.ibt && !has_endbr) && !(needs.its && is_low));
	KUNIT_EXPECT_TRUE(test,
			  !needs.its || (unsigned long)(branch.kaddr + branch.length - 1) & 32);
}

static struct kisolate_mitigations combination(int bits)
{
	return (struct kisolate_mitigations){ bits & 1, bits & 2, bits & 4 };
}

static void fill(struct kunit *test, unsigned long target, struct kisolate_mitigations needs,
		 bool entries)
{
	const struct kisolate_jumps *jumps = &((struct far_page *)test->priv)->jumps;

	make_runnable(test, false);
	kisolate_emit_thunks(jumps);
	for (int i = 0; i < NR_JUMPS; i++) {
		jumps->targets[i] = target;
		if (entries)
			kisolate_emit_entry(kisolate_stub(jumps, i), jumps, i, needs);
		else
			kisolate_emit_stub(kisolate_stub(jumps, i), jumps, i, target, needs);
	}
	make_runnable(test, true);
}

/* FineIBT moves it into the preamble. */
static bool near_function_has_endbr(void)
{
	return HAS_KERNEL_IBT && !(IS_ENABLED(CONFIG_FINEIBT) && cfi_mode == CFI_FINEIBT);
}

/* Such a stub jumps through its table, and names another function for the return check. */
static void check_naming_another(struct kunit *test, struct kisolate_mitigations needs)
{
	const struct kisolate_jumps *jumps = &((struct far_page *)test->priv)->jumps;
	u8 *stub = kisolate_stub(jumps, 1);

	make_runnable(test, false);
	kisolate_emit_stub_to(stub, jumps, 1, (unsigned long)free_far, needs);
	make_runnable(test, true);

	check_form(test, stub, needs, near_function_has_endbr());
	KUNIT_EXPECT_EQ(test, run(stub, 0), NEAR_ANSWER);
	KUNIT_EXPECT_EQ(test, *(s32 *)(stub + KISOLATE_STUB_TARGET), (long)free_far);
}

static void stubs_reach_near_functions(struct kunit *test)
{
	const struct far_page *page = test->priv;

	for (int bits = 0; bits < 8; bits++) {
		fill(test, (unsigned long)near_function, combination(bits), false);
		for (int i = 0; i < NR_JUMPS; i++) {
			const u8 *stub = kisolate_stub(&page->jumps, i);

			check_form(test, stub, combination(bits), near_function_has_endbr());
			KUNIT_EXPECT_EQ(test, run(stub, i), i + NEAR_ANSWER);
			KUNIT_EXPECT_EQ(test, *(s32 *)(stub + KISOLATE_STUB_TARGET),
					(long)near_function);
		}
		check_naming_another(test, combination(bits));
	}
}

static void jumps_reach_far_functions(struct kunit *test)
{
	const struct far_page *page = test->priv;

	for (int bits = 0; bits < 32; bits++) {
		const bool has_endbr = bits & 8, entries = bits & 16;
		const unsigned long function =
			(unsigned long)page->text + !has_endbr * RETURN_SITE_SIZE;

		fill(test, function, combination(bits), entries);
		for (int i = 0; i < NR_JUMPS; i++) {
			const u8 *code = kisolate_stub(&page->jumps, i);

			check_form(test, code, combination(bits), HAS_KERNEL_IBT && has_endbr);
			KUNIT_EXPECT_EQ(test, run(code, 0), run((void *)function, 0));
			if (!entries)
				continue;
			KUNIT_EXPECT_EQ(test, is_endbr(*(u32 *)code), HAS_KERNEL_IBT && has_endbr);
			KUNIT_EXPECT_EQ(test, kisolate_entry_target(&page->jumps, (long)code),
					function);
			KUNIT_EXPECT_EQ(test, kisolate_entry_target(&page->jumps, (long)code + 1),
					0);
		}
	}
}

#ifdef CONFIG_MITIGATION_RETPOLINE
static void a_retpoline_is_copied(struct kunit *test)
{
	const struct far_page *page = test->priv;
	const int rdi = 7;

	for (int bits = 0; bits < 8; bits++) {
		struct kisolate_mitigations needs = combination(bits);

		fill(test, (unsigned long)__x86_indirect_thunk_array[rdi], needs, false);
		needs.retpoline = true;
		for (int i = 0; i < NR_JUMPS; i++) {
			const u8 *stub = kisolate_stub(&page->jumps, i);

			check_form(test, stub, needs, false);
			KUNIT_EXPECT_EQ(test, run(stub, (unsigned long)page->text),
					run(page->text, 0));
		}
	}
}
#endif

#ifdef CONFIG_BPF_JIT
static void release_nothing(struct percpu_ref *ref)
{
}

static void a_bpf_trampoline_calls_far_text(struct kunit *test)
{
	static struct bpf_tramp_links links[BPF_TRAMP_MAX];
	const struct far_page *page = test->priv;
	struct bpf_tramp_image *image = kunit_kzalloc(test, sizeof(*image), GFP_KERNEL);
	void *code = arch_alloc_bpf_trampoline(PAGE_SIZE);
	const struct btf_func_model model = { .ret_size = sizeof(long) };
	const unsigned long function = (unsigned long)page->text;
	unsigned long site;

	KUNIT_ASSERT_TRUE(test, image && code);
	KUNIT_ASSERT_EQ(test, percpu_ref_init(&image->pcref, release_nothing, 0, GFP_KERNEL), 0);
	make_runnable(test, true);
	KUNIT_ASSERT_GT(test,
			arch_prepare_bpf_trampoline(image, code, code + PAGE_SIZE, &model,
						    BPF_TRAMP_F_CALL_ORIG, links, page->text),
			0);
	INIT_LIST_HEAD_RCU(&image->ksym.lnode);
	image->ksym.start = (unsigned long)code;
	image->ksym.end = image->ksym.start + PAGE_SIZE;
	bpf_ksym_add(&image->ksym);

	site = run(code, 0);
	KUNIT_EXPECT_LT(test, site - (unsigned long)code, PAGE_SIZE);
	if (IS_ENABLED(CONFIG_KISOLATE_RETURN_CHECKS)) {
		KUNIT_EXPECT_TRUE(test, kisolate_return_allowed(&site, function, function));
		KUNIT_EXPECT_FALSE(test, kisolate_return_allowed(&site, function + RETURN_SITE_SIZE,
								 function));
	}

	bpf_ksym_del(&image->ksym);
	synchronize_rcu();
	percpu_ref_exit(&image->pcref);
	arch_free_bpf_trampoline(code, PAGE_SIZE);
}
#endif

static struct kunit_case pic_cases[] = {
	KUNIT_CASE(stubs_reach_near_functions),
	KUNIT_CASE(jumps_reach_far_functions),
#ifdef CONFIG_MITIGATION_RETPOLINE
	KUNIT_CASE(a_retpoline_is_copied),
#endif
#ifdef CONFIG_BPF_JIT
	KUNIT_CASE(a_bpf_trampoline_calls_far_text),
#endif
	{}
};

static struct kunit_suite pic_suite = {
	.name = "kisolate_pic",
	.init = far_init,
	.test_cases = pic_cases,
};

kunit_test_suite(pic_suite);
