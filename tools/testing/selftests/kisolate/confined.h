/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the planted faults of the confined sample. */
#ifndef KISOLATE_SELFTEST_CONFINED_H
#define KISOLATE_SELFTEST_CONFINED_H

#include "fault.h"

#define HOST		"kisolate_host"
#define PROVIDER	"kisolate_provider"
#define MODULE		"kisolate_confined"

#define LACKS_WRITE	"the principal lacks WRITE for these bytes"
#define LACKS_CALL	"the principal lacks CALL for it"
#define LACKS(type)	"the principal lacks REF\\(" type "\\) for it"
#define UNSOUND		"its links or callbacks are forged"
#define WRITABLE_HOOK	"the principal can write the pointer, but lacks CALL for its target"

/* Runs the twin and then the fault, and returns what that logged. */
static const char *check_way(struct __test_metadata *_metadata, const char *fault, const char *way,
			     const char *kind, const char *rule, enum verdict verdict)
{
	const long landed = landings(HOST), counted = violations();
	const int reports = verdict != UNNOTICED;
	struct outcome outcome;

	TH_LOG("%s by %s", fault, way);
	EXPECT_EQ(0, command(HOST, "%s clean %s", fault, way));
	EXPECT_EQ(landed + 1, landings(HOST));
	EXPECT_EQ(counted, violations());

	outcome = plant(control_path(HOST), format("%s planted %s", fault, way));
	EXPECT_EQ(verdict == STOPPED ? SIGSEGV : 0, outcome.signal);
	EXPECT_EQ(0, outcome.error);
	EXPECT_EQ(landed + 1 + (verdict != STOPPED), landings(HOST));
	EXPECT_EQ(reports, outcome.violations);
	EXPECT_LINES(reports, outcome.log, "^kisolate: %s violation in ", kind);
	EXPECT_LINES(reports, outcome.log, "^kisolate:   rule: .*%s$", rule);
	EXPECT_LINES(0, outcome.log, "^(BUG|WARNING): ");
	if (verdict == STOPPED)
		EXPECT_EQ(0, field(module_state(HOST), "changed"));
	return outcome.log;
}

static inline void load(struct __test_metadata *_metadata, bool confined)
{
	module_require(HOST);
	module_require(PROVIDER);
	module_require(MODULE);
	ASSERT_EQ(confined, count_matches(domain_text(MODULE, "features"), "^caps$"));
}

#endif /* KISOLATE_SELFTEST_CONFINED_H */
