/* SPDX-License-Identifier: GPL-2.0 */
/* The one path that every violation takes. */
#ifndef _KISOLATE_CORE_REPORT_H
#define _KISOLATE_CORE_REPORT_H

#include <linux/types.h>

struct kisolate_domain;
struct seq_file;

enum kisolate_kind {
	KISOLATE_KIND_RET2USR,
	KISOLATE_KIND_CFI_CALL,
	KISOLATE_KIND_CFI_RETURN,
	KISOLATE_KIND_WRITE,
	KISOLATE_KIND_CALL,
	KISOLATE_KIND_REF,
	KISOLATE_KIND_LABEL,
	KISOLATE_NR_KINDS
};

/* From the loosest to the tightest. */
enum kisolate_policy {
	KISOLATE_POLICY_LOG,
	KISOLATE_POLICY_OOPS,
	KISOLATE_POLICY_PANIC,
	KISOLATE_NR_POLICIES
};

extern const char *const kisolate_kind_names[KISOLATE_NR_KINDS];
extern const char *const kisolate_policy_names[KISOLATE_NR_POLICIES];

/**
 * struct kisolate_violation - One failed check.
 * @kind: which sort of check
 * @ip: where the check is
 * @attempted: what the code did to @target, such as "call to"
 * @target: the address that was refused
 * @rule: what forbids it
 * @no_target: @attempted says it all, since what was refused is no address
 * @principal: whom the code acted as, where capabilities apply
 * @owner: who has @target, if that says more than its address does
 * @culprit: the domain to blame, if it is not the one at @ip
 * @explain: writes which contract to look at. Log mode logs such a violation once for each site
 */
struct kisolate_violation {
	enum kisolate_kind kind;
	unsigned long ip;
	const char *attempted;
	unsigned long target;
	const char *rule;
	bool no_target;
	const char *principal;
	const char *owner;
	struct kisolate_domain *culprit;
	void (*explain)(char *text, size_t size, const struct kisolate_violation *violation);
};

/**
 * kisolate_report() - Count, trace and log a violation, and decide what follows.
 * @violation: what happened
 *
 * Does not return if the policy is to panic.
 *
 * Context: Any, NMI included.
 * Return: true if the operation may go on; false if the caller must oops.
 */
bool __must_check kisolate_report(const struct kisolate_violation *violation);

/**
 * kisolate_violations() - Read a counter.
 * @kind: the kind of violation
 *
 * Return: how many there were since boot, logged or not.
 */
unsigned long kisolate_violations(enum kisolate_kind kind);

/**
 * kisolate_policy() - Read the policy.
 *
 * Return: the policy in force for all code that kisolate.log= does not name.
 */
enum kisolate_policy kisolate_policy(void);

/**
 * kisolate_tighten_policy() - Change the policy, for all modules.
 * @policy: the new one
 *
 * Return: 0, or -EPERM if it is looser than the one in force.
 */
int kisolate_tighten_policy(enum kisolate_policy policy);

/* The first lines of the last reports. */
#define KISOLATE_RECENT_LINES		32
#define KISOLATE_RECENT_LINE_SIZE	256

void kisolate_recent_add(const char *line);
int kisolate_recent_show(struct seq_file *seq, void *unused);

/* Writes "<kind> violation in <place>". */
void kisolate_headline(char *text, size_t size, const struct kisolate_violation *violation);

#define KISOLATE_MAX_SITES 128

enum kisolate_novelty {
	KISOLATE_SITE_NEW,
	KISOLATE_SITE_KNOWN,
	/* There is no room for its site. */
	KISOLATE_SITE_UNGROUPED,
};

enum kisolate_novelty kisolate_site_count(const struct kisolate_violation *violation);
int kisolate_sites_show(struct seq_file *seq, void *unused);

#endif /* _KISOLATE_CORE_REPORT_H */
