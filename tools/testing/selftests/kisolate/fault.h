/* SPDX-License-Identifier: GPL-2.0 */
/* Planting a fault, and checking what the kernel made of it. */
#ifndef KISOLATE_SELFTEST_FAULT_H
#define KISOLATE_SELFTEST_FAULT_H

#include "harness.h"

#define REPORT_HEADING	"^kisolate: [a-z0-9-]+ violation in "
#define OFFSET		"\\+0x[0-9a-f]+/0x[0-9a-f]+"
#define LOG_BURST	10
#define LOG_SECONDS	5

enum verdict {
	STOPPED,
	LOGGED,
	UNNOTICED,
};

struct outcome {
	int signal;
	int error;
	long violations;
	const char *log;
};

struct site {
	const char *function;	/* A pattern. */
	const char *module;
	const char *attempted;
};

/* Of all kinds. A kernel without kisolate counts nothing. */
static inline long violations(void)
{
	long sum = 0;

	if (!exists(SECURITYFS))
		return 0;
	for (char *text = read_text(SECURITYFS "violations"); (text = strchr(text, ' '));)
		sum += strtol(text, &text, 10);
	return sum;
}

static inline bool is_on(const char *feature)
{
	return exists(SECURITYFS) &&
	       !strcmp(field_text(read_text(SECURITYFS "features"), feature), "on");
}

/* The "features" file of a module that has all that the kernel has, but caps and so pks. */
static inline char *every_feature(void)
{
	static const char *const names[] = {
		"ret2usr", "cfi", "cfi-returns", "slab", "pic", "rerand", "rerand-stack",
		"rerand-retaddr",
	};
	char *text = "";

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (is_on(names[i]))
			text = format("%s%s\n", text, names[i]);
	}
	return text;
}

static inline long landings(const char *module)
{
	return field(module_state(module), "landings");
}

static inline char *last_line(char *text)
{
	size_t length = strlen(text);
	char *newline = length ? memrchr(text, '\n', length - 1) : NULL;

	return newline ? newline + 1 : text;
}

static inline void outwait_rate_limit(void)
{
	sleep(LOG_SECONDS + 1);
}

/* Writes from a child process, since an oops kills the writer. */
static inline struct outcome plant(const char *path, const char *text)
{
	long before = violations();
	int status, mark = expect_begin();
	pid_t child = fork();

	if (!child)
		_exit(-write_text(path, text));
	if (child < 0 || waitpid(child, &status, 0) != child)
		die("cannot run a child: %m");

	return (struct outcome){
		.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
		.error = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
		.violations = violations() - before,
		.log = expect_end(mark),
	};
}

static inline void expect_report(struct __test_metadata *_metadata, const char *log,
				 const struct site *site, const char *address,
				 enum verdict verdict)
{
	char *heading = format("ret2usr violation in %s" OFFSET " \\[%s\\]$",
			       site->function, site->module);

	EXPECT_LINES(1, log, "^kisolate: %s", heading);
	EXPECT_LINES(1, log, "^kisolate:   attempted: %s user address 0x0*%s$",
		     site->attempted, address);
	EXPECT_LINES(1, log, "^kisolate:   owner: .");
	EXPECT_LINES(1, log, "^kisolate:   rule: .");
	EXPECT_LINES(1, log, "^kisolate:   action: %s", verdict == STOPPED ? "oops" : "log");
	EXPECT_LINES(1, log, "^Call Trace:");
	EXPECT_LINES(1, last_line(read_text(SECURITYFS "recent")), "^%s", heading);
}

/* @address is a pattern for the target in hexadecimal, without 0x. */
static inline void expect_verdict(struct __test_metadata *_metadata,
				  const struct outcome *outcome, const struct site *site,
				  const char *address, enum verdict verdict)
{
	EXPECT_EQ(verdict == STOPPED ? SIGSEGV : 0, outcome->signal);
	EXPECT_EQ(0, outcome->error);
	EXPECT_EQ(verdict != UNNOTICED, outcome->violations);
	EXPECT_LINES(verdict != UNNOTICED, outcome->log, REPORT_HEADING);
	EXPECT_LINES(verdict == STOPPED, outcome->log, "invalid opcode: ");
	EXPECT_LINES(0, outcome->log, "^(BUG|WARNING): ");
	if (verdict != UNNOTICED)
		expect_report(_metadata, outcome->log, site, address, verdict);
}

/* The twin runs outside an expect window, so a report also fails the boot. */
static inline void check_twin(struct __test_metadata *_metadata,
			      const char *module, const char *fault)
{
	long landed = landings(module), counted = violations();
	int mark = log_mark();

	EXPECT_EQ(0, command(module, "%s kernel", fault));
	EXPECT_EQ(landed + 1, landings(module));
	EXPECT_EQ(counted, violations());
	EXPECT_LINES(0, log_since(mark), REPORT_HEADING);
}

/* Runs a test module's clean twin of @fault, then the fault. */
static inline void check_fault(struct __test_metadata *_metadata, const char *module,
			       const char *fault, const struct site *site,
			       enum verdict verdict)
{
	struct outcome outcome;
	long landed;

	check_twin(_metadata, module, fault);

	landed = landings(module);
	outcome = plant(control_path(module), format("%s user", fault));
	EXPECT_EQ(landed + (verdict != STOPPED), landings(module));
	expect_verdict(_metadata, &outcome, site,
		       format("%lx", field(module_state(module), "address")), verdict);
}

static inline void check_wrong_return(struct __test_metadata *_metadata, const char *module,
				      const char *fault, const char *function)
{
	const struct outcome outcome = plant(control_path(module), fault);

	EXPECT_EQ(SIGSEGV, outcome.signal);
	EXPECT_EQ(1, outcome.violations);
	EXPECT_LINES(1, outcome.log, "^kisolate: cfi-return violation in %s[.+]", function);
}

/* For the modules built from probe.h. */
static inline void check_probe(struct __test_metadata *_metadata, const char *module,
			       enum verdict verdict, bool labelled)
{
	const struct site site = { "probe_call[.a-z0-9]*", module, "call to" };

	module_require(module);
	check_fault(_metadata, module, "CALL", &site, verdict);
	EXPECT_STREQ(labelled ? module : "kernel", field_text(module_state(module), "owner"));
	EXPECT_LINES(labelled, domain_text(module, "features"), "^slab$");
	EXPECT_LINES(verdict != UNNOTICED, domain_text(module, "features"), "^ret2usr$");
}

#endif /* KISOLATE_SELFTEST_FAULT_H */
