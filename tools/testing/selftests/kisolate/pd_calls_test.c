// SPDX-License-Identifier: GPL-2.0
/*
 * Entry points and service calls: A calls B. It needs the oops policy; choose a variant with -v.
 * An oops in a service leaves its module in use, so this is the last test of a boot.
 */
#include "agents.h"

#define CALL_B(agent, entry, object, accepted) \
	DO(agent, CALL, B.domain, name(entry), object, accepted)

static void open_service(struct __test_metadata *_metadata)
{
	const long err = DO(B, GRANT, name("serve"), name(A.module), PD_SERVE);

	ASSERT_TRUE(!err || err == -EEXIST);
	WHEN_CALLED(B, NOTHING);
}

static long service_lines(struct agent agent)
{
	return count_matches(domain_text(agent.module, "entries"), "^service ");
}

AGENTS_FIXTURE(entries)
{
	stop_agent(B);
}

TEST_F(entries, only_the_grantee_calls)
{
	EXPECT_EQ(-ENOENT, CALL_B(A, "serve", 0, PD_NONE));
	open_service(_metadata);
	EXPECT_EQ(0, CALL_B(A, "serve", 0, PD_NONE));
	EXPECT_EQ(A.domain, note(B, "caller"));
	EXPECT_EQ(0, note(B, "request"));
	EXPECT_EQ(0, note(B, "request_size"));

	REFUSED(NOT_GRANTED, C, CALL, B.domain, name("serve"), 0, PD_NONE);
	EXPECT_EQ(1, note(B, "served"));

	EXPECT_EQ(-ENOENT, CALL_B(A, "echo", 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(A, CALL, C.domain, name("serve"), 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(A, CALL, NO_DOMAIN, name("serve"), 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(A, CALL, SHARED_DOMAIN, name("serve"), 0, PD_NONE));
}

TEST_F(entries, grant_to_all_and_revoke)
{
	ASSERT_EQ(0, DO(B, GRANT, name("echo"), PD_NONE, PD_ECHO));
	ASSERT_EQ(0, DO(B, GRANT, name("echo"), name(A.module), PD_ECHO));
	EXPECT_EQ(PD_ECHOED, CALL_B(C, "echo", 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(C, REVOKE, name("echo"), PD_NONE));
	EXPECT_EQ(-ENOENT, DO(B, REVOKE, name("echo"), name(C.module)));

	EXPECT_EQ(0, DO(B, REVOKE, name("echo"), PD_NONE));
	REFUSED(NOT_GRANTED, C, CALL, B.domain, name("echo"), 0, PD_NONE);
	EXPECT_EQ(PD_ECHOED, CALL_B(A, "echo", 0, PD_NONE));

	EXPECT_EQ(0, DO(B, REVOKE, name("echo"), name(A.module)));
	EXPECT_EQ(-ENOENT, CALL_B(A, "echo", 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(B, REVOKE, name("echo"), name(A.module)));
}

TEST_F(entries, a_service_may_revoke_itself)
{
	open_service(_metadata);
	WHEN_CALLED(B, REVOKE, name("serve"), name(A.module));
	EXPECT_EQ(0, CALL_B(A, "serve", make(A, HIGH), GOOD));
	EXPECT_EQ(-ENOENT, CALL_B(A, "serve", 0, PD_NONE));
}

TEST_F(entries, a_grant_is_to_a_name)
{
	char *dashed = strdup(B.module);

	for (char *at; (at = strchr(dashed, '_'));)
		*at = '-';
	EXPECT_EQ(B.domain, DO(A, FIND, name(dashed)));

	stop_agent(B);
	ASSERT_EQ(0, DO(C, GRANT, name("echo"), name(dashed), PD_ECHO));
	start_agent(&B, B.module);
	EXPECT_EQ(PD_ECHOED, DO(B, CALL, C.domain, name("echo"), 0, PD_NONE));
	EXPECT_EQ(-EEXIST, DO(C, GRANT, name("echo"), name(B.module), PD_ECHO));
	EXPECT_EQ(0, DO(C, REVOKE, name("echo"), name(B.module)));
}

TEST_F(entries, unloading_revokes)
{
	open_service(_metadata);
	EXPECT_EQ(0, CALL_B(A, "serve", 0, PD_NONE));
	stop_agent(B);
	EXPECT_EQ(-ENOENT, CALL_B(A, "serve", 0, PD_NONE));
	start_agent(&B, B.module);
	EXPECT_EQ(-ENOENT, CALL_B(A, "serve", 0, PD_NONE));
}

TEST_F(entries, names)
{
	const long bad[] = {
		name(""), name("a b"), name("a\nb"), name("a/b"), name("*"),
		name_of_length(NAME_SIZE),
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, DO(B, GRANT, bad[i], PD_NONE, PD_ECHO));
		EXPECT_EQ(-EINVAL, DO(B, GRANT, name("echo"), bad[i], PD_ECHO));
		EXPECT_EQ(-ENOENT, DO(B, FIND, bad[i]));
	}
	EXPECT_EQ(-EINVAL, DO(B, GRANT, PD_NONE, PD_NONE, PD_ECHO));
	EXPECT_EQ(0, service_lines(B));

	EXPECT_EQ(0, DO(B, GRANT, name("Az09_-."), PD_NONE, PD_ECHO));
	EXPECT_EQ(0, DO(B, GRANT, name_of_length(NAME_SIZE - 1), PD_NONE, PD_ECHO));
	EXPECT_EQ(PD_ECHOED, CALL_B(A, "Az09_-.", 0, PD_NONE));
	EXPECT_EQ(PD_ECHOED, DO(A, CALL, B.domain, name_of_length(NAME_SIZE - 1), 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(A, CALL, B.domain, name_of_length(NAME_SIZE), 0, PD_NONE));
	EXPECT_EQ(-ENOENT, DO(A, CALL, B.domain, name_of_length(NAME_SIZE - 2), 0, PD_NONE));
}

TEST_F(entries, a_name_has_one_function)
{
	ASSERT_EQ(0, DO(B, GRANT, name("echo"), name(A.module), PD_ECHO));
	EXPECT_EQ(-EEXIST, DO(B, GRANT, name("echo"), name(A.module), PD_ECHO));
	EXPECT_EQ(-EEXIST, DO(B, GRANT, name("echo"), name(C.module), PD_SERVE));
	EXPECT_EQ(1, service_lines(B));
}

TEST_F(entries, limit)
{
	for (int i = 0; i < MAX_ENTRIES; i++) {
		ASSERT_EQ(0, DO(B, GRANT, name_of_length(i / 16 + 1), name_of_length(i % 16 + 1),
				PD_ECHO));
	}
	EXPECT_EQ(-ENOSPC, DO(B, GRANT, name("echo"), PD_NONE, PD_ECHO));
	EXPECT_EQ(MAX_ENTRIES, service_lines(B));
	EXPECT_EQ(0, DO(B, REVOKE, name_of_length(1), name_of_length(1)));
	EXPECT_EQ(0, DO(B, GRANT, name("echo"), PD_NONE, PD_ECHO));
}

TEST_F(entries, securityfs)
{
	const char *text;

	ASSERT_EQ(0, DO(B, GRANT, name("echo"), PD_NONE, PD_ECHO));
	ASSERT_EQ(0, DO(B, GRANT, name("serve"), name("kernel"), PD_SERVE));
	ASSERT_EQ(0, DO(B, GRANT, name("serve"), name("kisolate_absent"), PD_SERVE));
	text = domain_text(B.module, "entries");
	EXPECT_LINES(3, text, "^service ");
	EXPECT_LINES(1, text, "^service echo \\*$");
	EXPECT_LINES(1, text, "^service serve kernel$");
	EXPECT_LINES(1, text, "^service serve kisolate_absent$");
	EXPECT_LINES(B.confined, text, "^gate [^ ]*agent_serve[^ ]* .%s.$", B.module);
	EXPECT_LINES(count_matches(text, "."), text, "^(service|gate) ");
}

/* What only a contract can check, since the runtime takes its caller's word for it. */
FIXTURE(contracts) {};

FIXTURE_SETUP(contracts)
{
	module_require(DESK);
	start_agent(&A, "kisolate_caps_a");
	start_agent(&B, "kisolate_caps_b");
	start_agent(&C, "kisolate_caps_c");
	ASSERT_TRUE(A.confined);
}

FIXTURE_TEARDOWN(contracts)
{
}

TEST_F(contracts, acting_for_another)
{
	const struct agent impostor = posing(A, B.module);
	const long low = make(B, LOW);

	ASSERT_EQ(0, DO(B, GRANT, name("echo"), name(B.module), PD_ECHO));
	REFUSED(NOT_ITSELF, impostor, ALLOC, SIZE, HIGH);
	REFUSED(NOT_ITSELF, impostor, FREE, low);
	REFUSED(NOT_ITSELF, impostor, TRANSFER, low, A.domain);
	REFUSED(NOT_ITSELF, impostor, ENDORSE, low, GOOD);
	REFUSED(NOT_ITSELF, impostor, ENDORSE_COPY, low, GOOD, SIZE);
	REFUSED(NOT_ITSELF, impostor, USE_SHARED, make(C, SHARED));
	REFUSED(NOT_ITSELF, impostor, VALIDATE, low, SIZE, B.domain);
	REFUSED(NOT_ITSELF, impostor, GRANT, name("serve"), PD_NONE, PD_SERVE);
	REFUSED(NOT_ITSELF, impostor, REVOKE, name("echo"), name(B.module));
	REFUSED(NOT_ITSELF, impostor, CALL, B.domain, name("echo"), 0, PD_NONE);
	REFUSED(NOT_ITSELF, impostor, SET_PARENT, A.domain);
	REFUSED(NOT_ITSELF, posing(A, "kernel"), ALLOC_IN, B.domain, SIZE, HIGH);
	EXPECT_LABEL(low, B.domain, LOW);
	EXPECT_STREQ("kernel\n", domain_text(B.module, "parent"));
	EXPECT_EQ(0, DO(B, REVOKE, name("echo"), name(B.module)));
}

TEST_F(contracts, results_go_where_it_may_write)
{
	const long low = make(A, LOW), own = must_be_object(DO(A, PAGES, 0));
	const long others = must_be_object(DO(B, PAGES, 0));

	EXPECT_EQ(0, DO(A, LOOKUP, low, own));
	EXPECT_EQ(0, DO(A, ENDORSE_COPY, low, GOOD, SIZE, own));
	DO(B, FILL, others, BAD, PAGE);
	REFUSED(NO_WRITE, A, LOOKUP, low, others);
	REFUSED(NO_WRITE, A, ENDORSE_COPY, low, GOOD, SIZE, others);
	EXPECT_EQ(PAGE, count_bytes(others, BAD, PAGE));
}

TEST_F(contracts, functions_are_its_own)
{
	ASSERT_EQ(0, DO(B, GRANT, name("echo"), PD_NONE, PD_ECHO));
	REFUSED(NO_CALL, A, GRANT, name("echo"), PD_NONE, PD_FOREIGN);
	REFUSED(NO_CALL, A, ENDORSE, make(A, LOW), PD_FORGED);
	REFUSED(NO_CALL, A, ENDORSE_COPY, make(A, LOW), PD_FORGED, SIZE);
	REFUSED(NO_CALL, A, CALL, B.domain, name("echo"), make(A, HIGH), PD_FORGED);
	EXPECT_EQ(PD_ECHOED, CALL_B(A, "echo", make(A, HIGH), GOOD));
	EXPECT_EQ(0, DO(B, REVOKE, name("echo"), PD_NONE));
}

TEST_F(contracts, instances_stay_apart)
{
	const long first = must_be_object(DO(A, NEW_INSTANCE));
	const long second = must_be_object(DO(A, NEW_INSTANCE));
	long object;

	WHEN_CALLED(A, ALLOC, SIZE, HIGH);
	object = must_be_object(DO(A, AS_INSTANCE, first));
	WHEN_CALLED(A, TRANSFER, object, B.domain);
	REFUSED(NO_WRITE, A, AS_INSTANCE, second);
	WHEN_CALLED(A, FREE, object);
	REFUSED(NO_WRITE, A, AS_INSTANCE, second);
	DO(A, AS_INSTANCE, first);
	EXPECT_FALSE(is_live(object));
}

TEST_F(contracts, names_are_constant)
{
	REFUSED(NOT_CONSTANT, A, GRANT, PD_FORGED, PD_NONE, PD_ECHO);
	REFUSED(NOT_CONSTANT, A, GRANT, name("echo"), PD_FORGED, PD_ECHO);
	EXPECT_EQ(0, service_lines(A));
}

AGENTS_FIXTURE(service) {}

TEST_F(service, gets_a_low_copy)
{
	const long object = make(A, HIGH);

	open_service(_metadata);
	WHEN_CALLED(B, LOOKUP, PD_REQUEST);
	EXPECT_EQ(0, CALL_B(A, "serve", object, PD_NONE));
	EXPECT_NE(object, note(B, "request"));
	EXPECT_EQ(SIZE, note(B, "request_size"));
	EXPECT_EQ(B.domain, note(B, "owner"));
	EXPECT_EQ(A.domain, note(B, "sender"));
	EXPECT_EQ(LOW, note(B, "integrity"));

	WHEN_CALLED(B, VALIDATE, PD_REQUEST, SIZE, A.domain);
	EXPECT_EQ(1, CALL_B(A, "serve", object, PD_NONE));
	WHEN_CALLED(B, ENDORSE_COPY, PD_REQUEST, GOOD, SIZE);
	EXPECT_EQ(0, CALL_B(A, "serve", object, PD_NONE));
	EXPECT_EQ(SIZE, count_bytes(note(B, "copy"), GOOD, SIZE));
}

TEST_F(service, only_what_is_endorsed_comes_back)
{
	const long object = make(A, HIGH);

	open_service(_metadata);
	WHEN_CALLED(B, FILL, PD_REQUEST, BAD, SIZE, 5);
	EXPECT_EQ(-EBADMSG, CALL_B(A, "serve", object, GOOD));
	EXPECT_EQ(SIZE, count_bytes(object, GOOD, SIZE));
	EXPECT_EQ(5, CALL_B(A, "serve", object, PD_NONE));
	EXPECT_EQ(SIZE, count_bytes(object, GOOD, SIZE));

	WHEN_CALLED(B, FILL, PD_REQUEST, BAD, SIZE, -EIO);
	EXPECT_EQ(-EIO, CALL_B(A, "serve", object, BAD));
	EXPECT_EQ(SIZE, count_bytes(object, GOOD, SIZE));

	WHEN_CALLED(B, FILL, PD_REQUEST, BAD, SIZE, 5);
	EXPECT_EQ(5, CALL_B(A, "serve", object, BAD));
	EXPECT_EQ(SIZE, count_bytes(object, BAD, SIZE));
	EXPECT_EQ(object, note(A, "context"));
	EXPECT_EQ(SIZE, note(A, "content_size"));
	EXPECT_NE(note(B, "request"), note(A, "content"));
	EXPECT_LABEL(object, A.domain, HIGH);
	CAN_WRITE(A, object, SIZE);
}

TEST_F(service, the_loan_ends_with_the_call)
{
	open_service(_metadata);
	WHEN_CALLED(B, FILL, PD_REQUEST, GOOD, SIZE);
	EXPECT_EQ(0, CALL_B(A, "serve", make(A, HIGH), GOOD));
	EXPECT_FALSE(is_live(note(B, "request")));
	EXPECT_FALSE(is_live(note(A, "content")));
	CANNOT_WRITE(B, note(B, "request"));
}

TEST_F(service, pages_in_an_interrupt)
{
	const long object = must_be_object(DO(A, PAGES, 1));

	open_service(_metadata);
	WHEN_CALLED(B, FILL, PD_REQUEST, GOOD, 2 * PAGE);
	EXPECT_EQ(0, IN_IRQ(A, CALL, B.domain, name("serve"), object, GOOD));
	EXPECT_EQ(2 * PAGE, count_bytes(object, GOOD, 2 * PAGE));
}

TEST_F(service, calls_nest)
{
	open_service(_metadata);
	ASSERT_EQ(0, DO(C, GRANT, name("echo"), name(B.module), PD_ECHO));
	WHEN_CALLED(B, CALL, C.domain, name("echo"), make(B, HIGH), GOOD);
	EXPECT_EQ(PD_ECHOED, CALL_B(A, "serve", make(A, HIGH), GOOD));
	EXPECT_EQ(0, DO(C, REVOKE, name("echo"), name(B.module)));
}

TEST_F(service, lends_only_its_own_high_objects)
{
	const long served = note(B, "served");

	open_service(_metadata);
	REFUSED(NOT_ITS_OWN, A, CALL, B.domain, name("serve"), make(C, HIGH), GOOD);
	REFUSED(NOT_HIGH, A, CALL, B.domain, name("serve"), make(A, LOW), GOOD);
	REFUSED(NOT_HIGH, A, CALL, B.domain, name("serve"), make(A, SHARED), GOOD);
	REFUSED(NO_OBJECT, A, CALL, B.domain, name("serve"), note(A, "copy"), GOOD);
	EXPECT_EQ(served, note(B, "served"));
}

/* An object whose loan an oops has cut short stays on loan, so each call has a new one. */
TEST_F(service, cannot_keep_the_copy)
{
	open_service(_metadata);
	WHEN_CALLED(B, FREE, PD_REQUEST);
	REFUSED_IN(B, ON_LOAN, A, CALL, B.domain, name("serve"), make(A, HIGH), GOOD);
	WHEN_CALLED(B, TRANSFER, PD_REQUEST, C.domain);
	REFUSED_IN(B, ON_LOAN, A, CALL, B.domain, name("serve"), make(A, HIGH), GOOD);
	WHEN_CALLED(B, ENDORSE, PD_REQUEST, GOOD);
	REFUSED_IN(B, ON_LOAN, A, CALL, B.domain, name("serve"), make(A, HIGH), GOOD);
}

TEST_F(service, cannot_reach_the_original)
{
	const long freed = make(A, HIGH), written = make(A, HIGH), own = make(B, HIGH);

	open_service(_metadata);
	WHEN_CALLED(B, FREE, freed);
	REFUSED_IN(B, NOT_ITS_OWN, A, CALL, B.domain, name("serve"), freed, GOOD);
	if (B.confined) {
		WHEN_CALLED(B, FILL, written, BAD, 1);
		REFUSED_IN(B, NO_WRITE, A, CALL, B.domain, name("serve"), written, GOOD);
	}
	EXPECT_EQ(SIZE, count_bytes(written, GOOD, SIZE));

	/* Not even its owner frees it while the answer is still to be written there. */
	WHEN_CALLED(B, FREE, own);
	REFUSED(ON_LOAN, B, CALL, B.domain, name("serve"), own, GOOD);
}

TEST_HARNESS_MAIN
