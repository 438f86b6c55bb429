// SPDX-License-Identifier: GPL-2.0
/*
 * The rules for objects, a fixture each: creation, integrity protection, communication and
 * hierarchy. It needs the oops policy; choose a variant with -v.
 */
#include "agents.h"

AGENTS_FIXTURE(creation) {}

/* As the first test of a boot, this finds no cache made yet. */
TEST_F(creation, in_an_interrupt)
{
	static const long sizes[] = { 8, SIZE, 2048, 3 * PAGE };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		long object = must_be_object(IN_IRQ(B, ALLOC, sizes[i], HIGH));

		EXPECT_LABEL(object, B.domain, HIGH);
		IN_IRQ(B, FILL, object, GOOD, sizes[i]);
		object = must_be_object(IN_IRQ(B, TRANSFER, object, A.domain));
		EXPECT_EQ(1, IN_IRQ(A, VALIDATE, object, sizes[i], B.domain));
		object = must_be_object(IN_IRQ(A, ENDORSE, object, GOOD));
		EXPECT_LABEL(object, A.domain, HIGH);
		EXPECT_EQ(sizes[i], count_bytes(object, GOOD, sizes[i]));
		IN_IRQ(A, FREE, object);
		EXPECT_EQ(-ENOENT, IN_IRQ(A, LOOKUP, object));
	}
	EXPECT_EQ(0, IN_IRQ(B, ALLOC, SIZE, SECRET));
}

TEST_F(creation, each_integrity_in_its_own_domain)
{
	for (int integrity = HIGH; integrity <= SHARED; integrity++) {
		const long object = make(A, integrity);

		EXPECT_LABEL(object, integrity == SHARED ? SHARED_DOMAIN : A.domain, integrity);
		EXPECT_EQ(SIZE, count_bytes(object, GOOD, SIZE));
		DO(A, FREE, object);
		EXPECT_FALSE(is_live(object));
	}
	EXPECT_EQ(0, DO(A, FREE, 0));
}

TEST_F(creation, not_in_another_domain)
{
	REFUSED(NOT_A_DESCENDANT, A, ALLOC_IN, B.domain, SIZE, LOW);
	REFUSED(NOT_A_DESCENDANT, B, ALLOC_IN, KERNEL_DOMAIN, SIZE, HIGH);
	EXPECT_EQ(0, DO(A, ALLOC_IN, NO_DOMAIN, SIZE, LOW));
}

TEST_F(creation, a_page_has_one_label)
{
	const long objects[] = {
		make(A, HIGH), make(A, LOW), make(A, SECRET), make(A, SHARED), make(B, HIGH),
		make(B, LOW), DO(A, KMALLOC, SIZE),
	};

	for (int i = 0; i < ARRAY_SIZE(objects); i++) {
		for (int j = 0; j < i; j++)
			EXPECT_NE(objects[i] & -PAGE, objects[j] & -PAGE);
	}
}

TEST_F(creation, sizes)
{
	static const long sizes[] = { 1, 16, 17, 100, 2048, 2049, PAGE, PAGE + 1, MAX_SIZE };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		const long object = must_be_object(DO(B, ALLOC, sizes[i], HIGH));

		EXPECT_EQ(0, object % (sizes[i] > 2048 ? PAGE : 16));
		EXPECT_EQ(sizes[i], field(look_up(object), "size"));
		CAN_WRITE(B, object, sizes[i]);
		if (sizes[i] == 17 || sizes[i] == 2049)
			CANNOT_WRITE(B, object + sizes[i]);
		DO(B, FREE, object);
	}
}

TEST_F(creation, bad_arguments)
{
	EXPECT_EQ(0, DO(B, ALLOC, 0, HIGH));
	EXPECT_EQ(0, DO(B, ALLOC, MAX_SIZE + 1, HIGH));
	EXPECT_EQ(0, DO(B, ALLOC, (1L << 32) + 8, HIGH));
	EXPECT_EQ(0, DO(B, ALLOC, -1, LOW));
	EXPECT_EQ(0, DO(B, ALLOC, SIZE, SHARED + 1));
	EXPECT_EQ(0, DO(B, ALLOC, SIZE, -1));
	EXPECT_EQ(0, DO(B, ALLOC, SIZE, HIGH, PD_DMA_ZONE));
	EXPECT_EQ(0, DO(B, ALLOC, SIZE, SECRET, PD_NO_WAIT));
	EXPECT_EQ(0, DO(B, PAGES, 5));
	EXPECT_EQ(0, DO(B, PAGES, 64));
}

