/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Giving orders to three modules, A, B and C, which make the calls of <kisolate/pd.h>.
 *
 * checkpatch: ignore COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE (one defines a fixture)
 * checkpatch: ignore MACRO_ARG_REUSE (those arguments are variables)
 */
#ifndef KISOLATE_SELFTEST_AGENTS_H
#define KISOLATE_SELFTEST_AGENTS_H

#include "../../kisolate/modules/pd/orders.h"
#include "fault.h"

#define DESK		"kisolate_desk"

/* As in <kisolate/pd.h>. */
enum { HIGH, LOW, SECRET, SHARED };
#define KERNEL_DOMAIN	1
#define SHARED_DOMAIN	2
#define MAX_SIZE	65536
#define NAME_SIZE	56
#define MAX_ENTRIES	256
#define NO_AGE		0xffffffffL

#define PAGE		4096
#define SIZE		PD_COPY_SIZE
#define NO_DOMAIN	1000000
#define GOOD		0x5a
#define BAD		0x66

struct agent {
	const char *module;
	/* The module that it names as the caller. */
	const char *self;
	long domain;
	bool confined;
};

struct order {
	enum pd_op op;
	long arg[4];
};

struct refusal {
	const char *kind;
	const char *rule;
};

static struct agent A, B, C;

static inline long name(const char *text)
{
	const char *found = memmem(PD_NAMES, sizeof(PD_NAMES), text, strlen(text) + 1);

	if (!found)
		die("the agents do not know \"%s\"", text);
	return found - &PD_NAMES[0];
}

/* A name of that many letters. */
static inline long name_of_length(int length)
{
	return sizeof(PD_NAMES) - 1 - length;
}

static inline char *order_text(const char *verb, struct agent agent, struct order order)
{
	return format("%s %lx %lx %x %lx %lx %lx %lx", verb, name(agent.module), name(agent.self),
		      order.op, order.arg[0], order.arg[1], order.arg[2], order.arg[3]);
}

static inline long tell_desk(const char *text)
{
	const int err = command(DESK, "%s", text);

	if (err)
		die("\"%s\" failed: %s", text, strerror(-err));
	return strtol(module_state(DESK) + strlen("result"), NULL, 10);
}

#define ORDER(op, ...)		((struct order){ PD_##op, { __VA_ARGS__ } })
#define DO(agent, ...)		tell_desk(order_text("RUN", agent, ORDER(__VA_ARGS__)))
#define IN_IRQ(agent, ...)	tell_desk(order_text("IRQ", agent, ORDER(__VA_ARGS__)))
#define WHEN_CALLED(agent, ...)	tell_desk(order_text("SERVE", agent, ORDER(__VA_ARGS__)))

static inline struct agent posing(struct agent agent, const char *self)
{
	agent.self = self;
	return agent;
}

static inline long note(struct agent agent, const char *key)
{
	DO(agent, NOTHING);
	return field(module_state(DESK), key);
}

static inline long count_bytes(long address, int value, long size)
{
	return tell_desk(format("COUNT %lx %x %lx", address, value, size));
}

static inline long must_be_object(long result)
{
	if (result >= -4095)
		die("there is no object, but %ld", result);
	return result;
}

/* An object of SIZE bytes, which are all GOOD. */
static inline long make(struct agent agent, int integrity)
{
	const long object = must_be_object(DO(agent, ALLOC, SIZE, integrity));

	DO(agent, FILL, object, GOOD, SIZE);
	return object;
}

/* What the registry says of an address, as lines of "key value". */
static inline char *look_up(long address)
{
	if (DO(C, LOOKUP, address))
		die("the registry does not know %lx", address);
	return module_state(DESK);
}

static inline bool is_live(long object)
{
	return !DO(C, LOOKUP, object);
}

#define EXPECT_LABEL(object, owner, integrity)				\
	do {								\
		const char *facts = look_up(object);			\
									\
		EXPECT_EQ(owner, field(facts, "owner"));		\
		EXPECT_EQ(integrity, field(facts, "integrity"));	\
	} while (0)

static inline void expect_refusal(struct __test_metadata *_metadata, int line, const char *text,
				  struct agent culprit, struct refusal refusal)
{
	const long before = atol(domain_text(culprit.module, "violations"));
	const struct outcome outcome = plant(control_path(DESK), text);

