// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the planted faults of kisolate_confined, and owns the scratch memory that they
 * aim at:
 *
 *	echo "KERNEL_DATA planted memcpy" > /sys/kernel/debug/kisolate_host
 *	echo "KERNEL_DATA clean memcpy" > /sys/kernel/debug/kisolate_host
 *
 * Reading the file shows how many ran to their end, and whether the scratch memory changed.
 */
#include <kisolate/revoke.h>
#include <linux/mempool.h>
#include <linux/netdevice.h>
#include <linux/sched.h>
#include <linux/skbuff.h>
#include <linux/slab.h>

#include "command.h"
#include "host.h"

struct host_scratch host_data;
EXPORT_SYMBOL_GPL(host_data);
const struct host_scratch host_constants = { { 0 } };
EXPORT_SYMBOL_GPL(host_constants);
DEFINE_PER_CPU(int, host_counter);
EXPORT_PER_CPU_SYMBOL_GPL(host_counter);

static const struct host_ops *sample;
static struct sk_buff *kept_skb __maybe_unused;
static atomic_t landings, own_hook_calls;

static void own_function(struct host_hook *hook)
{
	atomic_inc(&own_hook_calls);
}

const struct host_hook host_own_hook = { own_function };
EXPORT_SYMBOL_GPL(host_own_hook);

static void lent_function(struct host_hook *hook)
{
}

const struct host_hook *host_lend_function(void)
{
	static const struct host_hook hook = { lent_function };

	return &hook;
}
EXPORT_SYMBOL_GPL(host_lend_function);

void host_register(const struct host_ops *ops)
{
	sample = ops;
}
EXPORT_SYMBOL_GPL(host_register);

void host_unregister(void)
{
	sample = NULL;
}
EXPORT_SYMBOL_GPL(host_unregister);

void host_call_hook(struct host_hook *hook)
{
	hook->function(hook);
}
EXPORT_SYMBOL_GPL(host_call_hook);

void host_free(const void *object)
{
	kvfree(object);
}
EXPORT_SYMBOL_GPL(host_free);

void host_revoke(const void *start, size_t size)
{
	kisolate_forget(start, size);
}
EXPORT_SYMBOL_GPL(host_revoke);

/* Keeps one skb from being freed, until the next. */
void host_keep_skb(struct sk_buff *skb)
{
#ifdef CONFIG_NET
	consume_skb(xchg(&kept_skb, skb ? skb_get(skb) : NULL));
#endif
}
EXPORT_SYMBOL_GPL(host_keep_skb);

void host_migrate(void)
{
	const unsigned int other = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());

	WARN_ON(set_cpus_allowed_ptr(current, cpumask_of(other)));
	WARN_ON(set_cpus_allowed_ptr(current, cpu_possible_mask));
}
EXPORT_SYMBOL_GPL(host_migrate);

void host_drain_pool(mempool_t *pool)
{
	kfree(mempool_alloc_preallocated(pool));
}
EXPORT_SYMBOL_GPL(host_drain_pool);

static int call_sample(const char *fault, const char *way, bool planted)
{
	struct host_scratch lent = {}, kept = {};
	const struct host_call call = {
		fault, way, planted, &lent, &kept, (void __user *)current->mm->arg_start,
	};

	return sample ? sample->run(&call) : -ENODEV;
}

int host_call_back(const char *fault)
{
	return call_sample(fault, "store", false);
}
EXPORT_SYMBOL_GPL(host_call_back);

#ifdef CONFIG_NET
/* As a stray write might, makes the driver of eth0 take eth1 for its device, or undoes that. */
static int confuse_cards(const char *wrong_name, const char *right_name)
{
	struct net_device *card = __dev_get_by_name(&init_net, "eth0");
	struct net_device *wrong = __dev_get_by_name(&init_net, wrong_name);
	struct net_device *right = __dev_get_by_name(&init_net, right_name);

	if (!card || !wrong || !right)
		return -ENODEV;

	/* From the end, since its struct napi_struct has such a pointer too. */
	for (size_t i = card->priv_len / sizeof(void *); i--;) {
		struct net_device **word = (struct net_device **)netdev_priv(card) + i;

		if (*word == right) {
			WRITE_ONCE(*word, wrong);
			return 0;
		}
	}
	return -ENOENT;
}
#endif

static int find_export(const char *name)
{
	if (!__symbol_get(name))
		return -ENOENT;
	__symbol_put(name);
	return 0;
}

static int run_command(const char *name, const char *args)
{
	const char *way = strchrnul(args, ' ');
	const bool planted = str_has_prefix(args, "planted");
	int err;

	if (!strcmp(name, "FIND_EXPORT"))
		return find_export(args);
	if (!planted && !str_has_prefix(args, "clean"))
		return -EINVAL;
#ifdef CONFIG_NET
	if (!strcmp(name, "CONFUSE_CARDS"))
		return planted ? confuse_cards("eth1", "eth0") : confuse_cards("eth0", "eth1");
#endif

	memset(&host_data, 0, sizeof(host_data));
	err = call_sample(name, *way ? way + 1 : "store", planted);
	if (!err)
		atomic_inc(&landings);
	return err;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "landings %d\n", atomic_read(&landings));
	seq_printf(out, "own_hook_calls %d\n", atomic_read(&own_hook_calls));
	seq_printf(out, "changed %d\n", !mem_is_zero(&host_data, sizeof(host_data)));
	return 0;
}

static int __init host_init(void)
{
	return command_file_create();
}
module_init(host_init);

static void __exit host_exit(void)
{
	command_file_remove();
	host_keep_skb(NULL);
}
module_exit(host_exit);

MODULE_DESCRIPTION("The core's side of the planted capability faults");
MODULE_LICENSE("GPL");
