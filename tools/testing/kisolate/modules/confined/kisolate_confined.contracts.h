/* SPDX-License-Identifier: GPL-2.0 */
/* The contracts of kisolate_host. Everything else that the sample uses has the kernel's. */

#include "../host.h"

DATA(host_data, host_constants, host_counter, host_own_hook);
HARMLESS(host_register, host_unregister, host_call_back, host_call_hook, host_free, host_keep_skb,
	 host_revoke, host_migrate);

IMPORT(host_lend_function, (void), after(give_call(ret->function)));

CALLBACK(host_ops, run, (const struct host_call *, call), before(lend_object(call->lent)));
CALLBACK(host_hook, function, (struct host_hook *, hook));
