// SPDX-License-Identifier: GPL-2.0
/*
 * Replaces a function of kisolate_far_peer by one that calls a static one there.
 * The test marks that call's relocation as a livepatch's before it loads this.
 *
 * checkpatch: ignore AVOID_EXTERNS (the function is in assembly)
 */
#include <linux/livepatch.h>
#include <linux/module.h>

#include <asm/nospec-branch.h>

#define SECRET "\".klp.sym.kisolate_far_peer.peer_secret,0\""

int call_secret(void);

/* No other relocation may apply to this section. */
asm(".pushsection .text.klp.rela.kisolate_far_peer.text, \"ax\"\n"
	".weak " SECRET "\n"
	".type call_secret, @function\n"
	"call_secret:\n"
	"call " SECRET "\n"
	ANNOTATE_RETPOLINE_SAFE
	"ret; int3\n"
	".size call_secret, . - call_secret\n"
	".popsection");

static int patched_answer(void)
{
	int answer = call_secret();

	OPTIMIZER_HIDE_VAR(answer);
	return answer;
}

static struct klp_func functions[] = { { .old_name = "peer_answer", .new_func = patched_answer },
				       {} };
static struct klp_object objects[] = { { .name = "kisolate_far_peer", .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init patch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(patch_init);

static void __exit patch_exit(void)
{
}
module_exit(patch_exit);

MODULE_DESCRIPTION("A livepatch with a relocation of its own, for the kisolate tests");
MODULE_INFO(livepatch, "Y");
MODULE_LICENSE("GPL");