	EXPECT_EQ(SIGSEGV, outcome.signal) TH_LOG("line %d was not stopped", line);
	EXPECT_EQ(1, outcome.violations);
	EXPECT_EQ(before + 1, atol(domain_text(culprit.module, "violations")))
		TH_LOG("line %d is not counted for %s", line, culprit.module);
	expect_lines(_metadata, line, 1, outcome.log,
		     format("^kisolate: %s violation in .* .%s.$", refusal.kind, culprit.module));
	expect_lines(_metadata, line, 1, outcome.log,
		     format("^kisolate:   rule: .*%s", refusal.rule));
	expect_lines(_metadata, line, 0, outcome.log, "^(BUG|WARNING): ");
}

/* The order of @agent ends in one violation by @culprit, and an oops. */
#define REFUSED_IN(culprit, refusal, agent, ...)					\
	expect_refusal(_metadata, __LINE__, order_text("RUN", agent, ORDER(__VA_ARGS__)), \
		       culprit, refusal)
#define REFUSED(refusal, agent, ...) REFUSED_IN(agent, refusal, agent, __VA_ARGS__)

#define LABEL(rule)	((struct refusal){ "label", rule })
#define REF(rule)	((struct refusal){ "ref", rule })
#define NO_WRITE	((struct refusal){ "write", "the principal lacks WRITE for these bytes" })
#define NO_CALL		((struct refusal){ "call", "the principal lacks CALL for it" })
#define NOT_ITS_OWN	LABEL("only its owner or an ancestor of that may")
#define NO_OBJECT	LABEL("no live labelled object starts there")
#define NOT_A_DESCENDANT LABEL("only an ancestor allocates for another")
#define ON_LOAN		LABEL("it is on loan")
#define NOT_GRANTED	LABEL("the entry point is not granted to this domain")
#define NOT_HIGH	LABEL("only a high object is lent")
#define NOT_ITSELF	REF("a module acts for its own domain")
#define NOT_CONSTANT	REF("the name is a constant")

/* Nothing checks the stores of a module that is not confined. */
#define CANNOT_WRITE(agent, address)					\
	do {								\
		if ((agent).confined)					\
			REFUSED(NO_WRITE, agent, FILL, address, BAD, 1); \
	} while (0)

#define CAN_WRITE(agent, address, size)					\
	do {								\
		DO(agent, FILL, address, 0, size);			\
		DO(agent, FILL, address, GOOD, size);			\
		EXPECT_EQ(size, count_bytes(address, GOOD, size));	\
	} while (0)

static inline void start_agent(struct agent *agent, const char *module)
{
	module_require(module);
	*agent = (struct agent){ .module = module, .self = module };
	agent->domain = DO(*agent, SELF);
	agent->confined = count_matches(domain_text(module, "features"), "^caps$");
}

static inline void stop_agent(struct agent agent)
{
	const int err = module_unload(agent.module);

	if (err && err != -ENOENT)
		die("cannot unload %s: %s", agent.module, strerror(-err));
}

static inline void restart_agent(struct agent *agent)
{
	stop_agent(*agent);
	start_agent(agent, agent->module);
}

/* "exempt" is for a boot that exempts kisolate_caps_b. The teardown follows the macro. */
#define AGENTS_FIXTURE(fixture)								\
	FIXTURE(fixture) {};								\
	FIXTURE_VARIANT(fixture) { const char *a, *b, *c; int confined; };		\
	FIXTURE_VARIANT_ADD(fixture, plain) { "plain_a", "plain_b", "plain_c", 0 };	\
	FIXTURE_VARIANT_ADD(fixture, caps) { "caps_a", "caps_b", "caps_c", 3 };		\
	FIXTURE_VARIANT_ADD(fixture, mixed) { "plain_a", "caps_b", "plain_c", 1 };	\
	FIXTURE_VARIANT_ADD(fixture, exempt) { "caps_a", "caps_b", "caps_c", 2 };	\
	FIXTURE_SETUP(fixture)								\
	{										\
		module_require(DESK);							\
		start_agent(&A, format("kisolate_%s", variant->a));			\
		start_agent(&B, format("kisolate_%s", variant->b));			\
		start_agent(&C, format("kisolate_%s", variant->c));			\
		ASSERT_EQ(variant->confined, A.confined + B.confined + C.confined);	\
	}										\
	FIXTURE_TEARDOWN(fixture)

#endif /* KISOLATE_SELFTEST_AGENTS_H */