/* A freed object is the next to be handed out, so each of these finds a dirty one. */
TEST_F(creation, zeroing)
{
	long object;

	pin_to_cpu(0);
	DO(B, FREE, make(B, HIGH));
	EXPECT_EQ(SIZE, count_bytes(must_be_object(DO(B, ALLOC, SIZE, HIGH, PD_ZEROED)), 0, SIZE));
	DO(B, FREE, make(B, SHARED));
	EXPECT_EQ(SIZE, count_bytes(must_be_object(DO(A, ALLOC, SIZE, SHARED)), 0, SIZE));

	object = must_be_object(DO(B, NEW));
	CAN_WRITE(B, object, PD_RECORD_SIZE);
	DO(B, FREE, object);
	EXPECT_EQ(PD_RECORD_SIZE, count_bytes(must_be_object(DO(B, NEW)), 0, PD_RECORD_SIZE));
}

TEST_F(creation, secrets_are_wiped)
{
	/* The first keeps the slab in use. A link of the free list may have such a byte. */
	const long kept = make(B, SECRET), freed = make(B, SECRET), moved = make(B, SECRET);

	DO(B, FREE, freed);
	EXPECT_GE(8, count_bytes(freed, GOOD, SIZE));
	must_be_object(DO(B, DEGRADE, moved));
	EXPECT_GE(8, count_bytes(moved, GOOD, SIZE));
	EXPECT_EQ(SIZE, count_bytes(kept, GOOD, SIZE));
}

TEST_F(creation, degrade)
{
	const long high = make(B, HIGH), low = must_be_object(DO(B, DEGRADE, high));

	EXPECT_LABEL(low, B.domain, LOW);
	EXPECT_EQ(SIZE, count_bytes(low, GOOD, SIZE));
	EXPECT_FALSE(is_live(high));
	CAN_WRITE(B, low, SIZE);
	CANNOT_WRITE(B, high);
}

TEST_F(creation, degrade_of_anothers)
{
	const long object = make(A, HIGH);

	REFUSED(NOT_ITS_OWN, B, DEGRADE, object);
	EXPECT_LABEL(object, A.domain, HIGH);
}

AGENTS_FIXTURE(integrity) {}

TEST_F(integrity, only_the_owner_writes)
{
	for (int integrity = HIGH; integrity <= SECRET; integrity++) {
		const long object = make(A, integrity);

		CAN_WRITE(A, object, SIZE);
		CANNOT_WRITE(B, object);
		EXPECT_EQ(SIZE, count_bytes(object, GOOD, SIZE));
	}
}

TEST_F(integrity, only_the_owner_frees)
{
	const long objects[] = { make(A, HIGH), make(A, LOW), must_be_object(DO(A, PAGES, 1)) };

	for (int i = 0; i < ARRAY_SIZE(objects); i++) {
		REFUSED(NOT_ITS_OWN, B, FREE, objects[i]);
		EXPECT_TRUE(is_live(objects[i]));
		CAN_WRITE(A, objects[i], SIZE);
		DO(A, FREE, objects[i]);
		EXPECT_FALSE(is_live(objects[i]));
	}
}

TEST_F(integrity, free_takes_the_right_to_write)
{
	const long object = make(B, HIGH), pages = must_be_object(DO(B, PAGES, 1));

	CAN_WRITE(B, pages, 2 * PAGE);
	DO(B, FREE, object);
	DO(B, FREE, pages);
	CANNOT_WRITE(B, object + SIZE - 1);
	CANNOT_WRITE(B, pages + PAGE);
	REFUSED(NO_OBJECT, B, FREE, object);
	REFUSED(NO_OBJECT, B, FREE, pages);
}

