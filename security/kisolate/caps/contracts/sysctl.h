/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sysctls below net/, for numbers in a module's variables. The table is the core's while it
 * is registered, since a handler writes wherever its entry points.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 */

/* A table has their addresses. The module cannot call them. */
SUPPORT(proc_dointvec, proc_doulongvec_ms_jiffies_minmax);

#ifdef CONFIG_SYSCTL
static __always_inline bool is_sound_sysctl(const struct ctl_table *entry)
{
	return entry->procname && is_constant(entry->procname) && !entry->poll &&
	       !(entry->mode & ~0644) &&
	       (entry->proc_handler == proc_dointvec ||
		entry->proc_handler == proc_doulongvec_ms_jiffies_minmax) &&
	       within_module_mem_type((unsigned long)entry->data, THIS_MODULE, MOD_DATA) &&
	       entry->maxlen > 0 && kisolate_has_write(__me(), entry->data, entry->maxlen);
}

static __always_inline struct ctl_table_header *
add_sysctls(struct net *net, const char *path, struct ctl_table *table, size_t count)
{
	const size_t size = array_size(count, sizeof(*table));
	struct ctl_table_header *header = NULL;

	if (!require(net == &init_net && path && is_constant(path) && str_has_prefix(path, "net/"),
		     path, "sysctls lie below net/, in the first namespace") ||
	    !require(count && !has_ref(ctl_table, table), table, "it is empty or in use"))
		return NULL;

	kisolate_hold(KISOLATE_REF_ctl_table, table, size, is_anything);
	for (size_t i = 0; i < count; i++) {
		if (!require(is_sound_sysctl(&table[i]), &table[i],
			     "a sysctl is a number in a variable of the module's"))
			goto fail;
	}

	header = register_net_sysctl_sz(net, path, table, count);
	if (header && give_ref(ctl_table_header, header))
		return header;
	unregister_net_sysctl_table(header);
fail:
	kisolate_release(KISOLATE_REF_ctl_table, table, size);
	return NULL;
}

static __always_inline void remove_sysctls(struct ctl_table_header *header)
{
	void *table = (void *)header->ctl_table_arg;
	const size_t size = header->ctl_table_size * sizeof(struct ctl_table);

	unregister_net_sysctl_table(header);
	kisolate_release(KISOLATE_REF_ctl_table, table, size);
}

IMPORT(register_net_sysctl_sz,
       (struct net *, net, const char *, path, struct ctl_table *, table, size_t, count),
       before(answer(add_sysctls(net, path, table, count))));
IMPORT(unregister_net_sysctl_table, (struct ctl_table_header *, header),
       before(if (header && take_ref(ctl_table_header, header)) remove_sysctls(header);
	      answer(0)));
#endif
