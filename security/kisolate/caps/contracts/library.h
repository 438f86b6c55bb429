/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strings, bitmaps, and copies to and from user space.
 *
 * checkpatch: ignore LEADING_SPACE (clauses are macro arguments)
 */

HARMLESS(memcmp, bcmp, strchr, strcmp, strncmp, strlen, strnlen, _find_next_bit, _find_first_bit,
	 csum_ipv6_magic);

IMPORT(memset, (void *, to, int, value, size_t, size), before(check_write(to, size)));
IMPORT(memcpy, (void *, to, const void *, from, size_t, size), before(check_write(to, size)));
IMPORT(memmove, (void *, to, const void *, from, size_t, size), before(check_write(to, size)));
IMPORT(sized_strscpy, (char *, to, const char *, from, size_t, size),
       before(check_write(to, size)));

#ifdef CONFIG_CC_HAS_KASAN_MEMINTRINSIC_PREFIX
#ifdef CONFIG_KASAN
void *__asan_memset(void *to, int value, ssize_t size);
void *__asan_memcpy(void *to, const void *from, ssize_t size);
void *__asan_memmove(void *to, const void *from, ssize_t size);

IMPORT(__asan_memset, (void *, to, int, value, ssize_t, size), before(check_write(to, size)));
IMPORT(__asan_memcpy, (void *, to, const void *, from, ssize_t, size),
       before(check_write(to, size)));
IMPORT(__asan_memmove, (void *, to, const void *, from, ssize_t, size),
       before(check_write(to, size)));
#endif
#endif

/* It refuses a kernel address itself. */
HARMLESS(_copy_to_user);
IMPORT(_copy_from_user, (void *, to, const void __user *, from, unsigned long, size),
       before(check_write(to, size)));