TEST_F(integrity, free_of_what_is_no_object)
{
	const long object = make(B, HIGH), ordinary = must_be_object(DO(B, KMALLOC, SIZE));

	REFUSED(NO_OBJECT, B, FREE, object + 16);
	REFUSED(NO_OBJECT, B, FREE, ordinary);
	REFUSED(NO_OBJECT, B, FREE, note(B, "notes"));
	REFUSED(NO_OBJECT, B, FREE, PAGE);
	if (B.confined)
		REFUSED(REF("lacks REF\\(kmalloc\\)"), B, KFREE, object);
	EXPECT_TRUE(is_live(object));
	DO(B, KFREE, ordinary);
}

TEST_F(integrity, endorse)
{
	const long low = make(B, LOW);
	long high;

	EXPECT_EQ(-EBADMSG, DO(B, ENDORSE, low, BAD));
	EXPECT_LABEL(low, B.domain, LOW);
	EXPECT_EQ(SIZE, count_bytes(low, GOOD, SIZE));
	DO(B, FILL, low, GOOD, SIZE);

	high = must_be_object(DO(B, ENDORSE, low, GOOD));
	EXPECT_NE(low, note(B, "content"));
	EXPECT_EQ(SIZE, note(B, "content_size"));
	EXPECT_EQ(note(B, "notes"), note(B, "context"));
	EXPECT_LABEL(high, B.domain, HIGH);
	EXPECT_EQ(SIZE, count_bytes(high, GOOD, SIZE));
	EXPECT_FALSE(is_live(low));
	CAN_WRITE(B, high, SIZE);
	CANNOT_WRITE(B, low);
}

TEST_F(integrity, refused_content_leaves_no_high_copy)
{
	const long low = make(B, LOW);

	EXPECT_EQ(-EBADMSG, DO(B, ENDORSE, low, BAD));
	EXPECT_FALSE(is_live(note(B, "content")));
}

TEST_F(integrity, endorse_copy)
{
	const long low = make(B, LOW), copy = note(B, "copy");

	EXPECT_EQ(0, DO(B, ENDORSE_COPY, low, GOOD, SIZE));
	EXPECT_EQ(SIZE, count_bytes(copy, GOOD, SIZE));
	EXPECT_NE(low, note(B, "content"));
	EXPECT_LABEL(low, B.domain, LOW);

	EXPECT_EQ(-EBADMSG, DO(B, ENDORSE_COPY, low, BAD, SIZE));
	EXPECT_EQ(SIZE, count_bytes(copy, 0, SIZE));
	EXPECT_EQ(-EMSGSIZE, DO(B, ENDORSE_COPY, low, GOOD, SIZE - 1));
	EXPECT_EQ(SIZE - 1, count_bytes(copy, 0, SIZE));
	EXPECT_EQ(-EMSGSIZE, DO(B, ENDORSE_COPY, DO(B, ALLOC, SIZE - 1, LOW), GOOD, SIZE));
}

TEST_F(integrity, endorse_of_anothers)
{
	const long low = make(A, LOW), secret = make(A, SECRET);

	REFUSED(NOT_ITS_OWN, B, ENDORSE, low, GOOD);
	REFUSED(NOT_ITS_OWN, B, ENDORSE_COPY, low, GOOD, SIZE);
	REFUSED(NOT_ITS_OWN, B, ENDORSE_COPY, secret, GOOD, SIZE);
	EXPECT_EQ(0, count_bytes(note(B, "copy"), GOOD, SIZE));
	EXPECT_LABEL(low, A.domain, LOW);
}

AGENTS_FIXTURE(communication) {}

TEST_F(communication, transfer_arrives_low)
{
	for (int integrity = HIGH; integrity <= SECRET; integrity++) {
		const long sent = make(A, integrity);
		const long received = must_be_object(DO(A, TRANSFER, sent, B.domain));

		EXPECT_LABEL(received, B.domain, LOW);
		EXPECT_EQ(SIZE, count_bytes(received, GOOD, SIZE));
		EXPECT_FALSE(is_live(sent));
		EXPECT_LABEL(must_be_object(DO(B, ENDORSE, received, GOOD)), B.domain, HIGH);
	}
}

