// SPDX-License-Identifier: GPL-2.0
/* The one path that every violation takes. It takes no lock, for NMI's sake. */

#define pr_fmt(fmt) "kisolate: " fmt

#include <kisolate/rerand.h>
#include <linux/atomic.h>
#include <linux/panic.h>
#include <linux/printk.h>
#include <linux/ratelimit.h>

#include "domain.h"
#include "params.h"
#include "report.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

const char *const kisolate_kind_names[KISOLATE_NR_KINDS] = {
	[KISOLATE_KIND_RET2USR]		= "ret2usr",
	[KISOLATE_KIND_CFI_CALL]	= "cfi-call",
	[KISOLATE_KIND_CFI_RETURN]	= "cfi-return",
	[KISOLATE_KIND_WRITE]		= "write",
	[KISOLATE_KIND_CALL]		= "call",
	[KISOLATE_KIND_REF]		= "ref",
	[KISOLATE_KIND_LABEL]		= "label",
};

const char *const kisolate_policy_names[KISOLATE_NR_POLICIES] = {
	[KISOLATE_POLICY_LOG]	= "log",
	[KISOLATE_POLICY_OOPS]	= "oops",
	[KISOLATE_POLICY_PANIC]	= "panic",
};

static atomic_long_t counters[KISOLATE_NR_KINDS];

/* Raised at run time. The boot policy is read-only, so no stray write gets below it. */
static enum kisolate_policy policy_floor = KISOLATE_POLICY_LOG;

static struct ratelimit_state log_limit =
	RATELIMIT_STATE_INIT_FLAGS(log_limit, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST,
				   RATELIMIT_MSG_ON_RELEASE);
static atomic_long_t unlogged;

unsigned long kisolate_violations(enum kisolate_kind kind)
{
	return atomic_long_read(&counters[kind]);
}

static enum kisolate_policy policy_for(const struct kisolate_domain *domain)
{
	const enum kisolate_policy at_boot =
		domain && domain->log_only ? KISOLATE_POLICY_LOG : kisolate_params.policy;

	return max(at_boot, READ_ONCE(policy_floor));
}

enum kisolate_policy kisolate_policy(void)
{
	return policy_for(NULL);
}

int kisolate_tighten_policy(enum kisolate_policy policy)
{
	static DEFINE_MUTEX(lock);

	guard(mutex)(&lock);
	if (policy < kisolate_policy())
		return -EPERM;

	WRITE_ONCE(policy_floor, policy);
	pr_notice("policy is now %s\n", kisolate_policy_names[policy]);
	return 0;
}

/* As %pS does, but that shows a bare address for a stripped module. */
static void name_place(char *text, size_t size, unsigned long address)
{
	snprintf(text, size, "%pS", (void *)address);

#ifdef CONFIG_MODULES
	const struct module *mod = __module_address(address);

	if (!mod || strchr(text, '['))
		return;
	for_each_mod_mem_type(type) {
		if (within_module_mem_type(address, mod, type))
			snprintf(text, size, "%s%s+0x%lx/0x%x [%s]",
				 mod_mem_type_is_init(type) ? ".init" : "",
				 mod_mem_type_is_text(type) ? ".text" : ".data",
				 address - (unsigned long)mod->mem[type].base, mod->mem[type].size,
				 mod->name);
	}
#endif
}

/* A kernel address is shown as a symbol, or hashed. */
static void print_target(const struct kisolate_violation *violation)
{
	const struct kisolate_domain *owner = kisolate_domain_at(violation->target);
	char place[KISOLATE_RECENT_LINE_SIZE];

	if (violation->no_target) {
		pr_err("  attempted: %s\n", violation->attempted);
		pr_err("  owner: %s\n", violation->owner ?: kisolate_domain_name(NULL));
		return;
	}

	if ((long)violation->target >= 0) {
		pr_err("  attempted: %s user address 0x%lx\n", violation->attempted,
		       kisolate_censor(violation->target));
		pr_err("  owner: user space\n");
		return;
	}

	if (owner || core_kernel_text(violation->target))
		name_place(place, sizeof(place), violation->target);
	else
		snprintf(place, sizeof(place), "kernel address %p", (void *)violation->target);
	pr_err("  attempted: %s %s\n", violation->attempted, place);
	pr_err("  owner: %s\n", violation->owner ?: kisolate_domain_name(owner));
}

void kisolate_headline(char *text, size_t size, const struct kisolate_violation *violation)
{
	const int length =
		scnprintf(text, size, "%s violation in ", kisolate_kind_names[violation->kind]);

	name_place(text + length, size - length, violation->ip);
	if (!kisolate_domain_at(violation->ip))
		strlcat(text, " [kernel]", size);
}

static void print_report(const struct kisolate_violation *violation, enum kisolate_policy policy)
{
	const unsigned long missed = atomic_long_xchg(&unlogged, 0);
	char line[KISOLATE_RECENT_LINE_SIZE];

	if (missed)
		pr_warn("%lu reports were counted but not logged\n", missed);

	kisolate_headline(line, sizeof(line), violation);
	kisolate_recent_add(line);

	pr_err("%s\n", line);
	if (violation->principal)
		pr_err("  principal: %s\n", violation->principal);
	print_target(violation);
	pr_err("  rule: %s\n", violation->rule);
	if (violation->explain) {
		violation->explain(line, sizeof(line), violation);
		pr_err("  see: %s\n", line);
	}
	pr_err("  action: %s\n", kisolate_policy_names[policy]);

	/* An oops prints its own trace. */
	if (policy != KISOLATE_POLICY_OOPS)
		dump_stack_lvl(KERN_ERR);
}

static bool is_worth_logging(const struct kisolate_violation *violation,
			     enum kisolate_novelty novelty)
{
	if (violation->explain && novelty != KISOLATE_SITE_UNGROUPED)
		return novelty == KISOLATE_SITE_NEW;
	return __ratelimit(&log_limit);
}

static bool report_at_home(const struct kisolate_violation *violation)
{
	const char *kind = kisolate_kind_names[violation->kind];
	struct kisolate_domain *domain;
	enum kisolate_novelty novelty;
	enum kisolate_policy policy;

	guard(preempt)();
	domain = violation->culprit ?: kisolate_domain_at(violation->ip);
	policy = policy_for(domain);

	atomic_long_inc(&counters[violation->kind]);
	if (domain)
		atomic_long_inc(&domain->violations);
	trace_kisolate_violation(kind, violation->ip, kisolate_domain_name(domain),
				 kisolate_policy_names[policy]);

	novelty = kisolate_site_count(violation);
	if (policy != KISOLATE_POLICY_LOG || is_worth_logging(violation, novelty))
		print_report(violation, policy);
	else
		atomic_long_inc(&unlogged);

	add_taint(TAINT_WARN, LOCKDEP_STILL_OK);
	if (policy == KISOLATE_POLICY_PANIC)
		panic("kisolate: %s violation", kind);
	check_panic_on_warn("kisolate");

	return policy == KISOLATE_POLICY_LOG;
}

bool kisolate_report(const struct kisolate_violation *violation)
{
	struct kisolate_violation at_home = *violation;

	at_home.ip = kisolate_home(violation->ip);
	at_home.target = kisolate_home(violation->target);
	return report_at_home(&at_home);
}
