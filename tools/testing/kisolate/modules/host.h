/* SPDX-License-Identifier: GPL-2.0 */
/* What kisolate_host, which stands for the core kernel, offers to the confined sample. */
#ifndef KISOLATE_TEST_HOST_H
#define KISOLATE_TEST_HOST_H

#include <linux/percpu.h>
#include <linux/types.h>

struct mempool_s;
struct sk_buff;

/* Room for the widest of the writes, which is a spinlock with lockdep. */
struct host_scratch {
	unsigned long words[16];
};

struct host_call {
	const char *fault;
	/* How to write, for the faults that are writes. */
	const char *way;
	bool planted;
	/* Both lie on the caller's stack. The contract lends the first. */
	struct host_scratch *lent, *kept;
	const void __user *user_memory;
};

struct host_ops {
	int (*run)(const struct host_call *call);
};

struct host_hook {
	void (*function)(struct host_hook *hook);
};

extern struct host_scratch host_data;
extern const struct host_scratch host_constants;
DECLARE_PER_CPU(int, host_counter);

/* Its function is one that the sample does not import. */
extern const struct host_hook host_own_hook;

void host_register(const struct host_ops *ops);
void host_unregister(void);

/* Calls the sample again, from within its own call. */
int host_call_back(const char *fault);
void host_call_hook(struct host_hook *hook);

/* Returns a hook whose function the contract lets the caller call. */
const struct host_hook *host_lend_function(void);

/* These do what no contract sees. */
void host_free(const void *object);
void host_revoke(const void *start, size_t size);
void host_keep_skb(struct sk_buff *skb);
void host_migrate(void);
void host_drain_pool(struct mempool_s *pool);

#endif /* KISOLATE_TEST_HOST_H */