TEST_F(communication, rights_move_with_the_object)
{
	const long first = make(A, HIGH), second = must_be_object(DO(A, TRANSFER, first, B.domain));
	long third;

	CAN_WRITE(B, second, SIZE);
	CANNOT_WRITE(A, first);
	CANNOT_WRITE(A, second);
	REFUSED(NO_OBJECT, A, FREE, first);
	REFUSED(NOT_ITS_OWN, A, FREE, second);

	third = must_be_object(DO(B, TRANSFER, second, C.domain));
	CAN_WRITE(C, third, SIZE);
	CANNOT_WRITE(B, second);
	CANNOT_WRITE(B, third);
	DO(C, FREE, third);
	EXPECT_FALSE(is_live(third));
}

TEST_F(communication, transfer_of_pages)
{
	const long sent = must_be_object(DO(B, PAGES, 4));
	long received;

	DO(B, FILL, sent, GOOD, MAX_SIZE);
	received = must_be_object(DO(B, TRANSFER, sent, A.domain));
	EXPECT_LABEL(received + MAX_SIZE - 1, A.domain, LOW);
	EXPECT_EQ(MAX_SIZE, count_bytes(received, GOOD, MAX_SIZE));
	CAN_WRITE(A, received, MAX_SIZE);
	CANNOT_WRITE(B, sent + MAX_SIZE - 1);
	CANNOT_WRITE(B, received + MAX_SIZE - 1);
	DO(A, FREE, received);
}

TEST_F(communication, transfer_of_anothers)
{
	const long object = make(A, HIGH);

	REFUSED(NOT_ITS_OWN, B, TRANSFER, object, B.domain);
	REFUSED(NOT_ITS_OWN, B, TRANSFER, object, C.domain);
	EXPECT_LABEL(object, A.domain, HIGH);
	CAN_WRITE(A, object, SIZE);
}

TEST_F(communication, failed_transfer_keeps_the_object)
{
	const long object = make(B, HIGH);

	EXPECT_EQ(-ENOENT, DO(B, TRANSFER, object, NO_DOMAIN));
	EXPECT_EQ(-ENOENT, DO(B, TRANSFER, object, -1));
	EXPECT_LABEL(object, B.domain, HIGH);
	CAN_WRITE(B, object, SIZE);
}

TEST_F(communication, transfer_to_the_kernel)
{
	const long object = must_be_object(DO(B, TRANSFER, make(B, HIGH), KERNEL_DOMAIN));

	EXPECT_LABEL(object, KERNEL_DOMAIN, LOW);
	CANNOT_WRITE(B, object);
	REFUSED(NOT_ITS_OWN, B, FREE, object);
}

TEST_F(communication, shared_objects)
{
	const long object = must_be_object(DO(A, TRANSFER, make(A, HIGH), SHARED_DOMAIN));

	EXPECT_LABEL(object, SHARED_DOMAIN, SHARED);
	EXPECT_EQ(0, DO(B, ENDORSE_COPY, object, GOOD, SIZE));
	CANNOT_WRITE(B, object);
	EXPECT_EQ(0, DO(B, USE_SHARED, object));
	EXPECT_EQ(0, DO(C, USE_SHARED, object));
	CAN_WRITE(B, object, SIZE);
	CAN_WRITE(C, object, SIZE);

	REFUSED(NOT_ITS_OWN, B, FREE, object);
	REFUSED(NOT_ITS_OWN, B, ENDORSE, object, GOOD);
	DO(A, FREE, object);
	CANNOT_WRITE(B, object);
	CANNOT_WRITE(C, object);
	EXPECT_EQ(-EINVAL, DO(B, USE_SHARED, object));
}

TEST_F(communication, what_is_not_shared)
{
	const long low = make(A, LOW), shared = make(A, SHARED);

	EXPECT_EQ(-EINVAL, DO(B, USE_SHARED, low));
	EXPECT_EQ(-EINVAL, DO(B, USE_SHARED, shared + 16));
	EXPECT_EQ(-EINVAL, DO(B, USE_SHARED, 0));
	CANNOT_WRITE(B, low);
}

