// SPDX-License-Identifier: GPL-2.0
/* Replacements for the helpers that return a copy or a string. */

#include <linux/string_helpers.h>
#include <linux/uaccess.h>
/* It needs the types from those above. */
#include <linux/parser.h>

#include "replace.h"

REPLACE(void *, kmemdup_noprof, const void *src, size_t len, gfp_t flags)
{
	/* The one helper that is common on hot paths, so it takes no detour. */
	void *copy = kisolate_alloc(owner, len, flags, NUMA_NO_NODE, _RET_IP_);

	return copy ? memcpy(copy, src, len) : NULL;
}

REPLACE(void *, kmemdup_array, const void *src, size_t count, size_t size, gfp_t flags)
{
	return LEND(kmemdup_array(src, count, size, FOR_CALLER(flags)));
}

REPLACE(char *, kmemdup_nul, const char *src, size_t len, gfp_t flags)
{
	return LEND(kmemdup_nul(src, len, FOR_CALLER(flags)));
}

REPLACE(void *, kvmemdup, const void *src, size_t len, gfp_t flags)
{
	return LEND(kvmemdup(src, len, FOR_CALLER(flags)));
}

REPLACE(char *, kstrdup, const char *src, gfp_t flags)
{
	return LEND(kstrdup(src, FOR_CALLER(flags)));
}

REPLACE(const char *, kstrdup_const, const char *src, gfp_t flags)
{
	return LEND(kstrdup_const(src, FOR_CALLER(flags)));
}

REPLACE(char *, kstrndup, const char *src, size_t max, gfp_t flags)
{
	return LEND(kstrndup(src, max, FOR_CALLER(flags)));
}

REPLACE(char *, kstrdup_quotable, const char *src, gfp_t flags)
{
	return LEND(kstrdup_quotable(src, FOR_CALLER(flags)));
}

REPLACE(char *, kstrdup_quotable_cmdline, struct task_struct *task, gfp_t flags)
{
	return LEND(kstrdup_quotable_cmdline(task, FOR_CALLER(flags)));
}

REPLACE(char *, kstrdup_quotable_file, struct file *file, gfp_t flags)
{
	return LEND(kstrdup_quotable_file(file, FOR_CALLER(flags)));
}

REPLACE(char *, kstrdup_and_replace, const char *src, char old, char new, gfp_t flags)
{
	return LEND(kstrdup_and_replace(src, old, new, FOR_CALLER(flags)));
}

REPLACE(char *, kvasprintf, gfp_t flags, const char *fmt, va_list args)
{
	return LEND(kvasprintf(FOR_CALLER(flags), fmt, args));
}

REPLACE(const char *, kvasprintf_const, gfp_t flags, const char *fmt, va_list args)
{
	return LEND(kvasprintf_const(FOR_CALLER(flags), fmt, args));
}

REPLACE(char **, kasprintf_strarray, gfp_t flags, const char *prefix, size_t count)
{
	return LEND(kasprintf_strarray(FOR_CALLER(flags), prefix, count));
}

REPLACE(char **, argv_split, gfp_t flags, const char *text, int *argc)
{
	return LEND(argv_split(FOR_CALLER(flags), text, argc));
}

REPLACE(char *, match_strdup, const substring_t *match)
{
	return LEND(kmemdup_nul(match->from, match->to - match->from, FOR_CALLER(GFP_KERNEL)));
}

static __printf(2, 3) char *owned_kasprintf(u64 flags, const char *fmt, ...)
{
	va_list args;
	char *text;

	LEND_TO(owner_in_flags(flags), false);
	va_start(args, fmt);
	text = kvasprintf(FOR_CALLER((__force gfp_t)flags), fmt, args);
	va_end(args);
	return text;
}

/* Copies from user space. These take no flags, so they are redone here. */

static void *fill_from_user(void *object, const void __user *src, size_t len)
{
	if (!object)
		return ERR_PTR(-ENOMEM);
	if (!copy_from_user(object, src, len))
		return object;

	kvfree(object);
	return ERR_PTR(-EFAULT);
}

/* The copy has @spare bytes after the @len from @src. */
static __always_inline void *dup_user(struct kisolate_owner *owner, const void __user *src,
				      size_t len, size_t spare)
{
	LEND_TO(owner, true);
	return fill_from_user(__kmalloc_noprof(size_add(len, spare),
					       FOR_CALLER(GFP_USER | __GFP_NOWARN)), src, len);
}

REPLACE(void *, memdup_user, const void __user *src, size_t len)
{
	return dup_user(owner, src, len, 0);
}

REPLACE(void *, memdup_user_nul, const void __user *src, size_t len)
{
	char *text = dup_user(owner, src, len, 1);

	if (!IS_ERR(text))
		text[len] = '\0';
	return text;
}

REPLACE(char *, strndup_user, const char __user *src, long max)
{
	const long size = strnlen_user(src, max);
	char *text;

	if (!size || size > max)
		return ERR_PTR(size ? -EINVAL : -EFAULT);

	text = dup_user(owner, src, size, 0);
	if (!IS_ERR(text))
		text[size - 1] = '\0';
	return text;
}

REPLACE(void *, vmemdup_user, const void __user *src, size_t len)
{
	LEND_TO(owner, true);
	return fill_from_user(kvmalloc(len, FOR_CALLER(GFP_USER)), src, len);
}

const struct kisolate_import kisolate_copy_imports[] = {
	{ "kasprintf", owned_kasprintf, KISOLATE_PASS_IN_FLAGS, 0 },
	ENTRY_OF(kmemdup_noprof),
	ENTRY_OF(kmemdup_array),
	ENTRY_OF(kmemdup_nul),
	ENTRY_OF(kvmemdup),
	ENTRY_OF(kstrdup),
	ENTRY_OF(kstrdup_const),
	ENTRY_OF(kstrndup),
	ENTRY_OF(kstrdup_quotable),
	ENTRY_OF(kstrdup_quotable_cmdline),
	ENTRY_OF(kstrdup_quotable_file),
	ENTRY_OF(kstrdup_and_replace),
	ENTRY_OF(kvasprintf),
	ENTRY_OF(kvasprintf_const),
	ENTRY_OF(kasprintf_strarray),
	ENTRY_OF(argv_split),
	ENTRY_OF(match_strdup),
	ENTRY_OF(memdup_user),
	ENTRY_OF(memdup_user_nul),
	ENTRY_OF(strndup_user),
	ENTRY_OF(vmemdup_user),
	{}
};
