/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strings, bitmaps, trees, scatterlists, and copies to and from user space.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore NAKED_SSCANF (a contract is no call)
 */

HARMLESS(memcmp, bcmp, strchr, strcmp, strncmp, strlen, strnlen, _find_next_bit, _find_first_bit,
	 csum_ipv6_magic, strrchr, strstr, strcasecmp, strncasecmp, memchr, memchr_inv,
	 _find_next_zero_bit, _find_first_zero_bit, __bitmap_weight, crc32_le);
DATA(_ctype, hex_asc);

#ifdef CONFIG_GENERIC_CSUM
HARMLESS(csum_tcpudp_nofold, ip_fast_csum);
#endif

IMPORT(memset, (void *, to, int, value, size_t, size), before(check_write(to, size)));
IMPORT(memcpy, (void *, to, const void *, from, size_t, size), before(check_write(to, size)));
IMPORT(memmove, (void *, to, const void *, from, size_t, size), before(check_write(to, size)));
IMPORT(sized_strscpy, (char *, to, const char *, from, size_t, size),
       before(check_write(to, size)));
IMPORT(strncpy, (char *, to, const char *, from, __kernel_size_t, size),
       before(check_write(to, size)));
IMPORT(hex2bin, (u8 *, to, const char *, from, size_t, size), before(check_write(to, size)));

/* It ends the word where it finds a delimiter. */
static __always_inline char *cut_word(char **rest, const char *delimiters)
{
	char *word = READ_ONCE(*rest), *end = word ? strpbrk(word, delimiters) : NULL;

	check_object(rest);
	if (end) {
		check_object(end);
		*end++ = '\0';
	}
	*rest = end;
	return word;
}

IMPORT(strsep, (char **, rest, const char *, delimiters),
       before(answer(cut_word(rest, delimiters))));

IMPORT(kstrtobool, (const char *, text, bool *, value), before(check_object(value)));
IMPORT(kstrtoint, (const char *, text, unsigned int, base, int *, value),
       before(check_object(value)));
IMPORT(kstrtouint, (const char *, text, unsigned int, base, unsigned int *, value),
       before(check_object(value)));
IMPORT(kstrtoull, (const char *, text, unsigned int, base, unsigned long long *, value),
       before(check_object(value)));

VARIADIC_IMPORT(snprintf, (char *, to, size_t, size, const char *, format),
		vsnprintf(to, size, format, arguments),
		before(check_write(to, size)));
VARIADIC_IMPORT(scnprintf, (char *, to, size_t, size, const char *, format),
		vscnprintf(to, size, format, arguments),
		before(check_write(to, size)));
VARIADIC_IMPORT(sprintf, (char *, to, const char *, format), vsprintf(to, format, arguments),
		before(answer(kisolate_vsprintf(__builtin_dwarf_cfa(), to, format, arguments))));
VARIADIC_IMPORT(sscanf, (const char *, text, const char *, format),
		vsscanf(text, format, arguments),
		before(require(is_constant(format), format, "a format is a constant");
		       answer(kisolate_vsscanf(__builtin_dwarf_cfa(), text, format, arguments))));

/* The callback that fills a file gives the REF. */
VARIADIC_IMPORT(seq_printf, (struct seq_file *, file, const char *, format),
		seq_vprintf(file, format, arguments),
		before(check_ref(seq_file, file)));
IMPORT(seq_putc, (struct seq_file *, file, char, letter), before(check_ref(seq_file, file)));
IMPORT(__seq_puts, (struct seq_file *, file, const char *, text),
       before(check_ref(seq_file, file)));
IMPORT(seq_write, (struct seq_file *, file, const void *, data, size_t, size),
       before(check_ref(seq_file, file);
	      require(size <= INT_MAX, file, "the size would wrap")));

HARMLESS(get_random_u8, get_random_u16, get_random_u32, get_random_u64);
IMPORT(get_random_bytes, (void *, to, size_t, size), before(check_write(to, size)));

HARMLESS(rb_first, rb_last, rb_next, rb_prev);
IMPORT(rb_insert_color, (struct rb_node *, node, struct rb_root *, root),
       before(kisolate_rb_insert_color(node, root); answer(0)));
IMPORT(rb_erase, (struct rb_node *, node, struct rb_root *, root),
       before(kisolate_rb_erase(node, root); answer(0)));

HARMLESS(sg_next);
IMPORT(sg_init_table, (struct scatterlist *, list, unsigned int, count),
       before(require(count, list, "a list has an entry");
	      check_write(list, array_size(count, sizeof(*list)))));
IMPORT(sg_init_one, (struct scatterlist *, list, const void *, buffer, unsigned int, size),
       before(check_object(list)));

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