/* A parent is chosen for good, so these start afresh. A child goes before its parent. */
AGENTS_FIXTURE(hierarchy)
{
	stop_agent(C);
	stop_agent(A);
	stop_agent(B);
}

TEST_F(hierarchy, parent_has_every_right)
{
	const long before = make(A, HIGH);
	long after;

	CANNOT_WRITE(B, before);
	REFUSED(NOT_ITS_OWN, B, FREE, before);
	ASSERT_EQ(0, DO(A, SET_PARENT, B.domain));
	after = make(A, SECRET);

	/* A child that is not confined has no capabilities for a confined parent to use. */
	if (A.confined || !B.confined) {
		CAN_WRITE(B, before, SIZE);
		CAN_WRITE(B, after, SIZE);
	}
	EXPECT_EQ(0, DO(B, ENDORSE_COPY, make(A, LOW), GOOD, SIZE));
	EXPECT_LABEL(must_be_object(DO(B, ENDORSE, make(A, LOW), GOOD)), B.domain, HIGH);
	EXPECT_LABEL(must_be_object(DO(B, TRANSFER, after, C.domain)), C.domain, LOW);
	DO(B, FREE, make(A, SHARED));
	DO(B, FREE, before);
	EXPECT_FALSE(is_live(before));
	CANNOT_WRITE(A, before);
}

TEST_F(hierarchy, parent_creates_in_its_child)
{
	ASSERT_EQ(0, DO(A, SET_PARENT, B.domain));
	for (int integrity = HIGH; integrity <= LOW; integrity++) {
		long object;

		DO(A, FREE, make(A, integrity));
		object = must_be_object(DO(B, ALLOC_IN, A.domain, SIZE, integrity));
		EXPECT_LABEL(object, A.domain, integrity);
		EXPECT_EQ(B.domain, field(look_up(object), "allocator"));
		EXPECT_EQ(SIZE, count_bytes(object, 0, SIZE));
		CAN_WRITE(A, object, SIZE);
		CAN_WRITE(B, object, SIZE);
		DO(A, FREE, object);
	}
	EXPECT_EQ(0, DO(B, ALLOC_IN, A.domain, SIZE, SECRET));
	EXPECT_EQ(0, DO(B, ALLOC_IN, A.domain, SIZE, SHARED));
}

TEST_F(hierarchy, child_and_sibling_have_no_rights)
{
	const long parents = make(B, HIGH), siblings = make(C, HIGH);

	ASSERT_EQ(0, DO(A, SET_PARENT, B.domain));
	ASSERT_EQ(0, DO(C, SET_PARENT, B.domain));
	CANNOT_WRITE(A, parents);
	CANNOT_WRITE(A, siblings);
	REFUSED(NOT_ITS_OWN, A, FREE, parents);
	REFUSED(NOT_ITS_OWN, A, FREE, siblings);
	REFUSED(NOT_A_DESCENDANT, A, ALLOC_IN, B.domain, SIZE, LOW);
	REFUSED(NOT_A_DESCENDANT, A, ALLOC_IN, C.domain, SIZE, LOW);
}

TEST_F(hierarchy, grandparent)
{
	long object;

	ASSERT_EQ(0, DO(C, SET_PARENT, A.domain));
	object = make(C, HIGH);
	REFUSED(NOT_ITS_OWN, B, FREE, object);
	ASSERT_EQ(0, DO(A, SET_PARENT, B.domain));
	if (C.confined || !B.confined)
		CAN_WRITE(B, object, SIZE);
	DO(B, FREE, object);
	EXPECT_LABEL(must_be_object(DO(B, ALLOC_IN, C.domain, SIZE, HIGH)), C.domain, HIGH);
	EXPECT_EQ(-ELOOP, DO(B, SET_PARENT, C.domain));
}

