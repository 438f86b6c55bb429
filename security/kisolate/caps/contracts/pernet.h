/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Network namespaces, which the shared principal looks after, and their files in /proc/net.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 * checkpatch: ignore ASSIGN_IN_IF (likewise)
 */

DATA(init_net);

/* No contract grants the data that an id would ask for. */
static __maybe_unused bool is_sound_pernet_operations(const void *object)
{
	const struct pernet_operations *ops = object;

	return !ops->id && !ops->size && kisolate_callbacks_are_sound(ops, sizeof(*ops));
}

IMPORT(register_pernet_subsys, (struct pernet_operations *, ops),
       before(hold_once(pernet_operations, ops, is_sound_pernet_operations))
       after(if (ret) release(pernet_operations, ops)));
IMPORT(register_pernet_device, (struct pernet_operations *, ops),
       before(hold_once(pernet_operations, ops, is_sound_pernet_operations))
       after(if (ret) release(pernet_operations, ops)));
IMPORT(unregister_pernet_subsys, (struct pernet_operations *, ops),
       before(check_ref(pernet_operations, ops))
       after(release(pernet_operations, ops)));
IMPORT(unregister_pernet_device, (struct pernet_operations *, ops),
       before(check_ref(pernet_operations, ops))
       after(release(pernet_operations, ops)));

static __always_inline void begin_pernet(struct net *net)
{
	lend_ref_with(pernet, net, net);
}

CALLBACK(pernet_operations, init, (struct net *, net), before(begin_pernet(net)));
CALLBACK(pernet_operations, exit, (struct net *, net), before(begin_pernet(net)));

/* A namespace is that of the principal's socket, or one that the callback was given. */
static __always_inline void check_own_net(struct net *net)
{
	struct sock *sk = __me()->instance;

	if (!sk || !has_ref(sock, sk) || sock_net(sk) != net)
		check_lent_ref(net, net);
}

/*
 * A module has one directory in /proc/net, with one name in all namespaces. Its side file
 * knows where the pointer is kept, and lends that to the callbacks which need it.
 */
static const char *proc_dir_name __gate_state;

static __always_inline void lend_proc_dir(struct proc_dir_entry *dir)
{
	if (dir)
		lend_ref(proc_dir, dir);
}

/* For the end of a namespace's init, since later callbacks trust the pointer. */
static __always_inline void check_proc_dir(struct proc_dir_entry *dir)
{
	if (dir)
		check_lent_ref(proc_dir, dir);
}

#ifdef CONFIG_PROC_FS

/* Whether it is /proc/net of the namespace that comes or goes. */
static __maybe_unused bool is_proc_net(const struct proc_dir_entry *dir)
{
	for_each_loan(loan) {
		if (loan->type == KISOLATE_REF_pernet)
			return dir == ((struct net *)loan->start)->proc_net;
	}
	return false;
}

static __maybe_unused bool is_proc_dir_name(const char *name)
{
	return name && is_constant(name) && proc_dir_name && !strcmp(name, proc_dir_name);
}

IMPORT(_proc_mkdir,
       (const char *, name, umode_t, mode, struct proc_dir_entry *, parent, void *, net,
	bool, revalidate),
       before(check_lent_ref(pernet, net);
	      require(is_proc_net(parent) && !mode && name && is_constant(name) &&
		      (!proc_dir_name || is_proc_dir_name(name)),
		      parent, "a module has one directory, in /proc/net"))
       after(if (ret) proc_dir_name = name; lend_proc_dir(ret)));

typedef int (*kisolate_show_function)(struct seq_file *, void *);

IMPORT(proc_create_net_single,
       (const char *, name, umode_t, mode, struct proc_dir_entry *, parent,
	kisolate_show_function, show, void *, data),
       before(check_lent_ref(proc_dir, parent); check_call(show)));

static __maybe_unused void take_proc_dir(const char *name, struct proc_dir_entry *parent)
{
	require(is_proc_net(parent) && is_proc_dir_name(name), parent,
		"a module removes only its directory, and what is in that");
	for_each_loan(loan) {
		if (loan->type == KISOLATE_REF_proc_dir)
			end_loan(loan);
	}
}

IMPORT(remove_proc_entry, (const char *, name, struct proc_dir_entry *, parent),
       before(if (!lent_ref(proc_dir, parent)) take_proc_dir(name, parent)));

#endif /* CONFIG_PROC_FS */
