/* SPDX-License-Identifier: GPL-2.0 */
/* What kisolate-status finds out about a system. */
#ifndef KISOLATE_STATUS_H
#define KISOLATE_STATUS_H

#include <stdio.h>

#include "input.h"

#define PROGRAM		"kisolate-status"
#define SECURITYFS	"/sys/kernel/security"
#define KISOLATE_DIR	SECURITYFS "/kisolate"

/* The exit status. */
enum verdict {
	VERDICT_CLEAN,
	VERDICT_VIOLATION,
	VERDICT_UNKNOWN,
	VERDICT_ABSENT,
};

/* From the loosest to the tightest. */
enum policy {
	POLICY_UNKNOWN,
	POLICY_LOG,
	POLICY_OOPS,
	POLICY_PANIC,
};

enum state {
	STATE_ENFORCED,
	STATE_LOG_ONLY,
	STATE_UNKNOWN,
	STATE_OFF,
};

struct feature {
	const char *name;
	enum state state;
	/* Whether the kernel has it running, under whatever policy. */
	bool is_on;
	/* Why it is not, or NULL. */
	const char *reason;
};

struct features {
	struct feature *items;
	size_t count;
};

/* A line of a domain's status, which is shown as the kernel words it. */
struct note {
	const char *name;
	const char *text;
};

struct notes {
	struct note *items;
	size_t count;
};

struct module {
	const char *name;
	/* Why there is nothing more to say about it, or NULL. */
	const char *no_domain;
	enum policy policy;
	uint64_t violations;
	/* Those that the kernel has on. */
	struct features features;
	struct notes notes;
	/* What its features leave open, in our words. */
	struct notes gaps;
};

struct counter {
	const char *name;
	uint64_t count;
};

struct counters {
	struct counter *items;
	size_t count;
};

struct status {
	/* Goes in front of each path. */
	const char *root;
	enum verdict verdict;
	/* What could not be read or understood. */
	struct lines problems;
	enum policy policy;
	struct features features;
	struct {
		struct module *items;
		size_t count;
	} modules;
	/* Whether @violations is the kernel's whole count. */
	bool is_counted;
	uint64_t violations;
	struct counters kinds;
	struct counters sites;
	struct lines recent;
};

/* What securityfs does not tell: the kisolate.* boot parameters, and the kernel's log. */
struct boot {
	bool has_parameters;
	enum policy policy;
	struct lines log_modules;
	struct lines exempt_modules;
	/* kisolate's messages, without their prefix. */
	struct lines messages;
	/* No record since boot is missing. */
	bool log_is_whole;
};

/* survey.c */
void survey(struct status *status);

/* files.c. Paths are those of the running system. */
char *path_in(const struct status *status, const char *path);
void cannot_read(struct status *status, const char *path, int err);
void cannot_parse(struct status *status, const char *path);
/* Returns false after it has recorded a problem. */
bool read_required(struct status *status, const char *path, struct lines *lines);

/* cmdline.c */
void read_parameters(struct status *status, struct boot *boot);

/* kmsg.c */
void read_log(const struct status *status, struct boot *boot);
/* What follows @prefix in the last message that starts with it, or NULL. */
const char *last_message(const struct boot *boot, const char *prefix);

/* policy.c */
extern const char *const policy_names[];
enum policy parse_policy(const char *word);
enum policy policy_of(const char *module, enum policy general, const struct boot *boot);

/* features.c */
extern const char *const state_names[];
void read_features(struct status *status);
/* @listed is the features file of the module's domain. */
void judge_features(const struct status *status, const struct boot *boot,
		    const struct lines *listed, struct module *module);
bool is_on(const struct features *features, const char *name);
bool covers_builtin_code(const char *feature);

/* gaps.c */
void find_gaps(struct status *status, struct module *module);

/* modules.c */
/* Returns 0 or -errno. A file that is missing is no problem: its module may have gone. */
int read_domain_file(struct status *status, const struct module *module, const char *file,
		     struct lines *lines);
void read_modules(struct status *status, const struct boot *boot);

/* violations.c */
void read_violations(struct status *status);
bool saw_violation(const struct status *status);

/* text.c and json.c. Both write a byte that is not printable ASCII as \xNN. */
void print_text(const struct status *status);
void print_escaped(FILE *out, const char *text);
void print_json(const struct status *status);

#endif /* KISOLATE_STATUS_H */
