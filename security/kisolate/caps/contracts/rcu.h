/* SPDX-License-Identifier: GPL-2.0 */
/*
 * RCU callbacks. The head is the core's until its callback starts, which runs as the
 * principal that asked for it, even if the head lies in shared memory.
 *
 * checkpatch: ignore LEADING_SPACE (clauses are macro arguments)
 */

static __maybe_unused void hold_rcu_head(struct rcu_head *head)
{
	const bool is_shared = kisolate_has_write(kisolate_gates.shared, head, sizeof(*head));

	if (!is_shared && !kisolate_has_write(__me(), head, sizeof(*head))) {
		aside(kisolate_refuse_write, head, sizeof(*head));
		return;
	}

	kisolate_revoke_write(head, sizeof(*head));
	if (is_shared)
		give_ref(shared_callback_head, head);
	else
		give_ref(callback_head, head);
}

static __maybe_unused struct kisolate_principal *rcu_callback_starts(struct rcu_head *head)
{
	struct kisolate_principal *caller = holder_of(callback_head, head), *owner = caller;
	enum kisolate_ref type = KISOLATE_REF_callback_head;

	if (!caller) {
		caller = holder_of(shared_callback_head, head);
		owner = kisolate_gates.shared;
		type = KISOLATE_REF_shared_callback_head;
	}
	if (caller) {
		kisolate_drop_ref(caller, type, kisolate_ref_key(type, head));
		kisolate_give_write(owner, head, sizeof(*head), GFP_ATOMIC);
	}
	return caller;
}

IMPORT(call_rcu, (struct rcu_head *, head, rcu_callback_t, function),
       before(check_call(function); hold_rcu_head(head)));

CALLBACK(callback_head, func, (struct rcu_head *, head),
	 principal_is(__act_for(rcu_callback_starts(head), KISOLATE_REF_callback_head, head)));
