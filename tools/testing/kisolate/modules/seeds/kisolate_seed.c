// SPDX-License-Identifier: GPL-2.0
/* A little of all that the loader reads, for tests to damage. None of this code ever runs. */

#include <kisolate/pd.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/static_call.h>

#include <asm/alternative.h>

static long calls;

static long with_words(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + b + c + d + e + f + g + h + calls++;
}

static void *allocate(const char *text)
{
	return text ? kstrdup(text, GFP_KERNEL) : kmalloc(32, GFP_KERNEL);
}

DEFINE_STATIC_CALL(seed_allocate, allocate);

static int patched(int (*function)(void))
{
#ifdef CONFIG_PARAVIRT
	slow_down_io();
#else
	asm volatile(ALTERNATIVE("", "lfence", X86_FEATURE_ALWAYS));
#endif
	return function() + !static_call(seed_allocate)(NULL);
}

static int __init early(void)
{
	return kisolate_pd_find("kernel") + 1;
}

/* Nothing takes its address, so its ENDBR is sealed. */
long seed_sealed(void);
long seed_sealed(void)
{
	return calls;
}

static void *pointers[] __used = { with_words, allocate, patched };
static void *init_pointer __used __initdata = early;

MODULE_DESCRIPTION("kisolate test module for damaging");
MODULE_LICENSE("GPL");