TEST_F(hierarchy, ancestors_call_what_others_were_granted)
{
	ASSERT_EQ(0, DO(A, GRANT, name("echo"), name(C.module), PD_ECHO));
	REFUSED(NOT_GRANTED, B, CALL, A.domain, name("echo"), 0, PD_NONE);
	ASSERT_EQ(0, DO(A, SET_PARENT, B.domain));
	EXPECT_EQ(PD_ECHOED, DO(B, CALL, A.domain, name("echo"), 0, PD_NONE));

	ASSERT_EQ(0, DO(B, GRANT, name("echo"), name(C.module), PD_ECHO));
	REFUSED(NOT_GRANTED, A, CALL, B.domain, name("echo"), 0, PD_NONE);
}

TEST_F(hierarchy, choosing_a_parent)
{
	EXPECT_STREQ("kernel\n", domain_text(A.module, "parent"));
	EXPECT_EQ(-ENOENT, DO(A, SET_PARENT, NO_DOMAIN));
	EXPECT_EQ(-ENOENT, DO(A, SET_PARENT, SHARED_DOMAIN));
	EXPECT_EQ(-ELOOP, DO(A, SET_PARENT, A.domain));
	ASSERT_EQ(0, DO(A, SET_PARENT, B.domain));
	EXPECT_EQ(-EEXIST, DO(A, SET_PARENT, C.domain));
	EXPECT_EQ(-ELOOP, DO(B, SET_PARENT, A.domain));
	EXPECT_STREQ(format("%s\n", B.module), domain_text(A.module, "parent"));
	EXPECT_STREQ("kernel\n", domain_text(B.module, "parent"));

	EXPECT_EQ(-EWOULDBLOCK, module_unload(B.module));
	restart_agent(&A);
	EXPECT_STREQ("kernel\n", domain_text(A.module, "parent"));
	CANNOT_WRITE(B, make(A, HIGH));
	EXPECT_EQ(0, module_unload(B.module));
}

/* A module that is not confined can stand in for built-in code. */
TEST_F(hierarchy, the_kernel_is_everyones_ancestor)
{
	struct agent kernel;
	long object;

	start_agent(&kernel, "kisolate_plain_c");
	kernel = posing(kernel, "kernel");

	object = make(kernel, HIGH);
	EXPECT_LABEL(object, KERNEL_DOMAIN, HIGH);
	CANNOT_WRITE(B, object);
	REFUSED(NOT_ITS_OWN, B, FREE, object);
	DO(kernel, FREE, object);

	object = must_be_object(DO(kernel, ALLOC_IN, B.domain, SIZE, HIGH));
	CAN_WRITE(B, object, SIZE);
	DO(kernel, FREE, object);
	EXPECT_FALSE(is_live(object));
	CANNOT_WRITE(B, object);

	ASSERT_EQ(0, DO(B, GRANT, name("echo"), name(A.module), PD_ECHO));
	EXPECT_EQ(PD_ECHOED, DO(kernel, CALL, B.domain, name("echo"), 0, PD_NONE));
}

/* This needs the log policy. */
TEST(logged_calls_go_on_where_they_can)
{
	struct outcome outcome;
	long object;

	module_require(DESK);
	start_agent(&A, "kisolate_plain_a");
	start_agent(&C, "kisolate_plain_c");
	object = make(A, HIGH);

	outcome = plant(control_path(DESK), order_text("RUN", C, ORDER(FREE, object)));
	EXPECT_EQ(0, outcome.signal);
	EXPECT_LINES(1, outcome.log, "^kisolate:   attempted: free of kernel address ");
	EXPECT_LINES(1, outcome.log, "^kisolate:   owner: %s$", A.module);
	EXPECT_LINES(1, outcome.log, "^kisolate:   rule: %s$", NOT_ITS_OWN.rule);
	EXPECT_FALSE(is_live(object));

	outcome = plant(control_path(DESK), order_text("RUN", A, ORDER(FREE, object)));
	EXPECT_EQ(0, outcome.signal);
	EXPECT_LINES(1, outcome.log, "^kisolate:   rule: %s$", NO_OBJECT.rule);
	EXPECT_NE(make(A, HIGH), make(A, HIGH));
}

TEST_HARNESS_MAIN
